import json
import shutil
import subprocess
import sys
import weakref

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from core import Registry, ShowtellError, UnreadableObject, UsageError
from core.perceiver import text_slice
from exports.loader import gpu_present
from plugins.perceivers.base import image
from plugins.perceivers.engines import torch_engine
from plugins.support.devices import torch_device
from tests.listening import Listener
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_clip, tiny_resnet, tiny_siglip

PHOTOS = [picture(40, 40), picture(300, 200, seed=1), picture(21, 50, seed=2)]
TEXTS = ["a red cube", "a photo of a blue cone"]

without_gpu = pytest.mark.skipif(gpu_present(), reason="this computer has a GPU")
with_gpu = pytest.mark.skipif(not gpu_present(), reason="no NVIDIA GPU with a driver was found")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    makers = {"siglip": tiny_siglip, "clip": tiny_clip, "resnet": tiny_resnet}
    return {name: make(tmp_path_factory.mktemp(name)) for name, make in makers.items()}


@pytest.fixture(scope="module")
def siglip_engine(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOWTELL_CACHE", str(folder))
        perceiver("siglip", models["siglip"]).perceive(PHOTOS)
    return folder


@pytest.fixture
def exported(siglip_engine, cache):
    """A cache that already holds the tiny SigLIP's export."""
    shutil.copytree(siglip_engine, cache, dirs_exist_ok=True)


def siglip_reference(folder, photos, **options):
    import transformers

    side = {"height": photos[0].shape[0], "width": photos[0].shape[1]}
    processor = transformers.SiglipImageProcessor.from_pretrained(folder)
    pixels = processor(photos, size=side, return_tensors="pt")["pixel_values"]
    model = transformers.SiglipModel.from_pretrained(folder)
    with torch.no_grad():
        return model.vision_model(pixels, interpolate_pos_encoding=True, **options)


def test_the_real_siglip_agrees_with_transformers_and_tells_red_from_blue():
    import transformers

    siglip = Registry.installed().perceivers["siglip"].create({"engine": "torch"}, device="cpu")
    red, blue = (np.full((60, 80, 3), rgb, np.uint8) for rgb in ([220, 20, 20], [20, 20, 220]))
    photos = [red, blue, picture(300, 200)]
    features, texts = siglip.perceive(photos), siglip.embed_text(["plain red", "plain blue"])
    assert (features[:2] @ texts.T).argmax(axis=1).tolist() == [0, 1]

    folder = siglip.folder
    processor = transformers.SiglipImageProcessor.from_pretrained(folder)
    pixels = processor(photos, size={"height": 112, "width": 112}, return_tensors="pt")
    with torch.no_grad():
        model = transformers.SiglipModel.from_pretrained(folder)
        expected = model.get_image_features(**pixels, interpolate_pos_encoding=True).pooler_output
    assert torch.cosine_similarity(expected, torch.from_numpy(features)).min() > 0.998


@pytest.mark.parametrize("engine", ["onnxruntime", "torch"])
def test_siglip_appends_layers_to_transformers_features_at_another_size(models, engine):
    photos = [picture(48, 48), picture(48, 48, seed=1), picture(48, 48, seed=2)]
    given = siglip_reference(models["siglip"], photos, output_hidden_states=True)
    means = [given.hidden_states[layer].mean(dim=1) for layer in (2, 1)]
    siglip = perceiver("siglip", models["siglip"], size=48, layers="2,1", engine=engine)
    expected = torch.cat([given.pooler_output, *means], dim=1)
    np.testing.assert_allclose(siglip.perceive(photos), expected, atol=1e-5)


@pytest.mark.parametrize("engine", ["onnxruntime", "torch"])
def test_clip_gives_open_clips_features_with_its_own_crop(models, engine):
    import open_clip

    model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{models['clip']}")
    photos = [picture(32, 32), picture(32, 75, seed=1), picture(45, 32, seed=2)]
    pixels = torch.stack([preprocess(Image.fromarray(photo)) for photo in photos])
    with torch.no_grad():
        expected = model.eval().encode_image(pixels)
    features = perceiver("clip", models["clip"], engine=engine).perceive(photos)
    np.testing.assert_allclose(features, expected, atol=1e-5)


@pytest.mark.parametrize("engine", ["onnxruntime", "torch"])
def test_resnet_gives_timms_pooled_features(models, engine):
    import timm

    model = timm.create_model(f"local-dir:{models['resnet']}", pretrained=True).eval()
    config = {**timm.data.resolve_model_data_config(model), "crop_pct": 1}
    photos = [picture(160, 160), picture(160, 160, seed=1)]
    pixels = torch.stack([timm.data.create_transform(**config)(Image.fromarray(p)) for p in photos])
    with torch.no_grad():
        expected = model.forward_head(model.forward_features(pixels), pre_logits=True)
    features = perceiver("resnet", models["resnet"], engine=engine).perceive(photos)
    np.testing.assert_allclose(features, expected, atol=1e-5)


def test_siglip_embeds_texts_padded_to_full_length(models):
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(models["siglip"])
    tokens = tokenizer(TEXTS, padding="max_length", max_length=12, return_tensors="pt")
    model = transformers.SiglipModel.from_pretrained(models["siglip"])
    expected = model.get_text_features(tokens["input_ids"]).pooler_output.detach()
    given = perceiver("siglip", models["siglip"]).embed_text(TEXTS)
    np.testing.assert_allclose(given, expected, atol=1e-5)


def test_clip_embeds_texts_as_open_clip_does(models):
    import open_clip

    name = f"local-dir:{models['clip']}"
    expected = open_clip.create_model(name).eval().encode_text(open_clip.get_tokenizer(name)(TEXTS))
    given = perceiver("clip", models["clip"]).embed_text(TEXTS)
    np.testing.assert_allclose(given, expected.detach(), atol=1e-5)


def test_texts_compare_with_the_pooled_slice_where_layers_are_appended(models):
    plain = perceiver("siglip", models["siglip"]).embed_text(TEXTS)
    layered = perceiver("siglip", models["siglip"], layers="1").embed_text(TEXTS)
    width = plain.shape[1]
    assert layered.shape == (len(TEXTS), 2 * width)
    assert text_slice(layered) == text_slice(plain) == slice(0, width)
    np.testing.assert_array_equal(layered[:, :width], plain)


@pytest.mark.usefixtures("exported")
@pytest.mark.parametrize("precision", ["float32", "int8", "bfloat16"])
def test_each_precision_is_near_float32_and_ignores_batch_mates(models, precision):
    exact, siglip = (
        perceiver("siglip", models["siglip"], precision=each) for each in ("float32", precision)
    )
    alone = np.concatenate([siglip.perceive([photo]) for photo in PHOTOS])
    together = siglip.perceive([*PHOTOS, *[np.full((9, 9, 3), 255, np.uint8)] * 9])[:3]
    np.testing.assert_allclose(together, alone, atol=1e-5)
    np.testing.assert_allclose(together, exact.perceive(PHOTOS), atol=0.1)
    assert siglip.space == exact.space
    lowered = precision != "float32"
    assert (siglip.engine != exact.engine) == lowered
    assert (np.abs(together - exact.perceive(PHOTOS)).max() > 1e-4) == lowered


@pytest.mark.usefixtures("exported")
def test_a_later_process_needs_no_torch_for_spaces_new_photos_or_known_texts(models):
    siglip = perceiver("siglip", models["siglip"])
    expected = [siglip.perceive([np.zeros((5, 7, 3), np.uint8)]), siglip.embed_text(TEXTS)]
    script = f"""
import json, sys, numpy
from tests.pictures import perceiver
for name, model in { ({name: str(folder) for name, folder in models.items()})!r}.items():
    perceiver(name, model).space, perceiver(name, model).plan()
siglip = perceiver("siglip", {str(models["siglip"])!r})
given = siglip.perceive([numpy.zeros((5, 7, 3), "uint8")]), siglip.embed_text({TEXTS!r})
assert not {{"torch", "transformers", "timm", "open_clip", "onnx"}} & set(sys.modules)
print(json.dumps([array.tolist() for array in given]))
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert printed.stderr == ""
    for given, wanted in zip(json.loads(printed.stdout), expected, strict=True):
        np.testing.assert_allclose(given, wanted, atol=1e-6)


def test_a_space_follows_the_weights_and_the_framing_but_not_the_path(models, tmp_path):
    def space(folder=models["siglip"], **settings):
        return perceiver("siglip", folder, **settings).space

    moved = shutil.copytree(models["siglip"], tmp_path / "moved")
    assert space() == space(moved) == space(engine="torch") == space(size=32, fit="squash")
    others = [space(tiny_siglip(tmp_path / "other", seed=1)), space(size=48), space(fit="pad")]
    assert len({json.dumps(each) for each in [space(), space(layers="1"), *others]}) == 5


def test_a_relative_model_path_is_remembered_whole(models, monkeypatch):
    monkeypatch.chdir(models["siglip"].parent)
    assert perceiver("siglip", models["siglip"].name).settings.model == str(models["siglip"])


def test_an_export_is_announced_only_until_it_is_made(models, siglip_engine, cache):
    assert "export" in perceiver("siglip", models["siglip"]).plan()[0]
    assert not perceiver("siglip", models["siglip"], engine="torch").plan()
    shutil.copytree(siglip_engine, cache, dirs_exist_ok=True)
    assert not perceiver("siglip", models["siglip"], fit="pad").plan()


@pytest.mark.usefixtures("exported")
def test_an_export_with_damaged_weights_is_made_again(models, cache):
    expected = perceiver("siglip", models["siglip"]).perceive(PHOTOS)
    (weights,) = cache.glob("engines/*/*.data")
    weights.write_bytes(bytes(weights.stat().st_size))
    siglip = perceiver("siglip", models["siglip"], progress=(progress := Listener()))
    np.testing.assert_allclose(siglip.perceive(PHOTOS), expected, atol=1e-6)
    assert "was damaged" in progress.said[0]


@pytest.mark.parametrize(
    ("fault", "message"),
    [(OSError(28, "No space"), "disk is full"), (RuntimeError("odd operator"), "engine=torch")],
)
def test_a_failed_export_is_one_message_and_leaves_nothing(
    models, cache, monkeypatch, fault, message
):
    def fail(network, size, path):
        path.write_bytes(b"half")
        raise fault

    monkeypatch.setattr(torch_engine, "export", fail)
    with pytest.raises(ShowtellError, match=message):
        perceiver("siglip", models["siglip"]).perceive(PHOTOS)
    assert not list(cache.glob("engines/*/*"))


@pytest.mark.parametrize("name", ["siglip", "clip", "resnet"])
def test_a_checkpoint_that_lacks_weights_is_not_filled_in_at_random(models, tmp_path, name):
    folder = shutil.copytree(models[name], tmp_path / name)
    (path,) = folder.glob("*.safetensors")
    weights = load_file(path)
    del weights[max(key for key in weights if key.endswith("weight") and "text" not in key)]
    save_file(weights, path.with_suffix(".new"))
    path.with_suffix(".new").replace(path)
    with pytest.raises(ShowtellError, match=r"lacks 1 of|Cannot load"):
        perceiver(name, folder, engine="torch").perceive(PHOTOS)


@pytest.mark.parametrize(
    ("name", "model", "settings", "message"),
    [
        ("siglip", "siglip", {"size": 30}, "multiple of 8, such as 32"),
        ("clip", "clip", {"size": 33}, "multiple of 8, such as 40"),
        ("siglip", "siglip", {"layers": "3"}, "from 1 to 2"),
        ("siglip", "siglip", {"layers": "0"}, "from 1 to 2"),
        ("siglip", "siglip", {"precision": "int8", "engine": "torch"}, "needs engine=onnxruntime"),
        ("resnet", "siglip", {}, "not in timm's format"),
    ],
)
def test_settings_that_cannot_work_are_refused_before_loading(
    models, name, model, settings, message
):
    with pytest.raises(UsageError, match=message):
        _ = perceiver(name, models[model], **settings).space


@pytest.mark.usefixtures("exported")
def test_only_one_photo_is_held_at_full_size(models, monkeypatch):
    held = []

    def read(_path, _enough):
        assert not any(photo() is not None for photo in held)
        held.append(weakref.ref(photo := picture(50, 50)))
        return photo

    monkeypatch.setattr(image, "read_image", read)
    assert len(perceiver("siglip", models["siglip"]).perceive(["a", "b", "c"])) == 3


def test_an_unreadable_photo_is_named(models, tmp_path):
    (tmp_path / "notes.jpg").write_text("milk")
    with pytest.raises(UnreadableObject, match=r"notes\.jpg: not an image"):
        perceiver("siglip", models["siglip"]).perceive([PHOTOS[0], tmp_path / "notes.jpg"])


@without_gpu
@pytest.mark.parametrize("engine", ["auto", "onnxruntime", "torch"])
def test_cuda_without_a_gpu_is_an_error_and_auto_is_the_cpu(models, engine):
    with pytest.raises(ShowtellError, match=r"no NVIDIA GPU.*--device cpu"):
        perceiver("siglip", models["siglip"], "cuda", engine=engine).plan()
    assert torch_device("auto") == torch.device("cpu")


@with_gpu
@pytest.mark.parametrize("engine", ["onnxruntime", "torch"])
@pytest.mark.parametrize("name", ["siglip", "clip", "resnet"])
def test_a_gpu_gives_the_cpus_features(models, name, engine):
    on = {d: perceiver(name, models[name], d, engine=engine) for d in ("cpu", "cuda")}
    np.testing.assert_allclose(on["cuda"].perceive(PHOTOS), on["cpu"].perceive(PHOTOS), atol=1e-4)
