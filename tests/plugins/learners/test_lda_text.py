import zlib

import numpy as np
import onnxruntime
import pytest

from core import Context, Examples, Graph, Registry, WordText
from core.settings import Choice
from plugins.learners.lda.discriminant import Discriminant

DIM, TEXT_DIM = 120, 100
WORDS = ["ant", "bee", "cow", "doe"]
NONSENSE = ["zib", "wug", "dax", "fep"]
EXAM = np.repeat(range(4), 150)


class Tower:
    """A text that has one of the words points its way. Any other is noise."""

    def embed_text(self, texts):
        rows = np.zeros((len(texts), DIM), np.float32)
        for row, text in zip(rows, texts, strict=True):
            noise = np.random.default_rng(zlib.crc32(text.encode())).normal(size=TEXT_DIM)
            row[:TEXT_DIM] = noise / 20
            row[:4] += [word in text for word in WORDS]
        return rows


def photos(classes, seed):
    """As in SigLIP, all share a direction, and a cosine with the right name is about 0.1."""
    noise = np.random.default_rng(seed).normal(size=(len(classes), DIM))
    return np.float32(noise + 2 * np.eye(DIM)[classes] + 2 * np.eye(DIM)[classes + 100] + 2)


def taught(sizes, names=WORDS, learner="lda-text", seed=0, text=True):
    classes = np.repeat(range(4), sizes)
    context = Context(
        memory=Registry.installed().memories["ram"].create(),
        perceiver=Choice("none"),
        space={},
        text=Tower() if text else None,
    )
    learner, context = context.start_learner(learner)
    lesson = Examples(
        words=WORDS,
        labels=np.eye(4)[classes],
        families={"animal": WORDS},
        texts={
            word: name if isinstance(name, WordText) else WordText(name)
            for word, name in zip(WORDS, names, strict=True)
        },
        percepts=photos(classes, seed),
    )
    learner.learn(lesson, context)
    return learner, context


def rights(*arguments, **options):
    """By word, over some draws."""
    found = []
    for seed in range(4):
        learner, context = taught(*arguments, seed=seed, **options)
        found.append(learner.score(photos(EXAM, 99), WORDS, context).argmax(axis=1) == EXAM)
    return np.mean(found, axis=0).reshape(4, -1).mean(axis=1)


@pytest.mark.parametrize("dim", [5, 40])
def test_held_out_scores_are_those_of_really_leaving_each_row_out(dim):
    classes = np.repeat(range(3), [3, 4, 6])
    x = np.random.default_rng(0).normal(size=(13, dim)) + 2 * np.eye(dim)[classes]

    def moments(rows):
        means = np.stack([x[rows & (classes == k)].mean(axis=0) for k in range(3)])
        residuals = (x - means[classes])[rows]
        return means, residuals.T @ residuals

    sphere = 0.3 * np.trace(moments(np.ones(13, bool))[1]) / dim
    distances, sizes = [], np.bincount(classes) - np.eye(3)[classes]
    for row in range(13):
        means, scatter = moments(np.arange(13) != row)
        errors = x[row] - means
        distances.append(
            np.diag(errors @ np.linalg.solve(0.7 * scatter / sphere + np.eye(dim), errors.T))
        )
    own = np.eye(3, dtype=bool)[classes]
    noise = np.mean((distances * sizes / (sizes + 1))[own])
    expected = (noise / sizes - distances) / 2
    np.testing.assert_allclose(Discriminant.fit(x, classes, 0.3).held_out, expected, atol=1e-8)


def test_names_alone_teach_and_photos_then_add_to_them():
    told, one, many = (rights(count).mean() for count in (0, 1, 20))
    assert told > 0.65
    assert one > rights(1, learner="lda").mean() + 0.1
    assert many > told + 0.1


@pytest.mark.parametrize("names", [NONSENSE, WORDS[1:] + WORDS[:1]])
def test_nonsense_or_swapped_names_cost_nothing_from_five_photos(names):
    assert rights(5, names).mean() > rights(5, learner="lda").mean() - 0.03


def test_a_description_stands_in_for_a_name_that_means_nothing():
    described = [
        WordText(name, description=word) for name, word in zip(NONSENSE, WORDS, strict=True)
    ]
    assert rights(0, described).mean() > 0.4 > rights(0, NONSENSE).mean()


@pytest.mark.parametrize("sizes", [[1, 0, 0, 0], [1, 1, 0, 0], [9, 9, 9, 0]])
def test_a_word_with_no_photo_holds_its_own_beside_those_that_have_some(sizes):
    assert rights(sizes).min() > 0.5


def test_without_a_text_tower_it_is_lda():
    new = photos(EXAM, 1)
    (ours, one), (lda, other) = taught(4, text=False), taught(4, learner="lda")
    np.testing.assert_allclose(ours.score(new, WORDS, one), lda.score(new, WORDS, other), atol=1e-6)


def test_told_words_export():
    (learner, context), graph, new = taught([0, 2, 0, 5]), Graph(), photos(EXAM[::50], 1)
    new[0] = 0
    graph.name(learner.to_onnx(graph, "features", WORDS, context), "scores")
    model = graph.model({"features": (np.float32, ["n", DIM])}, {"scores": (np.float32, ["n", 4])})
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), None, ["CPUExecutionProvider"]
    )
    (exported,) = session.run(None, {"features": new})
    np.testing.assert_allclose(exported, learner.score(new, WORDS, context), atol=1e-4)


def test_thousands_of_photos_all_count_though_only_some_are_held_out():
    assert rights(700).mean() > rights(700, learner="lda").mean() - 0.01
    assert rights(700).mean() > rights(20).mean()


def learned(x, classes, texts, unlabelled=None):
    """A function from photos to their best word's place."""
    context = Context(
        memory=Registry.installed().memories["ram"].create(),
        perceiver=Choice("none"),
        space={},
        text=Tower(),
    )
    learner, context = context.start_learner("lda-text")
    lesson = Examples(
        words=(words := list(texts)),
        labels=np.eye(len(words))[classes],
        families={"animal": words} if len(words) > 1 else {},
        texts=texts,
        percepts=x,
        unlabelled=x[:0] if unlabelled is None else unlabelled,
    )
    learner.learn(lesson, context)
    return lambda new: learner.score(new, words, context)


TOLD = {word: WordText(word, told=True) for word in WORDS}


@pytest.mark.parametrize("seed", range(3))
def test_correcting_only_the_mistakes_never_sets_it_far_back(seed):
    truth = np.random.default_rng(seed).integers(4, size=300)
    pool, exam, rows = photos(truth, seed), photos(EXAM, 99), []
    scores = learned(pool[rows], truth[rows], TOLD)
    curve = [(scores(exam).argmax(axis=1) == EXAM).mean()]
    for row in range(len(pool)):
        if len(rows) < 20 and scores(pool[[row]]).argmax() != truth[row]:
            rows.append(row)
            scores = learned(pool[rows], truth[rows], TOLD)
            curve.append((scores(exam).argmax(axis=1) == EXAM).mean())
    assert (len(curve), np.diff(curve).min() > -0.03) == (21, True)
    assert min(curve) > curve[0] - 0.03
    assert curve[-1] > curve[0] + 0.03


def test_told_words_that_are_shown_a_fair_sample_do_as_well_as_untold_ones():
    classes, exam = np.repeat(range(4), 10), photos(EXAM, 99)
    untold = {word: WordText(word) for word in WORDS}
    one, other = (learned(photos(classes, 0), classes, texts)(exam) for texts in (TOLD, untold))
    np.testing.assert_allclose(one, other, atol=1e-4)


def test_a_mistyped_word_claims_its_own_photo_and_changes_little_else():
    classes, exam = np.repeat(range(4), 10), photos(EXAM, 99)
    x, texts = photos(np.append(classes, 0), 0), {w: WordText(w) for w in WORDS}
    before = learned(x[:-1], classes, texts)(exam).argmax(axis=1)
    scores = learned(x, [*classes, 4], texts | {"antt": WordText("antt", rare=True)})
    assert scores(x[-1:]).argmax() == 4
    assert (scores(exam).argmax(axis=1) != before).mean() < 0.01


@pytest.mark.parametrize(
    ("sizes", "least"), [([60] * 4, 0.05), ([120, 50, 20, 8], -0.02), ([100, 100, 0, 0], -0.02)]
)
def test_an_even_library_helps_the_names_and_an_uneven_one_does_little_harm(sizes, least):
    classes = np.repeat(range(4), sizes)
    library, new = photos(classes, 0), photos(classes, 1)
    alone, helped = (
        (learned(new[:0], classes[:0], TOLD, one)(new).argmax(axis=1) == classes).mean()
        for one in (None, library)
    )
    assert helped > alone + least


def test_a_library_tells_a_lone_name_from_the_rest():
    classes = np.repeat(range(4), 60)
    library = (
        photos(classes, 0) + 6 * np.eye(DIM, dtype=np.float32)[0] * (1 + (classes == 0))[:, None]
    )
    alone, helped = (
        learned(library[:0], classes[:0], {"ant": TOLD["ant"]}, one)(library.astype("f"))[:, 0] > 0
        for one in (None, library.astype("f"))
    )
    assert alone.mean() > 0.9
    assert (helped == (classes == 0)).mean() > 0.9
