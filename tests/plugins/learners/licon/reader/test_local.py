import shutil

import numpy as np
import pytest
import torch
import transformers

from core import Question, ShowtellError, Thing
from plugins.learners.licon.pretrained import Checkpoint
from plugins.learners.licon.reader import int8, local
from plugins.learners.licon.reader.prefix_tree import longest_tree, token_log_probabilities
from tests import tiny_models

DEFINITION = "red photo of a cube"
SMALL = {"vocab_size": 16, "hidden_size": 16, "num_hidden_layers": 1, "initializer_range": 0.3}
ROTARY = {"intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
OTHERS = {
    "bloom": {"n_head": 2},
    "mpt": {"n_heads": 2},
    "mamba": {},
    "mistral": {**ROTARY, "sliding_window": 6},
}


def plainly(folder, text):
    """A text's tokens and [tokens, vocabulary] log probabilities, by transformers alone."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    ids = torch.tensor(tokenizer(text)["input_ids"])
    logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(ids[None]).logits[0]
    return tokenizer, ids, logits.detach().log_softmax(dim=1)


def gain(folder, option):
    """Each word of the option is one token."""

    def after(context):
        _, ids, chances = plainly(folder, f"{context} For example: {option}")
        return sum(chances[-n - 1, ids[-n]].item() for n in range(1, len(option.split()) + 1))

    return after(DEFINITION) - after("Consider this.")


def causal(kind, folder):
    if kind in ("llama", "gpt"):
        return str(getattr(tiny_models, f"tiny_{kind}")(folder))
    tiny_models.tiny_gpt(folder)  # For its tokenizer.
    config = transformers.AutoConfig.for_model(kind, **SMALL, **OTHERS[kind])
    with torch.random.fork_rng():
        torch.manual_seed(0)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def loads(monkeypatch):
    """The checkpoints that have been loaded."""
    loaded, load = [], Checkpoint.load

    def recording(*given, **named):
        loaded.append(load(*given, **named))
        return loaded[-1]

    monkeypatch.setattr(Checkpoint, "load", recording)
    return loaded


@pytest.mark.parametrize("kind", ["llama", "gpt", *OTHERS])
def test_likelihood_is_how_much_likelier_the_definition_makes_an_option(
    read, prose, tmp_path, kind
):
    model, question = causal(kind, tmp_path), prose()
    scores = read([question], model=model, method="likelihood", precision="float32")
    expected = [gain(model, option.text) for option in question.options]
    assert scores[0] == pytest.approx(expected, abs=1e-4)


def test_what_sequences_share_is_read_once_and_logits_are_only_those_wanted(llama):
    model, shapes = transformers.AutoModelForCausalLM.from_pretrained(llama), []
    for layer in (model.get_input_embeddings(), model.get_output_embeddings()):
        layer.register_forward_hook(lambda _layer, _given, made: shapes.append(made.shape[1]))
    shared = [2, 3, 4, 5, 6]
    token_log_probabilities(model, [[*shared, 7, 8], [*shared, 9, 10, 11]], [5, 5])
    assert shapes == [5 + 1 + 2, 1 + 1 + 2]
    assert longest_tree(model) == 512


def test_a_verdict_is_the_log_odds_of_yes_against_no(read, prose, llama):
    text = f"{DEFINITION}\n\nWhich is red? green\n\nIs that answer right? Reply yes or no.\nReply:"
    tokenizer, _, chances = plainly(llama, text)
    yes, no = chances[-1, tokenizer.convert_tokens_to_ids(["yes", "no"])].tolist()
    assert read([prose()], model=llama)[0, 2] == pytest.approx(yes - no, abs=1e-4)


def test_choice_scores_each_option_by_its_letter(read, prose, llama):
    listed = "Which is not red?\nA. cube\nB. cone"
    text = f"{DEFINITION}\n\n{listed}\n\nReply with only the letter of the right answer.\nReply:"
    tokenizer, _, chances = plainly(llama, text)
    expected = chances[-1, tokenizer.convert_tokens_to_ids(["a", "b"])].log_softmax(dim=0)
    question = prose("Which is not red?", ["cube", "cone"])
    scores = read([question], model=llama, method="choice", precision="float32")
    assert scores[0] == pytest.approx(expected.tolist(), abs=1e-4)


@pytest.mark.parametrize("method", ["verdict", "likelihood"])
def test_scores_are_reversed_for_which_is_not(read, prose, llama, method):
    plain, negated = read([prose(), prose("Which is not red?")], model=llama, method=method)
    assert len(set(plain)) == 3
    assert negated == pytest.approx(-plain, abs=1e-6)


@pytest.mark.parametrize("method", ["likelihood", "choice"])
def test_a_question_of_yes_or_no_gets_a_verdict_under_any_method(read, prose, llama, method):
    options = (Thing(text="yes"), Thing(text="no"))
    cube = Question(
        kind="classify", words=("red",), text="?", subject=Thing(text="a cube"), options=options
    )
    mixed = read([prose(), cube, prose()], model=llama, method=method, precision="float32")
    assert mixed[1, :2] == pytest.approx(read([cube], model=llama)[0])
    assert mixed[1, 2] < -1e30
    assert mixed[0] == pytest.approx(mixed[2])


@pytest.mark.parametrize(
    ("method", "capable", "dtype"),
    [
        ("likelihood", True, torch.bfloat16),
        ("likelihood", False, torch.float32),
        ("verdict", True, torch.float32),
    ],
)
def test_auto_is_bfloat16_where_the_processor_has_it_but_not_for_verdicts(
    read, prose, llama, loads, monkeypatch, method, capable, dtype
):
    monkeypatch.setattr(local, "has_bfloat16", lambda _device: capable)
    read([prose()], model=llama, method=method)
    assert [checkpoint.model.dtype for checkpoint in loads] == [dtype]


@pytest.mark.parametrize("method", ["verdict", "likelihood"])
@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_a_lower_precision_gives_nearly_the_same_scores(read, prose, llama, method, precision):
    exact = read([prose()], model=llama, method=method, precision="float32")
    rounded = read([prose()], model=llama, method=method, precision=precision)
    assert 0 < np.abs(rounded - exact).max() < 0.1 * np.abs(exact).max()


def test_int8_rounds_better_for_its_rotation_and_each_token_by_itself(monkeypatch):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layer, tokens = torch.nn.Linear(128, 32).requires_grad_(False), torch.randn(5, 128)
    tokens[:, 0] = 200
    rotated = int8.Int8Linear(layer)
    monkeypatch.setattr(int8, "BLOCK", 1)
    errors = [(own(tokens) - layer(tokens)).std() for own in (rotated, int8.Int8Linear(layer))]
    assert errors[0] < 0.7 * errors[1]
    assert torch.allclose(rotated(tokens[:1]), rotated(tokens)[:1], atol=1e-4)


def test_an_empty_option_is_made_no_likelier(read, prose, llama):
    assert read([prose(options=["", "cube"])], model=llama, method="likelihood")[0, 0] == 0


@pytest.mark.parametrize("method", ["verdict", "likelihood"])
def test_a_second_run_loads_no_model_unless_the_cache_is_damaged(
    read, prose, llama, loads, cache, method
):
    first = read([prose()], model=llama, method=method)
    assert (read([prose()], model=llama, method=method) == first).all()
    assert len(loads) == 1
    for path in cache.glob("reader/*/*"):
        path.write_bytes(path.read_bytes()[:-4] + b"oops")
    assert (read([prose()], model=llama, method=method) == first).all()
    assert len(loads) == 2


def test_new_weights_in_the_same_folder_are_asked_afresh(read, prose, tmp_path):
    before = read([prose()], model=str(tiny_models.tiny_llama(tmp_path)))
    assert (read([prose()], model=str(tiny_models.tiny_llama(tmp_path, seed=1))) != before).all()


def test_one_load_serves_every_exam(read, start, prose, llama, loads):
    learner, context = start("reader", model=llama)
    context.keep("red", {}, notes={"sentence": DEFINITION})
    for text in ("Which is red?", "Which is a photo?"):
        learner.answer([prose(text)], context)
    assert len(loads) == 1


@pytest.mark.parametrize("method", ["verdict", "likelihood", "choice"])
def test_an_over_long_question_is_refused(read, prose, tmp_path, method):
    model = str(tiny_models.tiny_gpt(tmp_path, positions=12))
    with pytest.raises(ShowtellError, match="reads 10"):
        read([prose()], model=model, method=method)


def test_what_a_model_or_a_method_cannot_do_is_refused(read, prose, tmp_path):
    model = str(tiny_models.tiny_gpt(tmp_path))
    with pytest.raises(ShowtellError, match="int8 needs a causal model made of linear layers"):
        read([prose()], model=model, precision="int8")
    with pytest.raises(ShowtellError, match="letters for 26 options"):
        read([prose(options=["cube"] * 27)], model=model, method="choice")
    shape = {"d_model": 8, "d_ff": 8, "d_kv": 4, "num_heads": 2, "num_layers": 1}
    config = transformers.T5Config(vocab_size=16, decoder_start_token_id=0, **shape)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    with pytest.raises(ShowtellError, match="needs a causal language model"):
        read([prose()], model=model, method="likelihood")


def test_answers_are_not_reused_after_a_library_or_a_tokenizers_file_has_changed(
    read, prose, llama, loads, tmp_path, monkeypatch
):
    folder = shutil.copytree(llama, tmp_path / "copy")
    changes = [
        lambda: (folder / "README.md").write_text("A model."),
        lambda: (folder / "source.spm").write_text("pieces"),
        lambda: monkeypatch.setattr("plugins.learners.licon.reader.local.version", lambda _: "9"),
    ]
    read([prose()], model=str(folder))
    for count, change in enumerate(changes, 1):
        change()
        read([prose()], model=str(folder))
        assert len(loads) == count
