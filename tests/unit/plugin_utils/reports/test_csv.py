import csv
import io

import pytest

from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import (
    DONE,
    FAILED_RESULT,
    PLAN,
    TEAMS_PLAN,
    everywhere,
    group,
    member,
    plan_of,
    result_of,
    row,
)


def rows(plan: dict, result: dict | None = None, **options: object) -> list[dict]:
    return list(csv.DictReader(io.StringIO(orphan_report(plan, "csv", result, **options)), strict=True))


def test_each_object_is_a_row_with_its_outcome():
    table = rows(PLAN, FAILED_RESULT, name="east")
    assert [each["outcome"] for each in table] == ["errors", *["deleted"] * 3, "", "", "", "blocked", "", ""]
    assert (table[0]["uid"], table[0]["job_id"], table[0]["outcome_detail"]) == ("", "", "secrets is forbidden")
    assert list(table[7].items())[:21] == list(
        {
            "host": "east",
            "server": "https://k8s.example:6443",
            "scanned_at": "2026-01-01T00:00:00Z",
            "namespace": "ml",
            "group": "ml/stuck",
            "job_id": "stuck",
            "state": "orphaned",
            "reason": "stuck",
            "detail": "Pending for 2d",
            "age_seconds": "172800",
            "namespace_terminating": "false",
            "kind": "Pod",
            "api_version": "v1",
            "name": "stuck",
            "uid": "uid-Pod-stuck",
            "action": "delete",
            "object_reason": "",
            "object_detail": "",
            "outcome": "blocked",
            "outcome_reason": "wait_timeout",
            "outcome_detail": "Still there; node gpu-1; finalizers example.com/hold",
        }.items()
    )


def test_a_blocking_pod_that_the_plan_lacks_gets_a_row_and_its_namesake_keeps_its_own():
    table = rows(plan_of([DONE]), result_of(deleted=[row(DONE, 0)], blocked=[row(DONE, 0, uid="new")]))
    pods = [(each["uid"], each["action"], each["outcome"]) for each in table if each["kind"] == "Pod"]
    assert pods == [("uid-Pod-done", "delete", "deleted"), ("new", "", "blocked")]


def test_an_object_keeps_its_own_reason():
    pull = member("Secret", "pull", "keep", reason="in_use", detail="CronJob nightly")
    [only] = rows(plan_of([group("a", objects=[pull], namespace_terminating=True)]))
    assert (only["reason"], only["object_reason"], only["object_detail"]) == ("finished", "in_use", "CronJob nightly")
    assert only["namespace_terminating"] == "true"


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("+1", "'+1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("\t\r=1", "'  =1"),
        ("\uff1d1", "'\uff1d1"),
        ("a;=1", "a;'=1"),
        ('a, "b"; c-d=e', 'a, "b"; c-d=e'),
    ],
)
def test_no_cell_starts_a_formula(text, cell):
    [only] = rows(*everywhere(text), name=text, report=text)
    fixed = ("scanned_at", "state", "age_seconds", "namespace_terminating", "outcome", "due_at", "monthly_cost")
    mixed = ("outcome_detail", "device_names", "scope")
    skipped = (*fixed, *mixed, "ended_exit_code", *(column for column in only if column.startswith("holds_")))
    assert {value for column, value in only.items() if column not in skipped} == {cell}
    assert only["outcome_detail"].startswith(cell)
    assert only["device_names"].startswith(cell)
    pieces = [piece for each in (*only, *only.values()) for piece in each.split(";")]
    assert not [piece for piece in pieces if piece.lstrip().startswith(tuple("=+-@\uff1d"))]


def test_a_failed_scan_is_one_row_under_the_same_header():
    [only] = rows({"error": "=refused"}, name="east")
    assert list(only) == list(rows(PLAN)[0])
    assert {key: value for key, value in only.items() if value} == {
        "host": "east",
        "state": "error",
        "detail": "'=refused",
    }


def test_the_facts_follow_the_first_columns():
    pod = next(each for each in rows(TEAMS_PLAN, report="nightly") if each["name"] == "oom")
    assert list(pod.items())[21:] == [
        ("report", "nightly"),
        ("scope", "all namespaces; policies training, spark, rest"),
        ("policy", "rest"),
        ("due_at", ""),
        ("holds_cpu", ""),
        ("holds_memory_bytes", ""),
        ("holds_storage_bytes", "107374182400"),
        ("holds_node_ports", ""),
        ("holds_load_balancers", ""),
        ("holds_devices", ""),
        ("device_names", ""),
        ("monthly_cost", "10.5"),
        ("ended_reason", "OOMKilled"),
        ("ended_exit_code", "137"),
        ("ended_node", "node-1"),
        ("rule", ""),
        ("label:team", "web"),
    ]


def test_a_column_of_amounts_can_be_summed():
    table = rows(TEAMS_PLAN)
    orphans = [each for each in table if each["state"] == "orphaned"]
    assert sum(float(each["monthly_cost"] or 0) for each in orphans) == TEAMS_PLAN["summary"]["monthly_cost"]
    assert [(each["holds_devices"], each["device_names"]) for each in table if each["holds_devices"]] == [
        ("2", "nvidia.com/gpu=2")
    ]
    assert {each["due_at"] for each in table if each["state"] == "retained"} == {"2026-01-01T00:50:00Z"}
