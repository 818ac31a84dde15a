"""The flags that say how to read a sheet or a folder of labels."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from showtell_lib.commandline import Parser

if TYPE_CHECKING:
    from showtell_lib.sources import ReadOptions


def add_source_flags(parser: Parser) -> None:
    group = parser.add_argument_group(
        "reading the source", "These are worked out. Give one when asked, or to correct a reading."
    )

    def repeatable(flag: str, metavar: str, meaning: str) -> None:
        group.add_argument(
            flag, action="append", metavar=metavar, help=f"{meaning}; may be repeated"
        )

    group.add_argument(
        "--images", type=Path, metavar="DIR", help="where the photos are, if not by the sheet"
    )
    group.add_argument("--tab", metavar="NAME", help="the tab of a workbook")
    group.add_argument("--header", metavar="A,B", help="the columns' names, as in image,colour")
    group.add_argument("--photo-column", metavar="NAME", help="the column that names the photos")
    repeatable("--column", "NAME", "teach only this column")
    repeatable("--ignore", "NAME", "leave out this column or folder")
    repeatable("--choice", "NAME", "each cell of this column is one word, as it is written")
    repeatable("--tags", "NAME", "this column holds tags, any number to a photo")
    group.add_argument(
        "--separator", metavar="TEXT", help="what parts the tags in a cell: '/', space or none"
    )
    group.add_argument(
        "--one-hot",
        action=argparse.BooleanOptionalAction,
        help="whether the yes/no columns are the words of one family",
    )
    repeatable("--missing", "TEXT", "what an unlabelled cell says, in place of n/a, ? and the like")
    group.add_argument(
        "--all-checked",
        action="store_true",
        help="you looked at every row of a review sheet, and corrected all that was wrong",
    )
    group.add_argument(
        "--boxes",
        choices=("xyxy", "xywh", "cxcywh", "none"),
        help="two corners, a corner and size, or a centre and size; none ignores all boxes",
    )


def read_options(options: argparse.Namespace) -> "ReadOptions":
    from showtell_lib.sources import ReadOptions

    return ReadOptions(
        images=options.images,
        tab=options.tab,
        header=options.header.split(",") if options.header else (),
        photo_column=options.photo_column,
        columns=options.column or (),
        ignore=options.ignore or (),
        choice=options.choice or (),
        tags=options.tags or (),
        separator=options.separator,
        one_hot=options.one_hot,
        missing=options.missing,
        all_checked=options.all_checked,
        boxes=options.boxes,
    )
