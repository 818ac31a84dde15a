"""Clients that stop sending."""

import signal
import socket
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from showtell.server import served
from showtell.server.uploads import LARGEST_REQUESTS
from tests.showtell.hosts import in_process, until
from tests.showtell.server.serving import Held, serving

UPLOAD = b"POST /tag HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20000\r\n"
FORM = b"Content-Type: multipart/form-data; boundary=x\r\n\r\n--x\r\n"
STALLS = [b"", b"POST /tag HT", UPLOAD + b"\r\nthe start", UPLOAD + FORM]


@pytest.fixture
def stall():
    """Connects to a client's server, sends some bytes, and stays."""
    with ExitStack() as stack:

        def stall(client, sent):
            connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30)
            stack.enter_context(connection).sendall(sent)
            return connection

        yield stall


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def is_dropped(connection):
    with suppress(ConnectionError):
        return connection.recv(100) == b""
    return True


@pytest.mark.skipif(sys.platform == "win32", reason="It has no limit on open files")
def test_more_stalled_clients_than_files_leave_it_answering_and_leave_nothing_behind(
    words, red, stall, scratch
):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))"
    with (
        in_process("serve", words.path, before=limit) as (process, address),
        httpx.Client(base_url=address, trust_env=False, timeout=30) as client,
    ):
        stalled = [stall(client, sent) for sent in STALLS * 60]
        assert client.post("/tag", content=red).json()[0]["words"] == ["red", "left"]
        assert all(map(is_dropped, stalled[:4]))
        for connection in stalled:
            connection.close()
        until(lambda: not any(scratch.glob("showtell-*")))
        process.send_signal(signal.SIGTERM)
        assert (process.wait(30), process.stderr.read()) == (0, "")


@pytest.mark.parametrize("sent", STALLS)
def test_a_silent_client_is_dropped(words, stall, scratch, monkeypatch, sent):
    monkeypatch.setattr("showtell.server.connections.SECONDS_OF_SILENCE", 0.05)
    with serving(words.path) as client:
        assert is_dropped(stall(client, sent))
        until(lambda: not any(scratch.iterdir()))


def test_a_client_that_waits_for_its_answer_is_never_dropped(words, stall, monkeypatch):
    monkeypatch.setattr("showtell.server.listening.most_connections", lambda: 1)
    held = Held()
    with (
        serving(words.path, lambda: served.Served(held, None, [])) as client,
        ThreadPoolExecutor() as pool,
    ):
        asked = pool.submit(client.post, "/tag", content="first")
        until(lambda: held.batches)
        assert is_dropped(stall(client, b""))
        held.go.set()
        assert asked.result().json()[0]["words"] == ["first"]


def test_the_longest_stalled_upload_gives_its_room_on_disk_to_a_new_one(
    scratch, client, red, stall
):
    stalled, size = [], 19_999
    for count in range(1, LARGEST_REQUESTS + 1):
        stalled.append(stall(client, UPLOAD + b"\r\n" + bytes(size)))
        until(lambda n=count: sum(one.stat().st_size for one in scratch.glob("*/*")) == n * size)
    assert client.post("/tag", content=red).json()[0]["words"] == ["red", "left"]
    assert stalled[0].recv(12) == b"HTTP/1.1 503"
    stalled[1].sendall(b"\0")
    assert stalled[1].recv(12) == b"HTTP/1.1 200"
    for connection in stalled:
        connection.close()
