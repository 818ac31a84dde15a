"""A language model that transformers runs on this computer."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property
from importlib.metadata import version
from itertools import takewhile
from typing import Any

import attrs
import torch

from core import Progress, ShowtellError
from core.files import file_digest
from core.types import Json
from plugins.learners.licon.pretrained import Checkpoint, fetch, length_batches
from plugins.learners.licon.reader.int8 import use_int8
from plugins.learners.licon.reader.language_model import Continuation, Prompt, Scored
from plugins.learners.licon.reader.prefix_tree import longest_tree, token_log_probabilities
from plugins.learners.licon.reader.settings import ReaderSettings
from plugins.support.devices import has_bfloat16
from plugins.support.hub import ANY_WEIGHTS, weights_digest

BESIDE_WEIGHTS = ("*.json", "*.jinja", "*/*.jinja", "*.model", "*.spm", "*.txt", "adapter_model.*")
"""The files that transformers may build a model and its tokenizer from."""
DAY = date(2025, 1, 1)
"""For the chat templates that tell the model the date, which would change its answers daily."""


@attrs.frozen(eq=False)
class LocalModel:
    """It is loaded when it is first asked, which is never if every answer is in the cache."""

    settings: ReaderSettings
    device: torch.device
    progress: Progress

    @cached_property
    def precision(self) -> str:
        asked = self.settings.precision
        if asked == "int8" and self.device.type != "cpu":
            raise ShowtellError(
                "int8 is for a CPU. Use --device cpu, or another learner.precision."
            )
        if asked != "auto":
            return asked
        halved = self.settings.method != "verdict" and has_bfloat16(self.device)
        return "bfloat16" if halved else "float32"

    @cached_property
    def identity(self) -> Json:
        folder = fetch(self.settings.model, self.progress)
        read = sorted(path for pattern in BESIDE_WEIGHTS for path in folder.glob(pattern))
        return {
            "weights": weights_digest(folder, ANY_WEIGHTS),
            "files": {path.name: file_digest(path) for path in read if path.is_file()},
            "libraries": [version(name) for name in ("transformers", "tokenizers", "torch")],
            "precision": self.precision,
            "device": self.device.type,
        }

    def replies(self, prompts: Sequence[Prompt]) -> Scored:
        sequences = [self._message(prompt.text) for prompt in prompts]
        self._check([prompt.text.partition("\n\n")[2] for prompt in prompts], sequences)
        beginnings = {r: self._beginnings(r) for r in {r for p in prompts for r in p.replies}}
        for batch in length_batches([len(tokens) for tokens in sequences]):
            for index, logits in zip(batch, self._next([sequences[i] for i in batch]), strict=True):
                chances = [logits[beginnings[r]].logsumexp(dim=0) for r in prompts[index].replies]
                yield index, torch.stack(chances).log_softmax(dim=0).tolist()

    def likelihoods(self, groups: Sequence[Sequence[Continuation]]) -> Scored:
        model = self._checkpoint.model
        if model.config.is_encoder_decoder:
            raise ShowtellError(
                f"The method likelihood needs a causal language model, and {self.settings.model} "
                "is not one. Set learner.model to one such as HuggingFaceTB/SmolLM2-1.7B-Instruct."
            )
        encoded = [[self._continued(own) for own in group] for group in groups]
        texts = [own.text for group in groups for own in group]
        self._check(texts, [tokens for group in encoded for tokens, _ in group])
        for index, group in enumerate(encoded):
            together = sum(len(tokens) for tokens, _ in group) <= self._longest_tree
            found = [
                chances
                for part in ([group] if together else [[own] for own in group])
                for chances in token_log_probabilities(model, *zip(*part, strict=True))
            ]
            yield index, [chances.sum().item() for chances in found]

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        name, int8 = self.settings.model, self.precision == "int8"
        dtype = "float32" if int8 else self.precision
        checkpoint = Checkpoint.load(name, _loader, self.progress, dtype=dtype)
        checkpoint.model.to(self.device)
        if int8 and (checkpoint.model.config.is_encoder_decoder or not use_int8(checkpoint.model)):
            raise ShowtellError(
                f"int8 needs a causal model made of linear layers, and {name} is not one. Choose "
                "another learner.precision."
            )
        return checkpoint

    @cached_property
    def _longest_tree(self) -> float:
        return longest_tree(self._checkpoint.model)

    def _check(self, texts: Sequence[str], sequences: Sequence[list[int]]) -> None:
        for text, tokens in zip(texts, sequences, strict=True):
            if len(tokens) > self._checkpoint.limit:
                problem = self._checkpoint.too_long(text, len(tokens))
                raise ShowtellError(f"{problem} Shorten it, or choose another model.")
        self._checkpoint.warn_if_foreign(sequences, self.progress)

    def _tokens(self, text: str, *, special: bool = True) -> list[int]:
        encoded = self._checkpoint.tokenizer(text, add_special_tokens=special, verbose=False)
        return list(encoded["input_ids"])

    def _continued(self, continuation: Continuation) -> tuple[list[int], int]:
        """The tokens of the whole, and where they first differ from those of the context."""
        whole = self._tokens(continuation.context + continuation.text)
        pairs = zip(whole, self._tokens(continuation.context), strict=False)
        return whole, max(1, sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs)))

    def _message(self, text: str) -> list[int]:
        tokenizer = self._checkpoint.tokenizer
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": text}]
            text = tokenizer.apply_chat_template(
                turn, tokenize=False, add_generation_prompt=True, strftime_now=DAY.strftime
            )
            return self._tokens(text, special=False)
        causal = not self._checkpoint.model.config.is_encoder_decoder
        return self._tokens(f"{text}\nReply:" if causal else text)

    def _beginnings(self, reply: str) -> list[int]:
        """The tokens that a reply may begin with."""

        def first(text: str) -> int:
            tokens, decode = self._tokens(text, special=False), self._checkpoint.tokenizer.decode
            return next((token for token in tokens if decode([token]).strip()), tokens[0])

        spellings = (reply, reply.title(), f" {reply}", f" {reply.title()}")
        return sorted({first(text) for text in spellings})

    def _next(self, sequences: Sequence[list[int]]) -> torch.Tensor:
        """[sequences, vocabulary]: the logits of the first token of each reply."""
        model = self._checkpoint.model
        lengths = torch.tensor([len(tokens) for tokens in sequences], device=model.device)
        rows = [lengths.new_tensor(tokens) for tokens in sequences]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        attended = torch.arange(ids.shape[1], device=model.device) < lengths[:, None]
        with torch.inference_mode():
            if model.config.is_encoder_decoder:
                start = torch.full_like(ids[:, :1], model.config.decoder_start_token_id)
                logits = model(ids, attended.long(), decoder_input_ids=start).logits[:, 0]
            else:
                # Only the last positions are wanted, of a vocabulary's worth of logits each.
                ends, which = torch.unique(lengths - 1, return_inverse=True)
                logits = model(ids, attention_mask=attended.long(), logits_to_keep=ends).logits
                logits = logits[torch.arange(len(ids)), which]
        found: torch.Tensor = logits.float().cpu()
        return found


def _loader(config: Any) -> str:
    return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"
