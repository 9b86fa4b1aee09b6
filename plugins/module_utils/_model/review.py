# SPDX-License-Identifier: GPL-3.0-or-later
"""The second look: what has become of planned groups, and what now has a reason to stay."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .grouping import Grouping, label_id
from .groups import Group
from .judging import leaving_with
from .kinds import JOB, POD
from .objects import Job, Obj, Pod, Ref
from .plan_reader import Entry, PlannedGroup
from .protections import protect
from .rules import RULES, sign_of_life, unreported
from .verdicts import Case, Judgement, Why


@dataclass(eq=False)
class Errand:
    """One planned group on its way through a delete."""

    planned: PlannedGroup
    open: list[Entry]  # not yet in any result list
    begun: bool = False
    accepted: set[Entry] = field(default_factory=set)  # deletes that the server took from this run
    owners: dict[Entry, set[str]] = field(default_factory=dict)  # as last seen

    # What the latest look saw. An open entry that is in neither mapping is gone.
    found: dict[Entry, Obj] = field(default_factory=dict)
    staying: dict[Entry, Why] = field(default_factory=dict)
    pods: list[Pod] = field(default_factory=list)  # all of the group's, planned or not
    cascade: set[Obj] = field(default_factory=set)

    @classmethod
    def of(cls, planned: PlannedGroup) -> Errand:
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


def namesake(ref: Ref) -> Why:
    return Why("replaced", f"{ref.kind.name} {ref.name} is a namesake, created since the scan")


class Review:
    """Judges errands against one snapshot."""

    def __init__(self, case: Case, scanned_at: float) -> None:
        self.case = case
        self._scanned_at = scanned_at
        self._grouping = Grouping(case.snapshot, case.settings)
        self._leaving: set[Obj] = set()

    def update(self, errands: Sequence[Errand]) -> None:
        judgements = {errand: judgement for errand in errands if (judgement := self._judge(errand))}
        self._leaving = leaving_with(judgements.values(), self.case)
        protect(judgements.values(), self.case, self._leaving)
        for errand, judgement in judgements.items():
            _note_spared(errand, judgement)

    def update_pod(self, errand: Errand, pod: Pod) -> None:
        """Judge one errand again, after one of its pods has changed."""
        if judgement := self._judge(errand, newer=pod):
            protect([judgement], self.case, self._leaving | {pod})
            _note_spared(errand, judgement)

    def _judge(self, errand: Errand, newer: Pod | None = None) -> Judgement | None:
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
                errand.staying[entry] = Why("relabelled", f"{obj} no longer has the group's labels")
        if why := self._reason_to_stay(errand, group):
            errand.staying = {**dict.fromkeys(errand.found, why), **errand.staying}
        going = {obj for _entry, obj in errand.to_delete()}
        return Judgement(group, "orphaned", Why(planned.reason, ""), going)

    def _place_of(self, obj: Obj) -> tuple[bool, str | None]:
        return self.case.settings.selects(obj.labels), label_id(obj, self.case.settings)

    def _find(self, errand: Errand) -> None:
        snapshot = self.case.snapshot
        errand.found, errand.staying = {}, {}
        for entry in errand.planned.entries:
            kind, namespace, _name = entry.ref
            obj = snapshot.by_ref.get(entry.ref)
            if snapshot.is_unlisted(kind, namespace):
                if entry.uid:
                    errand.staying[entry] = Why("unverified", f"{kind} may no longer be listed")
                else:
                    errand.found[entry] = Obj.unseen(entry.ref, entry.api_version)
            elif obj and (obj.uid == entry.uid if entry.uid else obj.created <= self._scanned_at):
                errand.found[entry] = obj
            elif obj:
                errand.staying[entry] = namesake(entry.ref)

    def _reason_to_stay(self, errand: Errand, group: Group) -> Why | None:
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
                return Why("new_pod", f"{workload} has joined the group since the scan")
        if not self._still_selected(errand, group):
            return Why("recovered", f"The group is no longer {errand.planned.reason}")
        return None

    def _still_selected(self, errand: Errand, group: Group) -> bool:
        planned = errand.planned
        actions = {entry.uid: entry.action for entry in planned.entries if entry.ref.kind in (POD, JOB)}
        if any(actions.get(workload.uid) == "keep" for workload in group.workloads):
            # Only delete_on_finish takes companions from a workload that stays.
            kinds = {entry.ref.kind for entry in planned.entries if entry.action == "delete"}
            return group.has_finished and kinds <= set(self.case.settings.delete_on_finish)
        if planned.reason in ("finished", "over_quota"):
            return not group.unfinished and not unreported(group, self.case)
        if planned.reason == "stale_claim" or not (group.workloads or group.companions):
            return True
        if _is_half_done(errand, group):
            return True  # Half a group rarely looks like what the rule selected, and an interrupted run has to finish.
        rule = RULES.get("podless" if planned.state == "terminating" else planned.reason)
        finding = rule(group, self.case) if rule else None
        return bool(finding and finding.selects)


def _is_half_done(errand: Errand, group: Group) -> bool:
    """Whether the group's removal has begun, and has left none of the planned pods at work."""
    planned = {
        entry.uid for entry in errand.planned.entries if entry.ref.kind in (POD, JOB) and entry.action == "delete"
    }
    begun = errand.begun or not planned <= {workload.uid for workload in group.workloads}
    return begun and not any(pod.uid in planned and not pod.finished for pod in group.pods)


def _needs_labels(obj: Obj, errand: Errand) -> bool:
    """False for what was in the group only through a pod or an owner, which may have gone since."""
    if obj.uid is None or obj.being_deleted or errand.planned.reason == "stale_claim":
        return False
    entries = errand.planned.entries
    if isinstance(obj, Job) and any(entry.ref.kind == POD for entry in entries):
        return False
    by_name = any(entry.uid is None and entry.ref == obj.ref for entry in entries)
    return not by_name and errand.uids.isdisjoint(owner.uid for owner in obj.owners)


def _note_spared(errand: Errand, judgement: Judgement) -> None:
    for entry, obj in errand.to_delete():
        if obj not in judgement.going:
            errand.staying[entry] = judgement.exceptions.get(obj, judgement.why)
    errand.cascade = judgement.cascade()
