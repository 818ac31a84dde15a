"""The `export` and `score` commands."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from core.progress import ConsoleProgress
from showtell.commands.answers import OBJECT_FORMATS, WORD_FORMATS, print_answers
from showtell_lib.commandline import (
    Commands,
    Parser,
    add_command,
    add_device_flag,
    add_set_flag,
    execute,
)

EXPORT = "write a words file's words as an ONNX model"
SCORE = "score images with an exported model"


def declare(commands: Commands) -> None:
    _export_flags(add_command(commands, "export", EXPORT, _export))
    _score_flags(add_command(commands, "score", SCORE, _score))


def export_main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m exports", description=EXPORT)
    parser.set_defaults(handler=_export)
    _export_flags(parser)
    return execute(parser, arguments)


def score_main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="python -m exports.score", description=SCORE)
    parser.set_defaults(handler=_score)
    _score_flags(parser)
    return execute(parser, arguments)


def _export_flags(parser: Parser) -> None:
    parser.add_argument("file", type=Path, metavar="WORDS", help="from `teach` or `run --memory`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    parser.add_argument(
        "--input",
        choices=("features", "images"),
        default="features",
        help="images includes the perceiver",
    )
    parser.add_argument("--words", metavar="A,B", help="only these, in this order")
    parser.add_argument(
        "--precision",
        choices=("float32", "int8"),
        help="of the included perceiver; int8 is about a quarter of the size",
    )
    add_set_flag(parser, "perceiver.model=FOLDER")


def _score_flags(parser: Parser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="exported with --input images")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="an image or a folder")
    parser.add_argument("--format", choices=("table", "jsonl"), default="table")
    parser.add_argument("--float16", action="store_true", help="halve the precision, for a GPU")
    parser.set_defaults(html=None)
    add_device_flag(parser)


def _export(options: argparse.Namespace) -> None:
    from core.settings import parse_assignments
    from showtell.words.outputs.onnx.export import export_words
    from showtell.words.storage.learners import open_words

    settings = parse_assignments(options.set, ["perceiver"])["perceiver"]
    words = None
    if options.words is not None:
        words = [word.strip() for word in options.words.split(",") if word.strip()]
    with open_words(options.file) as memory:
        report = export_words(
            memory,
            options.output,
            input=options.input,
            words=words,
            progress=ConsoleProgress(),
            perceiver_settings=settings,
            precision=options.precision,
        )
    print(report)


def _score(options: argparse.Namespace) -> int:
    from showtell.words.inference.exported import ExportedModel
    from showtell_lib.features.extractor import FeatureExtractor
    from showtell_lib.features.photos import each_frame

    model = ExportedModel(options.model, options.device, float16=options.float16)
    answers = model.answer(each_frame(options.paths, ConsoleProgress().warn), FeatureExtractor())
    formats = OBJECT_FORMATS if model.finds_objects else WORD_FORMATS
    return print_answers(answers, formats, model.words, options)
