import json

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image

from core import Registry, ShowtellError
from plugins.perceivers.clip import sources
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_clip

OPENAI = "0.481455,0.457827,0.408211"


@pytest.fixture
def tags(monkeypatch, tmp_path, capsys):
    """open_clip's real table, listed in this process, and a hub cache with nothing in it."""
    exec(sources.LIST_TAGS, {})
    table = json.loads(capsys.readouterr().out)
    monkeypatch.setattr(sources, "_tags", lambda: table)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))


@pytest.mark.usefixtures("tags")
def test_the_default_is_openais_vit_b_32():
    download, _export = Registry.installed().perceivers["clip"].create(device="cpu").plan()
    assert "vit_base_patch32_clip_224.openai" in download


@pytest.mark.usefixtures("tags")
@pytest.mark.parametrize(
    ("model", "pretrained", "message"),
    [
        ("ViT-B-32", "openai", "Set model=ViT-B-32-quickgelu"),
        ("ViT-B-32", "", "random weights"),
        ("ViT-B-32", "laion2b_s34b_b79", "Did you mean 'laion2b_s34b_b79k'"),
        ("ViT-B-32", "weights.pt", "is not a file"),
        ("ViT-B32", "openai", "Did you mean 'ViT-B-32'"),
    ],
)
def test_what_would_give_wrong_features_is_refused(model, pretrained, message):
    with pytest.raises(ShowtellError, match=message):
        perceiver("clip", model, pretrained=pretrained).plan()


@pytest.mark.usefixtures("tags")
@pytest.mark.parametrize(
    ("model", "stored", "fit", "mean"),
    [
        ("ViT-B/32", {}, "crop", OPENAI),
        ("ViT-B-16-SigLIP", {}, "squash", "0.5,0.5,0.5"),
        ("ViT-B-16-SigLIP", {"mean": OPENAI}, "crop", OPENAI),
    ],
)
def test_a_bare_checkpoint_is_prepared_as_its_architectures_published_weights_or_as_taught(
    tmp_path, model, stored, fit, mean
):
    (weights := tmp_path / "epoch_9.pt").write_bytes(b"weights")
    clip = perceiver("clip", model, pretrained=str(weights))
    clip.stored_space = stored
    assert (clip.space["fit"], clip.space["mean"]) == (fit, mean)


@pytest.mark.usefixtures("tags")
@pytest.mark.parametrize(
    "name",
    [
        "b32_400m.pt",
        "models--timm--vit_base_patch32_clip_224.openai/snapshots/1/open_clip_model.safetensors",
    ],
)
def test_quickgelu_weights_are_known_by_their_published_names(tmp_path, name):
    (weights := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    weights.write_bytes(b"weights")
    with pytest.raises(ShowtellError, match="Set model=ViT-B-32-quickgelu"):
        perceiver("clip", "ViT-B-32", pretrained=str(weights)).describe()
    assert perceiver("clip", "ViT-B-32-quickgelu", pretrained=str(weights)).describe().size == 224


@pytest.mark.usefixtures("tags")
def test_openais_weights_are_known_under_any_name(tmp_path, monkeypatch):
    config = json.loads((tiny_clip(tmp_path / "clip") / "open_clip_config.json").read_text())
    (path := tmp_path / "Tiny.json").write_text(json.dumps(config["model_cfg"]))
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", config["model_cfg"])
    monkeypatch.setattr(sources, "_architectures", lambda: {"Tiny": path, "Tiny-quickgelu": path})
    model = open_clip.CLIP(**config["model_cfg"])
    torch.nn.init.constant_(model.ln_final.weight, 1.1)
    torch.save(model.state_dict(), tmp_path / "trained.pt")
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.half()
    torch.save(model.float().state_dict(), tmp_path / "openai-like.pt")
    trained, rounded, taught = (
        perceiver("clip", "Tiny", pretrained=str(tmp_path / name), engine="torch")
        for name in ("trained.pt", "openai-like.pt", "openai-like.pt")
    )
    with pytest.raises(ShowtellError, match="Set model=Tiny-quickgelu"):
        rounded.perceive([picture(32, 32)])
    taught.stored_space = rounded.space
    assert [one.perceive([picture(32, 32)]).shape for one in (trained, taught)] == [(1, 16)] * 2


@pytest.mark.usefixtures("tags")
def test_an_architecture_takes_a_checkpoint_file(tmp_path, monkeypatch):
    folder = tiny_clip(tmp_path / "clip")
    architecture = json.loads((folder / "open_clip_config.json").read_text())["model_cfg"]
    (config := tmp_path / "Tiny.json").write_text(json.dumps(architecture))
    monkeypatch.setitem(open_clip.factory._MODEL_CONFIGS, "Tiny", architecture)
    monkeypatch.setattr(sources, "_architectures", lambda: {"Tiny": config})
    weights = str(folder / "open_clip_model.safetensors")
    model, preprocess = open_clip.create_model_from_pretrained("Tiny", weights, force_image_size=48)
    photo = picture(48, 60)
    with torch.no_grad():
        expected = model.eval().encode_image(preprocess(Image.fromarray(photo))[None])
    clip = perceiver("clip", "Tiny", pretrained=weights, size=48, engine="torch")
    np.testing.assert_allclose(clip.perceive([photo]), expected, atol=1e-5)
