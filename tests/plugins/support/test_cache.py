import hashlib

from plugins.support import cache as caching
from plugins.support.cache import json_digest, remembered, remembered_digest


def test_a_digest_of_json_is_as_stored_spaces_have_it():
    expected = hashlib.sha256(b'[{"a": 1, "b": "\\u00e9"}, false]').hexdigest()
    assert json_digest([{"b": "é", "a": 1}, False]) == expected


def test_a_result_is_made_again_only_when_its_file_is_damaged(tmp_path):
    path, results = tmp_path / "result", iter([b"first", b"second"])
    assert [remembered(path, results.__next__) for _ in range(2)] == [b"first", b"first"]
    path.write_bytes(path.read_bytes()[:-1])
    assert [remembered(path, results.__next__) for _ in range(2)] == [b"second", b"second"]


def test_a_large_file_is_read_again_only_when_it_or_its_note_has_changed(
    tmp_path, cache, monkeypatch
):
    path, reads = tmp_path / "weights", []
    path.write_bytes(content := bytes(2**24))
    digest = caching.file_digest
    monkeypatch.setattr(caching, "file_digest", lambda path: reads.append(path) or digest(path))
    expected = hashlib.sha256(content).hexdigest()
    assert (remembered_digest(path), remembered_digest(path), len(reads)) == (expected, expected, 1)
    (note,) = (cache / "digests").iterdir()
    note.write_bytes(note.read_bytes()[:-1] + b"x")
    assert remembered_digest(path) == expected
    path.write_bytes(content := b"1" + content[1:])
    assert remembered_digest(path) == hashlib.sha256(content).hexdigest()
