"""`duplicates` and `groups`, which show what is in a folder that has no labels."""

import argparse
from typing import Any

from core.settings import parse_assignments
from showtell.commands.flags import PAGES, add_html_flag, add_paths, check_output
from showtell.commands.printing import as_json, note, one_line
from showtell_lib.commandline import Commands, add_command, add_device_flag, add_set_flag, count

FEWEST_SHOWN, MOST_SHOWN = 8, 24
"""Of each group, on a page."""


def declare(commands: Commands) -> None:
    for name, summary in (
        ("duplicates", "list sets of the same or nearly the same photo, best copy first"),
        ("groups", "list the kinds of photo in a folder, each with a suggested name"),
    ):
        parser = add_command(commands, name, summary, _explore)
        add_paths(parser)
        parser.add_argument("--json", action="store_true")
        add_html_flag(parser, "thumbnails")
        parser.add_argument("--perceiver", help="siglip by default")
        add_device_flag(parser)
        add_set_flag(parser, "perceiver.size=112")
    parser.add_argument("--count", type=int, metavar="N", help="make this many groups")


def _explore(options: argparse.Namespace) -> int:
    from showtell.searching import duplicates, groups
    from showtell.words.answers import Answer
    from showtell.words.outputs.page import MOST_PHOTOS, Page

    check_output(options.html, None, *PAGES)
    settings = parse_assignments(options.set, ["perceiver"])["perceiver"]
    how: dict[str, Any] = {"perceiver": options.perceiver, "perceiver_settings": settings}
    if named := options.command == "groups":
        found = groups(options.paths, count=options.count, device=options.device, **how)
    else:
        found = duplicates(options.paths, device=options.device, **how)
    total = count(sum(len(one.photos) for one in found.groups), "photo")
    summary = f"{total} in {count(len(found.groups), 'group' if named else 'set')}"
    if options.html:
        page = Page(f"{options.command.capitalize()} in {', '.join(options.paths)}")
        most = min(max(MOST_PHOTOS // max(len(found.groups), 1), FEWEST_SHOWN), MOST_SHOWN)
        for number, one in enumerate(found.groups, 1):
            shown = one.photos[: most if named else None]
            rest = f", of which {len(shown)} are shown" * (len(shown) < len(one.photos))
            page.begin(f"{one.name or f'Set {number}'}: {count(len(one.photos), 'photo')}{rest}")
            for at, photo in enumerate(shown):
                page.add(Answer(photo), "" if at or named else "best copy")
        page.write(options.html, summary)
    listed = [({"name": g.name} if named else {}, [*map(str, g.photos)]) for g in found.groups]
    if options.json:
        print(as_json([{**name, "paths": paths} for name, paths in listed], 2))
    else:
        for number, (name, paths) in enumerate(listed, 1):
            print(*(f"{name.get('name', number)}\t{one_line(path)}" for path in paths), sep="\n")
    note(f"Found {summary if found.groups or named else 'no copies'}.")
    return int(bool(found.skipped))
