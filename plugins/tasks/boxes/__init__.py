"""A benchmark on your own boxes."""

from core import TaskSpec

BOXES = TaskSpec(
    name="boxes",
    summary="your own boxes (--data): find the objects in other photos, by average precision",
    target="plugins.tasks.boxes.task:Boxes",
    perceiver="owl",
    reads_data=True,
    regions=True,
    profiles={"quick": {"taught": 3, "examined": 10}},
)
