import tempfile
from pathlib import Path

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from starlette.exceptions import HTTPException

from showtell.server.multipart import images_in

NAMES = st.text(
    st.characters(codec="utf-8", min_codepoint=32, exclude_characters='"\\'), min_size=1
)


def parsed(body, content_type="multipart/form-data; boundary=x"):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "body")).write_bytes(body)
        return [(one.alias, one.content.read_bytes()) for one in images_in(path, content_type)]


def test_a_file_with_no_name_is_an_image_and_a_text_field_is_not(client, red):
    parts = [("a", (None, red)), ("note", (None, "été")), ("b", (None, b"text", "image/png"))]
    good, bad = client.post("/tag", files=parts).json()
    assert (good["path"], good["words"]) == ("-", ["red", "left"])
    assert bad == {"path": "-", "error": "not an image"}


@given(st.lists(st.tuples(NAMES, st.binary()), min_size=1, max_size=4))
def test_files_come_back_as_a_client_sent_them(files):
    request = httpx.Request("POST", "http://localhost", files=[("f", one) for one in files])
    assert parsed(request.read(), request.headers["content-type"]) == files


@given(st.integers(8, 73))
def test_a_body_that_is_cut_short_is_refused(length):
    body = (
        b'--x\r\nContent-Disposition: form-data; name="a"; filename="a"\r\n\r\n123456\r\n--x--\r\n'
    )
    assert parsed(body) == [("a", b"123456")]
    with pytest.raises(HTTPException, match="malformed"):
        parsed(body[:length])
