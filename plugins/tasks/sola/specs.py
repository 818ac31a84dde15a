"""The tasks of the SOLA paper (Bao, Lattimer and Chai, ACL 2023)."""

from typing import Any

from core import TaskSpec


def _sola(name: str, summary: str, target: str, **fields: Any) -> TaskSpec:
    return TaskSpec(
        name=name,
        summary=summary,
        target=f"plugins.tasks.sola.{target}",
        perceiver="clip",
        small_pictures=True,
        reads_data=True,
        profiles={"quick": {"views": 1, "lights": 1}, "paper": {"resolution": 224}},
        **fields,
    )


NOVEL = _sola(
    "sola-nc",
    "name the colour, material and shape of combinations never seen",
    "recognition:NovelCombinations",
)
VARIATION = _sola(
    "sola-var",
    "name the colour, material and shape of stretched, shaded and shrunken objects",
    "recognition:Variations",
)
CONTINUAL = _sola(
    "sola-continual",
    "learn 20 words, then three more, without forgetting",
    "continual:Continual",
)
COMPOSITION = _sola(
    "sola-compose",
    "imagine an object from two words, and edit one word of an object",
    "composition:Composition",
    asks=("imagine", "edit"),
)
