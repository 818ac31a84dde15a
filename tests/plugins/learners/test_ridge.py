import attrs
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from core import UNLABELLED
from tests import toys


@pytest.mark.parametrize("step", [1, 5], ids=["more rows than features", "fewer"])
def test_scores_are_scikit_learns_on_each_words_labelled_rows(step):
    lesson = toys.lesson(toys.TRAIN[::step])
    labels = lesson.labels.copy()
    labels[::4, 0] = UNLABELLED
    learner, context = toys.teach("ridge", {"alpha": 2}, attrs.evolve(lesson, labels=labels))
    percepts, novel = toys.features(lesson.objects), toys.features(toys.NOVEL)
    for word, column in zip(toys.WORDS, labels.T, strict=True):
        rows = column != UNLABELLED
        reference = make_pipeline(StandardScaler(), Ridge(alpha=2)).fit(
            percepts[rows], column[rows]
        )
        scores = learner.score(novel, [word], context)[:, 0]
        np.testing.assert_allclose(scores, reference.predict(novel), atol=1e-4)


def test_a_feature_that_never_varies_is_ignored():
    lesson = toys.lesson().perceived(toys.features)
    lesson.percepts[:, 0] = 0.1
    learner, context = toys.start("ridge", {"alpha": 1})
    learner.learn(lesson, context)
    assert toys.accuracy(learner, context) == 1
