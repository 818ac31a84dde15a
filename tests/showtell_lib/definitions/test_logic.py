import copy
import json
import pickle

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from onnx import TensorProto, helper, numpy_helper

from core import Graph
from showtell_lib.definitions import (
    And,
    Compare,
    DefinitionError,
    Is,
    Lexicon,
    Not,
    Or,
    Range,
    dependency_order,
    entails,
    from_json,
    gated,
    parse_query,
    probability,
    probability_to_onnx,
    satisfiable,
    to_json,
    truth,
    truth_to_onnx,
)
from tests.showtell_lib.definitions.test_parsing import (
    CARDS,
    COLUMNS,
    DECK,
    FAMILIES,
    WORDS,
    cards_where,
    expressions,
)

RED, GREEN, OVAL = Is("red"), Is("green"), Is("oval")
_shares = np.random.default_rng(0).dirichlet(np.ones(3), (4, 5)).astype(np.float32)
CHANCES = dict(zip(WORDS, _shares.transpose(0, 2, 1).reshape(12, 5), strict=True))


@given(expressions, expressions)
def test_satisfiability_and_entailment_agree_with_trying_every_card(first, second):
    a, b = np.array(cards_where(str(first))), np.array(cards_where(str(second)))
    assert satisfiable(first, CARDS) == a.any()
    assert entails(first, second, CARDS) == (~a | b).all()


@given(expressions)
def test_a_probability_is_the_sum_over_the_cards_that_fit(expression):
    each_card = np.array([np.prod([CHANCES[word] for word in card], axis=0) for card in DECK])
    expected = each_card[cards_where(str(expression))].sum(axis=0)
    np.testing.assert_allclose(probability(expression, CARDS, CHANCES), expected, atol=1e-6)


def run_graph(build, inputs, kind):
    graph = Graph()
    output = build(graph, {word: word for word in inputs})
    model = helper.make_graph(
        [*graph.nodes, helper.make_node("Identity", [output], ["out"])],
        "test",
        [helper.make_tensor_value_info(word, kind, ["n"]) for word in inputs],
        [helper.make_tensor_value_info("out", kind, ["n"])],
        [numpy_helper.from_array(array, name) for name, array in graph.constants.items()],
    )
    model = helper.make_model(model, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    runner = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return runner.run(None, inputs)[0]


@given(expressions)
def test_the_graph_gives_the_same_truths_and_probabilities(expression):
    holds = run_graph(
        lambda graph, words: truth_to_onnx(graph, expression, CARDS, words),
        COLUMNS,
        TensorProto.BOOL,
    )
    assert holds.tolist() == cards_where(str(expression))
    chance = run_graph(
        lambda graph, words: probability_to_onnx(graph, expression, CARDS, words),
        CHANCES,
        TensorProto.FLOAT,
    )
    np.testing.assert_allclose(chance, probability(expression, CARDS, CHANCES), atol=1e-6)


@given(expressions)
def test_an_expression_survives_json(expression):
    whole = And((expression, Compare("legs", "!>", 4)))
    assert from_json(json.loads(json.dumps(to_json(whole)))) == whole


@pytest.mark.parametrize(
    "data", [None, {}, {"and": [3]}, {"attribute": "a", "operator": "~", "value": 1}]
)
def test_damaged_json_is_refused(data):
    with pytest.raises(DefinitionError, match="damaged"):
        from_json(data)


def test_a_defined_word_follows_its_parts_and_is_not_counted_twice():
    lexicon = Lexicon(families=FAMILIES, definitions={"lucky": And((RED, OVAL))})
    chances = {"red": np.float32([0.5]), "oval": np.float32([0.4])}
    assert probability(And((Is("lucky"), RED)), lexicon, chances) == pytest.approx(0.2)


def test_a_family_that_is_not_exhaustive_allows_none_of_its_words():
    none = Not(Or((RED, GREEN, Is("purple"))))
    assert not satisfiable(none, CARDS)
    assert satisfiable(none, Lexicon(families=FAMILIES, exhaustive=False))


def test_a_negation_holds_only_behind_its_gate():
    words = {"red": np.array([False, False, True]), "card": np.array([False, True, True])}
    assert truth(gated(Not(RED), {"red": "card"}), CARDS, words).tolist() == [False, True, False]


def test_entailment_knows_an_attributes_values():
    whole = Lexicon(attributes={"legs": Range(0, 8, whole=True), "wings": ["yes", "no"]})
    unknown = Lexicon(attributes=None)
    for premise, conclusion in [
        (Compare("legs", ">", 3), Compare("legs", "!<", 4)),
        (Compare("legs", ">=", 8), Compare("legs", "==", 8)),
        (Compare("wings", "!=", "no"), Compare("wings", "==", "yes")),
    ]:
        assert entails(premise, conclusion, whole)
        assert not entails(premise, conclusion, unknown)


def test_comparisons_are_evaluated_on_columns():
    columns = {"legs": np.array([2, 4, 6]), "wings": np.array(["yes", "no", "no"])}
    expression = And((Compare("legs", "!>", 4), Compare("wings", "!=", "yes")))
    assert truth(expression, Lexicon(), {}, columns).tolist() == [False, True, False]


def test_words_are_ordered_after_their_parts_and_a_cycle_is_named():
    chain = {"c": Is("b"), "b": Not(Is("a")), "a": RED, "d": OVAL}
    assert [word for word in dependency_order(chain) if word != "d"] == ["a", "b", "c"]
    assert Lexicon(definitions=chain).dependents("red") == ["a", "b", "c"]
    with pytest.raises(DefinitionError, match="c -> b -> a -> c"):
        dependency_order({**chain, "a": Is("c")})


def test_an_expression_with_too_many_cases_is_refused():
    triples = np.random.default_rng(0).integers(30, size=(30, 3))
    tangle = Or(tuple(And(tuple(Is(f"w{i}") for i in triple)) for triple in triples))
    with pytest.raises(DefinitionError, match="too intricate"):
        satisfiable(tangle, Lexicon())


def test_definitions_that_each_use_the_last_twice_are_worked_out_forty_deep():
    depth, definitions = 40, {}  # Written out, the last has a million million words.
    for n in range(1, depth + 1):
        last, flip = Is(f"w{n - 1}"), Is(f"flip{n}")
        definitions[f"w{n}"] = Or((And((Not(flip), last)), And((Not(last), flip))))
    chances = {"w0": np.ones(1)} | {f"flip{n}": np.full(1, 0.01) for n in range(1, depth + 1)}
    lexicon = Lexicon(words=list(chances), definitions=definitions)
    meaning = gated(lexicon.expand(Is("w40")), {"w0": "gate"})
    even_flips = (1 + 0.98**depth) / 2
    assert probability(meaning, lexicon, chances | {"gate": np.ones(1)}) == pytest.approx(
        [even_flips], abs=1e-5
    )
    with pytest.raises(DefinitionError, match="Nothing can be") as refusal:
        parse_query("w40 and w39 and flip40", lexicon)
    assert len(str(refusal.value)) < 200


@given(expressions)
def test_a_copied_expression_is_equal_to_its_original(expression):
    assert pickle.loads(pickle.dumps(expression)) == copy.deepcopy(expression) == expression


def test_a_long_flat_expression_is_worked_out_from_left_to_right():
    terms = [And((Is(f"a{n}"), Or((Is(f"b{n}"), Is(f"c{n}"))))) for n in range(34)]
    chances = {f"{letter}{n}": np.full(1, 0.1) for letter in "abc" for n in range(34)}
    expected = 1 - (1 - 0.1 * 0.19) ** 34
    assert probability(Or(tuple(terms)), Lexicon(), chances) == pytest.approx([expected], abs=1e-5)
