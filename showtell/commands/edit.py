"""The commands that change a words file, and `samples` to try them on."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from core import Registry, UsageError
from core.settings import parse_assignments
from showtell.commands.flags import saving, words_command
from showtell.commands.printing import count, note, one_line, print_taught
from showtell.commands.source_flags import add_source_flags, read_options
from showtell_lib.commandline import Commands, add_command

if TYPE_CHECKING:
    from showtell.vocabulary import Vocabulary


def declare(commands: Commands) -> None:
    summary = "learn words from a sheet, or from a folder of folders"
    teach = words_command(commands, "teach", summary, _teach, perceives=True)
    teach.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a CSV, TSV or XLSX sheet, or a folder with a folder for each word; without it, the "
        "other flags change what was already taught",
    )
    teach.add_argument(
        "--family", metavar="NAME", help="a folder's family, or a sheet's one column"
    )
    teach.add_argument(
        "--none",
        action="append",
        default=[],
        metavar="PATH",
        help="photos that have none of these words; may be repeated",
    )
    teach.add_argument(
        "--strictness",
        type=float,
        metavar="0..1",
        help="how readily a photo is unfamiliar: 0 is never, and 0.5 is the default",
    )
    teach.add_argument("--learner", help="any learner of examples; lda by default")
    teach.add_argument("--perceiver", help="for a new file; siglip by default")
    add_source_flags(teach)

    label = words_command(commands, "label", "teach or correct one photo", _label, perceives=True)
    label.add_argument("image", metavar="IMAGE")
    label.add_argument(
        "words",
        nargs="+",
        metavar="WORD",
        help="red, 'not sale' or none; colour=teal for a new word; colour= to take a label away",
    )

    define = words_command(commands, "define", "define a word in a sentence", _define)
    define.add_argument(
        "sentence", nargs="+", metavar="SENTENCE", help="'a lucky card is red and not striped'"
    )

    forget = words_command(commands, "forget", "remove words, or whole families", _forget)
    forget.add_argument("words", nargs="+", metavar="WORD")

    words_command(commands, "undo", "reverse the last change to a words file", _undo)
    words_command(commands, "redo", "make again the change that was last undone", _redo)

    samples = add_command(commands, "samples", "draw some cards to try the commands on", _samples)
    samples.add_argument("folder", type=Path, metavar="DIR")


@saving
def _teach(words: "Vocabulary", options: argparse.Namespace) -> int:
    settings = parse_assignments(options.set, ["perceiver", "learner"])["learner"]
    wishes = (options.source, options.none, options.learner, settings)
    if not any(wishes) and options.strictness is None:
        raise UsageError("Name the words file, and then a sheet or a folder to teach from.")
    for problem in Registry.installed().problems:
        note(f"Warning: {problem}")
    taught = words.teach(
        options.source,
        family=options.family,
        none=options.none,
        learner=options.learner,
        learner_settings=settings,
        strictness=options.strictness,
        read=read_options(options),
    )
    print_taught(taught)
    return int(bool(taught.skipped))


@saving
def _label(words: "Vocabulary", options: argparse.Namespace) -> None:
    print_taught(words.label(options.image, *options.words))


@saving
def _define(words: "Vocabulary", options: argparse.Namespace) -> None:
    defined = words.define(" ".join(options.sentence))
    print(f"{defined.word} = {defined.reading}")


@saving
def _forget(words: "Vocabulary", options: argparse.Namespace) -> None:
    print(f"Forgot {', '.join(words.forget(*options.words))}.")


@saving
def _undo(words: "Vocabulary", _options: argparse.Namespace) -> None:
    print(f"Undid: {one_line(words.undo())}")


@saving
def _redo(words: "Vocabulary", _options: argparse.Namespace) -> None:
    print(f"Redid: {one_line(words.redo())}")


def _samples(options: argparse.Namespace) -> None:
    from showtell.samples import write_samples

    drawn = write_samples(options.folder)
    note(f"Drew {count(drawn, 'picture')}. Teach from labels.csv, and try the words on new/.")
    print(options.folder)
