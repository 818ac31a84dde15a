import json
from functools import partial

import numpy as np
import onnx
import pytest

from core import (
    ConceptLearner,
    LearnerSpec,
    LinearLearner,
    Registry,
    ShowtellError,
    UsageError,
)
from exports import Model, export_words, require_exportable, writer
from exports.checking import settled_rows
from showtell.words.storage import learners
from tests import toys

BRIEF = {"epochs": 1, "blocks": 1, "steps": 3}
OF_EXAMPLES = [
    spec
    for spec in Registry.installed().learners
    if "examples" in spec.takes and "score" in spec.answers and not spec.wraps
]


class SecondColumn(ConceptLearner):
    """A third party's learner: every word's score is the second feature."""

    column = 1

    def learn(self, lesson, context):
        for word in lesson.words:
            context.keep(word, {})

    def score(self, percepts, words, context):
        return percepts[:, [1] * len(words)]

    def to_onnx(self, graph, features, words, context):
        return graph.op("Gather", features, np.array([self.column] * len(words)), axis=1)


class WrongColumn(SecondColumn):
    column = 2


class WrongShape(SecondColumn):
    def to_onnx(self, graph, features, words, context):
        return super().to_onnx(graph, features, words[:1], context)


class WrongOperator(SecondColumn):
    def to_onnx(self, graph, features, words, context):
        return graph.op("Imagine", features)


class NotANumber(SecondColumn):
    def to_onnx(self, graph, features, words, context):
        return graph.op("Mul", super().to_onnx(graph, features, words, context), np.float32("nan"))


class ByHand(LinearLearner):
    def fit(self, lesson, words, context):
        return np.eye(len(words), toys.DIM) * 2, np.arange(len(words))


@pytest.fixture
def taught(monkeypatch):
    classes = (SecondColumn, WrongColumn, WrongShape, WrongOperator, NotANumber, ByHand)
    specs = [
        LearnerSpec(name=cls.__name__, summary="", target=f"{__name__}:{cls.__name__}")
        for cls in classes
    ]
    plugins = toys.install(monkeypatch, *specs)
    monkeypatch.setattr(learners, "Context", partial(learners.Context, registry=plugins))
    return lambda name, *arguments, **fields: (
        toys.teach(name, *arguments, registry=plugins, **fields)[1].memory
    )


def briefly(spec):
    """Settings that cut any built-in's training to a few steps."""
    names = {field.name for field in spec.load().settings_class().__attrs_attrs__}
    return {name: value for name, value in BRIEF.items() if name in names}


@pytest.mark.parametrize("spec", OF_EXAMPLES, ids=lambda spec: spec.name)
def test_every_learner_of_examples_exports_its_scores_at_any_batch_size(spec, tmp_path):
    learner, context = toys.teach(spec.name, briefly(spec))
    model = Model(export_words(context.memory, tmp_path / "m.onnx").path, "cpu")
    assert model.session.get_inputs()[0].shape == ["n", toys.DIM]
    features = np.random.default_rng(1).normal(1, 1, (4096, toys.DIM)).astype(np.float32)
    for rows in (features[:1], features[:7], features):
        live = learner.score(rows, toys.WORDS, context)
        np.testing.assert_allclose(model.run(rows)["scores"], live, atol=1e-4, rtol=1e-6)


def test_the_file_is_plain_onnx_that_describes_itself(taught, tmp_path):
    report = export_words(taught("ridge"), tmp_path / "m.onnx")
    model = onnx.load(report.path)
    onnx.checker.check_model(model, full_check=True)
    facts = {entry.key: entry.value for entry in model.metadata_props}
    assert json.loads(facts["words"]) == toys.WORDS
    assert json.loads(facts["families"]) == toys.FAMILIES
    assert json.loads(facts["space"]) == {"model": "toy", "lens": 0}
    assert json.loads(facts["versions"])["onnx"] == onnx.__version__
    assert [output.name for output in model.graph.output] == ["scores"]
    assert "7 words from features" in str(report)
    assert "not calibrated" in str(report)
    assert [path.name for path in tmp_path.iterdir()] == ["m.onnx"]


def test_one_words_module_has_as_many_nodes_as_all_the_words(taught, tmp_path):
    memory = taught("comparative", BRIEF)
    whole = export_words(memory, tmp_path / "all.onnx")
    one = export_words(memory, tmp_path / "one.onnx", words=["cone"])
    assert one.nodes == whole.nodes
    assert one.size < whole.size / 5
    rows = toys.features(toys.NOVEL)
    column = Model(whole.path).run(rows)["scores"][:, [toys.WORDS.index("cone")]]
    np.testing.assert_allclose(Model(one.path).run(rows)["scores"], column, atol=1e-6)


def test_words_of_several_learners_come_in_the_order_asked(taught, tmp_path):
    memory = taught("ByHand")
    taught("SecondColumn", None, toys.lesson(words=["green"]), memory=memory)
    export_words(memory, tmp_path / "m.onnx", words=["blue", "green", "red", "blue"])
    model = Model(tmp_path / "m.onnx")
    assert model.words == ["blue", "green", "red"]
    row = 10 + np.arange(toys.DIM)[None]
    assert model.run(row)["scores"].tolist() == [[2 * 12 + 2, 11, 2 * 10 + 0]]


def test_a_learner_that_only_picks_columns_takes_features_of_any_width(taught, tmp_path):
    model = Model(export_words(taught("SecondColumn"), tmp_path / "m.onnx", words=["red"]).path)
    assert model.run([[5, 6, 7]])["scores"].tolist() == [[6]]


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("WrongColumn", "differ by up to"),
        ("NotANumber", "differ by up to nan"),
        ("WrongShape", "shape"),
        ("WrongOperator", "cannot run it"),
    ],
)
def test_a_graph_that_disagrees_with_its_learner_leaves_the_old_file(taught, tmp_path, name, how):
    (path := tmp_path / "m.onnx").write_bytes(b"earlier")
    with pytest.raises(ShowtellError, match=f"does not match the live {name}.*{how}"):
        export_words(taught(name), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


def test_only_a_row_on_the_edge_of_a_decision_is_excused_from_the_check():
    def answer(features):
        return {"present": features > 1}

    features = np.array([[0.99], [1.0], [1.01]], np.float32)
    assert settled_rows(answer, features, answer(features)).tolist() == [True, False, True]


def test_a_learner_that_cannot_export_is_told_why():
    class Answers(ConceptLearner):
        def learn(self, lesson, context): ...

    class Scores(Answers):
        def score(self, percepts, words, context): ...

    with pytest.raises(UsageError, match=r"quizzer cannot be exported.*answers questions"):
        require_exportable(Answers, "quizzer")
    with pytest.raises(UsageError, match="no `to_onnx`"):
        require_exportable(Scores, "scorer")


def test_a_model_past_the_size_limit_is_refused_with_a_way_out(taught, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "SIZE_LIMIT", 4 * (toys.DIM + 1) * 2)
    memory = taught("ridge")
    with pytest.raises(ShowtellError, match="--words"):
        export_words(memory, tmp_path / "m.onnx", words=toys.WORDS[:3])
    assert not list(tmp_path.iterdir())
    assert export_words(memory, tmp_path / "m.onnx", words=toys.WORDS[:2]).path.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": ["rde"]}, "Did you mean 'red'"),
        ({"words": []}, "No words were chosen"),
        ({"input": "images"}, "toy, does not take images"),
        ({"input": "image"}, "Did you mean 'images'"),
        ({"perceiver_settings": {"precision": "int8"}}, "only with --input images"),
    ],
)
def test_a_request_that_cannot_be_met_writes_nothing(taught, tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        export_words(taught("ridge"), tmp_path / "m.onnx", **options)
    assert not list(tmp_path.iterdir())


def test_an_empty_memory_has_nothing_to_export(tmp_path):
    with pytest.raises(ShowtellError, match="holds no words"):
        export_words(toys.start("ridge")[1].memory, tmp_path / "m.onnx")
