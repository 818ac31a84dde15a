import itertools
import json
import re

import attrs
import numpy as np
import pytest
import torch

from core import Definitions, Entry, Practice, Question, ShowtellError, Thing, UsageError
from core.settings import Choice
from plugins.learners.licon.enc.boxes import Boxes, log_inside, log_odds, log_share
from plugins.learners.licon.learner import NETWORK

YES_NO = (Thing(text="yes"), Thing(text="no"))
COLOURS, SHAPES = ("red", "green", "blue"), ("cube", "sphere", "cone")
KINDS = list(itertools.product(COLOURS, SHAPES))
BASES = {
    **{f"{c}o": f"If color is equal to {c}, then {c}o." for c in COLOURS},
    **{f"{s}o": f"If shape is equal to {s}, then {s}o." for s in SHAPES},
}
HELD_OUT = [("red", "cube"), ("green", "sphere")]


def combinations(kinds):
    return {f"{c}{s}": f"{c}{s} is the combination of {c}o and {s}o." for c, s in kinds}


def asked(words):
    """Each word of each kind of object, and whether the answer is no."""
    pairs = list(itertools.product(words, KINDS))
    questions = [
        Question(
            kind="classify",
            words=(word,),
            text=f"Is this a {word}?",
            subject=Thing(percept=np.isin([*COLOURS, *SHAPES], kind).astype(np.float32)),
            options=YES_NO,
        )
        for word, kind in pairs
    ]
    return questions, np.array(
        [word not in (f"{c}o", f"{s}o", c + s) for word, (c, s) in pairs], int
    )


BOTH = pytest.mark.parametrize("name", ["enc", "enc-rules"])


def taught(start, name="enc-rules", **settings):
    learner, context = start(name, **{"epochs": 1, "batch": 32, **settings})
    known = BASES | combinations(kind for kind in KINDS if kind not in HELD_OUT)
    questions, answers = asked(known)
    learner.learn(Definitions(known), context)
    learner.learn(Practice(questions=questions, answers=answers), context)
    return learner, context


def boxes_of(learner, context):
    arrays = learner.artifacts(context)
    return json.loads(arrays["names"].tobytes()), arrays


def boxes(*corners):
    low, high = torch.tensor(corners, dtype=torch.float32).unbind(dim=1)
    return Boxes((low + high) / 2, (high - low) / 2)


def test_a_boxs_share_in_another_is_the_fraction_of_its_volume():
    inner = boxes(*[[[0, 0], [10, 10]]] * 3)
    outer = boxes([[-5, -5], [20, 20]], [[5, -5], [20, 20]], [[5, 8], [20, 20]])
    assert log_share(inner, outer).exp().tolist() == pytest.approx([1, 0.5, 0.1], abs=1e-3)


def test_boxes_far_apart_in_many_dimensions_are_still_drawn_together():
    centre = torch.full((1, 768), 100.0, requires_grad=True)
    wide = torch.ones(1, 768)
    share = log_share(Boxes(centre, wide), Boxes(0 * wide, wide))
    share.backward()
    assert share.isfinite()
    assert (centre.grad < 0).all()


def test_a_point_must_be_between_the_walls_in_every_dimension():
    inside = log_inside(torch.tensor([[5.0, 5], [5, 13], [5, 10]]), boxes([[0, 0], [10, 10]]))
    assert log_odds(inside).sigmoid().tolist() == pytest.approx([1, 0, 0.5], abs=1e-3)


def test_a_definition_alone_teaches_a_novel_combination(start):
    learner, context = taught(start, epochs=40)
    novel = dict(zip(("wug", "dax"), HELD_OUT, strict=True))  # The names give nothing away.
    told = {word: f"{word} is the combination of {c}o and {s}o." for word, (c, s) in novel.items()}
    learner.learn(Definitions(told), context)
    yes, no = learner.answer(asked(novel)[0], context).T
    pairs = itertools.product(novel, KINDS)
    assert list(itertools.compress(pairs, yes > no)) == list(novel.items())


@BOTH
def test_a_novel_concept_hangs_from_its_parents_and_moves_no_other(start, name):
    learner, context = taught(start, name)
    _, before = boxes_of(learner, context)
    old_names = boxes_of(learner, context)[0]
    learner.learn(Definitions(combinations(HELD_OUT)), context)
    names, after = boxes_of(learner, context)
    kept = [names.index(name) for name in old_names]
    assert after["centres"][kept] == pytest.approx(before["centres"], abs=1e-6)
    assert {names[p] for p, c in after["edges"].T if names[c] == "redcube"} == {"redo", "cubeo"}
    assert {names[row] for row in np.flatnonzero(~after["practised"])} == {"redcube", "greensphere"}


@pytest.mark.parametrize(("name", "without"), [("enc", 0.7), ("enc-rules", 0.2)])
def test_the_entailment_loss_draws_children_into_their_parents(start, name, without):
    def inside(entailment):
        _, arrays = boxes_of(*taught(start, name, epochs=15, entailment=entailment))
        own = Boxes(torch.tensor(arrays["centres"]), torch.tensor(arrays["offsets"]))
        parents, children = arrays["edges"].tolist()
        return log_share(own.take(children), own.take(parents)).exp().mean()

    assert inside(1.0) > 0.8 > without > inside(0.0)


def test_a_novel_node_is_the_mean_of_the_known_ones_put_alone_through_equation_2(start):
    learner, context = taught(start, "enc")
    learner.learn(Definitions(combinations(HELD_OUT)), context)
    own = learner.trained((), context).embeddings
    names = [*own.own.places, "redcube"]
    links = torch.eye(len(names))
    for child, name in enumerate(names):
        for parent in map(names.index, own.graph.nodes[name].parents):
            links[child, parent] = links[parent, child] = 1
    for gcn, known, found in zip(
        own.gcns, (own.own.table, 1 + own.offsets.table), own(), strict=True
    ):
        state = torch.cat([known, known.mean(dim=0, keepdim=True)])
        for layer in gcn.layers:
            state = (links @ state @ layer.lin.weight.T + layer.bias).relu()
        torch.testing.assert_close(found[own.graph.place["redcube"]], state[-1])


@pytest.mark.parametrize(("name", "same"), [("enc", True), ("enc-rules", False)])
def test_only_our_version_puts_a_concepts_conditions_in_its_box(start, name, same):
    learner, context = taught(start, name)
    told = {"wug": "small", "dax": "large"}
    sentences = {
        word: f"{word} is the redo with size equal to {own}." for word, own in told.items()
    }
    learner.learn(Definitions(sentences), context)
    names, arrays = boxes_of(learner, context)
    assert np.allclose(*arrays["centres"][[names.index(word) for word in told]]) == same


@pytest.mark.parametrize(
    ("name", "switch"),
    [("enc", "boxes"), ("enc", "gnn"), ("enc", "entailment"), ("enc-rules", "geometry")],
)
def test_each_ablation_changes_the_answers(start, name, switch):
    questions = asked(["redo", "redcone"])[0]
    off = {switch: 0 if switch == "entailment" else False}
    runs = (taught(start, name, **settings) for settings in ({}, off))
    whole, ablated = (learner.answer(questions, context) for learner, context in runs)
    assert not np.allclose(whole, ablated)


@pytest.mark.parametrize(
    ("sentences", "named"),
    [
        ({"wug": "A wug is a redo dax.", "dax": "A dax is a cubeo wug."}, "wug.*dax|dax.*wug"),
        ({"wug": "A wug is a redo that is not a redo."}, "wug"),
        ({"wug": "wug is the combination of redo and blicket."}, "blicket"),
    ],
    ids=["cyclic", "contradictory", "unknown"],
)
def test_a_faulty_definition_is_named_and_changes_nothing(start, sentences, named):
    learner, context = taught(start)
    before = list(context.memory.words)
    with pytest.raises(ShowtellError, match=named):
        learner.learn(Definitions(sentences), context)
    assert list(context.memory.words) == before


def test_a_network_stored_under_release_1s_names_gives_the_same_answers(start):
    def old(named):
        return {
            re.sub("^embeddings", "atlas", name).replace(".projection.", ".eye."): value
            for name, value in named.items()
        }

    learner, context = taught(start, geometry=True)
    questions, entry = asked(BASES)[0], context.memory.state[NETWORK]
    before, arrays = learner.answer(questions, context), old(entry.arrays)
    assert {"atlas.own.table", "geometry.eye.weight"} <= arrays.keys()
    manifest = {**entry.manifest, "rows": old(entry.manifest["rows"])}
    context.memory.state[NETWORK] = Entry(manifest, arrays)
    np.testing.assert_array_equal(learner.answer(questions, context), before)


@pytest.mark.parametrize("newer", [(), ("warm_start", "warm_concepts", "warm_rate", "phrases")])
def test_words_that_a_release_stored_as_enc_are_answered_by_our_version(start, newer):
    learner, context = taught(start)
    questions = asked(BASES)[0]
    before = learner.answer(questions, context)
    stored = Choice("enc", {k: v for k, v in context.learner.settings.items() if k not in newer})
    for word in list(context.memory.words):
        attrs.evolve(context, learner=stored).keep(word, {}, notes=context.recall(word).notes)
    learner, context = context.start_learner(stored.name, stored.settings)
    np.testing.assert_array_equal(learner.answer(questions, context), before)


@BOTH
def test_the_papers_method_says_that_it_fails_on_pictures_and_names_ours(start, cache, name):
    _, context = taught(start, name, warm_start=True, warm_concepts=8, steps=1)
    assert any("enc-rules" in said for said in context.progress.said) == (name == "enc")


def test_enc_refuses_a_setting_of_our_version(start):
    with pytest.raises(UsageError, match="geometry is a setting of enc-rules"):
        start("enc", geometry=False)
