"""Linear discriminant analysis."""

from core import LearnerSpec

LDA = LearnerSpec(
    name="lda",
    summary="shrunk linear discriminants for each family; good from a few photos",
    target="plugins.learners.lda.learner:Lda",
)
