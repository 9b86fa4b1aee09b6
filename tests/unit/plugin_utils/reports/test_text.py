from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import DONE, PLAN, STUCK, group, plan_of, result_of, row

SETTINGS = {"preset": "spark", "all_namespaces": True, "exclude_namespaces": ["kube-*"], "label_selectors": ["a", "!b"]}


def test_a_scan():
    assert orphan_report(plan_of([DONE, STUCK], settings=SETTINGS)).splitlines() == [
        "Cluster https://k8s.example:6443 (context prod) at 2026-01-01T00:00:00Z",
        "Scope: all namespaces but kube-*; preset spark; selectors a, !b",
        "2 groups: 2 orphaned, 0 retained, 0 active, 0 protected, 0 terminating; 6 objects to delete",
        "",
        "GROUP     STATE     REASON    AGE  OBJECTS                      DETAIL",
        "ci/done   orphaned  finished  3h   delete Pod, Service, Secret  Succeeded 3h ago; succeeded_ttl is 1h",
        "ml/stuck  orphaned  stuck     2d   delete Pod, Service, Secret  Pending for 2d",
    ]


def test_a_delete_leads_with_what_failed_and_what_went():
    plan = plan_of([DONE, STUCK, group("live", state="active")], settings={"namespaces": ["ci", "ml"]})
    result = result_of("1 writes failed", deleted=[row(DONE, 0), row(DONE, 1)], errors=[row(STUCK, 0, message="No")])

    lines = orphan_report(plan, result=result).splitlines()

    assert lines[:2] == ["Result: 2 deleted, 1 failed", "Failed: 1 writes failed"]
    assert lines[3] == "Scope: namespaces ci, ml; preset none"
    assert [line for line in lines[4:] if "/" in line] == [
        "ml/stuck  Pod stuck  failed  No",
        "ci/done  Pod, Service  deleted  finished: Succeeded 3h ago; succeeded_ttl is 1h",
        "ci/live  active  finished  3h   keep Pod, Service, Secret  Succeeded 3h ago; succeeded_ttl is 1h",
    ]


def test_a_refused_delete_is_not_nothing_to_do():
    for result in (result_of("It is too old"), {"failed": True, "msg": "It is too old"}):
        assert orphan_report(PLAN, result=result).startswith("Result: nothing was deleted\nFailed: It is too old\n")
