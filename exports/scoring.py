"""Scoring image files with an exported model."""

import itertools
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from core import ShowtellError, UnreadableObject, UsageError
from core.images import read_image
from core.types import Json
from exports.loader import Model, ModelError
from exports.objects import detect_with
from showtell_lib.objects import detect_line, object_lines
from showtell_lib.sources import find_images

SHOWN = 3
"""How many raw scores a line of the table has, where the words have no families."""


def open_image_model(path: Path, device: str, *, float16: bool = False) -> Model:
    if (model := Model(path, device, float16=float16)).input != "images":
        raise UsageError(f"{path} takes features. Export it again with --input images.")
    return model


def print_scores(path: Path, places: Sequence[Path], form: str, device: str, float16: bool) -> int:
    """Print a line for each image as it is scored. The exit code is 1 if any was skipped."""
    lines = skipped = 0
    try:
        model = open_image_model(path, device, float16=float16)
        for record in records(model, places):
            lines += 1
            if "error" in record:
                skipped += 1
                print(f"Skipped {record['path']}: {record['error']}.", file=sys.stderr)
            if form == "jsonl":
                print(json.dumps(record))
            elif "error" not in record:
                print(_line(record))
    except ModelError as error:
        raise ShowtellError(str(error)) from error
    if not lines:
        raise ShowtellError(f"There are no images in {', '.join(map(str, places))}. Name others.")
    return int(skipped > 0)


def records(model: Model, places: Sequence[Path]) -> Iterator[Json]:
    for found in itertools.chain.from_iterable(map(find_images, places)):
        try:
            if isinstance(found, UnreadableObject):
                raise found
            if "found" in model.outputs:
                yield detect_line(detect_with(model, found, read_image(found)))
                continue
            outputs = {name: rows[0] for name, rows in model.run([read_image(found)]).items()}
        except UnreadableObject as error:
            yield {"path": str(error.name), "error": error.reason}
            continue
        scores = dict(zip(model.words, outputs["scores"].tolist(), strict=True))
        if "present" in outputs:
            words = list(itertools.compress(model.words, outputs["present"]))
            decided = {"unfamiliar": bool(outputs["unfamiliar"])}
        else:
            best = [max(family, key=scores.__getitem__) for family in model.families.values()]
            words, decided = best or sorted(scores, key=lambda word: -scores[word])[:SHOWN], {}
        yield {"path": str(found), "words": words, "scores": scores, **decided}


def _line(record: Json) -> str:
    # A file's name may hold bytes that are not text.
    path = record["path"].encode(errors="backslashreplace").decode()
    if "objects" in record:
        return "\n".join(object_lines(path, record["objects"]))
    words = ", ".join(f"{word} {record['scores'][word]:.3g}" for word in record["words"])
    return f"{path}\t{words or ('(unfamiliar)' if record.get('unfamiliar') else '(none)')}"
