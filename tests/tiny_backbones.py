"""Small image models of transformers' other types, with seeded random weights."""

from tests.tiny_models import _tokenizer

SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
VISION = {**SHAPE, "num_hidden_layers": 1, "image_size": 32, "patch_size": 8}
TEXT = {**SHAPE, "num_hidden_layers": 1, "max_position_embeddings": 8, "vocab_size": 12}
SQUARE = {"height": 32, "width": 32}


def save(folder, kind, config, processor, **preprocessing):
    """A model of the class named `kind`. With a text tower, it gets a tokenizer."""
    import torch
    import transformers

    transformers.utils.logging.disable_progress_bar()
    model = getattr(transformers, kind)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        made = model(model.config_class(**config))
        for name, weight in made.named_parameters():
            if "head" in name:  # OWL-ViT's start so large that every box is the whole photo.
                torch.nn.init.normal_(weight, std=0.1)
        made.save_pretrained(folder)
    getattr(transformers, processor)(**preprocessing).save_pretrained(folder)
    if "text_config" in config:
        _tokenizer().save_pretrained(folder)
    return folder


def tiny_dinov2(folder):
    """Trained at 48 px, and shown the middle 32 px of 40, much as the real one is."""
    sides = {"size": {"shortest_edge": 40}, "crop_size": SQUARE}
    return save(folder, "Dinov2Model", {**VISION, "image_size": 48}, "BitImageProcessor", **sides)


def tiny_owl(folder):
    """32 px, and 16 boxes of 65 features."""
    config = {"vision_config": VISION, "text_config": TEXT, "projection_dim": 32}
    return save(folder, "OwlViTForObjectDetection", config, "OwlViTImageProcessor", size=SQUARE)
