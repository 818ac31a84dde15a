"""Writing a memory's words as one ONNX file, which is checked before it is put in place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol, Self, runtime_checkable

import attrs
import numpy as np

from core import (
    Floats,
    Graph,
    GridPerceiver,
    Memory,
    Perceiver,
    Progress,
    RegionPerceiver,
    Registry,
    ShowtellError,
    UsageError,
)
from core.errors import unknown_name
from core.files import replacing
from core.onnx_graph import ExportablePerceiver, Signature
from core.types import Json, Pixels
from exports.checking import blaming, joined, largest_difference, settled_rows
from exports.loader import Model, Outputs, open_session
from exports.writer import check_destination, check_size, write_model
from showtell.words.outputs.onnx import objects, patches
from showtell.words.outputs.onnx.probes import feature_width, probe_features, probe_photos
from showtell.words.outputs.onnx.selection import Selection
from showtell.words.storage.learners import restore_perceiver

Input = Literal["features", "images"]
Precision = Literal["float32", "int8"]

IMAGES: Signature = {"images": (np.uint8, ["n", "height", "width", 3])}
LOWEST_COSINE = 0.99
"""Of an int8 perceiver's features to float32's, on any sample photo."""
PROBED_PRODUCTS = 8


@runtime_checkable
class HasEngines(Protocol):
    """A perceiver whose usual engine rounds otherwise than its graph, and which offers int8."""

    def for_export(self, precision: str | None) -> Self: ...

    def cosine_to_float32(self) -> float | None: ...


@attrs.frozen(kw_only=True)
class Report:
    """What was written. `str` gives it as sentences."""

    path: Path
    words: list[str]
    input: Input
    calibrated: bool
    """Whether the scores are probabilities, beside `present` and `unfamiliar`."""
    nodes: int
    size: int
    """In bytes."""
    difference: float
    """The largest seen between the model's scores and the live ones."""
    cosine: float | None = None
    """Where the perceiver is in int8, its features' lowest cosine to float32's on sample photos."""
    objects: bool = False
    """Whether it finds objects."""
    inspects: bool = False

    def __str__(self) -> str:
        count = f"{len(self.words):,} word{'s' * (len(self.words) != 1)}"
        scores = (
            "Its scores are probabilities. It holds summaries of the taught photos."
            if self.calibrated
            else "Its scores are raw: higher is better, but they are not calibrated."
        )
        if self.objects:
            scores = (
                "It gives boxes, each with its words' probabilities. `found` marks the objects."
            )
        if self.inspects:
            scores += " It also gives each photo's `anomaly` and `map`."
        if self.cosine is not None:
            scores = (
                f"Its perceiver is in int8, at a cosine of {self.cosine:.4f} or more to float32 on "
                f"sample photos.\n{scores}"
            )
        if self.input == "features":
            scores += (
                "\nIt takes features, as `showtell embed` writes them, and not photos. For a model "
                "of photos, which `score` and `serve` need, add --input images."
            )
        return (
            f"Wrote {self.path}: {count} from {self.input}, {self.size / 1e6:,.2f} MB.\n"
            f"Its largest difference from the live scores is {self.difference:.1e}.\n{scores}"
        )


def export_words(
    memory: Memory,
    path: Path,
    *,
    input: Input = "features",
    words: Sequence[str] | None = None,
    progress: Progress | None = None,
    perceiver_settings: Json | None = None,
    precision: Precision | None = None,
) -> Report:
    """Write `words` (by default, all) to `path`, with a taught vocabulary's decisions if any.

    `precision` is an included perceiver's: float32, unless its own setting is int8.
    `perceiver_settings` may say where its weights are, but may not change its space.
    """
    if input not in ("features", "images"):
        raise unknown_name("input", input, ("features", "images"))
    if precision not in (None, "float32", "int8"):
        raise unknown_name("precision", precision, ("float32", "int8"))
    check_destination(path, memory.path)
    selection, cosine = Selection.of(memory, words), None
    snapshot, difference = selection.snapshot, 0.0
    if snapshot.gives_boxes and input != "images":
        input, parts = "images", "patches" if snapshot.inspector else "objects"
        (progress or Progress()).note(f"These words are of {parts}, so the model takes images.")
    if (perceiver_settings or precision == "int8") and input != "images":
        raise UsageError("The perceiver is included only with --input images. Add that.")
    with replacing(path) as scratch:
        # Even under an image model, the words are checked on features: only those pass a gate.
        if not snapshot.inspector:
            nodes, difference = _write_for_features(selection, scratch)
        if input == "images":
            perceiver = _perceiver(selection, progress, perceiver_settings, precision)
            cosine = _check_precision(perceiver)
            write = _write_for_regions if snapshot.gives_boxes else _write_for_images
            nodes, from_pixels = write(selection, perceiver, scratch)
            difference = max(difference, from_pixels)
    return Report(
        path=path,
        words=selection.words,
        input=input,
        calibrated=selection.head is not None,
        nodes=nodes,
        size=path.stat().st_size,
        difference=difference,
        cosine=cosine,
        objects=snapshot.finds_objects,
        inspects=snapshot.inspector is not None,
    )


def _write_for_features(selection: Selection, path: Path) -> tuple[int, float]:
    graph = Graph()
    selection.to_onnx(graph, "features")
    width = feature_width(selection, graph)
    inputs: Signature = {"features": (np.float32, ["n", width or "dim"])}
    products = [node.output[0] for node in graph.nodes if node.op_type in ("MatMul", "Gemm")]
    nodes = _write(graph, inputs, selection.outputs, selection, products[:PROBED_PRODUCTS], path)
    del graph
    features = probe_features(selection, width)
    return nodes, _check(selection, path, [features[:1], features[1:]], features)


def _write_for_images(selection: Selection, perceiver: Perceiver, path: Path) -> tuple[int, float]:
    assert isinstance(perceiver, ExportablePerceiver)
    graph, photos = Graph(), probe_photos()
    percepts = perceiver.to_onnx(graph, "images")
    live = perceiver.perceive([photo for batch in photos for photo in batch])
    if selection.head is not None:  # Its gates would hide a faulty perceiver behind zeros.
        _check_perceiver(graph, percepts, photos, live)
    selection.to_onnx(graph, percepts)
    nodes = _write(graph, IMAGES, selection.outputs, selection, [percepts], path)
    del graph
    return nodes, _check(selection, path, photos, live)


def _write_for_regions(selection: Selection, perceiver: Perceiver, path: Path) -> tuple[int, float]:
    if isinstance(perceiver, GridPerceiver):
        features = perceiver.grid_to_onnx(graph := Graph(), "images")
        patches.to_onnx(selection, graph, features)
        outputs, compare = patches.signature(selection), patches.compare
    else:
        assert isinstance(perceiver, RegionPerceiver)
        boxes, features = perceiver.regions_to_onnx(graph := Graph(), "images")
        objects.to_onnx(selection, graph, "images", boxes, features)
        outputs, compare = objects.signature(selection), objects.compare
    nodes = _write(graph, IMAGES, outputs, selection, [features], path)
    del graph
    what, difference = f"the live {selection.first.perceiver.name}", 0.0
    with blaming(what):
        model = Model(path, "cpu")
        for batch in probe_photos():
            answers = model.run(batch)
            for at, regions in enumerate(perceiver.perceive_regions(list(batch))):
                given = {name: values[at] for name, values in answers.items()}
                difference = max(difference, compare(selection, regions, given, what))
    return nodes, difference


def _perceiver(
    selection: Selection, progress: Progress | None, settings: Json | None, precision: str | None
) -> Perceiver:
    """The words' perceiver, computing as the graph will, so that like is compared with like."""
    word = selection.first
    spec = Registry.installed().perceivers[word.perceiver.name]
    if spec.takes != "image" or not issubclass(
        spec.load(), ExportablePerceiver | RegionPerceiver | GridPerceiver
    ):
        reason = "has no `to_onnx` method" if spec.takes == "image" else "does not take images"
        raise UsageError(
            f"These words' perceiver, {spec.name}, {reason}. Export them with --input features."
        )
    perceiver = restore_perceiver(word, "cpu", progress, settings)
    if isinstance(perceiver, HasEngines):
        return perceiver.for_export(precision)
    if precision == "int8":
        raise UsageError(
            f"These words' perceiver, {spec.name}, has no int8. Leave out --precision."
        )
    return perceiver


def _check_precision(perceiver: Perceiver) -> float | None:
    cosine = perceiver.cosine_to_float32() if isinstance(perceiver, HasEngines) else None
    if cosine is not None and not cosine >= LOWEST_COSINE:
        raise ShowtellError(
            f"The model was not written, because int8 changes this perceiver's features too much: "
            f"their cosine to float32's falls to {cosine:.3f}, and {LOWEST_COSINE} is needed. "
            "Export with --precision float32."
        )
    return cosine


def _check_perceiver(graph: Graph, percepts: str, photos: Sequence[Pixels], live: Floats) -> None:
    check_size(graph)
    with blaming("the live perceiver"):
        content = graph.model(IMAGES, {percepts: (np.float32, ["n", "dim"])}).SerializeToString()
        session = open_session(content)
    given = np.concatenate([session.run(None, {"images": batch})[0] for batch in photos])
    largest_difference({"features": given}, {"features": live}, "the live perceiver")


def _check(
    selection: Selection, path: Path, batches: Sequence[Floats | Pixels], features: Floats
) -> float:
    """Load the file as a user would, and compare it on `batches`, whose percepts are `features`."""
    what = f"the live {' and '.join(_learner_names(selection))}"
    live: Outputs = selection.answer(features)
    with blaming(what):
        model = Model(path, "cpu")
        given = joined(map(model.run, batches))
    if model.input == "images":
        what += f" behind {selection.first.perceiver.name}"
    return largest_difference(given, live, what, settled_rows(selection.answer, features, live))


def _write(
    graph: Graph,
    inputs: Signature,
    outputs: Signature,
    selection: Selection,
    probed: list[str],
    path: Path,
) -> int:
    """The loader checks a GPU on the values `probed`."""
    word = selection.first
    facts = {
        "words": selection.words,
        "families": selection.families,
        "family_of": selection.family_of,
        "scores": "raw" if selection.head is None else "probabilities",
        "learners": _learner_names(selection),
        "perceiver": word.perceiver.name,
        "space": dict(word.space),
        "probed": probed,
    }
    return write_model(graph, inputs, outputs, facts, path)


def _learner_names(selection: Selection) -> list[str]:
    return list(dict.fromkeys(part.context.learner.name for part in selection.learners))
