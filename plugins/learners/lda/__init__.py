"""Linear discriminant analysis."""

from core import LearnerSpec

LDA = LearnerSpec(
    name="lda",
    summary="shrunk linear discriminants for each family; good from a few photos",
    target="plugins.learners.lda.learner:Lda",
    with_text="lda-text",
)

LDA_TEXT = LearnerSpec(
    name="lda-text",
    summary="words from their names and their photos together, from no photo upwards",
    target="plugins.learners.lda.with_text:LdaText",
    reads_text=True,
    # What a detector compares with text is mostly noise between kinds that look alike.
    object_settings={"apart": True},
)
