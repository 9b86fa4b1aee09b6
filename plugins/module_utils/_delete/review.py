# SPDX-License-Identifier: GPL-3.0-or-later
"""The second look: what has become of planned groups, and what now has a reason to stay."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .._decide.grouping import Grouping, label_id
from .._decide.groups import Group
from .._decide.judging import leaving_with
from .._decide.liveness import sign_of_life
from .._decide.protections import protect
from .._decide.rules.registry import RULES
from .._decide.verdicts import Reason, RuleContext, Verdict
from .._objects.kinds import JOB, POD
from .._objects.types import Job, Obj, Pod, Ref
from .._plan.reader import Entry, PlannedGroup


@dataclass(eq=False)
class GroupDeletion:
    """One planned group on its way through a delete."""

    planned: PlannedGroup
    open: list[Entry]  # not yet in any result list
    begun: bool = False
    accepted: set[Entry] = field(default_factory=set)  # deletes that the server took from this run
    owners: dict[Entry, set[str]] = field(default_factory=dict)  # as last seen

    # What the latest look saw. An open entry that is in neither mapping is gone.
    found: dict[Entry, Obj] = field(default_factory=dict)
    staying: dict[Entry, Reason] = field(default_factory=dict)
    pods: list[Pod] = field(default_factory=list)  # all of the group's, planned or not
    cascade: set[Obj] = field(default_factory=set)

    @classmethod
    def of(cls, planned: PlannedGroup) -> GroupDeletion:
        return cls(planned, [entry for entry in planned.entries if entry.action in ("delete", "release", "wait")])

    @cached_property
    def uids(self) -> set[str | None]:
        return {entry.uid for entry in self.planned.entries}

    def to_delete(self) -> list[tuple[Entry, Obj]]:
        return [
            (entry, obj)
            for entry in self.open
            if entry.action == "delete" and (obj := self.found.get(entry)) and not obj.being_deleted
            if entry not in self.staying and entry not in self.accepted
        ]


def namesake(ref: Ref) -> Reason:
    return Reason("replaced", f"{ref.kind.name} {ref.name} is a namesake, created since the scan")


class Review:
    """Judges errands against one store."""

    def __init__(self, case: RuleContext, scanned_at: float) -> None:
        self.case = case
        self._scanned_at = scanned_at
        self._grouping = Grouping(case.store, case.options)
        self._leaving: set[Obj] = set()

    def update(self, errands: Sequence[GroupDeletion]) -> None:
        verdicts = {errand: verdict for errand in errands if (verdict := self._judge(errand))}
        self._leaving = leaving_with(verdicts.values(), self.case)
        protect(verdicts.values(), self.case, self._leaving)
        for errand, verdict in verdicts.items():
            _note_spared(errand, verdict)

    def update_pod(self, errand: GroupDeletion, pod: Pod) -> None:
        """Judge one errand again, after one of its pods has changed."""
        if verdict := self._judge(errand, newer=pod):
            protect([verdict], self.case, self._leaving | {pod})
            _note_spared(errand, verdict)

    def _judge(self, errand: GroupDeletion, newer: Pod | None = None) -> Verdict | None:
        planned = errand.planned
        earlier = [pod for pod in errand.pods if newer and pod.uid != newer.uid]
        self._find(errand)
        in_group = {obj.uid: obj for obj in self._grouping.members.get(planned.id, ())}
        members: dict[object, Obj] = {obj.uid or obj.ref: obj for obj in (*in_group.values(), *errand.found.values())}
        if newer:
            if self._place_of(newer) != self._place_of(members[newer.uid]):
                in_group.pop(newer.uid, None)
            members.update({pod.uid: pod for pod in (*earlier, newer)})
            errand.found = {entry: members[obj.uid or obj.ref] for entry, obj in errand.found.items()}
        if not members:
            errand.pods = []
            return None
        group = self._grouping.group(planned.id, list(members.values()))
        group.uids |= errand.uids  # An owner that this plan has removed is no outsider.
        errand.pods = [member for member in group.members if isinstance(member, Pod)]

        for entry, obj in errand.found.items():
            if obj.uid not in in_group and _needs_labels(obj, errand):
                errand.staying[entry] = Reason("relabelled", f"{obj} no longer has the group's labels")
        if why := self._reason_to_stay(errand, group):
            errand.staying = {**dict.fromkeys(errand.found, why), **errand.staying}
        going = {obj for _entry, obj in errand.to_delete()}
        return Verdict(group, "orphaned", Reason(planned.reason, ""), going)

    def _place_of(self, obj: Obj) -> tuple[bool, str | None]:
        return self.case.options.selects(obj.labels), label_id(obj, self.case.options)

    def _find(self, errand: GroupDeletion) -> None:
        store = self.case.store
        errand.found, errand.staying = {}, {}
        for entry in errand.planned.entries:
            kind, namespace, _name = entry.ref
            obj = store.by_ref.get(entry.ref)
            if store.is_unlisted(kind, namespace):
                if entry.uid:
                    errand.staying[entry] = Reason("unverified", f"{kind} may no longer be listed")
                else:
                    errand.found[entry] = Obj.unseen(entry.ref, entry.api_version)
            elif obj and (obj.uid == entry.uid if entry.uid else obj.created <= self._scanned_at):
                errand.found[entry] = obj
            elif obj:
                errand.staying[entry] = namesake(entry.ref)

    def _reason_to_stay(self, errand: GroupDeletion, group: Group) -> Reason | None:
        for entry in errand.staying:
            if entry.ref.kind in (POD, JOB):
                return errand.staying[entry]
        if why := sign_of_life(group, self.case):
            return why
        planned_uids = errand.uids
        # The Job controller removes the pods of a suspended Job, and this run waits for it to.
        winding_down = {job.uid for job in group.jobs if job.suspended and job.uid in planned_uids}
        for workload in group.workloads:
            if workload.uid not in planned_uids and not any(owner.uid in winding_down for owner in workload.owners):
                return Reason("new_pod", f"{workload} has joined the group since the scan")
        if not self._still_selected(errand, group):
            return Reason("recovered", f"The group is no longer {errand.planned.reason}")
        return None

    def _still_selected(self, errand: GroupDeletion, group: Group) -> bool:
        planned = errand.planned
        actions = {entry.uid: entry.action for entry in planned.entries if entry.ref.kind in (POD, JOB)}
        if any(actions.get(workload.uid) == "keep" for workload in group.workloads):
            # Only delete_on_finish takes companions from a workload that stays.
            kinds = {entry.ref.kind for entry in planned.entries if entry.action == "delete"}
            return group.has_finished and kinds <= set(self.case.options.delete_on_finish)
        if not (rule := RULES.get("podless" if planned.state == "terminating" else planned.reason)):
            return False
        if not (group.workloads or group.companions) or (rule.finishes_half_done and _is_half_done(errand, group)):
            return True
        return rule.still_selects(group, self.case)


def _is_half_done(errand: GroupDeletion, group: Group) -> bool:
    """Whether the group's removal has begun, and has left none of the planned pods at work."""
    planned = {
        entry.uid for entry in errand.planned.entries if entry.ref.kind in (POD, JOB) and entry.action == "delete"
    }
    begun = errand.begun or not planned <= {workload.uid for workload in group.workloads}
    return begun and not any(pod.uid in planned and not pod.finished for pod in group.pods)


def _needs_labels(obj: Obj, errand: GroupDeletion) -> bool:
    """False for what was in the group only through a pod or an owner, which may have gone since."""
    if obj.uid is None or obj.being_deleted or errand.planned.reason == "stale_claim":
        return False
    entries = errand.planned.entries
    if isinstance(obj, Job) and any(entry.ref.kind == POD for entry in entries):
        return False
    by_name = any(entry.uid is None and entry.ref == obj.ref for entry in entries)
    return not by_name and errand.uids.isdisjoint(owner.uid for owner in obj.owners)


def _note_spared(errand: GroupDeletion, verdict: Verdict) -> None:
    for entry, obj in errand.to_delete():
        if obj not in verdict.going:
            errand.staying[entry] = verdict.exceptions.get(obj, verdict.why)
    errand.cascade = verdict.cascade()
