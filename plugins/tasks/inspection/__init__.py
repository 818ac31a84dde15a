"""A benchmark on your own good and defective photos."""

from core import TaskSpec

INSPECTION = TaskSpec(
    name="inspection",
    summary="your own parts (--data): learn from good photos, and find defects, by AUROC",
    target="plugins.tasks.inspection.task:Inspection",
    perceiver="patches",
    reads_data=True,
    regions=True,
    one_class=True,
    profiles={"quick": {"good": 4, "examined": 20}},
)
