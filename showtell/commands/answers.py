"""Printing the answers of `tag`, `detect` and `score`, as a table, CSV, JSON lines or COCO."""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from showtell.commands.flags import no_photos
from showtell.commands.printing import apart_from, as_json, note, one_line
from showtell_lib.commandline import count

if TYPE_CHECKING:
    from showtell.words.answers import Answer, DetectedObject
    from showtell.words.storage.records import Family

Format: TypeAlias = Callable[[Iterable["Answer"], Sequence[str]], None]
"""It prints the answers, and is given the words that have scores."""
_COLUMNS = ("path", "words", "unfamiliar", "error")


def print_answers(
    answers: Iterable["Answer"],
    formats: Mapping[str, Format],
    words: Sequence[str],
    options: argparse.Namespace,
    title: str = "",
) -> int:
    """In `--format`, and on the page `--html`. The exit code is 1 if a photo was skipped."""
    from showtell.words.outputs.page import Page

    page, seen = Page(title), Counter[str]()

    def watched() -> Iterator["Answer"]:
        for answer in answers:
            seen.update(photos=1, objects=len(answer.objects), skipped=bool(answer.error))
            yield answer
            sys.stdout.flush()
            if answer.error:
                note(f"Warning: Skipped {_path(answer)}: {answer.error}.")
            if options.html:
                page.add(answer)
        if not seen["photos"]:
            raise no_photos(options)

    formats[options.format](watched(), words)
    if options.html:
        objects = f"{count(seen['objects'], 'object')} in " * bool(seen["objects"])
        page.write(options.html, objects + count(seen["photos"], "photo"))
    return int(bool(seen["skipped"]))


def _jsonl(answers: Iterable["Answer"], _words: Sequence[str]) -> None:
    from showtell.words.answers import line

    for answer in answers:
        print(as_json(line(answer)))


def _words_table(answers: Iterable["Answer"], _words: Sequence[str]) -> None:
    for answer in answers:
        said = ", ".join(f"{word} {chance:.2f}" for word, chance in answer.chances.items())
        said = said or f"({answer.error or ('unfamiliar' if answer.unfamiliar else 'no word')})"
        said += "" if answer.anomaly is None else f"\tanomaly {answer.anomaly:z.2f}"
        print(f"{_path(answer)}\t{said}{_labelled(answer.labelled)}")


def _objects_table(answers: Iterable["Answer"], _words: Sequence[str]) -> None:
    for answer in answers:
        for one in answer.objects:
            box, words = " ".join(f"{edge:.0f}" for edge in one.box), ", ".join(one.words)
            said = f"{words or '(no word)'} {one.score:.2f}{_labelled(one.labelled)}"
            print(f"{_path(answer)}\t{box}\t{said}")
        if not answer.objects:
            print(f"{_path(answer)}\t\t({answer.error or 'no object'}){_labelled(answer.labelled)}")


def _words_csv(answers: Iterable["Answer"], words: Sequence[str]) -> None:
    from more_itertools import peekable

    # Whether there is an anomaly shows only in a photo that was read.
    answers, unread = peekable(answers), []
    while answers and answers.peek().error:
        unread.append(next(answers))
    inspects = bool(answers and answers.peek().spots)
    columns = (*_COLUMNS, *["anomaly"] * inspects)
    for number, answer in enumerate(chain(unread, answers)):
        if not number:
            _csv_row([*columns, *apart_from(columns, words)])
        unfamiliar = "" if answer.error else str(answer.unfamiliar).lower()
        texts = [_path(answer), "; ".join(answer.words), unfamiliar, answer.error or ""]
        numbers = [*[answer.anomaly] * inspects, *map(answer.scores.get, words)]
        _csv_row(texts, ["" if one is None else f"{one:.4f}" for one in numbers])


def _objects_csv(answers: Iterable["Answer"], _words: Sequence[str]) -> None:
    for number, answer in enumerate(answers):
        if not number:
            _csv_row(["path", "words", "x0", "y0", "x1", "y1", "score", "error"])
        for one in answer.objects:
            _csv_row([_path(answer), "; ".join(one.words)], [*one.box, f"{one.score:.4f}", ""])
        if not answer.objects:
            _csv_row([_path(answer), *[""] * 6, answer.error or ""])


def coco_format(families: Mapping[str, "Family"]) -> Format:
    """It says which family each word is of, so that `teach` reads the same labels back."""
    from showtell_lib.sources.box_formats.coco import DEFINED, Category, Detection, to_coco

    categories = {
        word: Category(word, name, "choice" if family.kind == "choice" else "yes/no")
        for name, family in families.items()
        for word in family.named
    }

    def detection(one: "DetectedObject") -> Detection:
        scores = {word: one.chances[word] for word in one.words}
        answered = (n for n, family in families.items() if family.words or n in one.labelled)
        without = [name for name in answered if scores.keys().isdisjoint(families[name].named)]
        # With no annotation, an object that has no word would be taught back as background.
        return Detection(one.box, scores or {"none": one.score}, without)

    def print_coco(answers: Iterable["Answer"], words: Sequence[str]) -> None:
        images = [(a.photo, a.size, [*map(detection, a.objects)]) for a in answers if a.size]
        given = (word for *_, objects in images for one in objects for word in one.scores)
        listed = (
            categories.get(w, Category(w, "", DEFINED)) for w in dict.fromkeys([*words, *given])
        )
        print(as_json(to_coco(images, listed)))

    return print_coco


WORD_FORMATS: dict[str, Format] = {"table": _words_table, "csv": _words_csv, "jsonl": _jsonl}
"""With a row for each photo."""
OBJECT_FORMATS = {**WORD_FORMATS, "table": _objects_table, "csv": _objects_csv}
"""With a row for each object."""


def _path(answer: "Answer") -> str:
    return one_line(str(answer.photo))


def _labelled(families: Sequence[str]) -> str:
    return f"\t(labelled: {', '.join(families)})" if families else ""


def _csv_row(texts: Iterable[str], numbers: Iterable[object] = ()) -> None:
    from showtell_lib.sources import guarded

    csv.writer(sys.stdout, lineterminator="\n").writerow([*map(guarded, texts), *numbers])
