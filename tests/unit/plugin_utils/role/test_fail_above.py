import pytest

from plugins.module_utils._errors import OrphansError
from plugins.plugin_utils._role.fail_above import breach, read_bounds
from tests.unit.plugin_utils.reports.samples import HOUR, NOTICED, group, member, plan_of, result_of, row

GPU = {"devices": {"nvidia.com/gpu": 1}}
OLD = group("old", age_seconds=48 * HOUR + 5, holds=GPU, monthly_cost=900.0)
NEW = group("new", holds=GPU, monthly_cost=100.5)
LIVE = group("live", state="active", age_seconds=99 * HOUR, holds=GPU, monthly_cost=900.0)
PLAN = plan_of([OLD, NEW, LIVE])
PLAN["summary"]["monthly_cost"] = 1000.5
ZERO = dict.fromkeys(("orphaned", "oldest", "devices", "monthly_cost"), 0)


def line(bounds, plan=PLAN, *, check_mode=False, **lists):
    result = {**result_of(**lists), "check_mode": check_mode} if lists else None
    found = breach(read_bounds(bounds, has_prices=True), plan, result)
    return found and found.removeprefix("k8s_orphans_fail_above: ")


def rows(owner, **fields):
    return [row(owner, position, **fields) for position in range(3)]


def test_one_line_names_all_that_is_above():
    assert line({"orphaned": "1", "oldest": "1d", "devices": 1, "monthly_cost": "999.9"}) == (
        "orphaned is 2, above 1; oldest is 2d, above 1d; devices is 2, above 1; monthly_cost is 1000.5, above 999.9."
    )
    assert line({"oldest": "2d", "orphaned": 2}) == "oldest is 2d5s, above 2d."


def test_a_figure_at_its_bound_passes():
    assert line({"orphaned": 2, "oldest": "2d5s", "devices": 2, "monthly_cost": 1000.5}) is None


@pytest.mark.parametrize(
    "left",
    [
        {"kept": rows(NEW, reason="deferred")},
        {"kept": rows(NEW, reason="unverified")},
        {"blocked": rows(NEW, reason="held")},
        {"errors": rows(NEW)},
        {},
    ],
)
def test_a_delete_is_judged_by_what_it_left(left):
    assert line(ZERO, deleted=rows(OLD), **left) == (
        "after the delete, orphaned is 1, above 0; oldest is 3h, above 0s; devices is 1, above 0; "
        "monthly_cost is 100.5, above 0."
    )


@pytest.mark.parametrize(
    "settled", [{"absent": rows(NEW)}, {"terminating": rows(NEW)}, {"kept": rows(NEW, reason="recovered")}]
)
def test_what_is_gone_or_no_orphan_is_not_left(settled):
    assert line(ZERO, deleted=rows(OLD), **settled) is None


def test_devices_go_with_the_pod():
    pod, *companions = rows(NEW)
    found = line({"orphaned": 0, "devices": 0}, deleted=[*rows(OLD), pod], errors=companions)
    assert found == "after the delete, orphaned is 1, above 0."


def test_a_prediction_leaves_everything():
    assert line({"orphaned": 0}, check_mode=True, deleted=rows(OLD) + rows(NEW)) == "orphaned is 2, above 0."


def test_in_a_plan_without_holds_any_pod_that_is_left_may_have_all_devices():
    plan = plan_of([{key: each[key] for key in each.keys() - {"holds"}} for each in (OLD, NEW)])
    assert line({"devices": 0}, plan, deleted=rows(OLD)) == "after the delete, devices is 2, above 0."
    assert line({"devices": 0}, plan, deleted=rows(OLD) + rows(NEW)) is None


@pytest.mark.parametrize(
    ("bounds", "message"),
    [
        ({"orphans": 1}, "did you mean orphaned"),
        *(({"orphaned": value}, "orphaned: .* whole number") for value in (-1, 1.5, "many", True, None, "")),
        ({"devices": [1]}, "devices: it takes one value"),
        *(({"oldest": value}, "oldest: ") for value in ("soon", "never", "1M", None, True)),
        ({"oldest": 7}, "oldest: 7 has no unit"),
        *(({"monthly_cost": value}, "monthly_cost: .* not a number") for value in ("$5", "nan", "inf", -1, None)),
        ({"monthly_cost": 5}, "needs a scan with k8s_orphans_prices"),
    ],
)
def test_a_bad_bound_is_refused(bounds, message):
    with pytest.raises(OrphansError, match=f"^k8s_orphans_fail_above.*{message}"):
        read_bounds(bounds, has_prices=False)


def test_a_forced_delete_counts_and_a_notice_does_not():
    lost = {**NEW, "objects": [member("Pod", "new", "force")]}
    plan = plan_of([lost, {**NOTICED, "holds": GPU}])
    bounds = {"orphaned": 0, "devices": 0}
    assert (
        line(bounds, plan, errors=[row(lost, 0)]) == "after the delete, orphaned is 1, above 0; devices is 1, above 0."
    )
    assert line(bounds, plan, deleted=[row(lost, 0)], errors=[row(NOTICED, 0)]) is None
    assert line(bounds, plan, announced=[row(lost, 0)]) is None
