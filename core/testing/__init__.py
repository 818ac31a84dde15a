"""Checks that a plugin keeps its contract. Every built-in passes them.

    @pytest.mark.parametrize("check", LEARNER_CHECKS)
    def test_it_keeps_the_contract(check):
        check(MY_SPEC, {"steps": 10})

A check raises AssertionError, naming the plugin, the rule and the fix. A check of an ability that
the plugin doesn't claim passes.

Of ours, it may import only `core`.
"""

from inspect import isfunction
from types import ModuleType

from core.testing import discovery, learners, memories, perceivers, tasks
from core.testing.check import Check


def _checks(kind: str, rules: ModuleType) -> tuple[Check, ...]:
    """Each public function of `discovery` and of `rules` is a rule."""
    return tuple(
        Check(kind, rule)
        for module in (discovery, rules)
        for name, rule in vars(module).items()
        if isfunction(rule) and rule.__module__ == module.__name__ and not name.startswith("_")
    )


LEARNER_CHECKS = _checks("learner", learners)
PERCEIVER_CHECKS = _checks("perceiver", perceivers)
MEMORY_CHECKS = _checks("memory", memories)
TASK_CHECKS = _checks("task", tasks)

__all__ = ["LEARNER_CHECKS", "MEMORY_CHECKS", "PERCEIVER_CHECKS", "TASK_CHECKS"]
