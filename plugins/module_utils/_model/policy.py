# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of a delete, and the checks by which they accept, narrow or refuse a plan."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from . import values as v
from .errors import OrphansError, shown
from .objects import Pod
from .plan_reader import Plan, PlannedGroup
from .times import NEVER, Duration, format_time, roughly

WAIT_FOR = ("gone", "stopped", "none")
_CLOCK_SKEW = 300  # between the API servers of one cluster


@dataclass(frozen=True)
class Policy:
    groups: tuple[str, ...] | None = None
    limit: int | None = None
    max_groups: int = 1000
    max_percent: float | None = None
    max_plan_age: Duration = Duration.parse("24h")
    max_ids_age: Duration = Duration.parse("15m")
    wait_for: str = "gone"
    wait_timeout: Duration = Duration.parse("2m")
    on_blocked: str = "fail"
    grace_period: Duration | None = None
    evict: bool = False
    concurrency: int = 16
    backup_dir: str | None = None
    backup_secrets: bool = False
    journal: str | None = None
    progress_file: str | None = None

    @classmethod
    def read(cls, options: Mapping[str, t.Any]) -> Policy:
        policy = cls(**{**options, **v.read_each(_READERS, options)})
        if policy.backup_secrets and not policy.backup_dir:
            raise OrphansError("backup_secrets: it needs backup_dir.")
        return policy

    def holds_companions(self, pod: Pod) -> bool:
        """Whether a pod that is still there makes the rest of its group wait."""
        stopped = pod.being_deleted and pod.finished
        return self.wait_for == "gone" or (self.wait_for == "stopped" and not stopped)

    def is_overdue(self, pod: Pod, now: float) -> bool:
        return pod.deletion_due is not None and now - pod.deletion_due > self.wait_timeout


def _percentage(value: float) -> float:
    if not 0 <= value <= 100:
        raise ValueError(f"{value:g} is not between 0 and 100")
    return value


def _finite_duration(value: object) -> Duration:
    if (duration := Duration.parse(value)) == NEVER:
        raise ValueError("it cannot be never")
    return duration


def _concurrency(value: object) -> int:
    if (count := v.at_least(1)(value)) > 256:
        raise ValueError(f"{count} is above the limit of 256")
    return count


_READERS: dict[str, Callable[[t.Any], object]] = {
    "groups": v.list_of(v.text),
    "limit": v.at_least(0),
    "max_groups": v.at_least(0),
    "max_percent": _percentage,
    "max_plan_age": Duration.parse,
    "max_ids_age": Duration.parse,
    "wait_timeout": _finite_duration,
    "grace_period": _finite_duration,
    "concurrency": _concurrency,
}


def choose_groups(plan: Plan, policy: Policy) -> tuple[list[PlannedGroup], list[PlannedGroup]]:
    """The groups to work on and those that `limit` defers."""
    groups = plan.groups
    if policy.groups is not None:
        wanted = set(policy.groups)
        if unknown := sorted(wanted.difference(group.id for group in groups)):
            raise OrphansError(f"groups: the plan has no group {shown(unknown[0])}; ids look like namespace/name.")
        groups = [group for group in groups if group.id in wanted]
    writing = sorted((group for group in groups if group.writes), key=lambda group: (-group.age_seconds, group.id))
    chosen = writing[: policy.limit]
    _check_size(len(chosen), plan, policy)
    watched = [group for group in groups if group.state == "terminating" and not group.writes]
    return chosen + watched, writing[len(chosen) :]


def _check_size(count: int, plan: Plan, policy: Policy) -> None:
    advice = "Check the plan, then raise that bound or set limit."
    if count > policy.max_groups:
        raise OrphansError(f"The plan changes {count} groups, and max_groups is {policy.max_groups}. {advice}")
    total = max(plan.groups_scanned, count)
    if policy.max_percent is not None and count * 100 > policy.max_percent * total:
        share = f"{count} of {total} groups ({100 * count / total:.1f}%)"
        raise OrphansError(f"The plan changes {share}, and max_percent is {policy.max_percent:g}. {advice}")


def check_cluster(plan: Plan, server: str, uid: str | None) -> None:
    """The UID of kube-system decides. Where either side could not read it, the address has to."""
    if not (plan.cluster_uid == uid if plan.cluster_uid and uid else plan.server == server):
        raise OrphansError(
            f"plan: it is from another cluster: {plan.server} (uid {plan.cluster_uid or 'unknown'}), "
            f"while this task reached {server} (uid {uid or 'unknown'})."
        )


def check_age(plan: Plan, chosen: list[PlannedGroup], policy: Policy, now: float) -> None:
    age = now - plan.scanned_at
    if age < -_CLOCK_SKEW:
        raise OrphansError(f"plan: its scanned_at, {format_time(plan.scanned_at)}, is in the future.")
    limits = {"max_plan_age": policy.max_plan_age}
    if any(group.reason in ("inactive", "cancelled") for group in chosen):
        limits["max_ids_age"] = policy.max_ids_age
    for option, limit in limits.items():
        if age >= limit:
            raise OrphansError(f"plan: it is {roughly(age)} old, and {option} is {limit}. Scan again.")
