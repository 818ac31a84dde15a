import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from plugins.tasks.inspection.exam import InspectionExam


def test_both_areas_are_scikit_learns():
    random, good = np.random.default_rng(0), np.arange(10) < 4
    inside = (random.random((10, 30)) < np.arange(10)[:, None] / 20 + 0.1) & ~good[:, None]
    scores = (random.normal(size=(10, 30)) - 0.5 * inside).round(1)
    exam = InspectionExam(
        words=["sound"],
        truth=good[:, None],
        objects=range(10),
        rows=[None] * 10,
        shares=inside * 1.0,
    )
    marks = {name: one.values.mean() for name, one in exam.mark(scores.reshape(-1, 1)).items()}
    assert marks == {
        "all": pytest.approx(roc_auc_score(~good, -np.sort(scores)[:, :3].mean(axis=1))),
        "pixel": pytest.approx(roc_auc_score(inside.ravel(), -scores.ravel())),
        "located": inside[np.arange(10), scores.argmin(axis=1)][~good].mean(),
    }
