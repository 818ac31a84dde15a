"""Checks that a plugin keeps its contract. Every built-in passes them.

    @pytest.mark.parametrize("check", LEARNER_CHECKS)
    def test_it_keeps_the_contract(check):
        check(MY_SPEC, {"steps": 10})

A check raises AssertionError, naming the plugin, the rule and the fix. A check of an ability that
the plugin doesn't claim passes.
"""

from core.testing import learners, listing, memories, perceivers, tasks
from core.testing.trial import Check

LEARNER_CHECKS = tuple(Check("learner", rule) for rule in (*listing.RULES, *learners.RULES))
PERCEIVER_CHECKS = tuple(Check("perceiver", rule) for rule in (*listing.RULES, *perceivers.RULES))
MEMORY_CHECKS = tuple(Check("memory", rule) for rule in (*listing.RULES, *memories.RULES))
TASK_CHECKS = tuple(Check("task", rule) for rule in (*listing.RULES, *tasks.RULES))

__all__ = ["LEARNER_CHECKS", "MEMORY_CHECKS", "PERCEIVER_CHECKS", "TASK_CHECKS"]
