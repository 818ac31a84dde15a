"""Loading a fetched model or tokenizer with transformers, which never runs a model's own code."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core import ShowtellError

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MOST_UNKNOWN = 0.2
"""The share of unknown tokens beyond which a model evidently cannot read the language."""


def load_model(kind: str, folder: Path, dtype: str = "float32", *, vision: bool = False) -> Any:
    """The model in `folder`, as the class of transformers that is named `kind`.

    A `vision` model is made ready for export, and loses a pooler that it never trained.
    """
    import transformers

    transformers.utils.logging.disable_progress_bar()
    # Eager attention exports to the fewest nodes, and a config.json could name one to download.
    options = {"attn_implementation": "eager"} if vision else {}
    model, report = getattr(transformers, kind).from_pretrained(
        folder, dtype=dtype, output_loading_info=True, trust_remote_code=False, **options
    )
    # transformers would fill the gaps with random weights, and only warn.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ShowtellError(
            f"The checkpoint in {folder} lacks {len(missing)} of {type(model).__name__}'s "
            f"weights, such as {missing[0]}. Choose a complete model."
        )
    if vision and report["missing_keys"]:  # Only the pooler's, as in a classifier's checkpoint.
        model.pooler = None
    return model.eval()


def load_tokenizer(folder: Path) -> Any:
    import transformers

    return transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def is_foreign(sequences: Sequence[Sequence[int]], tokenizer: Any) -> bool:
    """Whether these tokens are of a language that the tokenizer was not made for."""
    unknown = sum(tokens.count(tokenizer.unk_token_id) for tokens in sequences)
    return unknown > MOST_UNKNOWN * sum(map(len, sequences))
