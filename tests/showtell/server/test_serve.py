"""`showtell serve`, over real connections on loopback."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from showtell import Vocabulary
from showtell.server import served
from tests.showtell.clips import write_colours
from tests.showtell.hosts import EXPORTABLE, in_process, until
from tests.showtell.scenes import write_scenes
from tests.showtell.server.serving import LIMITS, Held, serving


def as_files(paths):
    return [("files", (path.name, path.read_bytes())) for path in paths]


def test_a_body_is_one_image(client, red):
    [line] = client.post("/tag", content=red).json()
    assert (line["path"], line["words"], line["unfamiliar"]) == ("-", ["red", "left"], False)


def test_a_bad_image_keeps_its_own_row_and_names_stay_text(client, red, cache):
    before = sorted(cache.rglob("*"))
    files = [("a", ("../红.png", red)), ("b", ("b.png", b"text")), ("a", ("c", red[:300]))]
    lines = client.post("/tag", files=[*files, ("c", ("d.png", red))]).json()
    assert [line["path"] for line in lines] == ["../红.png", "b.png", "c", "d.png"]
    assert lines[1] == {"path": "b.png", "error": "not an image"}
    assert "damaged" in lines[2]["error"]
    assert lines[0]["words"] == lines[3]["words"] == ["red", "left"]
    assert sorted(cache.rglob("*")) == before


def test_a_clip_has_a_line_for_each_frame_up_to_a_limit(words, red, tmp_path, monkeypatch):
    clip = write_colours(tmp_path / "a.mp4", ["blue", "green"]).read_bytes()
    with serving(words.path, limits={"bytes": 10**6}) as client:
        lines = client.post("/tag?every=1", files=[("f", ("a", clip)), ("f", ("b", red))]).json()
        said = [(line["path"], line.get("time"), line["guesses"]["colour"]) for line in lines]
        assert said == [("a", 0, "blue"), ("a", 1, "green"), ("b", None, "red")]
        monkeypatch.setattr("showtell.server.memory_limit.MOST_FRAMES", 3)
        lines = client.post("/tag", content=clip).json()
        assert ["error" in line for line in lines] == [False, False, False, True]
    with serving(words.path, limits={"bytes": 10**6, "pixels_at_once": 5000}) as client:
        assert "too large" in client.post("/tag", content=clip).json()[0]["error"]


def test_words_are_listed_as_the_command_lists_them(client, words, showtell):
    assert client.get("/words").json() == json.loads(showtell("words", words.path, "--json").out)


def test_limits_are_stated_and_kept(client, red):
    assert client.get("/health").json()["limits"] == {**LIMITS, "pixels": 250_000_000}
    assert client.post("/tag", content=b"0" * 20_001).status_code == 413
    assert client.post("/tag", content=iter([b"0" * 15_000] * 2)).status_code == 413
    assert client.post("/tag", files=[("f", ("a.png", red))] * 5).status_code == 413
    assert client.post("/tag").status_code == 400
    broken = {"Content-Type": "multipart/form-data; boundary=x"}
    assert client.post("/tag", content=b"no parts", headers=broken).status_code == 400


def test_it_describes_itself(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/health", "/words", "/tag", "/detect"}
    assert {"200", "413", "503"} <= set(paths["/tag"]["post"]["responses"])


def test_waiting_requests_share_batches_and_those_beyond_the_queue_get_503(words):
    held = Held()
    with (
        serving(words.path, lambda: served.Served(held, None, [])) as client,
        ThreadPoolExecutor(5) as pool,
    ):
        asked = [pool.submit(client.post, "/tag", content="0")]
        until(lambda: held.batches)
        asked += [pool.submit(client.post, "/tag", content=text) for text in "1234"]
        until(lambda: client.get("/health").json()["waiting"] == 4)
        refused = client.post("/tag", content="5")
        held.go.set()
        assert [one.result().json()[0]["words"] for one in asked] == [[text] for text in "01234"]
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "1")
        assert held.batches == [1, 3, 1]
        assert client.post("/tag", content="6").status_code == 200


def test_a_changed_file_is_picked_up_and_no_request_is_dropped(client, words, red):
    statuses, done = [], threading.Event()

    def ask():
        while not done.is_set():
            statuses.append(client.post("/tag", content=red).status_code)

    (thread := threading.Thread(target=ask)).start()
    try:
        for word in ("warm", "hot", "lucky"):
            words.define(f"{word} means red")
            assert word in client.post("/tag", content=red).json()[0]["words"]
    finally:
        done.set()
        thread.join()
    assert set(statuses) == {200}


@pytest.mark.parametrize("spoil", [lambda p: p.unlink(), lambda p: p.write_bytes(b"half a copy")])
def test_the_last_good_words_are_served_while_the_file_is_not(client, words, photos, red, spoil):
    spoil(words.path)
    assert client.post("/tag", content=red).json()[0]["words"] == ["red", "left"]
    assert words.path.name in client.get("/health").json()["problem"]
    shutil.copy(photos.words, words.path)
    assert client.get("/health").json()["problem"] is None


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "other.example@localhost"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"},
    ],
)
def test_another_sites_page_gets_nothing(client, red, headers):
    answers = (
        client.get("/words", headers=headers),
        client.post("/tag", content=red, headers=headers),
    )
    assert [answer.status_code for answer in answers] == [403, 403]


def test_a_token_is_needed_once_it_is_set(words):
    with serving(words.path, token="secret") as client:
        for given, status in {"Bearer secret": 200, "Bearer secre": 401, "secret": 401}.items():
            headers = {"Authorization": given, "Host": "tagger.example"}
            assert client.get("/words", headers=headers).status_code == status
        assert client.get("/health", params={"token": "é"}).status_code == 401


PROXIED = [
    {"X-Forwarded-For": "192.0.2.1"},
    {"Forwarded": "for=192.0.2.1"},
    {"X-Real-IP": "192.0.2.1"},
    {"Via": "1.1 Caddy", "Host": "tagger.example"},
    {"X-Forwarded-Proto": "https", "Origin": "https://a.example", "Sec-Fetch-Site": "same-origin"},
]


@pytest.mark.parametrize("headers", PROXIED)
def test_behind_a_proxy_it_answers_those_with_the_token_and_nobody_else(words, client, headers):
    refused = client.get("/words", headers=headers)
    assert (refused.status_code, "SHOWTELL_TOKEN" in refused.text) == (403, True)
    with serving(words.path, token="secret") as guarded:
        assert guarded.get("/words", headers=headers).status_code == 401
        guarded.headers["Authorization"] = "Bearer secret"
        assert guarded.get("/words", headers=headers).status_code == 200


@pytest.mark.parametrize(("more", "status"), [(b"Connection: close\r\n", b"403"), (b"", b"200")])
def test_an_older_nginx_is_known_with_no_header_of_its_own(client, more, status):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(b"GET /words HTTP/1.0\r\nHost: 127.0.0.1\r\n" + more + b"\r\n")
        assert connection.recv(12) == b"HTTP/1.1 " + status


def test_it_never_moves_off_its_usual_port(showtell, words, monkeypatch):
    monkeypatch.setattr("showtell.server.listening.run", pytest.fail)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr("showtell.commands.serve.PORT", port := taken.getsockname()[1])
        ran = showtell("serve", words.path)
    assert (ran.code, ran.out, f"Port {port} is in use" in ran.err) == (1, "", True)


def test_it_answers_while_a_writer_keeps_the_file_locked(client, words, red, monkeypatch):
    with monkeypatch.context() as patch, closing(sqlite3.connect(words.path)) as writer:
        patch.setattr("showtell.server.app.SECONDS_FOR_A_RELOAD", 0)
        writer.execute("BEGIN EXCLUSIVE")
        os.utime(words.path)
        assert client.get("/health").json()["problem"] is None
        assert len(client.get("/words").json()) == 5
        assert client.post("/tag", content=red).json()[0]["words"] == ["red", "left"]
    words.define("warm means red")
    assert until(lambda: len(client.get("/words").json()) == 6)


def test_mistakes_at_the_start_are_named(showtell, words, tmp_path, monkeypatch):
    monkeypatch.delenv("SHOWTELL_TOKEN", raising=False)
    monkeypatch.setattr("showtell.server.listening.run", pytest.fail)
    words.export(tmp_path / "features.onnx")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, code, message in [
            ((tmp_path / "features.onnx", "--port", 0), 2, "--input images"),
            ((tmp_path / "absent.words", "--port", 0), 1, "Cannot open"),
            ((words.path, "--port", taken.getsockname()[1]), 1, "is in use"),
            ((words.path, "--queue", 0), 2, "from 1 up"),
        ]:
            ran = showtell("serve", *arguments)
            assert (ran.code, ran.out, message in ran.err) == (code, "", True), ran.err
    monkeypatch.setattr("showtell.server.listening.listen", pytest.fail)
    ran = showtell("serve", words.path, "--host", "0.0.0.0")
    assert (ran.code, "SHOWTELL_TOKEN" in ran.err) == (2, True)


@pytest.mark.parametrize("served", ["my.words", "my.onnx"])
def test_without_torch_it_gives_tags_lines_and_finishes_a_request_before_it_stops(
    showtell, photos, tmp_path, red, served
):
    vocabulary = Vocabulary(tmp_path / "my.words", perceiver=EXPORTABLE)
    vocabulary.teach(photos.sheet)
    vocabulary.export(tmp_path / "my.onnx", input="images")
    paths = [*sorted(photos.new.glob("*.png")), photos.nights / "top" / "0.png"]
    tagged = showtell("tag", vocabulary.path, *paths, "--format", "jsonl").lines

    with (
        in_process("serve", tmp_path / served, before="sys.modules['torch'] = None") as started,
        httpx.Client(base_url=started[1], trust_env=False) as client,
    ):
        process, lines = started[0], client.post("/tag", files=as_files(paths)).json()
        for line, wanted in zip(lines, map(json.loads, tagged), strict=True):
            assert (line["words"], line["unfamiliar"]) == (wanted["words"], wanted["unfamiliar"])
            assert line["scores"] == pytest.approx(wanted["scores"], abs=1e-4)

        def stopped_halfway():
            yield red[:100]
            httpx.get(f"{started[1]}/health", trust_env=False)  # By now the request is in hand.
            process.send_signal(signal.SIGTERM)
            until(lambda: refuses(client.base_url.port))
            yield red[100:]

        assert client.post("/tag", content=stopped_halfway()).json()[0]["words"] == ["red", "left"]
        assert (process.wait(30), process.stderr.read()) == (0, "")


@pytest.mark.parametrize("served", ["my.words", "my.onnx"])
def test_detect_gives_the_commands_lines(showtell, tmp_path, served):
    vocabulary = Vocabulary(tmp_path / "squares.words", perceiver="tiles")
    vocabulary.teach(write_scenes(tmp_path / "taught", range(6)))
    vocabulary.export(tmp_path / "my.onnx", input="images")
    shutil.copy(vocabulary.path, tmp_path / "my.words")
    paths = sorted(write_scenes(tmp_path / "new", [50, 51]).parent.glob("*.png"))
    detected = showtell("detect", vocabulary.path, *paths, "--format", "jsonl").lines
    with serving(tmp_path / served, limits={"bytes": 10**6}) as client:
        files = [*as_files(paths), ("files", ("bad.png", b"text"))]
        *lines, bad = client.post("/detect", files=files).json()
        assert client.get("/health").json()["objects"]
    assert bad == {"path": "bad.png", "error": "not an image"}
    for line, wanted in zip(lines, map(json.loads, detected), strict=True):
        ours, theirs = (sorted(one["objects"], key=lambda o: o["box"]) for one in (line, wanted))
        assert len(ours) == 4
        for one, other in zip(ours, theirs, strict=True):
            assert (one["words"], one["box"]) == (
                other["words"],
                pytest.approx(other["box"], abs=0.2),
            )


def test_words_of_whole_photos_detect_nothing(client, red):
    answer = client.post("/detect", content=red)
    assert (answer.status_code, "/tag" in answer.json()["detail"]) == (400, True)


def refuses(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0
