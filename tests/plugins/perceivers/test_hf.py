import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers

from core import ShowtellError, UsageError
from core.perceiver import space_difference
from plugins.perceivers.specs import HF
from plugins.support import hub
from tests.pictures import perceiver, picture
from tests.tiny_backbones import SQUARE, TEXT, VISION, save, tiny_dinov2
from tests.tiny_models import tiny_siglip

PHOTOS = [picture(120, 120), picture(300, 200, seed=1), picture(90, 155, seed=2)]
TEXTS = ["a red cube", "a photo of a blue cone", "blue"]
SHORTEST = {"size": {"shortest_edge": 32}}
STAGES = {"hidden_sizes": [8, 8], "depths": [1, 1]}


def pooled(model, pixels):
    return model(pixels).pooler_output.flatten(1)


def projected(model, pixels):
    return model.get_image_features(pixels).pooler_output


def unmasked(model, pixels):
    model.config.mask_ratio = 0.0
    return model.vit(pixels).last_hidden_state[:, 0]


KINDS = {
    "a class token, where the pooler was never trained": (
        ("ViTForImageClassification", VISION, "ViTImageProcessor", {"size": SQUARE}),
        lambda model, pixels: model.vit(pixels).last_hidden_state[:, 0],
    ),
    "a squash and then a crop": (
        ("DeiTModel", VISION, "DeiTImageProcessor", {"size": [40, 40], "crop_size": SQUARE}),
        pooled,
    ),
    "a crop by a share": (("ResNetModel", STAGES, "ConvNextImageProcessor", SHORTEST), pooled),
    "blue first, and no normalising": (
        ("ResNetModel", STAGES, "MobileViTImageProcessor", {**SHORTEST, "crop_size": SQUARE}),
        pooled,
    ),
    "normalising twice": (
        ("ResNetModel", STAGES, "EfficientNetImageProcessor", {"size": SQUARE, "resample": 3}),
        pooled,
    ),
    "a masked autoencoder": (
        (
            "ViTMAEForPreTraining",
            {**VISION, "decoder_num_hidden_layers": 0},
            "ViTImageProcessor",
            {"size": SQUARE},
        ),
        unmasked,
    ),
    "two towers": (
        (
            "CLIPModel",
            {"vision_config": VISION, "text_config": TEXT},
            "CLIPImageProcessor",
            {**SHORTEST, "crop_size": SQUARE},
        ),
        projected,
    ),
}


def made(folder, case):
    (kind, config, processor, preprocessing), _ = KINDS[case]
    return save(folder, kind, config, processor, **preprocessing)


def own_features(folder, features, kind="AutoModel"):
    pixels = transformers.AutoImageProcessor.from_pretrained(folder)(PHOTOS, return_tensors="pt")
    with torch.no_grad():
        return features(getattr(transformers, kind).from_pretrained(folder), pixels["pixel_values"])


def edit(path, **changes):
    path.write_text(json.dumps({**json.loads(path.read_text()), **changes}))


@pytest.fixture(scope="module")
def dinov2(tmp_path_factory):
    return tiny_dinov2(tmp_path_factory.mktemp("dinov2"))


def test_the_real_dinov2_agrees_with_transformers_and_is_pinned():
    hf = HF.create({"engine": "torch"}, device="cpu")
    given = torch.from_numpy(hf.perceive(PHOTOS))
    assert torch.cosine_similarity(given, own_features(hf.folder, pooled)).min() > 0.999
    assert hf.space["revision"] == hub.PINNED["facebook/dinov2-small"]
    assert not hf.embeds_text


@pytest.mark.parametrize("case", KINDS)
def test_each_kind_of_model_gives_transformers_own_features(tmp_path, case):
    (kind, *_), features = KINDS[case]
    expected = own_features(made(tmp_path, case), features, kind).numpy()
    given = perceiver("hf", tmp_path, engine="torch").perceive(PHOTOS)
    # Random weights make all photos look alike, so the error is set against how much they differ.
    assert np.abs(given - expected).max() < 0.05 * np.ptp(expected, axis=0).max()


def test_an_export_gives_the_same_and_a_later_process_needs_no_torch(dinov2):
    given = perceiver("hf", dinov2, engine="onnxruntime").perceive(PHOTOS)
    np.testing.assert_allclose(given, own_features(dinov2, pooled), atol=0.01)
    script = f"""
import sys
from tests.pictures import perceiver, picture
perceiver("hf", {str(dinov2)!r}, engine="onnxruntime").perceive([picture(9, 9)])
assert not {{"torch", "transformers"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_hf_and_siglip_agree_at_another_size_and_on_texts(tmp_path):
    tiny_siglip(tmp_path)
    hf, siglip = (perceiver(name, tmp_path, size=48, engine="torch") for name in ("hf", "siglip"))
    np.testing.assert_allclose(hf.perceive(PHOTOS), siglip.perceive(PHOTOS), atol=1e-5)
    np.testing.assert_allclose(hf.embed_text(TEXTS), siglip.embed_text(TEXTS), atol=1e-5)


def test_texts_of_unequal_length_get_the_features_that_each_has_alone(tmp_path):
    folder = made(tmp_path, "two towers")
    edit(folder / "config.json", text_config={**TEXT, "eos_token_id": 2})
    model = transformers.CLIPModel.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    alone = [model.get_text_features(torch.tensor([tokenizer.encode(text)])) for text in TEXTS]
    expected = torch.cat([each.pooler_output for each in alone]).detach()
    np.testing.assert_allclose(perceiver("hf", folder).embed_text(TEXTS), expected, atol=1e-5)


def test_a_siglip_that_was_trained_on_lower_case_is_given_lower_case(tmp_path):
    tiny_siglip(tmp_path)
    edit(tmp_path / "tokenizer.json", normalizer=None)
    edit(tmp_path / "tokenizer_config.json", do_lower_case=True)
    upper, lower, unknown = perceiver("hf", tmp_path).embed_text(["Red", "red", "rouge"])
    np.testing.assert_allclose(upper, lower, atol=1e-5)
    assert not np.allclose(upper, unknown, atol=1e-5)


def test_a_model_without_a_text_tower_or_a_tokenizer_says_so(dinov2, tmp_path):
    assert perceiver("hf", tiny_siglip(tmp_path)).embeds_text
    for path in tmp_path.glob("tokenizer*"):
        path.unlink()
    for folder in (dinov2, tmp_path):
        hf = perceiver("hf", folder)
        assert not hf.embeds_text
        with pytest.raises(UsageError, match="cannot read text"):
            hf.embed_text(TEXTS)


@pytest.mark.parametrize("kind", ["dinov2", "homemade"])
def test_code_that_comes_with_a_model_is_never_run(dinov2, tmp_path, kind):
    folder = shutil.copytree(dinov2, tmp_path / "model")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(("AutoConfig", "AutoModel", "AutoImageProcessor"), "own.Own")
    edit(folder / "config.json", model_type=kind, auto_map=classes)
    edit(folder / "preprocessor_config.json", auto_map=classes)
    hf = perceiver("hf", folder, engine="torch")
    if kind == "homemade":
        with pytest.raises(UsageError, match="never runs code"):
            hf.perceive(PHOTOS)
    else:
        assert hf.perceive(PHOTOS).shape == (3, 32)
    assert not (tmp_path / "ran").exists()


def test_preprocessing_that_cannot_be_repeated_is_refused_unless_a_fit_is_chosen(tmp_path):
    save(tmp_path, "ViTModel", VISION, "Owlv2ImageProcessor", size=SQUARE)
    with pytest.raises(UsageError, match=r"set perceiver\.fit"):
        _ = perceiver("hf", tmp_path).space
    assert perceiver("hf", tmp_path, fit="pad", engine="torch").perceive(PHOTOS).shape == (3, 32)


def test_a_size_that_the_model_cannot_take_is_refused(dinov2):
    with pytest.raises(ShowtellError, match="multiple of 8"):
        _ = perceiver("hf", dinov2, size=30).space


def test_a_space_follows_the_configuration_but_not_the_path(dinov2, tmp_path):
    space, folder = perceiver("hf", dinov2).space, shutil.copytree(dinov2, tmp_path / "moved")
    edit(folder / "config.json", transformers_version="1")
    assert not space_difference(space, perceiver("hf", folder).space)
    edit(folder / "preprocessor_config.json", size={"shortest_edge": 48})
    assert space_difference(space, perceiver("hf", folder).space).startswith("crop was")
    edit(folder / "config.json", hidden_act="relu")
    assert "model was" in space_difference(space, perceiver("hf", folder).space)


@pytest.mark.parametrize("kept", ["revision", "weights"])
def test_stored_words_get_their_own_revision_after_main_has_moved(
    dinov2, tmp_path, monkeypatch, kept
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    repository, settings = tmp_path / "models--acme--tiny", {"model": "acme/tiny"}
    (repository / "refs").mkdir(parents=True)
    shutil.copytree(dinov2, repository / "snapshots" / ("d" * 40))
    (repository / "refs" / "main").write_text("d" * 40)
    space = HF.create(settings).space
    made(repository / "snapshots" / ("c" * 40), "a squash and then a crop")
    (repository / "refs" / "main").write_text("c" * 40)
    assert space_difference(space, HF.create(settings).space)
    stored = {key: fact for key, fact in space.items() if key != "revision" or kept == key}
    assert HF.restore(settings, stored).space == space
    assert not space_difference(stored, space)
    assert not space_difference(space, HF.restore(settings, space, {"model": str(dinov2)}).space)
