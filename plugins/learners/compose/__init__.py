"""`compose`: reads definitions into expressions over attributes and words learned from examples."""

from core import LearnerSpec, Wraps

COMPOSE = LearnerSpec(
    name="compose",
    summary="reads definitions as logic, over base words that a learner of examples grounds",
    target="plugins.learners.compose.learner:Compose",
    takes=("definitions", "practice"),
    answers=("answer", "score"),
    modalities=("image", "table"),
    wraps=Wraps(),
)
