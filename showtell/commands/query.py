"""`tag`, `find`, `check`, `review`, `words` and `embed`, which leave the words file as it is."""

import argparse
import csv
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from core import ShowtellError
from showtell.commands import printing
from showtell.commands.flags import (
    add_html_flag,
    add_paths,
    check_output,
    vocabulary,
    words_command,
)
from showtell.commands.printing import as_json, count, note, one_line, table
from showtell.commands.source_flags import add_source_flags, read_options
from showtell_lib.commandline import Commands

if TYPE_CHECKING:
    from showtell_lib.results import Tagged

PAGES = (".html", ".htm")


def declare(commands: Commands) -> None:
    tag = words_command(commands, "tag", "give each photo its words", _tag, perceives=True)
    add_paths(tag)
    tag.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")
    add_html_flag(tag, "thumbnails, words and scores")

    summary = "list the photos that fit a description, best first"
    find = words_command(commands, "find", summary, _find, perceives=True)
    find.add_argument("query", metavar="QUERY", help="such as 'red and not striped'")
    add_paths(find)
    find.add_argument("--top", type=int, metavar="N", help="list at most this many")
    add_html_flag(find, "the photos found")

    summary = "measure the words on labelled photos"
    check = words_command(commands, "check", summary, _check, perceives=True)
    check.add_argument("source", metavar="SOURCE", help="a sheet, or a folder of folders")
    check.add_argument(
        "--family", metavar="NAME", help="a folder's family, or a sheet's one column"
    )
    check.add_argument("--json", action="store_true")
    add_source_flags(check)
    add_html_flag(check, "the mistakes")

    summary = "write a sheet of guesses, least sure first, to correct and teach back"
    review = words_command(commands, "review", summary, _review, perceives=True)
    add_paths(review)
    review.add_argument("-o", "--output", type=Path, required=True, metavar="SHEET")
    review.add_argument("--top", type=int, metavar="N", help="write at most this many rows")

    words = words_command(commands, "words", "list the words in a file", _words)
    words.add_argument("--json", action="store_true")

    summary = "save photos' features, in the words' space"
    embed = words_command(commands, "embed", summary, _embed, perceives=True)
    add_paths(embed)
    embed.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.npz")


def _tag(options: argparse.Namespace) -> int:
    from showtell.page import Page

    check_output(options.html, options.file, *PAGES)
    page = Page(f"Tagged with {options.file.name}")
    write = _CsvWriter() if options.format == "csv" else _LINES[options.format]
    photos = skipped = 0
    for tagged in vocabulary(options).tag(options.paths):
        photos += 1
        write(tagged)
        sys.stdout.flush()
        if tagged.error:
            skipped += 1
            note(f"Warning: Skipped {one_line(str(tagged.photo))}: {tagged.error}.")
        if options.html:
            page.add(tagged)
    if isinstance(write, _CsvWriter):
        write.finish()
    if not photos:
        raise _no_photos(options)
    if options.html:
        page.write(options.html, count(photos, "photo"))
    return int(bool(skipped))


def _print_row(tagged: "Tagged") -> None:
    said = ", ".join(f"{word} {tagged.scores[word]:.2f}" for word in tagged.words)
    said = said or f"({tagged.error or ('unfamiliar' if tagged.unfamiliar else 'no word')})"
    print(f"{one_line(str(tagged.photo))}\t{said}")


def _print_json(tagged: "Tagged") -> None:
    scores = {word: round(score, 6) for word, score in tagged.scores.items()}
    answers = {"words": tagged.words, "scores": scores, "unfamiliar": tagged.unfamiliar}
    rest = {"error": tagged.error} if tagged.error else answers
    print(as_json({"path": str(tagged.photo), **rest}))


_LINES: dict[str, Callable[["Tagged"], None]] = {"table": _print_row, "jsonl": _print_json}


class _CsvWriter:
    """The header comes from the first photo that has scores, so errors before it wait."""

    def __init__(self) -> None:
        self._waiting: list[Tagged] = []
        self._words: list[str] | None = None

    def __call__(self, tagged: "Tagged") -> None:
        self._waiting.append(tagged)
        if self._words is not None or not tagged.error:
            self.finish()

    def finish(self) -> None:
        from showtell_lib.sources import guarded

        writer = csv.writer(sys.stdout, lineterminator="\n")
        if self._words is None and self._waiting:
            self._words = list(self._waiting[-1].scores)
            writer.writerow(["path", "words", "unfamiliar", "error", *map(guarded, self._words)])
        for tagged in self._waiting:
            unfamiliar = "" if tagged.error else str(tagged.unfamiliar).lower()
            texts = [one_line(str(tagged.photo)), "; ".join(tagged.words), unfamiliar, tagged.error]
            scores = ("" if tagged.error else f"{tagged.scores[w]:.4f}" for w in self._words or ())
            writer.writerow([*(guarded(text or "") for text in texts), *scores])
        self._waiting.clear()


def _find(options: argparse.Namespace) -> int:
    from showtell.page import Page

    check_output(options.html, options.file, *PAGES)
    found = vocabulary(options).find(options.query, options.paths, top=options.top)
    if not found.searched and not found.skipped:
        raise _no_photos(options)
    summary = f"{len(found.matches):,} of {count(found.searched, 'photo')}"
    if options.html:
        page = Page(options.query)
        for score, tagged in found.matches:
            page.add(tagged, f"fits {score:.2f}")
        page.write(options.html, f"{summary}, best first. Read as: {found.reading}")
    for _, tagged in found.matches:
        print(one_line(str(tagged.photo)))
    note(f"Found {summary}.")
    return int(bool(found.skipped))


def _check(options: argparse.Namespace) -> int:
    from showtell.page import Page

    check_output(options.html, options.file, *PAGES)
    checked = vocabulary(options).check(
        options.source, family=options.family, read=read_options(options)
    )
    summary = (
        f"{count(checked.photos, 'photo')}: {checked.all:.1%} with every word right, "
        f"{checked.unfamiliar:.1%} unfamiliar, calibration error {checked.calibration_error:.3f}"
    )
    if options.html:
        page = Page(f"Mistakes of {options.file.name}")
        for missed, tagged in checked.mistakes:
            page.add(tagged, f"labelled {', '.join(missed)}")
        page.write(options.html, summary)
    if options.json:
        mistakes = [
            {"path": str(tagged.photo), "missed": missed, "words": tagged.words}
            for missed, tagged in checked.mistakes
        ]
        print(
            as_json({**attrs.asdict(attrs.evolve(checked, mistakes=())), "mistakes": mistakes}, 2)
        )
    else:
        rows = [[word, *printing.quality_cells(one)] for word, one in checked.words.items()]
        print(f"{summary}\n\n{table(['word', *printing.QUALITY_HEADER], rows)}")
        if confusions := [attrs.astuple(confusion) for confusion in checked.confusions]:
            print(f"\nConfusions:\n{table(['family', 'labelled', 'answer', 'photos'], confusions)}")
    return int(bool(checked.skipped))


def _review(options: argparse.Namespace) -> int:
    check_output(options.output, options.file, ".csv", ".tsv", ".xlsx")
    reviewed = vocabulary(options).review(options.paths, options.output, top=options.top)
    if not reviewed.rows:
        raise _no_photos(options)
    note(
        f"Wrote {count(len(reviewed.rows), 'row')}, least sure first. Correct them, delete those "
        "that you have not checked, and teach the sheet."
    )
    print(options.output)
    return int(bool(reviewed.skipped))


def _words(options: argparse.Namespace) -> None:
    words = vocabulary(options).words()
    if options.json:
        print(as_json([attrs.asdict(known) for known in words], 2))
    elif not words:
        note(f"{options.file} has no words.")
    else:
        print(printing.shown_words([known for known in words if known.kind == "shown"]))
        if defined := [f"{known.word} = {known.reading}" for known in words if known.reading]:
            print("", *defined, sep="\n")


def _embed(options: argparse.Namespace) -> int:
    import numpy as np

    from core.files import replacing

    check_output(options.output, options.file, ".npz")
    embedded = vocabulary(options).embed(options.paths)
    if not embedded.photos:
        raise _no_photos(options)
    with replacing(options.output) as scratch, scratch.open("wb") as file:
        np.savez(file, paths=[str(photo) for photo in embedded.photos], features=embedded.features)
    print(options.output)
    return int(bool(embedded.skipped))


def _no_photos(options: argparse.Namespace) -> ShowtellError:
    return ShowtellError(
        f"There are no readable photos in {', '.join(options.paths)}. Name images, or folders of "
        "JPEG, PNG, WebP, HEIC, AVIF, TIFF, GIF or BMP files."
    )
