"""The rules of the ConceptLearner contract."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from core.errors import ShowtellError
from core.graph import Exportable, Graph
from core.lessons import YES
from core.memory import Memory
from core.registry import Registry
from core.testing import world
from core.testing.pupil import ITEMS, Pupil, portable, respond_from_file
from core.testing.trial import Trial, require, require_refusal, require_same, run_graph
from core.types import Floats
from core.words import Word


def it_does_all_that_its_spec_claims(trial: Trial) -> None:
    Pupil.of(trial).teach().respond()


def each_word_is_kept_in_the_memory(trial: Trial) -> None:
    pupil = Pupil.of(trial).teach()
    if "score" in trial.spec.answers:
        for word in pupil.course.words:
            require(pupil.context.knows(word), f"{word!r} is not there. Use `context.keep`.")
            Word.read(pupil.context.memory, word)


def examples_score_higher_than_counter_examples(trial: Trial) -> None:
    if _scores_examples(trial):
        lesson = world.examples()
        scores = Pupil.of(trial).teach().score(lesson.percepts, lesson.words)
        yes, no = scores[lesson.labels == YES].mean(), scores[lesson.labels != YES].mean()
        require(
            yes > no,
            f"Its examples average {yes:.3g}, and its counter-examples {no:.3g}. Higher is better: "
            "negate a distance, or check it with settings that train for longer.",
        )


def it_leaves_what_it_is_given_unchanged(trial: Trial) -> None:
    pupil = Pupil.of(trial)
    lessons = pupil.course.lessons()
    given = [lessons, pupil.percepts, pupil.questions]
    before = _plain(given)
    pupil.teach(lessons).respond()
    if "score" in trial.spec.answers:
        pupil.score(pupil.percepts, pupil.course.words)
    require(_plain(given) == before, "A lesson or a percept changed in place. Work on a copy.")


def scoring_leaves_the_memory_unchanged(trial: Trial) -> None:
    pupil = Pupil.of(trial).teach()
    before = _contents(pupil.context.memory)
    first = pupil.respond()
    require(_contents(pupil.context.memory) == before, "Write to the memory only in `learn`.")
    _require_alike(pupil.respond(), first, "when asked again", "Turn off dropout and sampling.")


def batch_size_and_order_do_not_matter(trial: Trial) -> None:
    pupil = Pupil.of(trial).teach()
    items = list(ITEMS)
    whole = pupil.respond(items)
    fix = "Compute each row from its own input, with no statistics of the batch."
    for rows, how in ((slice(None, None, -1), "in reverse"), (slice(3, 4), "alone")):
        wanted = {request: given[rows] for request, given in whole.items()}
        _require_alike(pupil.respond(items[rows]), wanted, f"for items asked {how}", fix)


def a_score_does_not_depend_on_the_other_words_asked(trial: Trial) -> None:
    if "score" in trial.spec.answers:
        pupil = Pupil.of(trial).teach()
        words = pupil.course.words
        whole = pupil.score(pupil.percepts, words)
        for columns in (slice(None, None, -1), slice(1, 2)):
            require_same(
                pupil.score(pupil.percepts, words[columns]),
                whole[:, columns],
                f"The scores changed when the words were {list(words[columns])}",
                "Give a column for each word in the order asked, with no softmax over them.",
            )


def a_reloaded_memory_gives_the_same_scores(trial: Trial) -> None:
    path = trial.folder / "learned.words"
    with Registry.installed().memories["sqlite"].create(path=path) as memory:
        live = Pupil.of(trial, memory).teach().respond()
    reloaded = trial.elsewhere(
        respond_from_file, portable(trial.spec), trial.settings, trial.profile, path
    )
    _require_alike(
        {request: np.array(rows, np.float32) for request, rows in reloaded.items()},
        live,
        "in a new process",
        "Keep all that is learned in `context.memory`, and nothing on the learner.",
    )


def a_seed_repeats(trial: Trial) -> None:
    first, second = (Pupil.of(trial).teach().respond() for _ in range(2))
    _require_alike(second, first, "between two runs of one seed", "Draw from `context.random`.")


def a_later_lesson_keeps_the_earlier_words(trial: Trial) -> None:
    if _scores_examples(trial):
        pupil = Pupil.of(trial).teach([world.examples([family]) for family in world.FAMILIES])
        lost = [word for word in world.WORDS if not pupil.context.knows(word)]
        require(not lost, f"It lost {lost}. Leave alone the words that a lesson doesn't show.")
        pupil.score(pupil.percepts, world.WORDS)


def an_unknown_word_is_refused(trial: Trial) -> None:
    # With a text tower, a word can be scored by its name alone.
    if "score" in trial.spec.answers and not trial.spec.needs_text:
        pupil = Pupil.of(trial).teach()
        require_refusal(
            lambda: pupil.score(pupil.percepts, ["untaught"]),
            ShowtellError,
            "Scoring a word never taught must raise a ShowtellError, as `context.recall` does.",
        )


def its_export_gives_its_scores(trial: Trial) -> None:
    pupil = Pupil.of(trial)
    if "score" in trial.spec.answers and isinstance(learner := pupil.learner, Exportable):
        words = pupil.teach().course.words[:0:-1]
        graph = Graph()
        graph.name(learner.to_onnx(graph, "features", words, pupil.context), "scores")
        model = graph.model(
            {"features": (np.float32, ["n", world.DIM])},
            {"scores": (np.float32, ["n", len(words)])},
        )
        for percepts in (pupil.percepts, pupil.percepts[:1]):
            require_same(
                run_graph(model, features=percepts),
                pupil.score(percepts, words),
                "The graph's scores differ from `score`'s",
                "Make `to_onnx` do what `score` does.",
            )


def _scores_examples(trial: Trial) -> bool:
    return "examples" in trial.spec.takes and "score" in trial.spec.answers


def _require_alike(
    got: Mapping[str, Floats], wanted: Mapping[str, Floats], when: str, fix: str
) -> None:
    for request, rows in wanted.items():
        require_same(got[request], rows, f"The outcome of {request!r} changed {when}", fix)


def _contents(memory: Memory) -> object:
    return _plain({space: dict(memory.shelf(space)) for space in memory.namespaces()})


def _plain(value: Any) -> object:
    """A deep copy that `==` can compare."""
    if attrs.has(type(value)):
        return _plain(attrs.asdict(value, recurse=False))
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    return [_plain(part) for part in value] if isinstance(value, list | tuple) else value


RULES = (
    it_does_all_that_its_spec_claims,
    each_word_is_kept_in_the_memory,
    examples_score_higher_than_counter_examples,
    it_leaves_what_it_is_given_unchanged,
    scoring_leaves_the_memory_unchanged,
    batch_size_and_order_do_not_matter,
    a_score_does_not_depend_on_the_other_words_asked,
    a_reloaded_memory_gives_the_same_scores,
    a_seed_repeats,
    a_later_lesson_keeps_the_earlier_words,
    an_unknown_word_is_refused,
    its_export_gives_its_scores,
)
