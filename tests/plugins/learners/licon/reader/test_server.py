"""A server of our own making, for the replies and failures that a real one won't give to order."""

import json
import math
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks.cli import main
from core import ShowtellError, UsageError
from plugins.learners.licon.reader import connection
from plugins.learners.licon.reader.server import reply_in
from tests import tiny_models

KEY = "key-of-this-test"
SILENCE, HANG_UP = object(), object()


def said(text, top=None):
    choice = {"message": {"role": "assistant", "content": text}}
    if top:
        listed = [{"token": token, "logprob": math.log(p)} for token, p in top.items()]
        choice["logprobs"] = {"content": [{"top_logprobs": listed}]}
    return 200, {"choices": [choice]}


def refused(status, reason="no", **headers):
    return status, {"error": {"message": reason}}, headers


SAYS_B = said("B", {"B": 0.5, " B": 0.1, "A": 0.2, "The": 0.1})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        if reply is SILENCE:
            self.server.over.wait()
        elif reply is not HANG_UP:
            status, content, *headers = reply(body) if callable(reply) else reply
            self.send_response(status)
            for name, value in dict(*headers).items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )

    def do_GET(self):
        self.send_response(200 if self.server.models and self.path == "/v1/models" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"data": self.server.models}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """It gives the replies in its `script` in turn, and then the last one for ever."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as own:
        own.script, own.asked, own.waits, own.over = [SAYS_B], [], [], threading.Event()
        own.models = []
        own.address = f"http://127.0.0.1:{own.server_port}/v1"
        monkeypatch.setattr(connection, "time", SimpleNamespace(sleep=own.waits.append))
        monkeypatch.setenv("SHOWTELL_API_KEY", KEY)
        threading.Thread(target=own.serve_forever, args=(0.01,)).start()
        yield own
        own.over.set()
        own.shutdown()


@pytest.fixture
def ask(read, server, prose):
    def scores(*script, questions=None, **settings):
        server.script = list(script)
        settings = {"server": server.address, "model": "large", "method": "choice"} | settings
        return read(questions or [prose()], **settings)

    return scores


def test_spellings_of_a_reply_add_up_and_an_unlisted_one_comes_last(ask, server):
    assert np.exp(ask(SAYS_B)[0]) == pytest.approx(np.array([0.2, 0.6, 0.05]) / 0.85)
    (request,) = server.asked
    assert (request.path, request.body["model"]) == ("/v1/chat/completions", "large")
    assert request.headers["Authorization"] == f"Bearer {KEY}"


def test_the_key_of_another_service_is_not_sent(ask, server, monkeypatch):
    monkeypatch.delenv("SHOWTELL_API_KEY")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    ask(SAYS_B)
    assert "Authorization" not in server.asked[0].headers


def test_a_verdict_is_asked_for_each_option(ask):
    script = [said("", {"Yes": yes, "no": 1 - yes}) for yes in (0.8, 0.5, 0.2)]
    assert np.exp(ask(*script, method="verdict")[0]) == pytest.approx([4, 1, 0.25], rel=1e-5)


@pytest.mark.parametrize(
    ("text", "reason", "logprobs"),
    [
        ("The answer is A. But wait, the defin", "length", False),
        ("<think>The answer is A.", "stop", False),
        ("A.", "content_filter", False),
        ("", "content_filter", True),
    ],
)
def test_a_reply_that_was_cut_off_is_no_answer_and_is_asked_again(ask, text, reason, logprobs):
    status, cut = said(text)
    cut["choices"][0]["finish_reason"] = reason
    with pytest.raises(ShowtellError, match="cut off"):
        ask((status, cut), logprobs=logprobs)
    assert ask(SAYS_B, logprobs=logprobs).argmax() == 1


def test_without_logprobs_only_the_message_is_sent_and_the_text_is_read(ask, server):
    assert ask(said("<think>A, or B?</think>**C**"), logprobs=False).argmax() == 2
    assert set(server.asked[0].body) == {"model", "messages"}


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("B", "B"),
        ("(C) a blue cone", "C"),
        ("B. A cube is not round.", "B"),
        ("A cube is red, so the answer is C.", "C"),
        ("A. is wrong. Answer: option B because it is red", "B"),
        ("A cube is red.\n\nC", "C"),
        ("A cube is red.", None),
        ("The answer is A cube or a cone", None),
        ("D", None),
        ("Yes, it is.", "yes"),
        ("No one can tell.", None),
        ("", None),
    ],
)
def test_a_reply_is_found_in_a_text_but_never_guessed(text, reply):
    assert reply_in(text, ("A", "B", "C", "yes", "no")) == reply


def test_likelihood_sums_the_echoed_prompt_without_the_token_that_was_written(ask, server):
    def echo(body):
        """A word costs 1 if it came earlier, and otherwise 3."""
        words = body["prompt"].split()
        costs = [-1 if word in words[:n] else -3 for n, word in enumerate(words)]
        logprobs = {"token_logprobs": [None, *costs[1:], -len(body["prompt"])]}
        return 200, {"choices": [{"logprobs": logprobs}], "usage": {"completion_tokens": 1}}

    assert ask(echo, method="likelihood").tolist() == [[6, 2, 0]]
    assert {(own.path, own.body["echo"]) for own in server.asked} == {("/v1/completions", True)}


def test_failures_that_pass_are_retried_with_longer_waits_or_the_wait_asked_for(ask, server):
    busy = [refused(429, Retry_After="7"), refused(429, Retry_After="9999")]
    assert ask(HANG_UP, refused(503), *busy, SAYS_B).argmax() == 1
    assert server.waits == [1, 2, 7, 60]


def test_a_stopped_run_resumes_and_a_finished_one_asks_nothing(ask, server, prose):
    questions = [prose(word=word) for word in ("red", "green", "blue")]
    with pytest.raises(ShowtellError, match="answers so far are kept"):
        ask(SAYS_B, SAYS_B, refused(500), questions=questions, retries=0)
    scores = ask(SAYS_B, questions=questions)
    assert (ask(refused(500), questions=questions) == scores).all()
    assert len(server.asked) == 4
    ask(SAYS_B, questions=questions, model="larger")
    assert len(server.asked) == 7


def test_an_unusable_reply_favours_no_option_and_is_asked_for_again(ask, read, server, prose):
    questions = [prose(), prose(word="blue")]
    scores = ask(SAYS_B, said("", {"Well": 1}), questions=questions)
    assert np.exp(scores[1]) == pytest.approx([1 / 3] * 3)
    assert ["1 of the 2 replies" in note for note in read.context.progress.said] == [True]
    assert ask(SAYS_B, questions=questions)[1].argmax() == 1


@pytest.mark.parametrize(
    ("reply", "settings", "message", "requests"),
    [
        (refused(401, f"Bad key {KEY}"), {}, r"401 \(Bad key \[the key\]\).*SHOWTELL_API_KEY", 1),
        (refused(404, "No such model"), {}, "No such model.*Check learner.model", 1),
        (refused(400, "No max_tokens"), {}, "No max_tokens.*learner.logprobs=false", 1),
        (refused(400), {"method": "likelihood"}, "learner.method=choice", 1),
        (refused(307, Location="/v2"), {}, "has moved", 1),
        (refused(503, f"Busy, {KEY}"), {"retries": 2}, "503.*after 3 tries", 3),
        (HANG_UP, {"retries": 1}, "cannot be reached.*after 2 tries", 2),
        ((200, b"<html>"), {}, "not answer in JSON", 1),
        ((200, {"choices": []}), {}, "no chat completion", 1),
        (said("B"), {}, "no log probabilities.*learner.logprobs=false", 1),
        (said("B"), {"method": "likelihood"}, "for the prompt.*learner.method=choice", 1),
        (said("", {"<think>": 1}), {}, "none of those asked for.*learner.logprobs=false", 1),
        (said(None), {"logprobs": False}, "none of those asked for", 1),
    ],
)
def test_each_failure_gets_one_message_without_the_key(
    ask, read, server, reply, settings, message, requests
):
    with pytest.raises(ShowtellError, match=message) as caught:
        ask(reply, **settings)
    assert len(server.asked) == requests
    assert KEY not in str([caught.value, read.context.progress.said])


def test_a_silent_server_times_out(ask):
    with pytest.raises(ShowtellError, match=r"did not answer in 0.05 s.*learner.timeout"):
        ask(SILENCE, timeout=0.05, retries=0)


def test_a_server_that_is_not_running_is_named(read, prose):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(ShowtellError, match=f"{address} cannot be reached"):
            read([prose()], server=address, model="large", retries=0, timeout=5)


def test_a_key_that_cannot_be_sent_is_refused_without_being_shown(ask, monkeypatch):
    monkeypatch.setenv("SHOWTELL_API_KEY", f"{KEY}\nmore")
    with pytest.raises(ShowtellError, match=r"^SHOWTELL_API_KEY holds [\w .]+$"):
        ask(SAYS_B)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda address: {"server": address.removeprefix("http://")}, "must be an address"),
        (lambda address: {"server": address.replace("/v1", "x/v1")}, "must be an address"),
        (lambda address: {"server": address.replace("//", f"//me:{KEY}@")}, "cannot hold"),
        (lambda address: {"server": f"{address}?key={KEY}"}, "cannot hold"),
        (lambda address: {"server": None, "model": address}, "as learner.server"),
        (lambda _: {"model": "google/flan-t5-base"}, "name of the server's model"),
        (lambda _: {"precision": "int8"}, "its own precision"),
        (lambda _: {"timeout": 0}, "timeout"),
    ],
)
def test_wrong_settings_are_refused_before_any_request(ask, server, change, message):
    with pytest.raises(UsageError, match=message) as caught:
        ask(SAYS_B, **change(server.address))
    assert KEY not in str(caught.value)
    assert not server.asked


def test_a_servers_model_keeps_its_name_when_a_folder_has_it_too(
    ask, server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "large").mkdir()
    ask(SAYS_B)
    assert server.asked[0].body["model"] == "large"


def test_a_run_leaves_the_key_in_no_file_and_no_output(server, tmp_path, cache, capsys):
    (tmp_path / "data").mkdir()
    for split, passage in (("dev", "A wug is a red cube."), ("test", "Every dax has green cones.")):
        asked = {"question": "Which fits the definition?", "options": ["cube", "cone"], "answer": 1}
        (tmp_path / "data" / f"{split}.txt").write_text(json.dumps({"text": passage, **asked}))
    encoder = tiny_models.tiny_bert(tmp_path / "bert")
    settings = {"server": server.address, "model": "large", "method": "choice"}
    flags = [f"--set=learner.{name}={value}" for name, value in settings.items()]
    places = [f"--{name}={tmp_path / name}" for name in ("data", "out", "memory")]
    run = ["run", "--learner=reader", "--task=licon-t", f"--set=perceiver.model={encoder}"]
    assert main([*run, "--json", *flags, *places]) == 0
    printed = capsys.readouterr()
    assert server.address in printed.out
    assert KEY not in str(printed)
    files = [path for path in (*tmp_path.rglob("*"), *cache.rglob("*")) if path.is_file()]
    assert tmp_path / "memory" in files
    assert [path for path in files if KEY.encode() in path.read_bytes()] == []


def test_answers_are_kept_until_the_server_has_another_model_behind_the_name(ask, server):
    asked = []
    for models in [("a.gguf", 1)], [("a.gguf", 2)], [], [("b.gguf", 3)], [("a.gguf", 4)]:
        server.models = [{"id": name, "created": time} for name, time in models]
        ask(SAYS_B)
        asked.append(len(server.asked))
    assert asked == [asked[0]] * 3 + [2 * asked[0]] * 2
