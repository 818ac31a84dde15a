import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import Graph
from showtell.words.decisions import FamilyHead, Head
from showtell.words.decisions.calibration import IMPOSSIBLE, Calibration
from showtell.words.decisions.gate import Gate, References
from showtell.words.decisions.operators import InNumpy
from showtell_lib.definitions import And, Is, Not, Or

SHOWN = ["red", "green", "blue", "king"]
CARD, CHESS, BOTH, NEITHER = PLACES = np.float32([[1, 0], [0, 1], [1, 1], [-1, -1]])


def head_with(**definitions):
    """Raw scores are logits. Colours apply near the first axis, and `king` near the second."""

    def family(name, words, none):
        scales, biases = np.float32([1] * len(words) + [0]), np.float32([0] * len(words) + [none])
        gate = Gate([name], [], 0.5)
        return name, FamilyHead(words=words, calibration=Calibration(scales, biases), gate=gate)

    families = dict([family("colour", SHOWN[:3], IMPOSSIBLE), family("king", SHOWN[3:], 0)])
    return Head(families, definitions, References({"colour": CARD, "king": CHESS}))


def decide(head, features, raw, words):
    decided = head.outputs(InNumpy(), head.verdicts(InNumpy(), features, raw, words), words)
    return {**decided, "scores": np.float32(decided["scores"])}


def test_scores_and_words_are_those_worked_out_by_hand():
    head = head_with(cool=Not(Is("red")), prize=Or((Is("red"), Is("king"))))
    raw = np.float32(np.log([[0.4, 0.35, 0.25, 4]] * 4))
    decided = decide(head, PLACES, raw, head.words)
    expected = [
        [0.4, 0.35, 0.25, 0, 0.6, 0.4],
        [0, 0, 0, 0.8, 0, 0.8],
        [0.4, 0.35, 0.25, 0.8, 0.6, 1 - 0.6 * 0.2],
        [0, 0, 0, 0, 0, 0],
    ]
    np.testing.assert_allclose(decided["scores"], expected, atol=1e-6)
    assert [np.compress(row, head.words).tolist() for row in decided["present"]] == [
        ["red", "prize"],
        ["king", "prize"],
        ["red", "king", "prize"],
        [],
    ]
    assert decided["unfamiliar"].tolist() == [False, False, False, True]


def test_a_word_needs_its_whole_family_and_no_other():
    head = head_with(cool=Not(Is("red")))
    assert head.needs(["cool"]) == ["red", "green", "blue"]
    decided = decide(head, PLACES, np.zeros((4, 3), np.float32), ["cool"])
    assert decided["unfamiliar"].tolist() == [False, True, False, True]


expressions = st.recursive(
    st.sampled_from(SHOWN).map(Is),
    lambda parts: (
        parts.map(Not) | st.tuples(parts, parts).map(And) | st.tuples(parts, parts).map(Or)
    ),
    max_leaves=6,
)


def holds(expression, facts):
    """Kleene's logic, in which 0.5 is a word whose family does not apply."""
    if isinstance(expression, Is):
        return facts[expression.word]
    if isinstance(expression, Not):
        return 1 - holds(expression.part, facts)
    values = [holds(part, facts) for part in expression.parts]
    return np.min(values, axis=0) if isinstance(expression, And) else np.max(values, axis=0)


@given(expressions)
def test_any_definition_follows_three_valued_logic_in_numpy_and_in_onnx(expression):
    head = head_with(told=expression)
    features = np.tile(PLACES, (12, 1))
    raw = np.float32(np.random.default_rng(0).normal(size=(48, 4)))
    decided = decide(head, features, raw, head.words)
    chosen = np.column_stack([np.eye(3)[raw[:, :3].argmax(axis=1)], raw[:, 3] > 0])
    facts = np.where(features[:, [0, 0, 0, 1]] > 0, chosen, 0.5)
    expected = holds(expression, dict(zip(SHOWN, facts.T, strict=True))) == 1
    assert decided["present"][:, -1].tolist() == expected.tolist()

    graph = Graph()
    for name, value in head.to_onnx(graph, "features", "raw", head.words).items():
        graph.name(value, name)
    model = graph.model(
        {"features": (np.float32, features.shape), "raw": (np.float32, raw.shape)},
        {name: (array.dtype, array.shape) for name, array in decided.items()},
    )
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), None, ["CPUExecutionProvider"]
    )
    exported = session.run(list(decided), {"features": features, "raw": raw})
    for ours, theirs in zip(decided.values(), exported, strict=True):
        assert theirs.astype(float) == pytest.approx(ours.astype(float), abs=1e-6)
