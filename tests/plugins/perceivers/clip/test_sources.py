import json

import numpy as np
import open_clip
import pytest
import torch
from PIL import Image

from core import Registry, ShowtellError
from plugins.perceivers.clip import sources
from tests.listening import Listener
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_clip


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
@pytest.mark.parametrize(("model", "warned"), [("ViT-B/32", False), ("ViT-B-16-SigLIP", True)])
def test_a_bare_checkpoint_is_warned_of_where_openais_preprocessing_is_unlikely(
    tmp_path, model, warned
):
    (weights := tmp_path / "epoch_9.pt").write_bytes(b"weights")
    clip = perceiver("clip", model, progress=(progress := Listener()), pretrained=str(weights))
    assert clip.space["fit"] == "crop"
    assert any("open_clip_config.json" in said for said in progress.said) == warned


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
