# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the plan: the facts that a scan returns. plan_reader.py reads it back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from .capacity import reclaimable
from .claims import dead_in
from .kinds import CASCADE_KINDS
from .objects import Json, Obj
from .settings import STATES
from .times import format_time
from .verdicts import Case, Judgement

FORMAT = 1
WRITES = ("delete", "release")


def build_plan(judgements: Sequence[Judgement], case: Case, cluster: Json) -> Json:
    settings = case.settings
    listed = (j for j in judgements if j.state in settings.states or j.going or j.releasing)
    return {
        "format": FORMAT,
        "cluster": cluster,
        "scanned_at": format_time(case.snapshot.now),
        "settings": settings.as_json(),
        "unlisted": [
            {"namespace": gap.namespace, "kind": str(gap.kind), "reason": reason}
            for gap, reason in sorted(case.snapshot.unlisted.items())
        ],
        "summary": _summary(judgements, case),
        "groups": [_group_entry(judgement, case) for judgement in listed],
    }


def _summary(judgements: Sequence[Judgement], case: Case) -> Json:
    states = Counter(judgement.state for judgement in judgements)
    orphans = [judgement for judgement in judgements if judgement.state == "orphaned"]
    going = {obj for judgement in judgements for obj in judgement.going if obj.uid}
    claims = (judgement.group.user_claim for judgement in judgements if judgement.releasing)
    emptied = [
        claim for claim in claims if claim and len(dead_in(claim, case.snapshot, going)) == len(claim.reservations)
    ]
    return {
        "groups": len(judgements),
        **{state: states[state] for state in STATES},
        "objects_to_delete": len(going),
        "by_reason": dict(sorted(Counter(orphan.why.reason for orphan in orphans).items())),
        "by_namespace": dict(sorted(Counter(orphan.group.namespace for orphan in orphans).items())),
        "reclaimable": reclaimable(sorted([*going, *emptied], key=lambda obj: obj.uid or "")),
    }


def _group_entry(judgement: Judgement, case: Case) -> Json:
    group = judgement.group
    entry = {
        "id": group.id,
        "namespace": group.namespace,
        "name": group.name,
        "job_id": group.job_ids[0] if group.job_ids else None,
        "state": judgement.state,
        "reason": judgement.why.reason,
        "detail": judgement.why.detail,
        "age_seconds": max(0, int(case.since(group.began))),
        "objects": list(_object_entries(judgement, case)),
    }
    namespace = case.snapshot.namespaces.get(group.namespace)
    if namespace and namespace.being_deleted:
        entry["namespace_terminating"] = True
    return entry


def _object_entries(judgement: Judgement, case: Case) -> Iterator[Json]:
    cascade = judgement.cascade()
    for obj in judgement.group.members:
        action = _action(obj, judgement, cascade)
        why = judgement.exceptions.get(obj)
        # Kinds that were listed only because garbage collection might take them appear only where it matters.
        if obj.kind in CASCADE_KINDS and obj.kind not in case.settings.kinds and obj not in cascade and not why:
            continue
        entry = {
            "kind": obj.kind.name,
            "api_version": obj.api_version,
            "name": obj.name,
            "uid": obj.uid,
            "action": action,
        }
        if why and why != judgement.why:
            entry.update(why._asdict())
        yield entry


def _action(obj: Obj, judgement: Judgement, cascade: set[Obj]) -> str:
    if obj in judgement.going:
        return "delete"
    if judgement.releasing and obj is judgement.group.user_claim:
        return "release"
    if obj.being_deleted:
        return "wait"
    return "cascade" if obj in cascade else "keep"
