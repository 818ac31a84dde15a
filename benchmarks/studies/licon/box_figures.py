"""Where `enc` put its concepts: the paper's figures 8 and 16."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon.experiments import NAMES, SYNTHETIC, Runs, box_embeddings
from benchmarks.studies.tables import grid
from core import Floats
from core.types import Arrays, Flags, Ints

CHILDREN_DRAWN = 4


def section(runs: Runs, folder: Path) -> Iterator[str]:
    if ours := {NAMES[task]: run for task in SYNTHETIC if (run := runs.first(task, "enc"))}:
        draw_boxes(ours, folder / "boxes.png")
        yield "## Boxes (figure 8)\n\n![Held-out concepts and their parent](boxes.png)"
        rows = [
            [
                name,
                f"{len(flags := inside(run)):,}",
                containment([run]),
                _percent(flags),
            ]
            for name, run in ours.items()
        ]
        yield grid(["untrained child and its parent", "pairs", "inside", "dimensions inside"], rows)
    if prose := runs.first("licon-t", "enc"):
        agreement = draw_topics(prose, folder / "topics.png")
        yield "## Topics (figure 16)\n\n![Terms by topic](topics.png)"
        yield (
            "A validation term's nearest one has the same model-labelled topic "
            + " and ".join(f"{share:.0%} of the time by {by}" for by, share in agreement.items())
            + ". `enc` is told each term's topic, so this shows only that it uses it."
        )


def containment(runs: Sequence[Result]) -> str:
    if not runs[0].settings["learner"]["boxes"]:
        return ""
    return _percent(np.concatenate([inside(run).all(axis=1) for run in runs]))


def inside(result: Result) -> Flags:
    """[links from a parent to a held-out child, dimensions]: whether the child is within it."""
    found = []
    for _, arrays in box_embeddings(result):
        parents, children = _held_out_links(arrays)
        centres, offsets = arrays["centres"], arrays["offsets"]
        reach = np.abs(centres[children] - centres[parents]) + offsets[children]
        found.append(reach <= offsets[parents])
    return np.concatenate(found)


def draw_boxes(results: Mapping[str, Result], path: Path) -> None:
    """The first parent with the most held-out children, in the first two dimensions."""
    with chart(path) as figure:
        panels = figure.subplots(1, len(results), squeeze=False)[0]
        for axes, (title, result) in zip(panels, results.items(), strict=True):
            names, arrays = next(box_embeddings(result))
            parents, children = _held_out_links(arrays)
            parent = np.bincount(parents).argmax()
            for number, row in enumerate([parent, *children[parents == parent][:CHILDREN_DRAWN]]):
                centre, offset = arrays["centres"][row, :2], arrays["offsets"][row, :2]
                box = Rectangle(tuple(centre - offset), *2 * offset, fill=False)
                if number:
                    box.set(edgecolor=f"C{number}", label=names[row])
                else:
                    box.set(linestyle="--", label=f"{names[row]} (parent)")
                axes.add_patch(box)
            axes.autoscale()
            axes.set(title=title, xlabel="dimension 1", ylabel="dimension 2")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=8)


def draw_topics(result: Result, path: Path) -> dict[str, float]:
    """Validation terms by topic. Returns how often a term's nearest term has its topic."""
    names, arrays = next(box_embeddings(result))
    topics, terms = _held_out_links(arrays)
    views = {"word embeddings": arrays["cues"][terms], "enc's centres": arrays["centres"][terms]}
    with chart(path, height=3.8) as figure:
        panels = figure.subplots(1, 2)
        for axes, (title, points) in zip(panels, views.items(), strict=True):
            _scatter(axes, points, topics, names)
            axes.set(title=f"Validation terms: {title}", xticks=[], yticks=[])
        legend = panels[0].get_legend_handles_labels()
        figure.legend(*legend, loc="outside right center", frameon=False, fontsize=9)
    return {name: float(np.mean(topics[_nearest(p)] == topics)) for name, p in views.items()}


def _held_out_links(arrays: Arrays) -> Ints:
    edges = arrays["edges"]
    links: Ints = edges[:, ~arrays["practised"][edges[1]]]
    return links


def _scatter(axes: Axes, points: Floats, topics: Ints, names: list[str]) -> None:
    """On the first two principal components."""
    centred = points - points.mean(axis=0)
    flat = centred @ np.linalg.svd(centred, full_matrices=False).Vh[:2].T
    for number, topic in enumerate(np.unique(topics)):
        marker = "o" if number < 10 else "x"  # There are ten colours.
        across, up = flat[topics == topic].T
        axes.scatter(across, up, s=14, marker=marker, label=names[topic])


def _nearest(points: Floats) -> Ints:
    distances = ((points[:, None] - points) ** 2).sum(axis=2)
    np.fill_diagonal(distances, np.inf)
    nearest: Ints = distances.argmin(axis=1)
    return nearest


def _percent(flags: np.ndarray) -> str:
    return f"{100 * flags.mean():.1f}"
