import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks import Result
from benchmarks.cli import main
from benchmarks.report.mistakes import worst_mistakes
from core import Marks, Progress
from plugins.learners.ridge import Ridge
from tests import toys
from tests.showtell.words.outputs import test_page as browser

REPLICA = {"source": "replica", "version": 1, "fingerprint": "aa"}


@pytest.fixture(autouse=True)
def _folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    toys.install(monkeypatch)


def save(score, learner="ridge", **fields):
    """A result whose interval runs from 10 points below its score to 5 above."""
    usual = {
        "task": "sola-nc", "perceiver": "siglip", "profile": "standard", "seed": 0, "bridge": None,
        "settings": {}, "versions": {}, "data": REPLICA, "counts": {}, "seconds": {},
        "metrics": {"all": score}, "intervals": {"all": [score - 0.1, score + 0.05]},
    }  # fmt: skip
    return Result(learner=learner, **{**usual, **fields}).save(Path("results"))


def report(name):
    assert main(["report", "results", "-o", name]) == 0
    return Path(name).read_text("utf-8-sig")


def sheet(published=False):
    lines = csv.DictReader(report("report.csv").splitlines())
    return [line for line in lines if (line["status"] == "published") == published]


def picked(lines, *names):
    return [tuple(line[name] for name in names) for line in lines]


def test_seeds_are_averaged_and_a_repeated_seed_counts_once():
    save(0.1, finished="2026-01-01")
    for seed, score in enumerate((0.5, 0.6, 0.7)):
        save(score, seed=seed, finished="2026-01-02")
    figures = picked(sheet(), "value", "low", "high", "seed_deviation", "seeds")
    assert figures == [("0.6", "0.5", "0.65", "0.1", "3")]
    page = report("report.md")
    assert "60.0 (50.0 to 65.0)" in page
    assert "60.0 ± 10.0" in page


@pytest.mark.parametrize(
    ("change", "label"),
    [
        ({"profile": "quick"}, "The quick profile"),
        ({"perceiver": "clip"}, "clip, replica data v1"),
        ({"data": {**REPLICA, "source": "local"}}, "siglip, local data v1"),
        ({"data": {**REPLICA, "version": 2}}, "siglip, replica data v2"),
        ({"data": {**REPLICA, "fingerprint": "bb"}}, "sola-nc (data.fingerprint=bb)"),
        ({"space": {"weights": "cc"}}, "sola-nc (space.weights=cc)"),
        ({"settings": {"task": {"views": 2}}}, "sola-nc (task.views=2)"),
        ({"settings": {"perceiver": {"size": 224}}}, "sola-nc (perceiver.size=224)"),
        ({"settings": {"learner": {"alpha": 5}}}, "ridge (learner.alpha=5)"),
        ({"settings": {"bridge": {"cap": 9}}}, "ridge (bridge.cap=9)"),
        ({"bridge": "quiz"}, "ridge (bridge=quiz)"),
    ],
)
def test_nothing_else_is_averaged_and_the_difference_is_named(change, label):
    save(0.2)
    save(0.8, seed=1, **change)
    assert sorted(picked(sheet(), "value", "seeds")) == [("0.2", "1"), ("0.8", "1")]
    assert label in report("report.md")


def test_draws_from_one_source_are_averaged_and_plotted_against_photos_a_word():
    for seed, (shots, score) in enumerate([(1, 0.2), (1, 0.4), (None, 0.9), (10, 0.75)]):
        data = {"source": "local", "draws_from": "aa", "fingerprint": str(seed)}
        save(score, task="photos", seed=seed, data=data, settings={"task": {"shots": shots}})
    save(0.1, task="photos", data={**data, "draws_from": "bb"}, settings={"task": {"shots": 1}})
    found = picked(sheet(), "value", "seeds")
    assert sorted(found) == [("0.1", "1"), ("0.3", "2"), ("0.75", "1"), ("0.9", "1")]
    (plot,) = re.findall(r'<svg class="curves".*?</svg>', report("report.html"), re.DOTALL)
    assert re.findall(r'"middle">(\w+)', plot) == ["1", "10", "all"]
    assert re.findall(r"<title>([\d.]+)", plot) == ["30.0", "75.0", "90.0"]


@pytest.mark.parametrize("source", ["reconstruction", "generated"])
def test_seeds_that_generate_their_own_data_are_pooled_until_the_generator_changes(source):
    for seed, score in enumerate((0.5, 0.6, 0.7)):
        save(score, seed=seed, data={"source": source, "fingerprint": f"f{seed}"})
    assert picked(sheet(), "value", "seed_deviation", "seeds") == [("0.6", "0.1", "3")]
    assert "fingerprint" not in report("report.md")
    save(0.9, "lda", data={"source": source, "fingerprint": "other"})
    assert {line["seeds"] for line in sheet()} == {"1"}


def save_answers(learner, right, **fields):
    return save(right / 20, learner, marks={"all": Marks(np.arange(20) < right)}, **fields)


def test_each_learner_is_tested_against_the_best_or_the_one_that_is_named(capsys):
    for learner, right in (("ridge", 18), ("lda", 8), ("enc", 17)):
        save_answers(learner, right)
    save(0.1, "older")
    tests = picked(sheet(), "learner", "against", "difference")
    assert tests == [
        ("enc", "ridge", "-0.05"), ("lda", "ridge", "-0.5"), ("older", "", ""), ("ridge", "", "")
    ]  # fmt: skip
    for name in ("report.md", "report.html", "report.tex"):
        assert re.search(r"-50.0 \(-7[05].0 to -(25|30).0\)", report(name))
    assert main(["report", "results", "-o", "lda.md", "--against", "lda"]) == 0
    assert re.search(r"enc +\| lda +\| 1 +\| \+45.0", Path("lda.md").read_text("utf-8"))
    assert main(["report", "results", "--against", "rigde"]) == 2
    assert "Did you mean 'ridge'" in capsys.readouterr().err


def test_latex_names_the_model_size_and_data_and_keeps_a_users_text_as_text():
    about = {
        "settings": {"perceiver": {"model": "my_model"}},
        "space": {"size": 224},
        "data": {"source": "local", "path": "/home/me/birds/labels.csv"},
    }
    for seed, score in enumerate((0.5, 0.6, 0.7)):
        save(score, r"[a]&\input{x}%", seed=seed, **about)
    page = report("report.tex")
    assert r"siglip (my\_model) at 224 px, birds/labels.csv" in page
    assert re.search(r"\{\[\}a\{\]\}\\&\\textbackslash\{\}input\\\{x\\\}\\% +& 3 +& 60.0 \$", page)
    assert re.findall(r"\\(\w+rule|hline)", page) == ["toprule", "midrule", "bottomrule"]


def test_a_learner_keeps_one_row_across_its_native_and_bridged_cells():
    save(0.5)
    save(0.7, task="licon-a", bridge="compose", settings={"bridge": {"strict": True}})
    row = next(line for line in report("report.md").splitlines() if line.startswith("| ridge"))
    cells = [cell.strip() for cell in row.split("|")[1:-1]]
    assert cells == ["ridge", "70.0 (60.0 to 75.0) via compose", "50.0 (40.0 to 55.0)"]


def test_published_figures_stand_apart_and_only_for_the_tasks_that_were_run():
    save(0.5, task="licon-t")
    assert picked(sheet(published=True), "learner", "value", "data_source") == [
        ("EnC", "0.3415", "original"),
        ("RoBERTa.C", "0.3267", "original"),
    ]
    for name in ("report.md", "report.html"):
        ours, theirs = report(name).split("Published figures, on the original data")
        assert ("34.15" in ours, "34.15" in theirs) == (False, True)


def test_a_sweeps_failed_and_na_cells_keep_their_places_and_reasons(monkeypatch):
    fit = Ridge.fit

    def unlucky(self, lesson, words, context):
        if self.settings.alpha == 100 or context.seed == 1:
            raise RuntimeError("out of luck")
        return fit(self, lesson, words, context)

    monkeypatch.setattr(Ridge, "fit", unlucky)
    Path("plan.toml").write_text(
        "tasks = 'toy'\n[[grid]]\nlearners = ['ridge', 'pick']\n"
        "[[grid]]\nlearners = 'ridge'\nseeds = [0, 1]\nsettings.learner.alpha = 1"
    )
    assert main(["sweep", "plan.toml"]) == 1
    lines = [line for line in sheet() if line["metric"] in ("", "all")]
    assert picked(lines, "learner", "learner_variant", "status", "value") == [
        ("pick", "", "n/a", ""),
        ("ridge", "learner.alpha=1.0", "measured", "1.0"),
        ("ridge", "learner.alpha=100.0", "failed", ""),
    ]
    assert len(set(picked(lines, "task_variant", "data_fingerprint"))) == 1
    assert "asks a learner to score" in lines[0]["note"]
    assert lines[1]["note"] == "Seed 1 failed. RuntimeError: out of luck"
    assert "(1 failed)" in report("report.md")
    assert "out of luck" in report("report.html")

    monkeypatch.setattr(Ridge, "fit", fit)
    main(["run", "--learner", "ridge", "--task", "toy"])
    assert "failed" not in {line["status"] for line in sheet()}


def test_a_failure_of_plugins_that_are_not_installed_here_is_still_shown():
    save(0.5, task="theirs")
    record = {"learner": "x", "task": "theirs", "perceiver": None, "status": "failed", "why": "No."}
    Path("results/unfinished.jsonl").write_text(json.dumps(record))
    assert picked(sheet(), "learner", "status", "perceiver")[1] == ("x", "failed", "siglip")


def test_names_stay_text_in_a_spreadsheet_and_in_markdown():
    save(0.5, "=1+1", metrics={"all": 0.5, "@红|<b>": 0.25, "forgetting": -0.125})
    assert picked(sheet(), "learner", "metric", "value")[1:] == [
        ("'=1+1", "'@红|<b>", "0.25"),
        ("'=1+1", "forgetting", "-0.125"),
    ]
    assert Path("report.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert r"@红\|\<b\>" in report("report.md")


def named(thing, truth, chosen, margin):
    scores = {truth: 1.0, chosen: 1.0 + margin}
    return {
        "object": thing,
        "truth": [truth],
        "predicted": [chosen],
        "right": False,
        "scores": scores,
    }


def test_the_worst_mistakes_of_each_exam_come_first_and_each_confusion_once():
    choice = {"question": "Which?", "object": {"size": 3}, "truth": "x.png", "predicted": "y.png"}
    records = [
        named("a.png", "red", "blue", 0.1),
        named("b.png", "cube", "cone", 0.5),
        named("c.png", "red", "blue", 0.9),
        {**choice, "right": False, "answer": 2, "scores": [0.0, 0.9, 0.2]},
        {**named("d.png", "red", "red", 5), "right": True},
        {**named("e.png", "ring", "ball", 0.01), "exam": "another"},
    ]
    worst = worst_mistakes(save(0.5, predictions=records), Progress())
    assert [mistake.subject.text for mistake in worst] == ["c.png", "e.png", "size: 3", "b.png"]
    assert worst[2].truth.picture == Path("x.png")


def test_damaged_files_are_named_and_the_rest_is_reported(capsys):
    save(0.5).path.with_suffix(".predictions.jsonl").write_text("{")
    save(0.5, "odd", settings=[])
    Path("results/notes.json").write_text("[]")
    Path("results/unfinished.jsonl").write_text("\n{}\n")
    assert "50.0" in report("report.html")
    err = capsys.readouterr().err
    for name in ("predictions of", "_odd_", "notes.json", "Line 2 of"):
        assert err.count(name) == 1


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["absent"], 1, "no folder absent"),
        (["."], 1, "holds no results"),
        ([".", "-o", "report.pdf"], 2, ".html, .md, .tex or .csv"),
    ],
)
def test_a_mistake_gets_one_message_and_no_file(arguments, code, message, capsys, tmp_path):
    assert main(["report", *arguments]) == code
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not any(tmp_path.iterdir())


INSPECTOR = """<!doctype html><iframe src="page.html" width="360" height="600"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const sortedBy = (column) => {
    all(".overview button")[column].click();
    return all(".overview tbody th").map((name) => name.innerText).join(" ");
  };
  const [dot, axis] = [all("circle")[0], all(".plot svg")[0]].map((e) => e.getBoundingClientRect());
  document.querySelector("pre").textContent = JSON.stringify({
    orders: [2, 2, 0, 0].map(sortedBy),
    bridged: all(".overview .bridged").map((mark) => mark.closest("td").dataset.value),
    dot: Math.round(100 * (dot.x + dot.width / 2 - axis.x) / axis.width),
    mistakes: all("figure").map((figure) => figure.innerText),
    pictures: all("img").map((image) => [image.alt, image.naturalWidth]),
    addresses: all("[src], [href]:not([href^='#'])").map((e) => (e.src || e.href).slice(0, 5)),
    injected: all("b, i").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};</script>"""


@pytest.mark.skipif(not browser.CHROMIUM, reason="Chromium is not on PATH")
def test_the_page_sorts_stands_alone_fits_a_phone_and_shows_names_as_text(
    monkeypatch, tmp_path, capsys
):
    word, photo = '<b>红</b> & "co"', tmp_path / f'"><i>{"long" * 30}.png'
    Image.new("RGB", (640, 320), "red").save(photo)
    records = [named(str(photo), word, "blue", 2), named(str(tmp_path / "gone.png"), "a", "b", 1)]
    save(0.9, "b", predictions=records)
    save(0.12, "a")
    save(0.5, "d", bridge="quiz")
    save(0.3, "c", task="photos", metrics={"all": 0.3, word: 0.5})
    assert str(tmp_path) not in report("page.html")
    assert "could not be read: 1" in capsys.readouterr().err
    photo.unlink()

    monkeypatch.setattr(browser, "INSPECTOR", INSPECTOR)
    shown = browser.inspect(tmp_path)
    pictured, gone = shown.pop("mistakes")
    assert (word in pictured, "gone.png" in gone) == (True, True)
    assert shown == {
        "orders": ["b d a c", "a d b c", "a b c d", "d c b a"],
        "bridged": ["0.5"],
        "dot": 30,
        "pictures": [[photo.name, 160]],
        "addresses": ["data:"],
        "injected": 0,
        "overflow": 0,
    }
