"""Compositional zero-shot learning, on MIT-States, UT-Zappos or C-GQA as they are published."""

from core import TaskSpec

CZSL = TaskSpec(
    name="czsl",
    summary="name attribute and object in pairs never taught: MIT-States and its like (--data)",
    target="plugins.tasks.czsl.task:Czsl",
    perceiver="siglip",
    reads_data=True,
    profiles={"quick": {"shots": 1}},
)
