import difflib
import json

import pytest

from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import (
    BARE,
    DONE,
    FAILED_RESULT,
    HOSTILE,
    LIVE,
    PLAN,
    UNPRINTABLE,
    everywhere,
    group,
    plan_of,
)


@pytest.mark.parametrize(
    "plan",
    [
        PLAN,
        plan_of([]),
        plan_of([group("empty", objects=[], from_a_later_release={"a": [1]})]),
        everywhere(HOSTILE + UNPRINTABLE + "é🙂")[0],
        {"error": HOSTILE},
    ],
)
def test_it_loads_again_unchanged(plan):
    assert json.loads(orphan_report(plan, "json", FAILED_RESULT, check_mode=True, name="east")) == plan


def test_a_new_group_adds_a_line_for_itself_and_one_for_each_object():
    before = orphan_report({**PLAN, "groups": [BARE, LIVE]}, "json").splitlines()
    after = orphan_report({**PLAN, "groups": [BARE, DONE, LIVE]}, "json").splitlines()
    changes = [line for line in difflib.ndiff(before, after) if line[0] in "+-"]
    assert [line[:22].split() for line in changes if "{" in line] == [
        ["+", '{"id":', '"ci/done"'],
        ["+", '{"kind":', '"Pod"'],
        ["+", '{"kind":', '"Serv'],
        ["+", '{"kind":', '"Secr'],
    ]
    assert len(changes) == 5
