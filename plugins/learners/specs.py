"""The built-in learners of examples."""

from core import LearnerSpec

RIDGE = LearnerSpec(
    name="ridge",
    summary="ridge regression on standardised features; the baseline to beat",
    target="plugins.learners.ridge:Ridge",
)
COMPARATIVE = LearnerSpec(
    name="comparative",
    summary="the SOLA paper's comparative learning: a filter, encoder and centroid for each word",
    target="plugins.learners.comparative.paper:Comparative",
    profiles={"quick": {"epochs": 1, "blocks": 1}},
)
