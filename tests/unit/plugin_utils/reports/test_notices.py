import pytest

from plugins.filter.orphan_index import orphan_index
from plugins.filter.orphan_report import orphan_report
from plugins.plugin_utils._reports.formats import REPORT_FORMATS
from tests.unit.plugin_utils.reports.samples import (
    CLEAN_RESULT,
    NOTICED,
    PLAN,
    group,
    host_of,
    member,
    plan_of,
    result_of,
    row,
)

RECOVERED = group("well", state="active", reason="running", objects=[member("Pod", "well", "withdraw")])
STRANDED = group("lost", reason="dead_node", objects=[member("Pod", "lost", "force")])
NOTICES = plan_of([NOTICED, RECOVERED, STRANDED])
RESULT = result_of(announced=[row(NOTICED, 0)], withdrawn=[row(RECOVERED, 0)])


@pytest.mark.parametrize(
    ("format", "phrases"),
    [
        ("text", ["notice (sidecar)", "due in 7d", "announce Pod", "withdraw Pod", "force Pod"]),
        ("md", ["1 group under notice", "notice (sidecar)", "1 to announce", "1 to take off", "1 to delete by force"]),
        ("csv", [",announce,", ",sidecar\n"]),
        ("prom", ["kubesweep_groups_under_notice 1\n"]),
        ("brief", ["1 group under notice"]),
    ],
)
def test_a_plan(format, phrases):
    text = orphan_report(NOTICES, format)
    assert [phrase for phrase in phrases if phrase not in text] == []


@pytest.mark.parametrize(
    ("format", "done", "predicted"),
    [
        ("text", "Pod      announced", "would be announced"),
        ("md", "1 object announced, 1 taken off notice", "1 object would be announced, 1 would be taken off notice"),
        ("csv", ",withdrawn,", ",would_withdraw,"),
        ("prom", 'delete_objects{outcome="announced"} 1', 'predicted_objects{outcome="would_announce"} 1'),
    ],
)
def test_a_result_and_a_prediction(format, done, predicted):
    assert done in orphan_report(NOTICES, format, RESULT)
    assert predicted in orphan_report(NOTICES, format, RESULT, check_mode=True)


def test_a_result_without_the_lists_renders_as_one_with_empty_lists():
    def without(mapping):
        return {name: value for name, value in mapping.items() if name not in ("announced", "withdrawn")}

    old = {**without(CLEAN_RESULT), "summary": without(CLEAN_RESULT["summary"])}
    for format in REPORT_FORMATS:
        assert orphan_report(PLAN, format, old) == orphan_report(PLAN, format, CLEAN_RESULT)
    assert orphan_index({"a": host_of(PLAN, old)}) == orphan_index({"a": host_of(PLAN, CLEAN_RESULT)})
