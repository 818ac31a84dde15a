"""The built-in learners of examples, and the bridges to and from them."""

from core import LearnerSpec, Wraps

RIDGE = LearnerSpec(
    name="ridge",
    summary="ridge regression on standardised features; the baseline to beat",
    target="plugins.learners.ridge:Ridge",
)
NEAREST_PATCH = LearnerSpec(
    name="nearest-patch",
    summary="the distance to the nearest normal patch, raised along taught defects",
    target="plugins.learners.nearest_patch:NearestPatch",
    one_class=True,
)
COMPARATIVE = LearnerSpec(
    name="comparative",
    summary="the SOLA paper's comparative learning: a filter, encoder and centroid for each word",
    target="plugins.learners.comparative.paper:Comparative",
    answers=("score", "imagine", "edit"),
    profiles={"quick": {"epochs": 1, "blocks": 1}},
)
COMPARATIVE_MARGIN = LearnerSpec(
    name="comparative-margin",
    summary="comparative learning with a margin for each sample, and rehearsal; our own method",
    target="plugins.learners.comparative.margin:ComparativeMargin",
    answers=("score", "imagine", "edit"),
)
PICK = LearnerSpec(
    name="pick",
    summary="answers by scoring the options, in place of imagining or editing",
    target="plugins.learners.bridges.pick:Pick",
    answers=("imagine", "edit"),
    wraps=Wraps(),
)
QUIZ = LearnerSpec(
    name="quiz",
    summary="turns examples into yes-or-no questions, for a learner of questions",
    target="plugins.learners.bridges.quiz:Quiz",
    answers=("score", "imagine", "edit"),
    wraps=Wraps(takes=("practice",), answers=("answer",)),
)
EXEMPLAR = LearnerSpec(
    name="exemplar",
    summary="makes each prose definition its word's one example, for a learner of examples",
    target="plugins.learners.bridges.exemplar:Exemplar",
    takes=("definitions", "practice"),
    answers=("answer",),
    modalities=("text",),
    needs_text=True,
    wraps=Wraps(),
)
CLIP_LINEAR = LearnerSpec(
    name="clip-linear",
    summary="one two-layer head with an output for each word",
    target="plugins.learners.clip_baselines.linear:ClipLinear",
)
CLIP_MULTI_ATTR = LearnerSpec(
    name="clip-multi-attr",
    summary="a two-layer yes-or-no head for each word",
    target="plugins.learners.clip_baselines.multi_attr:ClipMultiAttr",
)
CLIP_CONTRASTIVE = LearnerSpec(
    name="clip-contrastive",
    summary="a two-layer head trained to bring a percept near its words' prompts",
    target="plugins.learners.clip_baselines.contrastive:ClipContrastive",
    needs_text=True,
)
CLIP_ZERO_SHOT = LearnerSpec(
    name="clip-zero-shot",
    summary="the cosine of a percept with each word's prompt; no training",
    target="plugins.learners.clip_baselines.zero_shot:ClipZeroShot",
    answers=("score", "imagine", "edit"),
    needs_text=True,
)
CLIP_TEXT_FINETUNE = LearnerSpec(
    name="clip-text-finetune",
    summary="a two-layer head trained to bring each word's prompt near its percepts",
    target="plugins.learners.clip_baselines.text_finetune:ClipTextFinetune",
    answers=("score", "imagine", "edit"),
    needs_text=True,
)
