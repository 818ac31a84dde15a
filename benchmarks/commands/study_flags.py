"""The flags of `study photos` and `study objects`."""

import argparse
from pathlib import Path
from typing import NamedTuple

from benchmarks.studies.trials import Request, name_of
from core import Progress, Registry, UsageError, unknown_name
from core.settings import parse_assignments
from showtell_lib.commandline import Parser

SHOTS, TAUGHT_SCENES = "0,1,3,5,all", "3,10,30"
DRAWS = {"photos": "10", "objects": "5"}
LEARNERS = "lda-text,lda"
MEASURES = "accuracy,names,together,recall,export"


class Flag(NamedTuple):
    metavar: str
    help: str
    studies: tuple[str, ...] = ("photos",)
    action: str = "store"


BOTH = ("photos", "objects")
FLAGS = {
    "perceiver": Flag("NAME", "default: that of `showtell teach`", BOTH),
    "set": Flag("perceiver.KEY=VALUE", "a setting, such as perceiver.size=112", BOTH, "append"),
    "taught": Flag("N,N", f"photos in all; for objects, by default {TAUGHT_SCENES}", BOTH),
    "draws": Flag("N", "default: 10, or 5 for objects, or 2 under --profile quick", BOTH),
    "seed": Flag("N", "of the first draw; default: 0", BOTH),
    "shots": Flag("N,N", f"photos a word, in place of --taught; default: {SHOTS}"),
    "learners": Flag("A,B", f"default: {LEARNERS}"),
    "measures": Flag(
        "A,B",
        f"default: {MEASURES}; also labelling (for objects too), mistakes, library, review, "
        "export-images",
        BOTH,
    ),
    "strangers": Flag("PATH", "further photos, of none of the subjects", action="append"),
    "alike": Flag("A,B", "subjects that overlap, and so are no strangers", action="append"),
    "define": Flag("SENTENCE", "a word to define in every file", action="append"),
    "cards": Flag("SHEET", "photos of SET cards, to lay in scenes as a subject", ("objects",)),
}


def declare(parser: Parser) -> None:
    for name, flag in FLAGS.items():
        text = f"({', '.join(flag.studies)}) {flag.help}"
        parser.add_argument(f"--{name}", action=flag.action, metavar=flag.metavar, help=text)


def refuse_others(options: argparse.Namespace) -> None:
    for name, flag in FLAGS.items():
        if getattr(options, name) is not None and options.study not in flag.studies:
            studies = " and ".join(f"`study {study}`" for study in flag.studies)
            raise UsageError(f"--{name} is only for {studies}. Leave it out.")


def read(options: argparse.Namespace, folder: Path, scratch: Path) -> Request:
    from benchmarks.studies.objects.card_scenes import write_scenes
    from showtell import Vocabulary

    subjects, strangers = options.data or [], [Path(path) for path in options.strangers or ()]
    if options.cards:
        subjects.append(write_scenes(Path(options.cards), folder / "cards"))
    if not subjects:
        raise UsageError("Give --data a sheet or a folder of photos, once for each subject.")
    known = [name_of(path) for path in (*subjects, *strangers)]
    if len(set(known)) < len(known):
        raise UsageError(f"Two sets have one name, among {', '.join(known)}. Rename a folder.")
    alike = [set(names.split(",")) for names in options.alike or ()]
    for name in set().union(*alike) - set(known):
        raise unknown_name("set", name, known)
    learners = (options.learners or LEARNERS).split(",")
    for learner in learners:
        Registry.installed().learners.requested(learner)
    if options.perceiver:
        Registry.installed().perceivers.requested(options.perceiver)
    taught = options.taught or (options.study == "objects" and TAUGHT_SCENES)
    setting, counts = "taught" if taught else "shots", (taught or options.shots or SHOTS).split(",")
    first = _number("seed", options.seed or "0")
    draws = options.draws or ("2" if options.profile == "quick" else DRAWS[options.study])
    settings = parse_assignments(options.set or (), ["perceiver"])["perceiver"]
    return Request(
        subjects=subjects,
        strangers=strangers,
        alike=alike,
        sizes=[{setting: None if n == "all" else _number(setting, n)} for n in counts],
        seeds=range(first, first + _number("draws", draws, 1)),
        learners=learners,
        measures=(options.measures or MEASURES).split(","),
        definitions=options.define or (),
        profile=options.profile,
        perceiver=options.perceiver,
        perceiver_settings=settings,
        words=Vocabulary(
            scratch / "trial.words",
            perceiver=options.perceiver,
            perceiver_settings=settings,
            progress=Progress(),
        ),
    )


def _number(flag: str, text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise UsageError(f"--{flag} takes whole numbers from {least}, not {text!r}.")
    return int(text)
