import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from core import ShowtellError
from core.progress import ConsoleProgress
from plugins.support import hub
from plugins.support.hub import ModelFiles, weights_digest

TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "vocab.txt")
FIRST, SECOND = "c" * 40, "d" * 40


def point_at(monkeypatch, tmp_path, port):
    endpoint = f"http://127.0.0.1:{port}"
    template = endpoint + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", endpoint)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)


class Hub(BaseHTTPRequestHandler):
    """Serves the server's `files` as the repository acme/tiny."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        name = self.path.rpartition("/")[2]
        known = self.path.startswith("/acme/tiny/")
        commit = self.path.split("/")[-2].replace("main", self.server.main)
        files = self.server.files if commit == self.server.main else self.server.older[commit]
        content = files.get(name) if known else None
        self.send_response(403 if name in self.server.refused else 404 if content is None else 200)
        self.send_header("X-Repo-Commit", commit)
        self.send_header("Content-Length", str(len(content or b"")))
        if content is not None:
            self.send_header("ETag", hashlib.sha1(content).hexdigest())
        elif not self.server.terse:
            self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as served:
        served.requests, served.refused, served.terse = [], set(), False
        served.main, served.older = FIRST, {}
        served.files = {"config.json": b"{}", "model.safetensors": b"weights"}
        served.files |= {"tokenizer.json": b"[1]", "tokenizer_config.json": b"[2]"}
        point_at(monkeypatch, tmp_path, served.server_port)
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


def test_a_model_is_announced_then_downloaded_then_used_without_the_network(server):
    files = ModelFiles("acme/tiny", optional=TOKENIZER)
    assert "download acme/tiny" in files.plan()[0]
    assert not server.requests
    assert (files.fetch() / "model.safetensors").read_bytes() == b"weights"
    server.requests.clear()
    assert (files.fetch() / "tokenizer.json").read_bytes() == b"[1]"
    assert files.plan() == server.requests == []


def test_a_download_that_stopped_among_the_optional_files_is_taken_up_again(server):
    ModelFiles("acme/tiny").fetch()
    files = ModelFiles("acme/tiny", optional=TOKENIZER)
    server.refused = {"tokenizer_config.json"}
    with pytest.raises(ShowtellError, match="Cannot download"):
        files.fetch()
    server.refused = set()
    assert (files.fetch() / "tokenizer_config.json").is_file()


def commit_upstream(server):
    """New weights and a new tokenizer, and another program that then moves the cache's `main`."""
    from huggingface_hub import hf_hub_download

    server.older[server.main], server.main = server.files, SECOND
    server.files = {**server.files, "model.safetensors": b"retrained", "tokenizer.json": b"[3]"}
    return lambda: hf_hub_download("acme/tiny", "config.json")


@pytest.mark.parametrize("cached", [True, False])
@pytest.mark.parametrize("how", ["pinned", "stored", "named"])
def test_an_upstream_commit_changes_nothing_where_the_revision_is_known(
    server, monkeypatch, how, cached
):
    monkeypatch.setattr(hub, "PINNED", {"acme/tiny": FIRST} if how == "pinned" else {})
    files = ModelFiles(
        f"acme/tiny@{FIRST}" if how == "named" else "acme/tiny",
        stored={"revision": FIRST} if how == "stored" else {},
    )
    if cached:
        files.fetch()
    commit_upstream(server)()
    server.requests.clear()
    assert (files.fetch() / "model.safetensors").read_bytes() == b"weights"
    assert files.commit(files.fetch()) == FIRST
    assert bool(server.requests) != cached


def test_a_space_without_a_revision_finds_its_weights_among_those_cached(server):
    stored = {"weights": weights_digest(ModelFiles("acme/tiny").fetch())}
    commit_upstream(server)()
    assert ModelFiles("acme/tiny").fetch().name == SECOND
    assert ModelFiles("acme/tiny", stored=stored).fetch().name == FIRST


def test_a_tokenizer_fetched_after_an_upstream_commit_is_the_one_of_the_weights(server):
    ModelFiles("acme/tiny").fetch()
    commit_upstream(server)
    folder = ModelFiles("acme/tiny", optional=TOKENIZER).fetch()
    assert (folder.name, (folder / "tokenizer.json").read_bytes()) == (FIRST, b"[1]")


def test_a_stored_revision_that_is_no_commit_is_not_a_path(server):
    assert ModelFiles("acme/tiny", stored={"revision": "../.."}).fetch().name == FIRST


def test_a_mirrors_plain_404_for_an_optional_file_is_no_failure(server):
    server.terse = True
    assert (ModelFiles("acme/tiny", optional=TOKENIZER).fetch() / "tokenizer.json").is_file()


def test_sharded_weights_are_all_fetched_and_all_count_in_the_digest(server):
    index = json.dumps({"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}).encode()
    del server.files["model.safetensors"]
    server.files |= {hub.WEIGHTS[1]: index, "1.safetensors": b"one", "2.safetensors": b"two"}
    folder = ModelFiles("acme/tiny").fetch()
    before = weights_digest(folder)
    (folder / "2.safetensors").unlink()
    (folder / "2.safetensors").write_bytes(b"too")
    assert weights_digest(folder) != before


def test_an_unknown_model_is_one_message_and_no_noise(server, capfd):
    with pytest.raises(ShowtellError, match=r"acme/tinny: the hub has no such model.*folder"):
        ModelFiles("acme/tinny").fetch()
    assert capfd.readouterr() == ("", "")


def test_a_model_without_weights_is_refused(server):
    del server.files["model.safetensors"]
    with pytest.raises(ShowtellError, match=r"has no model\.safetensors"):
        ModelFiles("acme/tiny").fetch()


def test_a_hub_that_never_answers_is_given_up_on(monkeypatch, tmp_path):
    monkeypatch.setattr(hub, "SECONDS_TO_ANSWER", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        point_at(monkeypatch, tmp_path, silent.getsockname()[1])
        with pytest.raises(ShowtellError, match="Check the network"):
            ModelFiles("acme/tiny").fetch()


def test_a_wrong_folder_is_never_looked_for_on_the_hub(server, tmp_path):
    with pytest.raises(ShowtellError, match=r"has no config\.json"):
        ModelFiles(str(tmp_path)).fetch()
    with pytest.raises(ShowtellError, match="is not a folder"):
        ModelFiles(str(tmp_path / "gone")).fetch()
    assert not server.requests


def test_a_model_whose_tokenizer_is_fetched_apart_is_announced_once(server, capsys):
    for optional in ((), TOKENIZER):
        folder = ModelFiles("acme/tiny", optional=optional).fetch(ConsoleProgress())
    assert (folder / "tokenizer.json").exists()
    assert capsys.readouterr().err == "Downloading acme/tiny.\n"
