"""The commands that ask a words file something, and `search`, which needs none."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from core import UsageError
from core.settings import parse_assignments
from showtell.commands import printing
from showtell.commands.flags import (
    PAGES,
    add_every_flag,
    add_html_flag,
    add_paths,
    add_ray_flag,
    check_output,
    no_photos,
    vocabulary,
    words_command,
)
from showtell.commands.printing import as_json, note, one_line, table
from showtell.commands.source_flags import add_source_flags, read_options
from showtell_lib.commandline import Commands, add_command, add_device_flag, add_set_flag, count

if TYPE_CHECKING:
    from showtell.words.results import Found


def declare(commands: Commands) -> None:
    summary = "list the photos that fit a description, best first"
    find = words_command(commands, "find", summary, _find, perceives=True)
    find.add_argument(
        "query", metavar="QUERY", help="such as 'red and not striped', or 'two platelets'"
    )
    add_paths(find)
    add_every_flag(find)
    find.add_argument("--top", type=int, metavar="N", help="list at most this many")
    add_html_flag(find, "the photos found")

    summary = "list the photos most like a text or a photo, best first"
    search = add_command(commands, "search", summary, _search)
    search.add_argument("text", metavar="TEXT", help="what to look for; left out with --like")
    # With nargs="*", argparse would take the paths to be none if a flag came before them.
    search.add_argument(
        "paths", nargs="+", default=[], metavar="PATH", help="an image, or a folder to search"
    ).required = False
    search.add_argument(
        "--like", action="append", metavar="IMAGE", help="a photo to look for; may be repeated"
    )
    search.add_argument("--top", type=int, metavar="N", help="list at most this many")
    search.add_argument("--words", type=Path, dest="file", metavar="WORDS", help="a words file")
    search.add_argument("--where", metavar="QUERY", help="only photos that fit these of its words")
    search.add_argument("--perceiver", help="the words file's, or else siglip, by default")
    add_html_flag(search, "the photos found")
    add_every_flag(search)
    add_device_flag(search)
    add_set_flag(search, "perceiver.size=112")

    summary = "measure the words on labelled photos"
    check = words_command(commands, "check", summary, _check, perceives=True)
    check.add_argument("source", metavar="SOURCE", help="a sheet, a folder of folders, or boxes")
    check.add_argument(
        "--family", metavar="NAME", help="a folder's family, or a sheet's one column"
    )
    check.add_argument("--json", action="store_true")
    add_source_flags(check)
    add_html_flag(check, "the mistakes")

    summary = "write a sheet of guesses, to correct and teach back"
    review = words_command(commands, "review", summary, _review, perceives=True)
    add_paths(review)
    review.add_argument(
        "-o", "--output", type=Path, required=True, metavar="SHEET", help="CSV, or XLSX with photos"
    )
    review.add_argument("--top", type=int, metavar="N", help="how many rows; 25 by default")
    review.add_argument(
        "--random", type=int, metavar="N", help="draw a fair sample, to measure the accuracy"
    )
    review.add_argument("--seed", type=int, metavar="N", help="draw the same sample again")

    words = words_command(commands, "words", "list the words in a file", _words)
    words.add_argument("--json", action="store_true")

    photos = words_command(commands, "photos", "list the taught photos and their labels", _photos)
    photos.add_argument("word", nargs="?", metavar="WORD", help="only those of a word or a family")
    photos.add_argument("--json", action="store_true")

    summary = "save photos' features, in the words' space"
    embed = words_command(commands, "embed", summary, _embed, perceives=True)
    add_paths(embed)
    add_ray_flag(embed)
    embed.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.npz")


def _find(options: argparse.Namespace) -> int:
    check_output(options.html, options.file, *PAGES)
    found = vocabulary(options).find(
        options.query, options.paths, top=options.top, every=options.every
    )
    return _print_found(found, options.query, "fits", options)


def _search(options: argparse.Namespace) -> int:
    from showtell.searching import search

    check_output(options.html, options.file, *PAGES)
    if options.like:
        options.text, options.paths = None, [options.text, *options.paths]
    if not options.paths:
        raise UsageError("Say what to look for, and then where: search 'a red boat' photos/")
    found = search(
        options.text,
        options.paths,
        like=options.like,
        top=options.top,
        words=options.file,
        where=options.where,
        every=options.every,
        perceiver=options.perceiver,
        perceiver_settings=parse_assignments(options.set, ["perceiver"])["perceiver"],
        device=options.device,
    )
    return _print_found(found, options.text or f"Like {', '.join(options.like)}", "cosine", options)


def _print_found(found: "Found", title: str, measure: str, options: argparse.Namespace) -> int:
    from showtell.words.outputs.page import Page

    if not found.searched and not found.skipped:
        raise no_photos(options)
    summary = f"{len(found.matches):,} of {count(found.searched, 'photo')}"
    if any(answer.time is not None for _, answer in found.matches):
        summary = f"{count(len(found.matches), 'result')} in {found.searched:,} frames and photos"
    summary += ", the most that --top allows" * (len(found.matches) == options.top)
    if options.html:
        page = Page(title)
        for score, answer in found.matches:
            page.add(answer, f"{measure} {score:.2f}")
        reading = f" Read as: {found.reading}" if found.reading else ""
        page.write(options.html, f"{summary}, best first.{reading}")
    for _, answer in found.matches:
        print(one_line(str(answer.photo)))
    note(f"Found {summary}.")
    return int(bool(found.skipped))


def _check(options: argparse.Namespace) -> int:
    from showtell.words.outputs.page import Page

    check_output(options.html, options.file, *PAGES)
    checked = vocabulary(options).check(
        options.source, family=options.family, read=read_options(options)
    )
    header = ["word", *printing.QUALITY_HEADER]
    rows = [[word, *printing.quality_cells(one)] for word, one in checked.words.items()]
    summary = f"{count(checked.photos, 'photo')}: "
    if averages := checked.average_precisions:
        summary += f"mean average precision {checked.all:.3f}, at an overlap of 0.5"
        header = ["word", "objects", *header[2:], "average precision"]
        rows = [[*row, f"{averages[row[0]]:.3f}" if row[0] in averages else "-"] for row in rows]
    elif checked.inspection:
        summary += f"{checked.all:.1%} with the right word"
    else:
        summary += (
            f"{checked.all:.1%} with every word right, {checked.unfamiliar:.1%} unfamiliar, "
            f"calibration error {checked.calibration_error:.3f}"
        )
    mistakes = list(zip(checked.mistakes, checked.faults, strict=True))
    if options.html:
        page = Page(
            f"{'Inspection by' if checked.inspection else 'Mistakes of'} {options.file.name}"
        )
        for (_, answer), fault in mistakes:
            page.add(answer, fault)
        page.write(options.html, summary, checked.inspection)
    if options.json:
        fields = attrs.asdict(attrs.evolve(checked, mistakes=())) | {"faults": None}
        fields["mistakes"] = [
            {"path": str(answer.photo), "missed": missed, "words": answer.words, "wrong": fault}
            for (missed, answer), fault in mistakes
        ]
        print(as_json({name: value for name, value in fields.items() if value is not None}, 2))
    else:
        if found := checked.inspection:
            summary += f"\nDefects missed: {found.missed}\nGood photos rejected: {found.rejected}"
            summary += "" if found.auroc is None else f"\nAUROC: {found.auroc:.3f}"
        print(f"{summary}\n\n{table(header, rows)}")
        if confusions := [attrs.astuple(confusion) for confusion in checked.confusions]:
            print(f"\nConfusions:\n{table(['family', 'labelled', 'answer', 'photos'], confusions)}")
        printing.print_estimate(checked.estimate)
    return int(bool(checked.skipped))


def _review(options: argparse.Namespace) -> int:
    check_output(options.output, options.file, ".csv", ".tsv", ".xlsx")
    reviewed = vocabulary(options).review(
        options.paths, options.output, top=options.top, random=options.random, seed=options.seed
    )
    if not reviewed.rows:
        raise no_photos(options)
    note(
        f"Wrote {count(len(reviewed.rows), 'row')}. Correct a wrong guess, empty it if no word "
        "fits, and put x under 'checked' if it is right. Then teach the sheet: only what you "
        "changed or marked is taught."
    )
    if options.random:
        note("Go down from the top, and skip no row. `teach` then gives the folder's accuracy.")
    print(options.output)
    return int(bool(reviewed.skipped))


def _words(options: argparse.Namespace) -> None:
    from showtell.words.storage.records import unit_of

    words = (file := vocabulary(options)).words()
    if options.json:
        print(as_json([attrs.asdict(known) for known in words], 2))
    elif not words:
        note(f"{options.file} has no words.")
    else:
        shown = [known for known in words if known.kind != "defined"]
        print(printing.shown_words(shown, unit_of(file.families()).name))
        if defined := [f"{known.word} = {known.reading}" for known in words if known.reading]:
            print("", *defined, sep="\n")


def _photos(options: argparse.Namespace) -> None:
    photos = vocabulary(options).photos(options.word)
    if options.json:
        records = [attrs.asdict(one, filter=lambda f, v: f.name != "box" or v) for one in photos]
        print(as_json(records, 2))
    elif not photos:
        note("There are no such taught photos.")
    else:
        names = list(dict.fromkeys(name for one in photos for name in one.labels))
        rows = [
            [one.id[:12] + one.id[64:], *(one.labels.get(n, "") for n in names), one.path or ""]
            for one in photos
        ]
        print(table(["id", *printing.apart_from(("id", "path"), names), "path"], rows))


def _embed(options: argparse.Namespace) -> int:
    import numpy as np

    from core.files import replacing

    check_output(options.output, options.file, ".npz")
    (words := vocabulary(options)).snapshot()
    with words.extractor.on_ray(options.ray):
        embedded = words.embed(options.paths)
    if not embedded.photos:
        raise no_photos(options)
    with replacing(options.output) as scratch, scratch.open("wb") as file:
        np.savez(file, paths=[str(photo) for photo in embedded.photos], features=embedded.features)
    print(options.output)
    return int(bool(embedded.skipped))
