"""`teach`, `label`, `define`, `forget` and `undo`, and `samples` to try them on."""

import argparse
from pathlib import Path

from core import Registry, UsageError
from core.settings import parse_assignments
from showtell.commands.flags import vocabulary, words_command
from showtell.commands.printing import count, note, one_line, print_taught
from showtell_lib.commandline import Commands, add_command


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

    samples = add_command(commands, "samples", "draw some cards to try the commands on", _samples)
    samples.add_argument("folder", type=Path, metavar="DIR")


def _teach(options: argparse.Namespace) -> int:
    settings = parse_assignments(options.set, ["perceiver", "learner"])["learner"]
    wishes = (options.source, options.none, options.learner, settings)
    if not any(wishes) and options.strictness is None:
        raise UsageError("Name the words file, and then a sheet or a folder to teach from.")
    for problem in Registry.installed().problems:
        note(f"Warning: {problem}")
    taught = vocabulary(options).teach(
        options.source,
        family=options.family,
        none=options.none,
        learner=options.learner,
        learner_settings=settings,
        strictness=options.strictness,
    )
    print_taught(taught)
    return int(bool(taught.skipped))


def _label(options: argparse.Namespace) -> None:
    print_taught(vocabulary(options).label(options.image, *options.words))


def _define(options: argparse.Namespace) -> None:
    defined = vocabulary(options).define(" ".join(options.sentence))
    print(f"{defined.word} = {defined.reading}")


def _forget(options: argparse.Namespace) -> None:
    print(f"Forgot {', '.join(vocabulary(options).forget(*options.words))}.")


def _undo(options: argparse.Namespace) -> None:
    print(f"Undid: {one_line(vocabulary(options).undo())}")


def _samples(options: argparse.Namespace) -> None:
    from showtell.samples import write_samples

    drawn = write_samples(options.folder)
    note(f"Drew {count(drawn, 'picture')}. Teach from labels.csv, and try the words on new/.")
    print(options.folder)
