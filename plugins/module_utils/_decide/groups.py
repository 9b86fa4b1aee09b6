# SPDX-License-Identifier: GPL-3.0-or-later
"""A group: the pods and Jobs of one piece of work, with their companions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._objects.kinds import DAEMON_SET, REPLICA_SET
from .._objects.types import DeviceClaim, Job, Obj, Pod, Workload, sort_key
from .._options.policy import Policy


def has_long_running_controller(obj: Obj) -> bool:
    return isinstance(obj, Pod) and any(owner.kind in (REPLICA_SET, DAEMON_SET) for owner in obj.owners)


def is_user_claim(obj: Obj) -> bool:
    return isinstance(obj, DeviceClaim) and not obj.generated


class Group:
    """`pods`, `jobs` and `companions` leave out what is being deleted, because that never counts for a verdict."""

    __slots__ = (
        "companions",
        "earlier_work",
        "id",
        "job_ids",
        "jobs",
        "members",
        "name",
        "namespace",
        "outsider",
        "pods",
        "policy",
        "uids",
    )

    def __init__(self, group_id: str, policy: Policy, members: Iterable[Obj], same_labels: Iterable[Obj] = ()) -> None:
        self.id, self.policy = group_id, policy.name
        self.namespace, _slash, key = group_id.partition("@")[0].partition("/")
        self.name = key.split(":", 1)[-1]
        self.members = sorted(members, key=sort_key)
        self.uids = {member.uid for member in self.members}
        self.pods: list[Pod] = []
        self.jobs: list[Job] = []
        self.companions: list[Obj] = []
        for member in self.members:
            if member.being_deleted:
                continue
            if isinstance(member, Pod):
                self.pods.append(member)
            elif isinstance(member, Job):
                self.jobs.append(member)
            elif member.kind in policy.kinds:
                self.companions.append(member)
        # Unfinished work that carries the group's labels without belonging to it.
        self.outsider = min((obj for obj in same_labels if obj.uid not in self.uids), key=sort_key, default=None)
        self.earlier_work: Sequence[Obj] = ()  # Pods and Jobs that have its labels, and are an earlier policy's.
        if policy.job_id_label:
            marked = (member.marker(policy.job_id_label) or "" for member in self.members)
            self.job_ids = list(dict.fromkeys(filter(None, map(str.strip, marked))))
        else:
            self.job_ids = [self.name]

    @property
    def workloads(self) -> list[Workload]:
        return [*self.pods, *self.jobs]

    @property
    def unfinished(self) -> list[Workload]:
        return [workload for workload in self.workloads if not workload.finished]

    @property
    def has_finished(self) -> bool:
        return bool(self.pods or self.jobs) and not self.unfinished

    @property
    def has_failed(self) -> bool:
        """A Job decides over its pods, since it may have retried them."""
        deciding: Sequence[Workload] = self.jobs or self.pods
        return any(workload.phase == "Failed" for workload in deciding)

    @property
    def last_change(self) -> float:
        return max(workload.last_change for workload in self.workloads)

    @property
    def newest_created(self) -> float:
        return max((obj.created for obj in (*self.workloads, *self.companions)), default=0.0)

    @property
    def began(self) -> float:
        starts = (member.started for member in self.members if isinstance(member, Workload))
        return min(filter(None, (*starts, *(member.created for member in self.members))))

    @property
    def is_long_running(self) -> bool:
        return has_long_running_controller(self.members[0])

    @property
    def waiting(self) -> str | None:
        """Work that is live though no pod shows it, as a sentence."""
        if gated := next((pod for pod in self.pods if pod.gated), None):
            return f"{gated} is queued behind scheduling gates"
        if paused := self.suspended_by_others:
            return f"{paused} is suspended, so its pods are not meant to start"
        busy = {owner.uid for pod in self.pods if not pod.finished for owner in pod.owners}
        idle = (job for job in self.jobs if not (job.finished or job.suspended_for or job.uid in busy))
        return next((f"{job} has not finished, and may start another pod" for job in idle), None)

    @property
    def suspended_by_us(self) -> Job | None:
        """A Job that a delete has suspended, if the group has no other work left than such Jobs and their pods."""
        jobs = {job.uid: job for job in self.jobs if job.suspended_for and not job.finished}
        others = (w for w in self.unfinished if w.uid not in jobs and jobs.keys().isdisjoint(o.uid for o in w.owners))
        return next(iter(jobs.values())) if jobs and not any(others) else None

    @property
    def suspended_by_others(self) -> Job | None:
        return next((job for job in self.jobs if job.suspended and not (job.suspended_for or job.finished)), None)

    @property
    def user_claim(self) -> DeviceClaim | None:
        """The claim, if this group stands for a device claim that a user made."""
        claim = self.members[0] if self.id.startswith(f"{self.namespace}/claim:") else None
        return claim if isinstance(claim, DeviceClaim) else None
