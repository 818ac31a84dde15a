import numpy as np

from plugins.learners.comparative.replay import ReplayModel
from tests import toys

SETTINGS = {"steps": 150, "batch": 16, "rate": 0.01}


def test_a_replay_model_recovers_how_a_positive_follows_from_its_negative():
    random = np.random.default_rng(0)
    basis = random.normal(size=(3, 300))
    negatives = (random.normal(size=(500, 3)) @ basis + 5).astype(np.float32)
    pairs = np.hstack([2 * negatives + 1, negatives])
    replay = ReplayModel.from_arrays(ReplayModel.fit(pairs, 3, 500, random).to_arrays())
    np.testing.assert_allclose(replay.change(negatives), negatives + 1, atol=0.2)
    replayed = replay.sample(10_000, random)[:, ::50]
    np.testing.assert_allclose(replayed.mean(axis=0), pairs[:, ::50].mean(axis=0), atol=0.15)
    np.testing.assert_allclose(np.cov(replayed.T), np.cov(pairs[:, ::50].T), rtol=0.1, atol=0.5)


def test_rehearsal_keeps_old_words_through_a_lesson_that_would_mislead_them():
    old = [text for text in toys.TRAIN if "ring" not in text]
    first = toys.lesson(old, [word for word in toys.WORDS if word != "ring"])
    # A few rings, on which red and green change places.
    shown = ["red ring light0", "green ring light0", "blue ring light0"]
    misleading = toys.lesson(shown).perceived(
        lambda _: toys.features([shown[1], shown[0], shown[2]])
    )

    def old_colours_kept(rank):
        learner, context = toys.teach("comparative-margin", {**SETTINGS, "impression": rank}, first)
        learner.learn(misleading, context)
        best = learner.score(toys.features(old), toys.FAMILIES["color"], context).argmax(axis=1)
        return np.mean(
            [toys.FAMILIES["color"][b] in text for b, text in zip(best, old, strict=True)]
        )

    assert old_colours_kept(8) == 1
    assert old_colours_kept(0) < 0.7
