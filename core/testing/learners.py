"""The rules of the ConceptLearner contract."""

from collections.abc import Mapping

import attrs
import numpy as np

from core import YES, Exportable, Floats, Graph, Memory, Registry, ShowtellError, Word
from core.testing import toy_data
from core.testing.check import (
    PluginUnderTest,
    deep_copy,
    require,
    require_refusal,
    require_same,
    run_graph,
)
from core.testing.learner_harness import ITEMS, Harness, respond_from_file


def it_does_all_that_its_spec_claims(plugin: PluginUnderTest) -> None:
    Harness.of(plugin).teach().respond()


def each_word_is_kept_in_the_memory(plugin: PluginUnderTest) -> None:
    harness = Harness.of(plugin).teach()
    if "score" in plugin.spec.answers:
        for word in harness.curriculum.words:
            require(harness.context.knows(word), f"{word!r} is not there. Use `context.keep`.")
            Word.read(harness.context.memory, word)


def examples_score_higher_than_counter_examples(plugin: PluginUnderTest) -> None:
    if _scores_examples(plugin):
        lesson = toy_data.examples()
        scores = Harness.of(plugin).teach().score(lesson.percepts, lesson.words)
        yes, no = scores[lesson.labels == YES].mean(), scores[lesson.labels != YES].mean()
        require(
            yes > no,
            f"Its examples average {yes:.3g}, and its counter-examples {no:.3g}. Higher is better: "
            "negate a distance, or check it with settings that train for longer.",
        )


def it_leaves_what_it_is_given_unchanged(plugin: PluginUnderTest) -> None:
    harness = Harness.of(plugin)
    lessons = harness.curriculum.lessons()
    given = [lessons, harness.percepts, harness.questions]
    before = deep_copy(given)
    harness.teach(lessons).respond()
    if "score" in plugin.spec.answers:
        harness.score(harness.percepts, harness.curriculum.words)
    require(deep_copy(given) == before, "A lesson or a percept changed in place. Work on a copy.")


def scoring_leaves_the_memory_unchanged(plugin: PluginUnderTest) -> None:
    harness = Harness.of(plugin).teach()
    before = _contents(harness.context.memory)
    first = harness.respond()
    require(_contents(harness.context.memory) == before, "Write to the memory only in `learn`.")
    _require_alike(harness.respond(), first, "when asked again", "Turn off dropout and sampling.")


def batch_size_and_order_do_not_matter(plugin: PluginUnderTest) -> None:
    harness = Harness.of(plugin).teach()
    items = list(ITEMS)
    whole = harness.respond(items)
    fix = "Compute each row from its own input, with no statistics of the batch."
    for rows, how in ((slice(None, None, -1), "in reverse"), (slice(3, 4), "alone")):
        wanted = {request: given[rows] for request, given in whole.items()}
        _require_alike(harness.respond(items[rows]), wanted, f"for items asked {how}", fix)


def a_score_does_not_depend_on_the_other_words_asked(plugin: PluginUnderTest) -> None:
    if "score" in plugin.spec.answers:
        harness = Harness.of(plugin).teach()
        words = harness.curriculum.words
        whole = harness.score(harness.percepts, words)
        for columns in (slice(None, None, -1), slice(1, 2)):
            require_same(
                harness.score(harness.percepts, words[columns]),
                whole[:, columns],
                f"The scores changed when the words were {list(words[columns])}",
                "Give a column for each word in the order asked, with no softmax over them.",
            )


def a_reloaded_memory_gives_the_same_scores(plugin: PluginUnderTest) -> None:
    path = plugin.folder / "learned.words"
    with Registry.installed().memories["sqlite"].create(path=path) as memory:
        live = Harness.of(plugin, memory).teach().respond()
    reloaded = plugin.in_new_process(
        respond_from_file, attrs.asdict(plugin.spec), plugin.settings, plugin.profile, path
    )
    _require_alike(
        {request: np.array(rows, np.float32) for request, rows in reloaded.items()},
        live,
        "in a new process",
        "Keep all that is learned in `context.memory`, and nothing on the learner.",
    )


def a_seed_repeats(plugin: PluginUnderTest) -> None:
    first, second = (Harness.of(plugin).teach().respond() for _ in range(2))
    _require_alike(second, first, "between two runs of one seed", "Draw from `context.random`.")


def a_later_lesson_keeps_the_earlier_words(plugin: PluginUnderTest) -> None:
    if _scores_examples(plugin):
        harness = Harness.of(plugin).teach(
            [toy_data.examples([family]) for family in toy_data.FAMILIES]
        )
        lost = [word for word in toy_data.WORDS if not harness.context.knows(word)]
        require(not lost, f"It lost {lost}. Leave alone the words that a lesson doesn't show.")
        harness.score(harness.percepts, toy_data.WORDS)


def an_unknown_word_is_refused(plugin: PluginUnderTest) -> None:
    # With a text tower, a word can be scored by its name alone.
    if "score" in plugin.spec.answers and not plugin.spec.needs_text:
        harness = Harness.of(plugin).teach()
        require_refusal(
            lambda: harness.score(harness.percepts, ["untaught"]),
            ShowtellError,
            "Scoring a word never taught must raise a ShowtellError, as `context.recall` does.",
        )


def its_export_gives_its_scores(plugin: PluginUnderTest) -> None:
    harness = Harness.of(plugin)
    if "score" in plugin.spec.answers and isinstance(learner := harness.learner, Exportable):
        words = harness.teach().curriculum.words[:0:-1]
        graph = Graph()
        graph.name(learner.to_onnx(graph, "features", words, harness.context), "scores")
        model = graph.model(
            {"features": (np.float32, ["n", toy_data.DIM])},
            {"scores": (np.float32, ["n", len(words)])},
        )
        for percepts in (harness.percepts, harness.percepts[:1]):
            require_same(
                run_graph(model, features=percepts),
                harness.score(percepts, words),
                "The graph's scores differ from `score`'s",
                "Make `to_onnx` do what `score` does.",
            )


def _scores_examples(plugin: PluginUnderTest) -> bool:
    return "examples" in plugin.spec.takes and "score" in plugin.spec.answers


def _require_alike(
    got: Mapping[str, Floats], wanted: Mapping[str, Floats], when: str, fix: str
) -> None:
    for request, rows in wanted.items():
        require_same(got[request], rows, f"The outcome of {request!r} changed {when}", fix)


def _contents(memory: Memory) -> object:
    return deep_copy({space: dict(memory.shelf(space)) for space in memory.namespaces()})
