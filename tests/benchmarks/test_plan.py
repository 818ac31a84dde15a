from benchmarks.plan import read_plan


def test_a_plan_that_was_pasted_from_a_page_is_read(tmp_path):
    lines = [
        "learners =\u00a0'ridge'",
        'tasks = "toy"',
        'data = "my\u00a0set"',
        'profile = "Quick"',
    ]
    (path := tmp_path / "plan.toml").write_text("\n".join(["```toml", *lines, "```"]), "utf-8")
    (cell,) = read_plan(path)
    assert (cell.job.learner, cell.job.profile) == ("ridge", "quick")
    assert cell.job.data == tmp_path / "my\u00a0set"
