"""`tag`, `detect`, `watch` and `sort`, which give photos their words."""

import argparse
from collections import Counter
from pathlib import Path

from core import UsageError
from showtell.commands.answers import OBJECT_FORMATS, WORD_FORMATS, coco_format, print_answers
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
from showtell.commands.printing import note, table
from showtell_lib.commandline import Commands, count


def declare(commands: Commands) -> None:
    tag = words_command(commands, "tag", "give each photo its words", _tag, perceives=True)
    add_paths(tag)
    add_ray_flag(tag)
    add_every_flag(tag)
    tag.add_argument("--format", choices=tuple(WORD_FORMATS), default="table")
    add_html_flag(tag, "thumbnails, words and scores")
    tag.add_argument(
        "--xmp", action="store_true", help="also add the words to an XMP file beside each photo"
    )
    tag.add_argument(
        "--maps", type=Path, metavar="DIR", help="with a normal word, also write heat maps here"
    )

    summary = "find the objects in each photo, with words that were taught from boxes"
    detect = words_command(commands, "detect", summary, _detect, perceives=True)
    add_paths(detect)
    add_ray_flag(detect)
    add_every_flag(detect)
    detect.add_argument("--format", choices=(*OBJECT_FORMATS, "coco"), default="table")
    detect.add_argument(
        "--threshold",
        type=float,
        metavar="0..1",
        help="how likely a box must be to hold an object; chosen by `teach` by default",
    )
    add_html_flag(detect, "the photos with their boxes")

    summary = "follow a camera, a stream or a folder, and print a line when the answer changes"
    watch = words_command(commands, "watch", summary, _watch, perceives=True)
    watch.add_argument("source", metavar="SOURCE", help="a camera's number, an address or a folder")
    watch.add_argument("--format", choices=tuple(WORD_FORMATS), default="table")
    watch.add_argument("--crop", type=crop, metavar="x0,y0,x1,y1", help="look only at these pixels")
    watch.add_argument(
        "--hold", type=float, default=1, metavar="SECONDS", help="how long an answer must stay"
    )
    watch.add_argument("--every", type=float, metavar="SECONDS", help="how often to look")
    watch.add_argument("--keep", type=Path, metavar="DIR", help="save unsure frames, to review")
    watch.set_defaults(html=None)

    summary = "copy photos into a folder for each word"
    sort = words_command(commands, "sort", summary, _sort, perceives=True)
    add_paths(sort)
    sort.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    sort.add_argument("--family", metavar="NAME", help="sort by this family's words alone")
    sort.add_argument("--link", action="store_true", help="make links instead of copies")
    sort.add_argument("--unsure", action="store_true", help="put doubtful photos in _unsure")


def crop(text: str) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = map(int, text.split(","))
    return x0, y0, x1, y1


def _watch(options: argparse.Namespace) -> int:
    if ":/" in str(options.file)[2:]:  # The usual message would quote it, with any password.
        raise UsageError("Name the words file first, and then the address.")
    how = {name: getattr(options, name) for name in ("crop", "hold", "every", "keep")}
    answers = (words := vocabulary(options)).watch(options.source, **how)
    formats = OBJECT_FORMATS if words.snapshot().finds_objects else WORD_FORMATS
    try:
        return print_answers(answers, formats, words.snapshot().words, options)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Stopped watching.") from None


def _sort(options: argparse.Namespace) -> int:
    written = vocabulary(options).sort(
        options.paths,
        options.output,
        family=options.family,
        link=options.link,
        unsure=options.unsure,
    )
    if not written.photos:
        raise no_photos(options)
    if folders := Counter(path.parent for path in written.files):
        print(table(["folder", "photos added"], sorted(folders.items())))
    already = "" if folders else " All were there already."
    if written.removed:
        already += f" Took {count(len(written.removed), 'earlier file')} out of the wrong folders."
    note(f"Sorted {count(written.photos, 'photo')} into {options.output}.{already}")
    return int(bool(written.skipped))


def _tag(options: argparse.Namespace) -> int:
    from more_itertools import side_effect

    from core.progress import ConsoleProgress

    check_output(options.html, options.file, *PAGES)
    words = vocabulary(options)
    answers, snapshot = words.tag(options.paths, every=options.every), words.snapshot()
    if options.xmp:
        from showtell.words.outputs.xmp import Sidecars, identity

        sidecars = Sidecars(snapshot.keywords(), identity(options.file), ConsoleProgress())
        answers = side_effect(
            lambda answer: None if answer.error or answer.until else sidecars.add(answer), answers
        )
    if options.maps:
        from showtell.words.outputs.heat_maps import MapFolder

        if not snapshot.inspector:
            raise UsageError("--maps needs a normal word. Teach a new file with --normal.")
        answers = side_effect(MapFolder(options.maps, [*map(Path, options.paths)]).add, answers)
    title = f"Tagged with {options.file.name}"
    with words.extractor.on_ray(options.ray):
        code = print_answers(answers, WORD_FORMATS, snapshot.words, options, title)
    if options.xmp:
        note(f"Wrote {count(len(sidecars.written.files), 'XMP file')}. Clips get none.")
    return int(bool(code or (options.xmp and sidecars.written.skipped)))


def _detect(options: argparse.Namespace) -> int:
    check_output(options.html, options.file, *PAGES)
    words = vocabulary(options)
    answers = words.detect(options.paths, threshold=options.threshold, every=options.every)
    title = f"Found with {options.file.name}"
    formats = {**OBJECT_FORMATS, "coco": coco_format((snapshot := words.snapshot()).families)}
    with words.extractor.on_ray(options.ray):
        return print_answers(answers, formats, snapshot.words, options, title)
