from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import (
    DONE,
    OOM,
    PLAN,
    RECENT,
    STRAY,
    STUCK,
    TEAMS_PLAN,
    failed_pod,
    group,
    large_teams_plan,
    member,
    plan_of,
    result_of,
    row,
    with_facts,
)

SETTINGS = {"preset": "spark", "all_namespaces": True, "exclude_namespaces": ["kube-*"], "label_selectors": ["a", "!b"]}


def test_a_scan():
    assert orphan_report(plan_of([DONE, STUCK], settings=SETTINGS)).splitlines() == [
        "Cluster https://k8s.example:6443 (context prod) at 2026-01-01T00:00:00Z",
        "Scope: all namespaces but kube-*; preset spark; selectors a, !b",
        "2 groups: 2 orphaned, 0 retained, 0 active, 0 protected, 0 terminating; 6 objects to delete",
        "Reclaimable: 2 nvidia.com/gpu, 10.5 CPU, 1.5 GiB memory, 1 node port",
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
    assert [line for line in lines[4:] if line.startswith(("ci/", "ml/"))] == [
        "ml/stuck  Pod stuck  failed  No",
        "ci/done  Pod, Service  deleted  finished: Succeeded 3h ago; succeeded_ttl is 1h",
        "ci/live  active  finished  3h   keep Pod, Service, Secret  Succeeded 3h ago; succeeded_ttl is 1h",
    ]


def test_a_refused_delete_is_not_nothing_to_do():
    for result in (result_of("It is too old"), {"failed": True, "msg": "It is too old"}):
        assert orphan_report(PLAN, result=result).startswith("Result: nothing was deleted\nFailed: It is too old\n")


def test_policies_teams_and_prices():
    assert orphan_report(TEAMS_PLAN).splitlines()[3:] == [
        "Reclaimable: 2 nvidia.com/gpu, 8 CPU, 64 GiB memory, 100 GiB storage; 4,210.50 a month",
        "Orphans by policy: rest 2, training 1",
        "Orphans by team: vision 1 (4,200.00 a month), web 1 (10.50 a month), (none) 1",
        "Orphans by failure: OOMKilled 1",
        "",
        "GROUP       STATE     REASON     AGE   POLICY    TEAM    HOLDS                     COST/MONTH  "
        "OBJECTS                            DETAIL",
        "ci/oom      orphaned  finished   2d1h  rest      web     100 GiB disk              10.50       "
        "delete Pod, PersistentVolumeClaim  Failed 2d ago; OOMKilled, exit 137, on node-1",
        "ci/stray    orphaned  finished   3h    rest                                                    "
        "delete Pod, Service, Secret        Succeeded 3h ago",
        "ml-a/train  orphaned  inactive   2d2h  training  vision  2 gpu, 8 CPU, 64 GiB RAM  4,200.00    "
        "delete Pod, Service, Secret        Not an active id",
        "ci/recent   retained  retention  3h    rest      vision  1 LB                      18.00       "
        "keep Pod, Service, Secret          Succeeded 10m ago; due in 50m",
        "ci/live     active    running    4d3h  spark     data    0.5 CPU                   10.00       "
        "keep Pod, Service, Secret          Pod live is Running",
        "",
        "EXPLAINED      GROUP      STATE     WHY",
        "ci/Pod/recent  ci/recent  retained  retention: Too new",
        "ci/Pod/typo                         not_found: It does not exist",
    ]


def test_one_policy_and_nothing_held_add_no_column_and_no_line():
    lines = orphan_report(with_facts([STRAY], [{"name": "rest"}])).splitlines()
    assert (lines[3], lines[4].split()) == ("", ["GROUP", "STATE", "REASON", "AGE", "OBJECTS", "DETAIL"])


def test_what_was_deleted_keeps_its_facts():
    lines = orphan_report(TEAMS_PLAN, result=result_of(deleted=[row(OOM, 0)])).splitlines()
    assert lines[4:6] == [
        "GROUP   POLICY  TEAM  HOLDS         COST/MONTH  OBJECTS  RESULT   WHY",
        "ci/oom  rest    web   100 GiB disk  10.50       Pod      deleted  "
        "finished: Failed 2d ago; OOMKilled, exit 137, on node-1",
    ]


def test_several_failed_pods_are_counted_by_reason():
    pods = [failed_pod("a", "Evicted"), failed_pod("b", None), failed_pod("c", "Evicted")]
    report = orphan_report(with_facts([{**OOM, "objects": pods}], [{"name": "rest"}]))
    assert "Orphans by failure: Evicted 1, Unknown 1\n" in report
    assert report.endswith("Failed 2d ago; 2 x Evicted, 1 x Unknown\n")


def test_a_retained_group_without_a_date_is_not_due():
    assert "due" not in orphan_report(with_facts([{**RECENT, "due_at": None}], [{"name": "rest"}]))


def test_a_large_plan_stays_short():
    lines = orphan_report(large_teams_plan(500)).splitlines()
    assert (len(lines), lines[-1]) == (60, "... and 450 more")
    assert lines[5].endswith(" and 36 more")


def test_after_a_delete_nothing_reads_as_pending_and_what_went_has_its_own_reason():
    freed = member("Service", "a", reason="delete_on_finish", detail="Its pods have finished")
    kept = group("a", state="retained", objects=[member("Pod", "a", "keep"), freed])

    text = orphan_report(plan_of([kept]), "text", result_of(deleted=[row(kept, 1)]))

    assert "deleted  delete_on_finish: Its pods have finished\n" in text
    assert "The scan found 1 group: 0 orphaned, 1 retained, 0 active, 0 protected, 0 terminating\n" in text
