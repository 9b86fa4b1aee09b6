import copy
import re
from collections.abc import Iterator

import pytest
from ansible.errors import AnsibleFilterError

from plugins.filter.orphan_index import orphan_index
from plugins.filter.orphan_report import orphan_report
from plugins.module_utils._plan import schema
from plugins.plugin_utils._reports.formats import REPORT_FORMATS
from tests.unit.plugin_utils.reports.samples import EXPLANATIONS, OOM, POLICIES, RECENT, host_of, with_facts

SOUND = with_facts([OOM, RECENT], POLICIES[:2], ["team"], explanations=EXPLANATIONS[:1])


def damaged(path: tuple, value: object) -> dict:
    holder = plan = copy.deepcopy(SOUND)
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = value
    return plan


def paths(value: object) -> Iterator[tuple]:
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, child in children:
        yield (step,)
        yield from ((step, *path) for path in paths(child))


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (("groups", 0, "policy"), 7, "plan.groups[0].policy cannot be 7"),
        (("groups", 1, "due_at"), "soon", "plan.groups[1].due_at cannot be 'soon'"),
        (("groups", 0, "holds", "cpu"), "8", "plan.groups[0].holds.cpu cannot be '8'"),
        (("groups", 0, "labels", "team"), 1, "plan.groups[0].labels['team'] cannot be 1"),
        (("groups", 0, "labels"), {1: "a"}, "a key of plan.groups[0].labels cannot be 1"),
        (("groups", 0, "monthly_cost"), float("nan"), "plan.groups[0].monthly_cost cannot be nan"),
        (("groups", 0, "objects", 0, "ended", "exit_code"), True, "objects[0].ended.exit_code cannot be True"),
        (("summary", "by_label", "team", "web"), {}, "plan.summary.by_label['team']['web'].orphaned is missing"),
        (("settings", "policies", 1), {}, "plan.settings.policies[1].name is missing"),
        (("settings", "report_by"), "team", "plan.settings.report_by cannot be 'team'"),
        (("explanations", 0), "why", "plan.explanations[0] cannot be 'why'"),
    ],
)
def test_the_error_names_the_damaged_key(path, value, complaint):
    with pytest.raises(AnsibleFilterError, match=re.escape(complaint)):
        orphan_report(damaged(path, value), "md")


@pytest.mark.parametrize(
    "value", [None, "", "x", 0, -1, 10**400, float("inf"), [], [1], {}, {"a": 1}], ids="{!r:.8}".format
)
def test_any_damage_is_rendered_or_refused_and_never_a_traceback(value):
    refused = rendered = 0
    for path in paths(SOUND):
        try:
            rendered += all(orphan_report(damaged(path, value), format) for format in REPORT_FORMATS)
        except AnsibleFilterError:
            refused += 1
    assert refused
    assert refused + rendered == len(list(paths(SOUND)))


def test_the_index_refuses_a_damaged_cost():
    with pytest.raises(AnsibleFilterError, match=re.escape("hosts['a'].summary.monthly_cost cannot be 'much'")):
        orphan_index({"a": host_of(damaged(("summary", "monthly_cost"), "much"))})


def test_of_the_facts_the_delete_checks_only_the_policy():
    plan = damaged(("groups", 0, "holds"), "much")
    plan["groups"][1]["policy"] = 7
    with pytest.raises(schema.ShapeError, match=re.escape("plan.groups[1].policy cannot be 7")):
        schema.check(plan, schema.PLAN, "plan", "delete")
