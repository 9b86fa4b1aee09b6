from prometheus_client.parser import text_string_to_metric_families

from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import (
    CLEAN_RESULT,
    FAILED_RESULT,
    HOSTILE,
    PLAN,
    TEAMS_PLAN,
    everywhere,
    group,
    large_plan,
    large_teams_plan,
    plan_of,
)


def series(plan: dict, result: dict | None = None, **options: object) -> dict[tuple[str, ...], float]:
    """Values by metric name and label values."""
    families = list(text_string_to_metric_families(orphan_report(plan, "prom", result, **options)))
    assert all(family.type == "gauge" and family.documentation for family in families)
    samples = [sample for family in families for sample in family.samples]
    values = {(each.name.removeprefix("kubesweep_"), *each.labels.values()): each.value for each in samples}
    assert len(values) == len(samples), "a series is repeated"
    return values


def test_the_gauges_of_a_plan():
    assert series(PLAN) == {
        ("scan_success",): 1,
        ("scan_info", "preset none"): 1,
        ("scan_timestamp_seconds",): 1767225600,
        ("unlisted_kinds",): 0,
        ("groups", "orphaned"): 3,
        ("groups", "retained"): 0,
        ("groups", "active"): 1,
        ("groups", "protected"): 0,
        ("groups", "terminating"): 0,
        ("orphans_by_reason", "finished"): 1,
        ("orphans_by_reason", "podless"): 1,
        ("orphans_by_reason", "stuck"): 1,
        ("orphans_by_namespace", "ci"): 2,
        ("orphans_by_namespace", "ml"): 1,
        ("oldest_orphan_age_seconds",): 172800,
        ("objects_to_delete",): 6,
        ("reclaimable_cpu_cores",): 10.5,
        ("reclaimable_memory_bytes",): 3 * 2**29,
        ("reclaimable_devices", "nvidia.com/gpu"): 2,
        ("reclaimable_node_ports",): 1,
        ("reclaimable_load_balancers",): 0,
    }


def test_a_result_adds_its_success_and_its_outcomes():
    assert series(PLAN, CLEAN_RESULT)["delete_success",] == 1
    assert series(PLAN, {"failed": True, "msg": "Unsupported parameters"})["delete_success",] == 0
    failed = series(PLAN, FAILED_RESULT)
    assert (failed["delete_success",], failed["delete_objects", "deleted"], failed["delete_objects", "kept"]) == (
        0,
        3,
        0,
    )


def test_a_prediction_has_metrics_of_its_own():
    values = series(PLAN, CLEAN_RESULT, check_mode=True)
    assert values["predicted_objects", "would_delete"] == 3
    assert not [key for key in values if key[0].startswith("delete_")]


def test_a_failed_scan_leaves_no_stale_count():
    assert series({"error": "refused\nkubesweep_groups 1"}, CLEAN_RESULT, name="east") == {("scan_success", "east"): 0}


def test_two_hosts_share_no_series():
    assert not series(PLAN, CLEAN_RESULT, name="east").keys() & series(PLAN, CLEAN_RESULT, name="west").keys()


def test_label_values_are_bounded_and_still_add_up():
    values = series(large_plan(1000))
    namespaces = {key[1]: count for key, count in values.items() if key[0] == "orphans_by_namespace"}
    assert (len(namespaces), sum(namespaces.values()), namespaces["_other"]) == (21, 1000, 920)


def test_hostile_text_stays_one_label_value():
    values = series(*everywhere(HOSTILE), name=HOSTILE)
    for metric in (
        "orphans_by_reason",
        "orphans_by_namespace",
        "reclaimable_devices",
        "orphans_by_policy",
        "orphans_by_failure",
    ):
        assert values[metric, HOSTILE, HOSTILE] == 1
    assert values["reclaimable_devices_by_label", HOSTILE, HOSTILE, HOSTILE, HOSTILE] == 1


def test_names_that_are_equal_once_cleaned_make_one_series():
    assert series(plan_of([group("a", reason="x\ny"), group("b", reason="x\ty")]))["orphans_by_reason", "x y"] == 2


def test_two_reports_of_one_host_share_no_series():
    nightly, hourly = (series(PLAN, CLEAN_RESULT, name="east", report=report) for report in ("nightly", "hourly"))
    assert not nightly.keys() & hourly.keys()
    assert 'success{host="east",report="nightly"} 0' in orphan_report(
        {"error": "no"}, "prom", name="east", report="nightly"
    )


def test_policies_teams_and_prices():
    expected = {
        ("orphans_by_policy", "training"): 1,
        ("orphans_by_policy", "spark"): 0,
        ("orphans_by_policy", "rest"): 2,
        ("orphans_by_failure", "OOMKilled"): 1,
        ("next_due_timestamp_seconds",): 1767225600 + 50 * 60,
        ("reclaimable_storage_bytes",): 100 * 2**30,
        ("reclaimable_monthly_cost",): 4210.5,
        ("orphans_by_label", "team", "vision"): 1,
        ("orphans_by_label", "team", "_none"): 1,
        ("reclaimable_cpu_cores_by_label", "team", "vision"): 8,
        ("reclaimable_storage_bytes_by_label", "team", "web"): 100 * 2**30,
        ("reclaimable_devices_by_label", "team", "vision", "nvidia.com/gpu"): 2,
        ("reclaimable_monthly_cost_by_label", "team", "web"): 10.5,
    }
    values = series(TEAMS_PLAN)
    assert {key: values.get(key) for key in expected} == expected


def test_teams_are_bounded_and_still_add_up():
    values = series(large_teams_plan(1000))
    for by_label, total in [
        ("orphans_by_label", values["groups", "orphaned"]),
        ("reclaimable_monthly_cost_by_label", values["reclaimable_monthly_cost",]),
        ("reclaimable_devices_by_label", values["reclaimable_devices", "nvidia.com/gpu"]),
    ]:
        shares = [value for key, value in values.items() if key[0] == by_label]
        assert (len(shares), sum(shares)) == (21, total)
