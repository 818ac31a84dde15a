"""`reader`, this project's own: a language model reads the definition, and is never trained.

Each option is put to it alone, so an option's position cannot matter. A case's verdicts are the
log-probabilities that the reply begins with yes, maybe or no.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np

from core import ConceptLearner, Context, Definitions, Floats, Practice, Question, ShowtellError
from plugins.devices import torch_device
from plugins.hub import absolute_if_local
from plugins.learners.licon.learner import keep_sentences, recall_sentences
from plugins.learners.licon.pretrained import Checkpoint, length_batches
from plugins.learners.licon.text_inputs import (
    VERDICTS,
    Problem,
    cases_of,
    option_scores,
    to_problem,
)
from plugins.learners.negation import without_negation

REPLIES = ("yes", "maybe", "no")
"""In the order of the verdicts."""


@attrs.frozen
class ReaderSettings:
    model: str = attrs.field(default="google/flan-t5-base", converter=absolute_if_local)
    """A causal or sequence-to-sequence language model: a name on the hub, or a folder."""


class Reader(ConceptLearner):
    settings: ReaderSettings

    def learn(self, lesson: Definitions | Practice, context: Context) -> None:
        keep_sentences(lesson, context)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        sentences = recall_sentences(context)
        problems = [_problem(question, sentences) for question in questions]
        if any(case.pictures for case in cases_of(problems)):
            raise ShowtellError(
                "reader reads text, and these questions show things that have none."
            )
        prompts = [_prompt(problem, n) for problem in problems for n in range(len(problem.cases))]
        checkpoint = Checkpoint.load(self.settings.model, _loader, context.progress)
        checkpoint.model.to(torch_device(context.device))
        model = _LanguageModel(checkpoint)
        sequences = [model.tokens(prompt) for prompt in prompts]
        for case, tokens in zip(cases_of(problems), sequences, strict=True):
            if len(tokens) > checkpoint.limit:
                problem = checkpoint.too_long(case.text, len(tokens))
                raise ShowtellError(f"{problem} Shorten it, or choose another model.")
        checkpoint.warn_if_foreign(sequences, context.progress)
        verdicts = np.empty((len(prompts), VERDICTS), np.float32)
        with context.progress.bar("Reading", len(prompts), "cases") as advance:
            for batch in length_batches([len(tokens) for tokens in sequences]):
                verdicts[batch] = model.verdicts([sequences[index] for index in batch])
                advance(len(batch))
        return option_scores(problems, verdicts)


def _problem(question: Question, sentences: Mapping[str, str]) -> Problem:
    problem = to_problem(question, sentences)
    if question.kind != "prose":
        cases = [
            attrs.evolve(c, definition=_with_parts(c.definition, sentences)) for c in problem.cases
        ]
        return Problem(cases, problem.weights)
    if len(problem.cases) == 1:
        return problem
    text, sign = without_negation(question.text)
    problem = to_problem(attrs.evolve(question, text=text), sentences)
    return Problem(problem.cases, sign * problem.weights)


def _with_parts(definition: str, sentences: Mapping[str, str]) -> str:
    """The definition after those of the words that it rests on, which no training has taught."""
    texts = [definition]
    for text in texts:
        for word in re.findall(r"\w+", text):
            if (sentence := sentences.get(word)) and not any(sentence in own for own in texts):
                texts.append(sentence)
    return " ".join(reversed(texts))


def _prompt(problem: Problem, number: int) -> str:
    case = problem.cases[number]
    ask = "Reply" if len(problem.cases) == 1 else "Is that answer right? Reply"
    choices = "yes, maybe or no" if len(case.words) > 1 else "yes or no"
    return f"{case.definition}\n\n{case.text}\n\n{ask} {choices}."


def _loader(config: Any) -> str:
    return "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModelForCausalLM"


@attrs.frozen(eq=False)
class _LanguageModel:
    checkpoint: Checkpoint

    def tokens(self, prompt: str) -> list[int]:
        tokenizer, plain = self.checkpoint.tokenizer, True
        if tokenizer.chat_template:
            turn = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
            plain = False
        elif not self.checkpoint.model.config.is_encoder_decoder:
            prompt += "\nReply:"
        return list(tokenizer(prompt, add_special_tokens=plain, verbose=False)["input_ids"])

    def verdicts(self, sequences: Sequence[list[int]]) -> Floats:
        import torch

        model = self.checkpoint.model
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
            chances = [logits[:, tokens].logsumexp(dim=1) for tokens in self._replies]
            verdicts: Floats = torch.stack(chances, dim=1).log_softmax(dim=1).cpu().numpy()
        return verdicts

    @cached_property
    def _replies(self) -> list[list[int]]:
        """The tokens that each reply may begin with."""
        tokenizer = self.checkpoint.tokenizer

        def first(text: str) -> int:
            tokens = tokenizer(text, add_special_tokens=False)["input_ids"]
            return int(next((t for t in tokens if tokenizer.decode([t]).strip()), tokens[0]))

        spellings = ((reply, reply.title(), f" {reply}", f" {reply.title()}") for reply in REPLIES)
        return [sorted({first(text) for text in texts}) for texts in spellings]
