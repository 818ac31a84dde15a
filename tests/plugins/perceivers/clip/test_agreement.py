"""`clip` against open_clip, on real weights and on the kinds of model that need more files."""

import json
import re

import numpy as np
import open_clip
import pytest
import torch
import transformers
from PIL import Image
from safetensors import safe_open
from safetensors.torch import save_file

from core import UsageError
from plugins.perceivers.specs import CLIP
from plugins.support.hub import TOKENIZER, ModelFiles
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_bert, tiny_clip

PHOTOS = [picture(224, 224), picture(300, 200, seed=1)]
TEXTS = ["a red cube", "A photo of a blue cone, with no cube."]

IMAGE_NAMES = {
    "vision_model": "visual.trunk",
    "embeddings.patch_embedding": "patch_embed.proj",
    "embeddings.position_embedding.weight": "pos_embed",
    "encoder.layers": "blocks",
    "layer_norm": "norm",
    "self_attn.out_proj": "attn.proj",
    "self_attn.in_proj_": "attn.qkv.",
    "post_layernorm": "norm",
    "head.probe": "attn_pool.latent",
    "head.attention.out_proj": "attn_pool.proj",
    "head.attention.": "attn_pool.",
    "head.layernorm": "attn_pool.norm",
    "head.mlp": "attn_pool.mlp",
}
TEXT_NAMES = {
    "text_model": "text",
    "embeddings.token_embedding": "token_embedding",
    "embeddings.position_embedding.weight": "positional_embedding",
    "encoder.layers": "transformer.resblocks",
    "final_layer_norm": "ln_final",
    "layer_norm": "ln_",
    "self_attn": "attn",
    "fc1": "c_fc",
    "fc2": "c_proj",
    "head": "text_projection",
}


def siglip_for_open_clip(source, folder, layers):
    """SigLIP-B/16 as an open_clip folder, with the first `layers` of its 12 in each tower."""
    with safe_open(source / "model.safetensors", "pt") as file:
        names = [(name, re.search(r"layers\.(\d+)", name)) for name in file.keys()]  # noqa: SIM118
        theirs = {name: file.get_tensor(name) for name, n in names if not n or int(n[1]) < layers}
    for name in [name for name in theirs if "q_proj" in name]:
        parts = [theirs.pop(name.replace("q_proj", f"{part}_proj")) for part in "qkv"]
        theirs[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
    weights = {}
    for name, tensor in theirs.items():
        for old, new in (IMAGE_NAMES if name.startswith("vision") else TEXT_NAMES).items():
            name = name.replace(old, new)
        weights[name] = tensor[None] if name.endswith("pos_embed") else tensor
    pool = "visual.trunk.attn_pool"
    for kind in ("weight", "bias"):
        whole = weights.pop(f"{pool}.in_proj_{kind}")
        weights[f"{pool}.q.{kind}"], weights[f"{pool}.kv.{kind}"] = (
            whole[:768].clone(),
            whole[768:].clone(),
        )
    save_file(weights, folder / "open_clip_model.safetensors")

    model = open_clip.get_model_config("ViT-B-16-SigLIP")
    model["vision_cfg"]["timm_model_kwargs"] = {"depth": layers, "act_layer": "gelu_tanh"}
    model["text_cfg"] |= {"layers": layers, "act_kwargs": {"approximate": "tanh"}}
    preprocessing = open_clip.get_pretrained_cfg("ViT-B-16-SigLIP", "webli")
    write_config(folder, model, preprocessing)
    transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder)
    return folder


def write_config(folder, model, preprocessing):
    config = {"model_cfg": model, "preprocess_cfg": preprocessing}
    (folder / "open_clip_config.json").write_text(json.dumps(config))


def open_clips_own(folder, photos=PHOTOS, texts=TEXTS):
    model, preprocess = open_clip.create_model_from_pretrained(f"local-dir:{folder}")
    pixels = torch.stack([preprocess(Image.fromarray(photo)) for photo in photos])
    tokens = open_clip.get_tokenizer(f"local-dir:{folder}")(texts)
    with torch.no_grad():
        return model.eval().encode_image(pixels), model.encode_text(tokens)


def tiny_with(folder, preprocessing=None, **towers):
    """The tiny model, with other towers."""
    model = json.loads((tiny_clip(folder) / "open_clip_config.json").read_text())["model_cfg"]
    write_config(folder, model | towers, preprocessing or {})
    (folder / "open_clip_model.safetensors").unlink()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        made = open_clip.create_model(f"local-dir:{folder}", pretrained_text=False)
    torch.save(made.state_dict(), folder / "model.pth")
    return folder


def test_siglips_real_weights_give_open_clips_features_for_images_and_text(tmp_path):
    source = ModelFiles("google/siglip-base-patch16-224", optional=TOKENIZER).fetch()
    images, texts = open_clips_own(siglip_for_open_clip(source, tmp_path, layers=1))
    clip = perceiver("clip", tmp_path, engine="torch")
    given = torch.from_numpy(clip.perceive(PHOTOS))
    assert (
        torch.cosine_similarity(given, images).min() > 0.9999 > torch.cosine_similarity(*images, 0)
    )
    np.testing.assert_allclose(clip.embed_text(TEXTS), texts, atol=1e-4)
    (tmp_path / "open_clip_model.safetensors").unlink()


def test_a_text_tower_from_transformers_is_read_from_the_files_on_this_computer(tmp_path):
    bert = str(tiny_bert(tmp_path / "bert"))
    text = {"hf_model_name": bert, "hf_tokenizer_name": bert, "hf_pooler_type": "mean_pooler"}
    folder = tiny_with(tmp_path / "clip", text_cfg=text)
    given = perceiver("clip", folder).embed_text(TEXTS)
    transformers.AutoTokenizer.from_pretrained(bert).save_pretrained(folder)
    np.testing.assert_allclose(given, open_clips_own(folder)[1], atol=1e-5)

    (tmp_path / "bert" / "config.json").write_text('{"auto_map": {"AutoConfig": "own.Own"}}')
    with pytest.raises(UsageError, match="never runs"):
        perceiver("clip", folder, engine="torch").perceive(PHOTOS)


def test_a_model_trained_on_padded_photos_pads_as_it_was_trained_or_as_its_words_were(tmp_path):
    folder = tiny_with(tmp_path, {"resize_mode": "longest", "mean": [0.5], "std": [0.5]})
    photos, clip = [picture(32, 21), picture(10, 32)], perceiver("clip", folder, engine="torch")
    np.testing.assert_allclose(clip.perceive(photos), open_clips_own(folder, photos)[0], atol=1e-5)
    white = {key: fact for key, fact in clip.space.items() if key != "padding"}
    for space in (clip.space, white):
        assert CLIP.restore({"model": str(folder)}, space).space == space


def test_a_resnet_tower_has_no_patches_to_limit_its_size(tmp_path):
    vision = {"image_size": 64, "layers": [1, 1, 1, 1], "width": 4, "patch_size": None}
    folder = tiny_with(tmp_path, vision_cfg=vision)
    photos = [picture(64, 64)]
    given = perceiver("clip", folder, size=64, engine="torch").perceive(photos)
    np.testing.assert_allclose(given, open_clips_own(folder, photos)[0], atol=1e-5)


def test_a_model_of_oblong_pictures_is_refused(tmp_path):
    write_config(tiny_clip(tmp_path), {"vision_cfg": {"image_size": [32, 64]}}, {})
    with pytest.raises(UsageError, match="64 × 32 px"):
        _ = perceiver("clip", tmp_path).space
