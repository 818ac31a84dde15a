"""`tag` and `sort`, which give photos their words."""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.commands.flags import (
    PAGES,
    add_html_flag,
    add_paths,
    check_output,
    no_photos,
    vocabulary,
    words_command,
)
from showtell.commands.printing import as_json, count, note, one_line, table
from showtell_lib.commandline import Commands

if TYPE_CHECKING:
    from showtell.words.results import Tagged


def declare(commands: Commands) -> None:
    tag = words_command(commands, "tag", "give each photo its words", _tag, perceives=True)
    add_paths(tag)
    tag.add_argument("--format", choices=("table", "csv", "jsonl"), default="table")
    add_html_flag(tag, "thumbnails, words and scores")
    tag.add_argument(
        "--xmp", action="store_true", help="also add the words to an XMP file beside each photo"
    )

    summary = "copy photos into a folder for each word"
    sort = words_command(commands, "sort", summary, _sort, perceives=True)
    add_paths(sort)
    sort.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    sort.add_argument("--family", metavar="NAME", help="sort by this family's words alone")
    sort.add_argument("--link", action="store_true", help="make links instead of copies")


def _sort(options: argparse.Namespace) -> int:
    written = vocabulary(options).sort(
        options.paths, options.output, family=options.family, link=options.link
    )
    if not written.photos:
        raise no_photos(options)
    if folders := Counter(path.parent for path in written.files):
        print(table(["folder", "photos added"], sorted(folders.items())))
    already = "" if folders else " All were there already."
    note(f"Sorted {count(written.photos, 'photo')} into {options.output}.{already}")
    return int(bool(written.skipped))


def _tag(options: argparse.Namespace) -> int:
    from core.progress import ConsoleProgress
    from showtell.page import Page
    from showtell.words.outputs.xmp import Sidecars

    check_output(options.html, options.file, *PAGES)
    page = Page(f"Tagged with {options.file.name}")
    write = _CsvWriter() if options.format == "csv" else _LINES[options.format]
    photos = skipped = 0
    answers = (words := vocabulary(options)).tag(options.paths)
    sidecars = Sidecars(words.snapshot().keywords(), ConsoleProgress())
    for tagged in answers:
        photos += 1
        write(tagged)
        sys.stdout.flush()
        if tagged.error:
            skipped += 1
            note(f"Warning: Skipped {one_line(str(tagged.photo))}: {tagged.error}.")
        elif options.xmp:
            sidecars.add(tagged)
        if options.html:
            page.add(tagged)
    if isinstance(write, _CsvWriter):
        write.finish()
    if not photos:
        raise no_photos(options)
    if options.html:
        page.write(options.html, count(photos, "photo"))
    if options.xmp:
        note(f"Wrote {count(len(sidecars.written.files), 'XMP file')}.")
    return int(bool(skipped or sidecars.written.skipped))


def _print_row(tagged: "Tagged") -> None:
    said = ", ".join(f"{word} {tagged.scores[word]:.2f}" for word in tagged.words)
    said = said or f"({tagged.error or ('unfamiliar' if tagged.unfamiliar else 'no word')})"
    print(f"{one_line(str(tagged.photo))}\t{said}")


def _print_json(tagged: "Tagged") -> None:
    from showtell.words.results import tag_line

    print(as_json(tag_line(tagged)))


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
