import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from core import ShowtellError, TaskContext
from plugins.tasks.licon import logiqa
from plugins.tasks.licon.specs import TEXTS
from plugins.tasks.licon.topics import term_of, topic_of
from tests.listening import Listener

REAL = Path(__file__).parents[5] / "shared" / "data" / "logiqa2"
QUESTION = "According to the above definition, which fits?"


def line(name, passage=None, answer=3, question=QUESTION, options=("w", "x", "y", "z")):
    passage = passage or f"{name} refers to {hashlib.sha256(name.encode()).hexdigest()}."
    return json.dumps({"text": passage, "question": question, "options": options, "answer": answer})


def lines(prefix, count, *more):
    return "\n".join([*(line(f"{prefix}{n}") for n in range(count)), *more]).encode()


FILES = {"train.txt": lines("tr", 6), "dev.txt": lines("dv", 10), "test.txt": lines("te", 3)}


def stage_from(folder, files, **settings):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return TEXTS.create(settings).stages(TaskContext(data=folder))[0]


def concepts(piece, where=None):
    chosen = [True] * len(piece.questions) if where is None else where
    return {q.words[0] for q, keep in zip(piece.questions, chosen, strict=True) if keep}


def test_with_a_training_file_dev_validates_and_without_one_dev_is_cut(tmp_path):
    practice = stage_from(tmp_path, FILES).lessons[1]
    assert concepts(practice, practice.validation) == {f"dv{n}" for n in range(10)}
    (tmp_path / "train.txt").unlink()
    practice = stage_from(tmp_path, {}).lessons[1]
    assert (len(practice), practice.validation.sum()) == (10, 2)


def test_validation_examines_dev_and_never_shows_the_test_file(tmp_path):
    stage = stage_from(tmp_path, FILES, validation=True)
    assert concepts(stage.exams[0]) == {f"dv{n}" for n in range(10)}
    assert concepts(stage.lessons[1]) == {f"tr{n}" for n in range(6)}


def test_a_passage_of_the_exam_is_not_practised_even_if_it_is_reworded(tmp_path):
    passage = "Mimicry refers to an animal taking on the look of another so as to escape hunters."
    train = lines(
        "tr",
        6,
        line("", passage, answer=0),
        line("", passage.replace("Mimicry refers to", "Imitation means")),
        line("", "Mimicry is something else entirely."),
        line("other", question="Which weakens the argument?"),
    )
    files = {**FILES, "train.txt": train, "test.txt": lines("te", 3, line("", passage))}
    practice = stage_from(tmp_path, files).lessons[1]
    assert concepts(practice, ~practice.validation) == {f"tr{n}" for n in range(6)}


def test_chance_and_the_commonest_answer_are_marked_beside_the_score(tmp_path):
    files = {**FILES, "test.txt": lines("te", 3, line("first", answer=0))}
    marks = stage_from(tmp_path, files).exams[0].mark(np.zeros((4, 4), np.float32))
    means = {name: mark.values.mean() for name, mark in marks.items()}
    assert means == {"all": 0.25, "chance": 0.25, "majority": 0.75}


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        (["A.甲", "B乙", "C\uff0e丙", "D,丁"], ["甲", "乙", "丙", "丁"]),
        (
            ["A Cats purr", "B Dogs bark", "C Owls hoot", "D Go"],
            ["Cats purr", "Dogs bark", "Owls hoot", "Go"],
        ),
        (["A school", "Banks", "Cats", "D. Dogs"], ["A school", "Banks", "Cats", "Dogs"]),
        (["A robs B", "B robs C", "C robs D", "D robs A"], None),
    ],
)
def test_an_options_letter_is_dropped_and_its_first_word_is_kept(tmp_path, given, shown):
    (tmp_path / "one.txt").write_text(line("term", options=given))
    assert list(logiqa.read(tmp_path / "one.txt")[0].options) == (shown or given)


@pytest.mark.parametrize(
    "bad", ["{", "[]", '{"question": "Which fits the definition?"}', line("x", answer=4)]
)
def test_a_bad_line_is_named(tmp_path, bad):
    with pytest.raises(ShowtellError, match=r"Line 4 of .*test\.txt"):
        stage_from(tmp_path, {**FILES, "test.txt": lines("te", 3, bad)})


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ShowtellError, match=r"test_zh\.txt"):
        stage_from(tmp_path, FILES, language="zh")


@pytest.mark.parametrize(
    ("passage", "term", "topic"),
    [
        ("A price war refers to sellers in a market undercutting.", "price war", "economics"),
        ("惯犯:是指多次犯罪并受法律处罚的人。", "惯犯", "law"),
        ("When it rains for days on end and then stops, we sigh.", None, "general"),
    ],
)
def test_a_passages_term_and_topic_are_inferred(passage, term, topic):
    assert (term_of(passage), topic_of(passage)) == (term, topic)


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server of `files`, whose checksums stand in for the real ones."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(name := self.path.lstrip("/"))
            content = server.files.get(name, b"")
            self.send_response(200 if content else 404)
            self.send_header("Content-Length", str(len(content) + server.short_by))
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.short_by = dict(FILES), [], 0
    server.task = TEXTS.create({"mirror": f"http://127.0.0.1:{server.server_port}"})
    sums = {name: hashlib.sha256(FILES[name]).hexdigest() for name in ("dev.txt", "test.txt")}
    monkeypatch.setattr(logiqa, "SHA256", sums)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_the_files_are_downloaded_once_with_the_licence_shown_and_again_if_damaged(mirror):
    context = TaskContext(progress=Listener())
    assert "CC BY-NC-SA" in mirror.task.plan(context)[0]
    assert len(mirror.task.stages(context)[0].exams[0]) == 3
    assert "CC BY-NC-SA" in context.progress.said[0]
    assert not mirror.task.plan(context)
    (logiqa.cached_folder() / "dev.txt").write_text("damaged")
    mirror.task.stages(context)
    assert mirror.asked == ["train.txt", "dev.txt", "test.txt", "dev.txt"]


@pytest.mark.parametrize(
    ("files", "short_by", "message", "name"),
    [
        ({"dev.txt": lines("changed", 10)}, 0, "checksum", "dev.txt"),
        ({"train.txt": b""}, 0, "404.*--data", "train.txt"),
        ({"train.txt": b"<html>Sign in</html>"}, 0, "not a LogiQA question", "train.txt"),
        ({}, 10, "cut short", "train.txt"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(mirror, files, short_by, message, name):
    mirror.files |= files
    mirror.short_by = short_by
    with pytest.raises(ShowtellError, match=message):
        mirror.task.stages(TaskContext())
    assert not (logiqa.cached_folder() / name).exists()


@pytest.mark.skipif(not REAL.is_dir(), reason="needs a local copy of LogiQA 2.0")
@pytest.mark.parametrize(("language", "questions"), [("en", 188), ("zh", 191)])
def test_the_real_files_load_with_no_passage_on_both_sides(language, questions):
    stage = TEXTS.create({"language": language}).stages(TaskContext(data=REAL))[0]
    assert questions - 3 <= len(stage.exams[0]) <= questions  # A few are repeats.
    known, _, novel = stage.lessons
    assert not set(known.sentences.values()) & set(novel.sentences.values())
    name = logiqa.file_name("test", language)
    assert hashlib.sha256((REAL / name).read_bytes()).hexdigest() == logiqa.SHA256[name]
