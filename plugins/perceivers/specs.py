"""The built-in image perceivers."""

from core import PerceiverSpec

SIGLIP = PerceiverSpec(
    name="siglip",
    summary="SigLIP, from transformers",
    target="plugins.perceivers.siglip.perceiver:Siglip",
    embeds_text=True,
    profiles={"quick": {"size": 112}, "standard": {"size": 112}, "paper": {"size": 224}},
)
CLIP = PerceiverSpec(
    name="clip",
    summary="any open_clip model; by default OpenAI's ViT-B/32, as in both papers",
    target="plugins.perceivers.clip.perceiver:Clip",
    embeds_text=True,
)
RESNET = PerceiverSpec(
    name="resnet",
    summary="a ResNet trained on ImageNet, from timm",
    target="plugins.perceivers.resnet:Resnet",
)
HF = PerceiverSpec(
    name="hf",
    summary="any image model from transformers; by default DINOv2-small",
    target="plugins.perceivers.hf.perceiver:Hf",
    embeds_text=True,
)
FEATURES = PerceiverSpec(
    name="features",
    summary="arrays of features that you have computed yourself",
    target="plugins.perceivers.features:Features",
    takes="array",
)
OWL = PerceiverSpec(
    name="owl",
    summary="OWL-ViT, which gives boxes around objects and features for each",
    target="plugins.perceivers.owl.perceiver:Owl",
    embeds_text=True,
)
PATCHES = PerceiverSpec(
    name="patches",
    summary="a grid of a vision transformer's patches, for inspection; by default DINOv2-small's",
    target="plugins.perceivers.patches.perceiver:Patches",
)
