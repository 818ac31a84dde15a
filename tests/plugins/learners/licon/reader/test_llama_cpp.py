"""llama.cpp's real server, on loopback, against the same weights in transformers."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress

import httpx
import pytest
import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from core import ShowtellError

pytestmark = pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server")

KEY = "key-of-this-test"
TEMPLATE = "{% for m in messages %}{{ m['content'] }}{% endfor %}{{ '\\n=' }}"
MERGES = [("y", "e"), ("ye", "s"), ("n", "o")]
REPLIES = ("yes", "no", "A", "B", "C")


def write_model(folder):
    """A GPT-2 that reads bytes and is inclined to give one of the replies, in both formats."""
    import gguf

    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, MERGES), "<|endoftext|>"]
    end = len(tokens) - 1
    tokenizer = Tokenizer(models.BPE({token: n for n, token in enumerate(tokens)}, MERGES))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, chat_template=TEMPLATE)
    fast.save_pretrained(folder)

    shape = {"n_positions": 256, "n_embd": 64, "n_layer": 1, "n_head": 2, "initializer_range": 0.2}
    special = {"bos_token_id": end, "eos_token_id": end, "tie_word_embeddings": False}
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        config = transformers.GPT2Config(vocab_size=len(tokens), **shape, **special)
        model = transformers.GPT2LMHeadModel(config)
        # The first feature is constant, and so gives the replies a bias.
        model.transformer.ln_f.weight[0], model.transformer.ln_f.bias[0] = 0, 1
        model.lm_head.weight[[tokens.index(reply) for reply in REPLIES], 0] = 20
        # The second marks a reply, after which the text ends.
        model.transformer.wte.weight[[tokens.index(reply) for reply in REPLIES], 1] = 100
        model.lm_head.weight[end, 1] = 6
    model.save_pretrained(folder)

    writer = gguf.GGUFWriter(folder / "tiny.gguf", "gpt2")
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_block_count(config.n_layer)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_merges([" ".join(pair) for pair in MERGES])
    writer.add_bos_token_id(end)
    writer.add_eos_token_id(end)
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer)
    for name, weights in model.state_dict().items():
        turned = weights.t() if ".c_" in name else weights  # GPT-2 keeps these transposed.
        writer.add_tensor(names.get_name(name, (".weight", ".bias")), turned.contiguous().numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_model(own := tmp_path_factory.mktemp("gguf"))
    return own


@pytest.fixture(scope="module")
def address(folder):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} --api-key {KEY} --offline -t 1 -np 1 -n 4 --top-k 1"
    log = folder / "server.log"
    with log.open("w") as output:
        command = ["llama-server", "-m", folder / "tiny.gguf", *flags.split()]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        for _ in range(600):
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def served(read, prose, address, monkeypatch):
    monkeypatch.setenv("SHOWTELL_API_KEY", KEY)

    def scores(question=None, **settings):
        return read([question or prose()], server=address, model="tiny", retries=0, **settings)[0]

    return scores


@pytest.mark.parametrize("method", ["verdict", "choice"])
def test_the_server_gives_the_scores_that_transformers_does(served, read, prose, folder, method):
    local = read([prose()], model=str(folder), method=method, precision="float32")[0]
    assert local.max() - local.min() > 0.3
    assert served(method=method) == pytest.approx(local, abs=0.03)


def test_the_text_of_a_reply_is_the_likeliest_letter(served):
    scores = served(method="choice", logprobs=False)
    assert sorted(scores.round()) == [-10, -10, 0]
    assert scores.argmax() == served(method="choice").argmax()


def test_a_wrong_key_names_the_variable(served, monkeypatch):
    monkeypatch.setenv("SHOWTELL_API_KEY", "another")
    with pytest.raises(ShowtellError, match=r"HTTP 401.*SHOWTELL_API_KEY"):
        served()


def test_likelihood_is_refused_as_this_server_echoes_no_prompt(served):
    with pytest.raises(ShowtellError, match=r"learner\.method=choice"):
        served(method="likelihood")


def test_an_over_long_question_gets_the_servers_own_reason(served, prose):
    with pytest.raises(ShowtellError, match=r"HTTP 400.*context size"):
        served(prose("Which? " * 100))
