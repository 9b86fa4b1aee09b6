import pytest
from ansible.errors import AnsibleFilterError

from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import DONE, PLAN, result_of, row

OWN, OWNED = (
    f"/var/lib/kubesweep/archive/a-long-namespace/{name * 9}-0b6f3a52-1c0e-4f53-9d7e-2f4c8a1e6b90/record.json"
    for name in ("driver", "executor")
)


@pytest.mark.parametrize("form", ["text", "md", "csv", "html"])
def test_reports_point_to_each_record(form):
    report = orphan_report(PLAN, form, result_of(deleted=[row(DONE, 0, record=OWN, cascade_records=[OWNED])]))
    assert (OWN in report, OWNED in report) == (True, True)


def test_a_damaged_pointer_is_refused():
    with pytest.raises(AnsibleFilterError, match="cascade_records cannot be 7"):
        orphan_report(PLAN, "text", result_of(deleted=[row(DONE, 0, cascade_records=7)]))
