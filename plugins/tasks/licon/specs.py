"""The three Licon tasks."""

from core import TaskSpec

ATTRIBUTES = TaskSpec(
    name="licon-a",
    summary="learn bird species from definitions over a table's attributes (a reconstruction)",
    target="plugins.tasks.licon.attributes:LiconAttributes",
    perceiver="table",
    modality="table",
    profiles={"quick": {"subset": 1}},
    gives=("definitions", "practice"),
    asks=("answer",),
)
IMAGES = TaskSpec(
    name="licon-i",
    summary="learn kinds of rendered object from definitions (a reconstruction)",
    target="plugins.tasks.licon.images:LiconImages",
    perceiver="clip",
    small_pictures=True,
    perceiver_by_profile={"paper": "resnet"},
    profiles={
        "quick": {"subset": 1, "views": 2, "paired_objects": 4},
        "paper": {"resolution": 224},
    },
    gives=("definitions", "practice"),
    asks=("answer",),
)
TEXTS = TaskSpec(
    name="licon-t",
    summary="apply prose definitions from LogiQA 2.0, in English or Chinese (a reconstruction)",
    target="plugins.tasks.licon.texts:LiconTexts",
    perceiver="text",
    modality="text",
    gives=("definitions", "practice"),
    asks=("answer",),
    reads_data=True,
)
