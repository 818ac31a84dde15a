"""Ridge regression that goes on from the statistics of earlier lessons."""

from core import LearnerSpec

STREAMING_RIDGE = LearnerSpec(
    name="streaming-ridge",
    summary="ridge regression on running statistics, so that a later lesson forgets nothing",
    target="plugins.learners.streaming_ridge.learner:StreamingRidge",
)
