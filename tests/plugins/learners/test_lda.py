import numpy as np
import pytest

from core import NO, UNLABELLED, Context, Examples, Registry
from core.settings import Choice

WORDS = ["a", "b", "c"]


def scores(percepts, labels, new, families=None, **settings):
    words = WORDS[: np.shape(labels)[1]]
    memory = Registry.installed().memories["ram"].create()
    context = Context(memory=memory, perceiver=Choice("none"), space={})
    learner, context = context.start_learner("lda", settings)
    families = {"letter": words} if families is None else families
    lesson = Examples(words=words, labels=labels, families=families, percepts=np.float32(percepts))
    learner.learn(lesson, context)
    return learner.score(np.float32(new), words, context)


def clusters(sizes, dim, seed, distance=3):
    classes = np.repeat(range(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(size=(len(classes), dim))
    return noise + distance * np.eye(dim)[classes], classes


@pytest.mark.parametrize("dim", [5, 40])
def test_scores_follow_the_formula_with_each_row_really_left_out(dim):
    percepts, classes = clusters([4, 6, 10], dim, 0)
    new = clusters([3, 3, 3], dim, 1)[0]
    x, z = ((rows - percepts.mean(axis=0)) / percepts.std(axis=0) for rows in (percepts, new))

    def moments(rows):
        means = np.stack([x[rows & (classes == k)].mean(axis=0) for k in range(3)])
        residuals = (x - means[classes])[rows]
        return means, residuals.T @ residuals

    means, scatter = moments(np.ones(20, bool))
    sphere, sizes = 0.3 * np.trace(scatter) / dim * np.eye(dim), np.bincount(classes)
    distances = []
    for row, k in enumerate(classes):
        other_means, other_scatter = moments(np.arange(20) != row)
        error = x[row] - other_means[k]
        distance = error @ np.linalg.solve(0.7 * other_scatter + sphere, error)
        distances.append(distance * (sizes[k] - 1) / sizes[k])
    weights = np.linalg.solve(0.7 * scatter + sphere, means.T)
    expected = z @ weights - np.diag(means @ weights) / 2 + np.mean(distances) / (2 * sizes)
    expected -= expected.mean(axis=1, keepdims=True)

    found = scores(percepts, np.eye(3)[classes], new, shrinkage=0.3)
    np.testing.assert_allclose(
        (found - found.mean()) / found.std(), expected / expected.std(), atol=1e-4
    )


def test_a_rare_word_is_not_crowded_out_among_many_features():
    percepts, classes = clusters([3, 60], 300, 0, distance=6)
    new, truth = clusters([100, 100], 300, 1, distance=6)
    right = scores(percepts, np.eye(2)[classes], new).argmax(axis=1) == truth
    assert right[:100].mean() > 0.8
    assert right[100:].mean() > 0.8


def test_a_lone_words_examples_average_one_and_unlabelled_rows_play_no_part():
    percepts, classes = clusters([10, 30, 5], 6, 0)
    labels = np.choose(classes, [1, NO, UNLABELLED])[:, None]
    found = scores(percepts, labels, percepts, families={})[:, 0]
    assert [found[:10].mean(), found[10:40].mean()] == pytest.approx([1, 0], abs=1e-5)
    assert found.tolist() == scores(percepts[:40], labels[:40], percepts, {})[:, 0].tolist()


def test_objects_with_none_of_the_words_score_low_for_all():
    percepts, classes = clusters([20, 20, 20], 6, 0, distance=8)
    found = scores(percepts, np.eye(3)[classes][:, :2], percepts)
    assert found[40:].max() < found[:40].max(axis=1).min()


def test_one_example_a_word_is_enough():
    assert scores([[0, 1], [1, 0]], np.eye(2), [[0, 2], [3, 1]]).argmax(axis=1).tolist() == [0, 1]
