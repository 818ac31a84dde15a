"""`watch`, on folders and on streams from loopback."""

import base64
import io
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from showtell.watching import changes
from showtell.words.answers import Answer, DetectedObject
from tests.showtell.clips import picture
from tests.showtell.swatches import night


def jpeg(colour):
    """The swatch, beside a black margin."""
    (image := Image.new("RGB", (96, 64))).paste(Image.fromarray(picture(colour)), (32, 0))
    image.save(content := io.BytesIO(), "JPEG")
    return content.getvalue()


@contextmanager
def camera(scene):
    """It shows `scene["colour"]` to me:secret, and hangs up when that changes."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            known = (
                self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"
            )
            self.send_response(302 if "moved" in self.path else 200 if known else 401)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            colour, head = scene["colour"], b"--f\r\nContent-Type: image/jpeg\r\n\r\n"
            for _ in range(1500 * known):
                if colour != scene["colour"]:
                    break
                self.wfile.write(head + jpeg(colour) + b"\r\n")
                time.sleep(0.02)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"127.0.0.1:{server.server_port}", asked
        finally:
            scene["colour"] = None
            server.shutdown()


def test_a_stream_is_cropped_and_followed_over_a_cut(words, capsys):
    with camera(scene := {"colour": "red"}) as (host, _):
        address = f"http://me:secret@{host}/live?key=secret"
        with closing(words.watch(address, crop=(32, 0, 96, 64), hold=0.2)) as answers:
            first = next(answers)
            scene["colour"] = "blue"
            second = next(answers)
    assert (first.guesses["colour"], second.guesses["colour"]) == ("red", "blue")
    assert (first.path, first.guesses["side"]) == (f"http://{host}", "left")
    assert "Lost" in (said := capsys.readouterr().err)
    assert "secret" not in said


def test_a_mistake_is_one_message_with_no_password_and_no_redirect_is_followed(showtell, words):
    with camera({"colour": "red"}) as (host, asked):
        for code, *arguments in [
            (1, words.path, f"http://me:secret2@{host}/"),
            (1, words.path, f"http://me:secret@{host}/moved"),
            (2, words.path, f"http://me:1/secret@{host}/"),
            (2, words.path, f"me:secret@{host}"),
            (2, words.path, f"http://me:secret@{host}/", "--crop=0,0,500,500"),
            (2, words.path, f"http://me:secret@{host}/", "--crop=9,9,1,1"),
            (2, words.path, f"http://me:secret@{host}/", "--hold=nan"),
            (2, f"http://me:secret@{host}/", words.path),
        ]:
            ran = showtell("watch", *arguments)
            assert (ran.code, ran.err.count("Error"), "secret" in ran.err) == (code, 1, False)
    assert "/elsewhere" not in asked


def test_only_a_change_that_holds_is_reported_and_a_count_is_a_change():
    fields = {"box": (0, 0, 1, 1), "score": 1, "objectness": 1, "scores": {}, "chances": {}}
    car = DetectedObject(words=["car"], labelled=[], **fields)
    counts = [1, 1, 1, 2, 1, 1, 1, 2, 2, 2, 2]
    answers = (Answer("", ["car"], objects=[car] * n, time=at / 2) for at, n in enumerate(counts))
    assert [(one.time, len(one.objects)) for one in changes._changes(answers, 1)] == [
        (1, 1),
        (4.5, 2),
    ]


def test_a_folders_files_are_taken_once_whole_and_unsure_ones_are_kept(words, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    Image.fromarray(picture("red")).save(whole := tmp_path / "whole.png")
    night("top", 0).save(inbox / "old.png")
    with closing(words.watch(inbox, keep=tmp_path / "kept")) as answers:
        assert next(answers).unfamiliar
        (inbox / "new.png").write_bytes(whole.read_bytes()[:200])
        threading.Timer(1, (inbox / "new.png").write_bytes, [whole.read_bytes()]).start()
        answer = next(answers)
    assert (answer.photo.name, answer.words) == ("new.png", ["red", "left"])
    assert [Image.open(one).size for one in (tmp_path / "kept").iterdir()] == [(16, 16)]
    with pytest.raises(Exception, match="would be watched too"):
        words.watch(inbox, keep=inbox / "kept")
