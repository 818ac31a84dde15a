"""Writing a graph as one ONNX file, with its metadata and a checksum."""

import json
import zlib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from core import Graph, ShowtellError, UsageError
from core.files import check_writable
from core.onnx_graph import Signature
from core.types import Json
from exports.loader import SEAL

FORMAT = 1
SIZE_LIMIT = 2**31 - 2**24
"""Protobuf's limit on one message, less room for the nodes."""


def check_destination(path: Path, words_file: Path | None) -> None:
    """Refuse a place where a model cannot go, or where it would destroy anything but a model."""
    check_writable(path)
    if words_file and path.resolve() == words_file.resolve():
        raise UsageError(f"{path} is the words file itself. Give the model another name.")
    if path.exists() and path.suffix.lower() != ".onnx":
        raise UsageError(f"{path} exists, and is not an .onnx file. Give the model another name.")


def write_model(
    graph: Graph, inputs: Signature, outputs: Signature, facts: Json, path: Path
) -> int:
    """Write the graph with `facts` as its metadata, and return its number of nodes."""
    check_size(graph)
    model, versions = graph.model(inputs, outputs), {"format": str(FORMAT)}
    for package in ("showtell", "numpy", "onnx", "onnxruntime", "onnxruntime-gpu"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    for key, value in {**facts, "versions": versions}.items():
        model.metadata_props.add(key=key, value=json.dumps(value))
    content = model.SerializeToString()
    with path.open("wb") as file:
        file.write(content)
        file.write(SEAL + b"%08x" % zlib.crc32(content))
    return len(graph.nodes)


def check_size(graph: Graph) -> None:
    size = sum(constant.nbytes for constant in graph.constants.values())
    if size > SIZE_LIMIT:
        raise ShowtellError(
            f"The model would take {size / 1e9:.2f} GB, and one ONNX file holds at most "
            f"{SIZE_LIMIT / 1e9:.2f} GB. Split the words between files with --words, or leave out "
            "the perceiver with --input features."
        )
