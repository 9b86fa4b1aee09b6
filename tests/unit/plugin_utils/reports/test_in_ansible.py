"""The filters under a real ansible-playbook, whose arguments are not plain dicts and lists."""

import json

from plugins.filter.orphan_index import orphan_index
from plugins.filter.orphan_report import orphan_report
from plugins.plugin_utils._reports.formats import INDEX_FORMATS, REPORT_FORMATS
from tests.harness.ansible import Ansible
from tests.unit.plugin_utils.reports.samples import HOSTILE, everywhere, host_of


def test_a_playbook_gets_the_same_reports_and_evaluates_nothing(tmp_path):
    plan, result = everywhere(HOSTILE)
    hosts = {"east": host_of(plan, result), "west": {"error": HOSTILE}}
    ansible = Ansible(tmp_path)
    source = ansible.write_json({"plan": plan, "result": result, "hosts": hosts})
    expected = {
        **{
            f"given.plan | kubesweep.orphans.orphan_report('{format}', given.result, name='east')": orphan_report(
                plan, format, result, name="east"
            )
            for format in REPORT_FORMATS
        },
        **{
            f"given.hosts | kubesweep.orphans.orphan_index('{format}')": orphan_index(hosts, format)
            for format in INDEX_FORMATS
        },
    }
    load = {"set_fact": {"given": "{{ lookup('file', " + json.dumps(str(source)) + ") | from_json }}"}}
    shows = [{"debug": {"msg": "{{ " + expression + " | string }}"}} for expression in expected]

    _loaded, *shown = ansible.results([load, *shows])

    assert [each["msg"] for each in shown] == list(expected.values())
