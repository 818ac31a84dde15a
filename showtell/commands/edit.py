"""The commands that change a words file, and `samples` to try them on."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from core import Registry, ShowtellError, UsageError
from core.settings import parse_assignments
from showtell.commands.flags import saving, vocabulary, words_command
from showtell.commands.printing import note, one_line, print_taught
from showtell.commands.source_flags import add_source_flags, read_options
from showtell_lib.commandline import Commands, Parser, add_command, count

if TYPE_CHECKING:
    from showtell.vocabulary import Vocabulary


MEASURES = {
    "recall": "find at least this share of a word's photos",
    "precision": "be right at least this often when giving a word",
    "threshold": "give a word from this probability up",
}


def declare(commands: Commands) -> None:
    summary = "learn words from their names, with no photos"
    tell = words_command(commands, "tell", summary, _tell, perceives=True)
    tell.add_argument("words", nargs="+", metavar="WORD", help="a name, or 'name: a description'")
    tell.add_argument("--family", metavar="NAME", help="the family that the words are of")
    tell.add_argument("--of", metavar="NOUN", help="what they are kinds of, such as flower")
    tell.add_argument("--perceiver", help="for a new file; siglip by default, or owl for objects")
    _add_library_flag(tell)

    summary = "learn words from a sheet, a folder of folders, or boxes"
    teach = words_command(commands, "teach", summary, _teach, perceives=True)
    teach.add_argument(
        "source",
        nargs="?",
        metavar="SOURCE",
        help="a CSV, TSV or XLSX sheet, a folder with a folder for each word, or boxes in COCO, "
        "YOLO, VOC or a labelling tool's format; without it, the other flags change what was "
        "already taught",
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
        "--normal",
        metavar="WORD",
        help="the ordinary state, from which departures are found; a plain folder is all WORD",
    )
    teach.add_argument(
        "--false-alarms",
        type=_share,
        metavar="0.05",
        help="with a normal word, the share of good photos that may be rejected",
    )
    teach.add_argument(
        "--strictness",
        type=float,
        metavar="0..1",
        help="how readily a photo is unfamiliar: 0 is never, and 0.5 is the default",
    )
    for measure, meaning in MEASURES.items():
        teach.add_argument(
            f"--{measure}",
            action="append",
            default=[],
            metavar="WORD=0.95",
            help=f"{meaning}; WORD= takes that away; may be repeated",
        )
    teach.add_argument("--learner", help="any learner of examples; lda-text by default")
    teach.add_argument("--perceiver", help="for a new file; siglip by default, or owl with boxes")
    _add_library_flag(teach)
    add_source_flags(teach)

    label = words_command(commands, "label", "teach or correct one photo", _label, perceives=True)
    label.add_argument("image", metavar="IMAGE")
    label.add_argument(
        "words",
        nargs="+",
        metavar="WORD",
        help="red, 'not sale' or none; colour=teal for a new word; colour= to take a label away",
    )
    label.add_argument(
        "--box", metavar="X0,Y0,X1,Y1", help="one object or defect in the photo, in pixels"
    )

    summary = "remove taught photos from a words file"
    unlabel = words_command(commands, "unlabel", summary, _unlabel)
    unlabel.add_argument(
        "photos", nargs="+", metavar="ID_OR_PATH", help="an id from `photos`, a photo or a folder"
    )

    summary = "rename a word or a family, or merge a word into another of its family"
    rename = words_command(commands, "rename", summary, _rename)
    rename.add_argument("old", metavar="OLD")
    rename.add_argument("new", metavar="NEW")

    define = words_command(commands, "define", "define a word in a sentence", _define)
    define.add_argument(
        "sentence", nargs="+", metavar="SENTENCE", help="'a lucky card is red and not striped'"
    )

    forget = words_command(commands, "forget", "remove words, or whole families", _forget)
    forget.add_argument("words", nargs="+", metavar="WORD")

    words_command(commands, "undo", "reverse the last change to a words file", _undo)
    words_command(commands, "redo", "make again the change that was last undone", _redo)

    copy = words_command(commands, "copy", "back up a words file, or make one to hand on", _copy)
    copy.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    copy.add_argument(
        "--to-share", action="store_true", help="leave out the history, removed photos and paths"
    )

    samples = add_command(
        commands, "samples", "draw some cards or parts to try the commands on", _samples
    )
    samples.add_argument("folder", type=Path, metavar="DIR")
    samples.add_argument("--parts", action="store_true", help="draw washers to inspect instead")


def _add_library_flag(parser: Parser) -> None:
    meaning = "unlabelled photos to learn from too, such as those to be sorted; may be repeated"
    parser.add_argument("--library", action="append", metavar="PATH", help=meaning)


@saving
def _tell(words: "Vocabulary", options: argparse.Namespace) -> None:
    told = words.tell(*options.words, family=options.family, of=options.of, library=options.library)
    print_taught(told)


@saving
def _teach(words: "Vocabulary", options: argparse.Namespace) -> int:
    settings = parse_assignments(options.set, ["perceiver", "learner"])["learner"]
    targets = {measure: _shares(measure, getattr(options, measure)) for measure in MEASURES}
    wishes = (
        options.source,
        options.none,
        options.library,
        options.learner,
        settings,
        *targets.values(),
    )
    if (
        not any(wishes)
        and options.strictness is options.false_alarms is None
        and not _was_updated(words)
    ):
        raise UsageError("Name the words file, and then a sheet or a folder to teach from.")
    for problem in Registry.installed().problems:
        note(f"Warning: {problem}")
    taught = words.teach(
        options.source,
        family=options.family,
        none=options.none,
        normal=options.normal,
        false_alarms=options.false_alarms,
        learner=options.learner,
        learner_settings=settings,
        strictness=options.strictness,
        library=options.library,
        read=read_options(options),
        **targets,
    )
    print_taught(taught)
    return int(bool(taught.skipped))


def _was_updated(words: "Vocabulary") -> bool:
    try:
        return any(family.updates for family in words.families().values())
    except ShowtellError:  # It is most likely a sheet, with the words file left out.
        return False


def _share(text: str) -> float:
    return float(text.removesuffix("%")) / (100 if "%" in text else 1)


def _shares(flag: str, assignments: list[str]) -> dict[str, float | None]:
    shares: dict[str, float | None] = {}
    for assignment in assignments:
        word, _, text = assignment.rpartition("=")
        try:
            share = _share(text) if text else None
        except ValueError:
            word = ""
        if not word:
            raise UsageError(f"Cannot read --{flag} {assignment}. Write it as WORD=0.95.")
        shares[word] = share
    return shares


@saving
def _unlabel(words: "Vocabulary", options: argparse.Namespace) -> None:
    from showtell.words.storage.records import unit_of

    noun = unit_of(words.families()).name
    print(f"Removed {count(words.unlabel(*options.photos), f'taught {noun}')}.")


@saving
def _rename(words: "Vocabulary", options: argparse.Namespace) -> None:
    before = {word for family in words.families().values() for word in family.named}
    new = words.rename(options.old, options.new)
    merged = new in before and new not in {*words.families(), options.old.lower()}
    print(f"Merged {options.old} into {new}." if merged else f"Renamed {options.old} to {new}.")


@saving
def _label(words: "Vocabulary", options: argparse.Namespace) -> None:
    box = None if options.box is None else options.box.split(",")
    print_taught(words.label(options.image, *options.words, box=box))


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


def _copy(options: argparse.Namespace) -> None:
    vocabulary(options).copy(options.output, to_share=options.to_share)
    if options.to_share:
        note("The copy holds the taught photos' features and labels, and no history or paths.")
    print(options.output)


def _samples(options: argparse.Namespace) -> None:
    from showtell.commands.sample_cards import write_samples
    from showtell.commands.sample_parts import write_parts

    if options.folder.exists() and (not options.folder.is_dir() or any(options.folder.iterdir())):
        raise ShowtellError(f"{options.folder} is not an empty folder. Name a new one for them.")
    drawn = (write_parts if options.parts else write_samples)(options.folder)
    use = "good/ with --normal" if options.parts else "from labels.csv"
    note(f"Drew {count(drawn, 'picture')}. Teach {use}, and try the words on new/.")
    print(options.folder)
