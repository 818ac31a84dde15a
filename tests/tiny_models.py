"""Small checkpoints with seeded random weights, in the libraries' own formats.

They stand in for pretrained models: `{"model": str(tiny_siglip(folder))}` sets a perceiver to one.
Add `"engine": "torch"` to spare a test the few seconds of an export.
"""

import json
import string
from pathlib import Path

WORDS = ["a", "an", "of", "photo", "red", "green", "blue", "cube", "sphere", "cone"]


def tiny_siglip(folder: Path, seed: int = 0) -> Path:
    """32 px, patches of 8 px, two layers, and 32 features."""
    import torch
    import transformers

    shape = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    tokenizer = _tokenizer()
    special = {"pad_token_id": 0, "bos_token_id": None, "eos_token_id": None}
    text = {"vocab_size": len(tokenizer), "max_position_embeddings": 12, "num_hidden_layers": 1}
    config = transformers.SiglipConfig(
        vision_config={**shape, "num_hidden_layers": 2, "image_size": 32, "patch_size": 8},
        text_config={**shape, **text, **special},
    )
    transformers.utils.logging.disable_progress_bar()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.SiglipModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    transformers.SiglipImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder)
    return folder


def tiny_clip(folder: Path, seed: int = 0, resize_mode: str = "shortest") -> Path:
    """An open_clip folder: 32 px, patches of 8 px, one layer, and 16 features."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    model = {
        "embed_dim": 16,
        "vision_cfg": {"image_size": 32, "layers": 1, "width": 64, "patch_size": 8},
        "text_cfg": {"context_length": 12, "width": 8, "heads": 2, "layers": 1},
    }
    preprocessing = {"mean": [0.4, 0.5, 0.6], "std": [0.2, 0.3, 0.25], "resize_mode": resize_mode}
    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        save_file(open_clip.CLIP(**model).state_dict(), folder / "open_clip_model.safetensors")
    config = {"model_cfg": model, "preprocess_cfg": preprocessing}
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    return folder


def tiny_resnet(folder: Path, seed: int = 0) -> Path:
    """A timm folder: 160 px, and 96 features."""
    import timm
    import torch

    with torch.random.fork_rng():
        torch.manual_seed(seed)
        model = timm.create_model("test_resnet", zero_init_last=False)
    timm.models.save_for_hf(model, str(folder), safe_serialization=True)
    return folder


def tiny_bert(folder: Path, labels=None, positions: int = 512) -> Path:
    """One layer, which spells out all but `WORDS`. With `labels`, it is a classifier."""
    import torch
    import transformers

    letters = string.ascii_lowercase + string.digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *letters, *string.punctuation]
    tokens = [*dict.fromkeys(tokens), *(f"##{letter}" for letter in letters)]
    shape = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(tokens), num_hidden_layers=1, max_position_embeddings=positions, **shape
    )
    if labels:
        config.id2label = dict(enumerate(labels))
    kind = transformers.BertForSequenceClassification if labels else transformers.BertModel
    transformers.utils.logging.disable_progress_bar()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        kind(config).save_pretrained(folder)
    transformers.BertTokenizer(vocab={t: n for n, t in enumerate(tokens)}).save_pretrained(folder)
    return folder


def tiny_entailment(folder: Path) -> Path:
    return tiny_bert(folder, labels=("contradiction", "entailment", "neutral"))


def tiny_gpt(folder: Path, positions: int = 512) -> Path:
    """A causal language model that knows `WORDS`, and the replies yes, maybe and no."""
    import torch
    import transformers

    tokenizer = _tokenizer("yes", "maybe", "no")
    special = {"bos_token_id": None, "eos_token_id": None}
    config = transformers.GPT2Config(
        vocab_size=len(tokenizer), n_positions=positions, n_embd=16, n_layer=1, n_head=2, **special
    )
    transformers.utils.logging.disable_progress_bar()
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def tiny_llama(folder: Path, seed: int = 0) -> Path:
    """As `tiny_gpt`, with the options' letters too, and weights that make context matter."""
    import torch
    import transformers

    tokenizer = _tokenizer("yes", "maybe", "no", "b", "c")
    shape = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 2}
    config = transformers.LlamaConfig(
        vocab_size=len(tokenizer),
        max_position_embeddings=512,
        num_hidden_layers=2,
        initializer_range=0.1,
        **shape,
    )
    transformers.utils.logging.disable_progress_bar()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        transformers.LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


LANGUAGE_MODELS = {"roberta-mnli": tiny_entailment, "reader": tiny_gpt}
"""By learner. The others that take a `model` take `tiny_bert`."""


def _tokenizer(*more):
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    vocabulary = {word: index for index, word in enumerate(["<pad>", "<unk>", *WORDS, *more])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>")
