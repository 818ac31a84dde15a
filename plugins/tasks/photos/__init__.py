"""A benchmark on your own labelled photos."""

from core import TaskSpec

PHOTOS = TaskSpec(
    name="photos",
    summary="your own sheet or folders (--data), examined on combinations of words never taught",
    target="plugins.tasks.photos.task:Photos",
    perceiver="siglip",
    reads_data=True,
    profiles={"quick": {"taught": 100, "examined": 200}},
)
