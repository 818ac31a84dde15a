import pytest
from showtell_example import FLAGS, NEAREST_MEAN

from core.testing import LEARNER_CHECKS, TASK_CHECKS


@pytest.mark.parametrize("check", LEARNER_CHECKS)
def test_the_learner_keeps_the_contract(check):
    check(NEAREST_MEAN)


@pytest.mark.parametrize("check", TASK_CHECKS)
def test_the_task_keeps_the_contract(check):
    check(FLAGS)
