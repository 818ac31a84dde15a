"""`imagine` and `edit`: pictures of what learned words mean."""

import argparse
from pathlib import Path

from core.progress import ConsoleProgress
from showtell.words.storage.learners import open_words
from showtell_lib.commandline import Commands, add_command, add_device_flag


def declare(commands: Commands) -> None:
    imagine = add_command(commands, "imagine", "draw an object from its words", _draw)
    edit = add_command(commands, "edit", "draw an image with one word exchanged", _draw)
    for parser in (imagine, edit):
        parser.add_argument("words", type=Path, metavar="WORDS", help="a file from run --memory")
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="PICTURE")
        parser.add_argument(
            "--beside",
            metavar="L1,L2",
            help="other learners to draw; by default the text baselines, and '' for none",
        )
        add_device_flag(parser)
    imagine.add_argument("phrases", nargs="+", metavar="PHRASE", help='such as "red cone"')
    edit.add_argument("image", type=Path, metavar="IMAGE")
    edit.add_argument("--minus", required=True, metavar="WORD")
    edit.add_argument("--plus", required=True, metavar="WORD")


def _draw(options: argparse.Namespace) -> None:
    from benchmarks.drawing.image_grid import check_destination
    from benchmarks.drawing.visualiser import TEXT_BASELINES, Edit, Visualiser

    check_destination(options.output)
    beside = TEXT_BASELINES if options.beside is None else options.beside.replace(",", " ").split()
    with open_words(options.words) as memory:
        visualiser = Visualiser(memory, ConsoleProgress(), options.device, beside)
        if options.command == "imagine":
            grid = visualiser.imagine(options.phrases)
        else:
            grid = visualiser.edit([Edit(options.image, options.minus, options.plus)])
    grid.save(options.output)
    print(options.output)
