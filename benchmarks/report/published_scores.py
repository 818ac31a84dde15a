"""The papers' own figures, in percent. They were measured on other data than a run here uses."""

from collections.abc import Iterable, Mapping

import attrs

from benchmarks.report.grids import Grid

CAUTION = (
    "These were measured by the papers' authors, or by those named, on the original data. A "
    "replica or a reconstruction is other data, so a higher figure on it does not beat them."
)

SOLA = "Bao, Lattimer and Chai (2023)"
RERUN = "rerun by Calanzone and Merlo (2024)"
LICON = "Yu et al. (2023)"


@attrs.frozen
class Published:
    task: str
    method: str
    source: str
    percents: Mapping[str, float]


def _choice(percents: Iterable[float]) -> dict[str, float]:
    metrics = ("all", "color_material", "color_shape", "material_shape")
    return dict(zip(metrics, percents, strict=True))


FIGURES = (
    Published("sola-nc", "comparative", RERUN, {"color": 96, "material": 48, "shape": 98}),
    Published("sola-var", "comparative", RERUN, {"color": 95, "material": 75, "shape": 89}),
    Published("sola-compose", "comparative", SOLA, _choice((66.7, 58.1, 82.3, 59.7))),
    Published("sola-compose", "CLIP zero-shot", SOLA, _choice((59.8, 53.8, 74.5, 51.0))),
    Published("licon-a", "EnC", LICON, {"all": 78.84, "t1": 80.86, "t2": 72.91}),
    Published("licon-a", "RoBERTa-MNLI", LICON, {"all": 69.14}),
    Published("licon-a", "RoBERTa.C", LICON, {"all": 64.18}),
    Published("licon-a", "RoBERTa.D", LICON, {"all": 63.05}),
    Published("licon-i", "EnC", LICON, {"all": 63.96, "t1": 57.74, "t2": 87.58}),
    Published("licon-i", "the best baseline", LICON, {"all": 56.85}),
    Published("licon-i", "CNN-LSTM", LICON, {"all": 46.18}),
    Published("licon-t", "EnC", LICON, {"all": 34.15}),
    Published("licon-t", "RoBERTa.C", LICON, {"all": 32.67}),
)


def published_for(grids: Iterable[Grid]) -> list[Published]:
    tasks = {column.name for grid in grids for column in grid.columns}
    return [figure for figure in FIGURES if figure.task in tasks]
