import attrs
import numpy as np
import pytest
from scipy.special import log_softmax

from core import Examples, Graph, ShowtellError
from exports import open_session
from plugins.learners.streaming_ridge.head import Head
from tests import toys

COLORS, SHAPES = toys.FAMILIES.values()
ASKED = toys.features(toys.NOVEL + toys.TRAIN[::5])


def scores(*lessons, words=toys.WORDS, **settings):
    learner, context = toys.start("streaming-ridge", settings)
    for lesson in lessons:
        learner.learn(lesson.perceived(toys.features), context)
    return learner.score(ASKED, words, context)


def having(word, wanted=True):
    return [text for text in toys.TRAIN if (word in text) == wanted]


def test_scores_are_a_ridges_over_the_variance_that_it_leaves():
    x, y = toys.features(toys.TRAIN), toys.lesson(words=COLORS).labels
    z, asked = ((rows - x.mean(axis=0)) / x.std(axis=0) for rows in (x, ASKED))
    weights = np.linalg.solve(z.T @ z + 30 * np.eye(toys.DIM), z.T @ y)
    loss = np.square(z @ weights + y.mean(axis=0) - y).sum() + 30 * np.square(weights).sum()
    expected = log_softmax((asked @ weights + y.mean(axis=0)) / (loss / len(x) / 2), axis=1)
    np.testing.assert_allclose(scores(toys.lesson(), words=COLORS, alpha=30), expected, atol=1e-3)


@pytest.mark.parametrize("bias", [0, 3])
def test_a_new_word_from_its_examples_alone_is_learned_as_if_in_one_lesson(bias):
    old = toys.lesson(having("ring", False), [word for word in toys.WORDS if word != "ring"])
    np.testing.assert_allclose(
        scores(old, toys.lesson(having("ring")), unseen_bias=bias),
        scores(toys.lesson(), unseen_bias=bias),
        atol=1e-3,
    )


def test_a_familys_first_word_waits_for_a_second():
    lessons = [toys.lesson(having(color), [color]) for color in COLORS]
    with pytest.raises(ShowtellError, match="red"):
        scores(lessons[0], words=["red"])
    np.testing.assert_allclose(
        scores(*lessons, words=COLORS), scores(toys.lesson(), words=COLORS), atol=1e-3
    )


def test_what_is_only_not_the_new_word_does_not_count_against_the_old_ones():
    old = toys.lesson(having("blue", False), ["red", "green"])
    np.testing.assert_allclose(
        scores(old, toys.lesson(words=["blue"]), words=COLORS),
        scores(toys.lesson(), words=COLORS),
        atol=1e-3,
    )


def test_an_unseen_pair_gains_the_bias_as_far_as_its_other_word_is_plain():
    # The features are the estimates. Red was shown with both shapes, and blue only as a cube.
    columns = [("color", "red"), ("color", "blue"), ("shape", "cube"), ("shape", "ball")]
    shown = np.array([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0]])
    head = Head(columns, np.eye(4), np.zeros(4), np.full(4, 10), shown.T @ shown > 0)
    balls = np.float32([[0.6, 0.4, 0, ball] for ball in (1.3, 1, 0.5, -0.5)])
    red, blue = head.score(balls, ["red", "blue"], bias=4).T
    np.testing.assert_allclose(blue - red, [-2 + 4, -2 + 4, -2 + 1, -2], atol=1e-5)


def test_the_bias_makes_the_pairs_that_the_lesson_lacks_likelier():
    def held_out(bias):
        found = scores(toys.lesson(), unseen_bias=bias, alpha=1000)[: len(toys.NOVEL)]
        return found[toys.lesson(toys.NOVEL).labels == 1]

    assert (held_out(3) > held_out(0)).all()


def test_a_word_never_labelled_along_with_a_family_has_no_unseen_pair_with_it():
    every = toys.objects((color, shape) for color in ("red", "green") for shape in SHAPES)
    lessons = (toys.lesson(every), toys.lesson(having("blue"), COLORS))
    np.testing.assert_allclose(scores(*lessons, unseen_bias=9), scores(*lessons), atol=1e-5)


def test_a_word_without_a_family_is_set_against_its_counter_examples():
    lesson = attrs.evolve(toys.lesson(words=["blue", "ring"]), families={})
    found = scores(lesson, words=["blue", "ring"], alpha=1) > np.log(0.5)
    texts = toys.NOVEL + toys.TRAIN[::5]
    assert found.tolist() == [["blue" in text, "ring" in text] for text in texts]


def test_a_word_cannot_move_to_another_family():
    moved = attrs.evolve(toys.lesson(), families={"hue": COLORS, "shape": SHAPES})
    with pytest.raises(ShowtellError, match="'red' was learned in another family"):
        scores(toys.lesson(), moved)


def test_statistics_of_another_space_are_refused():
    learner, context = toys.teach("streaming-ridge")
    other = Examples(words=["a"], labels=[[1], [0]], percepts=np.eye(2, dtype=np.float32))
    with pytest.raises(ShowtellError, match="another feature space"):
        learner.learn(other, attrs.evolve(context, space={"model": "toy", "lens": 1}))


def test_the_export_gives_the_biased_scores():
    learner, context = toys.teach("streaming-ridge", {"unseen_bias": 30})
    graph, words = Graph(), toys.WORDS[::-1]
    graph.name(learner.to_onnx(graph, "features", words, context), "scores")
    model = graph.model(
        {"features": (np.float32, ["n", toys.DIM])}, {"scores": (np.float32, ["n", len(words)])}
    )
    [found] = open_session(model.SerializeToString()).run(None, {"features": ASKED})
    np.testing.assert_allclose(found, learner.score(ASKED, words, context), atol=1e-3)
