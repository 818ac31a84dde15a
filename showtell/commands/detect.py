"""`detect`, which finds objects, and what `check` prints for them."""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import attrs

from showtell.commands.flags import (
    PAGES,
    add_html_flag,
    add_paths,
    check_output,
    no_photos,
    vocabulary,
    words_command,
)
from showtell.commands.printing import as_json, count, note, one_line, quality_cells, table
from showtell_lib.commandline import Commands

if TYPE_CHECKING:
    from showtell.words.results import CheckedObjects
    from showtell_lib.objects import Detected


def declare(commands: Commands) -> None:
    summary = "find the objects in each photo, with words that were taught from boxes"
    detect = words_command(commands, "detect", summary, _detect, perceives=True)
    add_paths(detect)
    detect.add_argument("--format", choices=tuple(_WRITERS), default="table")
    detect.add_argument(
        "--threshold",
        type=float,
        metavar="0..1",
        help="how likely a box must be to hold an object; chosen by `teach` by default",
    )
    add_html_flag(detect, "the photos with their boxes")


def _detect(options: argparse.Namespace) -> int:
    from showtell.page import Page

    check_output(options.html, options.file, *PAGES)
    page, seen = Page(f"Found with {options.file.name}"), Counter[str]()
    answers = (words := vocabulary(options)).detect(options.paths, threshold=options.threshold)

    def watched() -> Iterable["Detected"]:
        for detected in answers:
            seen.update(photos=1, objects=len(detected.objects), skipped=bool(detected.error))
            if detected.error:
                note(f"Warning: Skipped {one_line(str(detected.photo))}: {detected.error}.")
            if options.html:
                page.add(detected)
            yield detected
            sys.stdout.flush()
        if not seen["photos"]:
            raise no_photos(options)

    _WRITERS[options.format](watched(), words.snapshot().words)
    if options.html:
        summary = f"{count(seen['objects'], 'object')} in {count(seen['photos'], 'photo')}"
        page.write(options.html, summary)
    return int(bool(seen["skipped"]))


def _table(photos: Iterable["Detected"], _words: Sequence[str]) -> None:
    from showtell_lib.objects import detect_line, object_lines

    for detected in photos:
        path = one_line(str(detected.photo))
        if detected.error:
            print(f"{path}\t\t({detected.error})")
        else:
            print(*object_lines(path, detect_line(detected)["objects"]), sep="\n")


def _csv(photos: Iterable["Detected"], _words: Sequence[str]) -> None:
    from showtell_lib.sources import guarded

    writer = csv.writer(sys.stdout, lineterminator="\n")
    for number, detected in enumerate(photos):
        if not number:
            writer.writerow(["path", "words", "x0", "y0", "x1", "y1", "score", "error"])
        path = guarded(one_line(str(detected.photo)))
        for one in detected.objects:
            writer.writerow([path, guarded("; ".join(one.words)), *one.box, f"{one.score:.4f}", ""])
        if not detected.objects:
            writer.writerow([path, *[""] * 6, guarded(detected.error or "")])


def _jsonl(photos: Iterable["Detected"], _words: Sequence[str]) -> None:
    from showtell_lib.objects import detect_line

    for detected in photos:
        print(as_json(detect_line(detected)))


def _coco(photos: Iterable["Detected"], words: Sequence[str]) -> None:
    """A COCO annotation has one category, so an object has an annotation for each of its words."""
    from showtell_lib.sources import to_coco

    images = (
        (str(d.photo), d.size, [(o.box, w, o.scores[w]) for o in d.objects for w in o.words])
        for d in photos
        if not d.error
    )
    print(as_json(to_coco(images, words)))


_WRITERS: dict[str, Callable[[Iterable["Detected"], Sequence[str]], None]] = {
    "table": _table,
    "csv": _csv,
    "jsonl": _jsonl,
    "coco": _coco,
}


def print_checked(checked: "CheckedObjects", options: argparse.Namespace) -> int:
    from showtell.page import Page

    summary = (
        f"{count(checked.photos, 'photo')}: mean average precision {checked.all:.3f}, at an "
        "overlap of 0.5"
    )
    if options.html:
        page = Page(f"Mistakes of {options.file.name}")
        for wrong, detected in checked.mistakes:
            page.add(detected, wrong)
        page.write(options.html, summary)
    if options.json:
        mistakes = [{"path": str(one.photo), "wrong": wrong} for wrong, one in checked.mistakes]
        fields = attrs.asdict(attrs.evolve(checked, mistakes=()))
        print(as_json({**fields, "mistakes": mistakes}, 2))
    else:
        averages = {word: f"{value:.3f}" for word, value in checked.average_precisions.items()}
        rows = [[w, *quality_cells(one), averages.get(w, "-")] for w, one in checked.words.items()]
        header = ["word", "objects", "precision", "recall", "F1", "average precision"]
        print(f"{summary}\n\n{table(header, rows)}")
    return int(bool(checked.skipped))
