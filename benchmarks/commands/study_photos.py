"""The flags of `study photos`."""

import argparse
from pathlib import Path

from benchmarks.job import check_data
from core import Progress, Registry, UsageError, unknown_name
from core.files import write_whole
from core.settings import parse_assignments
from showtell_lib.commandline import Parser

SHOTS = "0,1,3,5,all"
DEFAULT_MEASURES = "accuracy,names,together,recall,export"
FLAGS = {
    "learners": ("A,B", "default: lda-text,lda"),
    "perceiver": ("NAME", "default: that of `showtell teach`"),
    "shots": ("N,N", f"photos a word; default: {SHOTS}"),
    "taught": ("N,N", "photos in all, in place of --shots"),
    "draws": ("N", "default: 10, or 2 under --profile quick"),
    "seed": ("N", "of the first draw; default: 0"),
    "measures": ("A,B", f"default: {DEFAULT_MEASURES}; also review, export-images"),
}
REPEATED_FLAGS = {
    "strangers": ("PATH", "further photos, of none of the subjects"),
    "alike": ("A,B", "subjects that overlap, and so are no strangers to each other"),
    "define": ("SENTENCE", "a word to define in every file"),
    "set": ("perceiver.KEY=VALUE", "a setting, such as perceiver.size=112"),
}


def declare(parser: Parser) -> None:
    group = parser.add_argument_group("only for photos")
    for name, (metavar, text) in (FLAGS | REPEATED_FLAGS).items():
        action = "append" if name in REPEATED_FLAGS else "store"
        group.add_argument(f"--{name}", action=action, metavar=metavar, help=text)


def refuse_flags(options: argparse.Namespace) -> None:
    for name in FLAGS | REPEATED_FLAGS:
        if getattr(options, name) is not None:
            raise UsageError(f"--{name} is only for `study photos`. Leave it out.")


def run(options: argparse.Namespace, progress: Progress) -> int:
    from benchmarks.studies.photos import MEASURES, Study, run_study, write_up
    from benchmarks.studies.photos.study import Size, name_of
    from showtell_lib.features.extractor import FeatureExtractor

    if not options.data:
        raise UsageError("Give --data a sheet or a folder of photos, once for each subject.")
    strangers = [Path(path) for path in options.strangers or ()]
    for path in (*options.data, *strangers):
        check_data(path)
    known = [name_of(path) for path in (*options.data, *strangers)]
    if len(set(known)) < len(known):
        raise UsageError(f"Two sets have one name, among {', '.join(known)}. Rename a folder.")
    alike = [set(names.split(",")) for names in options.alike or ()]
    measures = (options.measures or DEFAULT_MEASURES).split(",")
    for kind, names, choices in (
        ("set", set().union(*alike), known),
        ("measure", measures, MEASURES),
    ):
        for name in set(names) - set(choices):
            raise unknown_name(kind, name, choices)
    learners = (options.learners or "lda-text,lda").split(",")
    for learner in learners:
        Registry.installed().learners.requested(learner)
    setting = "taught" if options.taught else "shots"
    counts = (options.taught or options.shots or SHOTS).split(",")
    first = _number("seed", options.seed or "0")
    draws = _number("draws", options.draws or ("2" if options.profile == "quick" else "10"), 1)
    settings = parse_assignments(options.set or (), ["perceiver"])["perceiver"]
    study = Study(
        subjects=options.data,
        strangers=strangers,
        alike=alike,
        sizes=[Size(setting, None if n == "all" else _number(setting, n)) for n in counts],
        seeds=range(first, first + draws),
        learners=learners,
        definitions=options.define or (),
        extractor=FeatureExtractor(options.perceiver, settings),
    )
    folder = options.out or Path("results", f"photos-{options.profile}")
    records = run_study(study, [MEASURES[name] for name in measures], folder, progress)
    print(page := "\n\n".join(write_up(records, folder)))
    write_whole(path := folder / "study-photos.md", f"{page}\n".encode())
    progress.note(f"These tables, with their plot, are in {path}.")
    return 0


def _number(flag: str, text: str, least: int = 0) -> int:
    if not text.isdecimal() or int(text) < least:
        raise UsageError(f"--{flag} takes whole numbers from {least}, not {text!r}.")
    return int(text)
