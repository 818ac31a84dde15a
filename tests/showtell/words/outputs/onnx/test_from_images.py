import json
import shutil

import numpy as np
import pytest
from PIL import Image

from core import Context, Examples, ShowtellError
from exports import Model, ModelError, export_words
from exports.loader import gpu_present
from plugins.perceivers.base.image import ImagePerceiver
from plugins.perceivers.engines import engine_choice, quantising
from showtell import Vocabulary
from showtell.commands.export import export_main, score_main
from showtell.words.storage.learners import open_words
from tests.exports.stand_in_gpu import install_gpu
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_clip, tiny_resnet, tiny_siglip

WORDS = ["red", "green", "blue"]
INT8 = {"engine": "onnxruntime", "precision": "int8"}
MAKERS = {"siglip": tiny_siglip, "clip": tiny_clip, "resnet": tiny_resnet}


def tinted(word, seed, shape=(40, 60)):
    photo = picture(*shape, seed=seed) // 4
    photo[..., WORDS.index(word)] += 180
    return photo


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """One cache for these tests, so that each network is exported once."""
    folder = tmp_path_factory.mktemp("home")
    for name, make in MAKERS.items():
        make(folder / name)
    return folder


@pytest.fixture(autouse=True)
def _shared_cache(cache, home, monkeypatch):
    monkeypatch.setenv("SHOWTELL_CACHE", str(home / "cache"))


def learn(path, backbone, name):
    """Keep raw words in `path`, and return a function from photos to their live scores."""
    memory = open_words(path, create=True)
    learner, context = Context.of(name, backbone, memory).start_learner("ridge")
    photos = [tinted(word, seed) for word in WORDS for seed in range(4)]
    lesson = Examples(
        objects=photos, words=WORDS, labels=np.eye(3).repeat(4, axis=0), families={"tint": WORDS}
    )
    learner.learn(lesson.perceived(backbone.perceive), context)
    return lambda photos: learner.score(backbone.perceive(photos), WORDS, context)


@pytest.fixture
def raw(home, tmp_path):
    learn(tmp_path / "raw.words", perceiver("siglip", home / "siglip"), "siglip")
    return tmp_path / "raw.words"


@pytest.fixture
def vocabulary(home, tmp_path):
    settings = {"model": str(home / "siglip"), "fit": "squash"}
    taught = Vocabulary(tmp_path / "taught.words", perceiver_settings=settings, device="cpu")
    taught.teach(
        {word: [tinted(word, seed) for seed in range(10)] for word in WORDS}, family="tint"
    )
    taught.define("a cool thing is a thing that is not red")
    return taught


def from_images(words, *flags):
    path = words.with_suffix(".onnx")
    assert export_main([str(words), "-o", str(path), "--input", "images", *flags]) == 0
    return path


@pytest.mark.parametrize(
    ("name", "settings"),
    [("siglip", {"fit": "pad", **INT8}), ("clip", {}), ("resnet", {})],
)
def test_large_photos_of_any_proportions_get_the_live_scores(home, tmp_path, name, settings):
    live = learn(tmp_path / "a.words", perceiver(name, home / name, **settings).for_export(), name)
    model = Model(from_images(tmp_path / "a.words"), "cpu")
    photos = [picture(1500, 700), picture(333, 1200, seed=1), picture(5, 9, seed=2)]
    np.testing.assert_allclose(model.run(photos)["scores"], live(photos), atol=1e-5)
    batch = np.stack([tinted(WORDS[seed % 3], seed) for seed in range(11)])
    np.testing.assert_allclose(model.run(batch)["scores"], live(list(batch)), atol=1e-5)


def test_a_taught_vocabulary_gives_the_answers_of_tag(vocabulary):
    model = Model(from_images(vocabulary.path, "--words", "red, green, blue, cool thing"), "cpu")
    photos = [*(tinted(word, 99, (300, 200)) for word in WORDS), np.full((9, 9, 3), 255, np.uint8)]
    given = model.run(photos)
    assert given["present"].astype(int).tolist() == [
        [1, 0, 0, 0],
        [0, 1, 0, 1],
        [0, 0, 1, 1],
        [0, 0, 0, 0],
    ]
    assert given["unfamiliar"].tolist() == [False, False, False, True]
    tagged = [[line.scores[word] for word in model.words] for line in vocabulary.tag(photos)]
    np.testing.assert_allclose(given["scores"], tagged, atol=1e-4)


def test_words_taught_on_a_faster_engine_export_in_float32(vocabulary, monkeypatch):
    exact = from_images(vocabulary.path).read_bytes()
    monkeypatch.setattr(engine_choice, "SMALL", 0)
    assert from_images(vocabulary.path).read_bytes() == exact
    assert from_images(vocabulary.path, "--set=perceiver.precision=bfloat16").read_bytes() == exact


@pytest.mark.parametrize("name", ["siglip", "clip", "resnet"])
def test_an_int8_export_is_smaller_and_gives_the_same_words(home, tmp_path, capsys, name):
    live = learn(words := tmp_path / "a.words", perceiver(name, home / name), name)
    size = from_images(words).stat().st_size
    path = from_images(words, "--precision", "int8")
    assert "in int8, at a cosine of" in capsys.readouterr().out
    assert path.stat().st_size < size
    photos, model = np.stack([tinted(word, 99) for word in WORDS]), Model(path, "cpu")
    scores = model.run(photos)["scores"]
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]
    assert 1e-6 < np.abs(scores - live(list(photos))).max() < 0.1
    np.testing.assert_allclose(model.run(list(photos))["scores"], scores, atol=1e-5)
    with pytest.raises(ModelError, match="Leave out float16"):
        Model(path, float16=True)


def test_an_int8_export_that_strays_from_float32_is_not_written(
    raw, home, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("SHOWTELL_CACHE", str(shutil.copytree(home / "cache", tmp_path / "cache")))
    monkeypatch.setattr("plugins.perceivers.engines.onnx_engine.INT8_FORMAT", -1)
    rounded = quantising._rounded
    monkeypatch.setattr(quantising, "_rounded", lambda matrix: rounded(-matrix))
    flags = ["-o", str(tmp_path / "m.onnx"), "--input=images", "--precision=int8"]
    assert export_main([str(raw), *flags]) == 1
    assert "--precision float32" in capsys.readouterr().err
    assert not list(tmp_path.glob("*.onnx"))


def test_int8_from_features_says_that_it_needs_the_perceiver(raw, tmp_path, capsys):
    assert export_main([str(raw), "-o", str(tmp_path / "m.onnx"), "--precision=int8"]) == 2
    assert "--input images" in capsys.readouterr().err


def test_a_gate_does_not_hide_a_stand_in_gpu_that_resizes_wrongly(vocabulary, monkeypatch):
    path = from_images(vocabulary.path)
    install_gpu(monkeypatch, lambda photos: photos)
    assert Model(path, "cuda").outputs == ["scores", "present", "unfamiliar", "guesses"]
    monkeypatch.undo()
    install_gpu(monkeypatch, lambda photos: np.ascontiguousarray(photos[:, :32]))
    with pytest.raises(ModelError, match="probe differs from the CPU's"):
        Model(path, "cuda")


def test_the_command_and_the_vocabulary_write_the_same_model(vocabulary, tmp_path, capsys):
    vocabulary.export(tmp_path / "a.onnx", words=["blue"])
    assert export_main([str(vocabulary.path), "-o", str(tmp_path / "b.onnx"), "--words=blue"]) == 0
    assert (tmp_path / "a.onnx").read_bytes() == (tmp_path / "b.onnx").read_bytes()
    assert "summaries of the taught photos" in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["raw", "vocabulary"])
def test_a_perceiver_whose_graph_is_wrong_is_caught(request, tmp_path, monkeypatch, kind):
    words = request.getfixturevalue(kind)
    honest = ImagePerceiver.to_onnx

    def swapping_channels(self, graph, images):
        return honest(self, graph, graph.op("Gather", images, np.array([2, 1, 0]), axis=3))

    monkeypatch.setattr(ImagePerceiver, "to_onnx", swapping_channels)
    culprit = "behind siglip" if kind == "raw" else "live perceiver"
    with (
        open_words(getattr(words, "path", words)) as memory,
        pytest.raises(ShowtellError, match=culprit),
    ):
        export_words(memory, tmp_path / "m.onnx", input="images")
    assert not list(tmp_path.glob("*.onnx"))


def test_only_an_image_model_needs_the_perceivers_weights(home, tmp_path, capsys):
    folder = shutil.copytree(home / "siglip", tmp_path / "moved")
    learn(words := tmp_path / "a.words", perceiver("siglip", folder), "siglip")
    shutil.rmtree(folder)
    assert export_main([str(words), "-o", str(tmp_path / "a.onnx")]) == 0
    assert export_main([str(words), "-o", str(tmp_path / "a.onnx"), "--input", "images"]) == 1
    assert "moved is not a folder" in capsys.readouterr().err
    content = from_images(words, "--set", f"perceiver.model={home / 'siglip'}").read_bytes()
    assert str(home).encode() not in content


def test_the_words_file_is_not_overwritten_by_its_model(raw, capsys):
    before = raw.read_bytes()
    assert export_main([str(raw), "-o", str(raw)]) == 2
    assert "the words file itself" in capsys.readouterr().err
    assert raw.read_bytes() == before


def test_a_file_that_is_no_model_is_not_overwritten(raw, tmp_path, capsys):
    (sheet := tmp_path / "labels.csv").write_text("precious")
    assert export_main([str(raw), "-o", str(sheet)]) == 2
    assert "not an .onnx file" in capsys.readouterr().err
    assert sheet.read_text() == "precious"


@pytest.mark.parametrize(
    "batch", [np.zeros((1, 3, 8, 8), "u1"), np.zeros((1, 8, 8, 3)), np.zeros((1, 0, 8, 3), "u1")]
)
def test_an_image_model_says_how_images_are_laid_out(raw, batch):
    with pytest.raises(ModelError, match=r"uint8\[n, height, width, 3\].*channels last"):
        Model(from_images(raw)).run(batch)


def test_scoring_names_a_broken_image_and_keeps_its_place(raw, tmp_path, capsys):
    (folder := tmp_path / "photos").mkdir()
    Image.fromarray(tinted("blue", 7)).save(folder / "a.png")
    (folder / "b.jpg").write_text("milk")
    Image.fromarray(tinted("red", 7)).save(folder / "c.png")
    model = from_images(raw)
    capsys.readouterr()
    assert score_main([str(model), str(folder), "--format", "jsonl"]) == 1
    printed = capsys.readouterr()
    lines = [json.loads(line) for line in printed.out.splitlines()]
    assert [line.get("words") or line["error"] for line in lines] == [
        ["blue"],
        "not an image",
        ["red"],
    ]
    assert "b.jpg" in printed.err
    assert score_main([str(model), str(folder / "a.png")]) == 0
    assert capsys.readouterr().out.startswith(f"{folder / 'a.png'}\tblue 0.")


def test_scoring_images_with_a_model_of_features_says_how_to_export(raw, tmp_path, capsys):
    export_main([str(raw), "-o", str(tmp_path / "m.onnx")])
    assert score_main([str(tmp_path / "m.onnx"), str(tmp_path)]) == 2
    assert "--input images" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("device", "float16"), [("cpu", True), ("cuda", False), ("cuda", True)], ids=str
)
def test_a_gpu_and_float16_give_the_same_decisions(vocabulary, device, float16):
    if device == "cuda" and not gpu_present():
        pytest.skip("no NVIDIA GPU with a driver was found")
    path, photos = from_images(vocabulary.path), [tinted(word, 99, (300, 200)) for word in WORDS]
    given, exact = Model(path, device, float16=float16).run(photos), Model(path, "cpu").run(photos)
    assert given["present"].tolist() == exact["present"].tolist()
    np.testing.assert_allclose(given["scores"], exact["scores"], atol=0.02)
