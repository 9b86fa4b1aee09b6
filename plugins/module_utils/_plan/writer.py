# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the plan: the facts that a scan returns. reader.py reads it back."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from .._decide.rules.stale_claim import dead_in
from .._decide.verdicts import RuleContext, Verdict
from .._objects.capacity import reclaimable
from .._objects.kinds import CASCADE_KINDS
from .._objects.times import format_time
from .._objects.types import Json, Obj
from .._options.scan import STATES
from .schema import FORMAT


def build_plan(verdicts: Sequence[Verdict], context: RuleContext, cluster: Json) -> Json:
    options = context.options
    listed = (j for j in verdicts if j.state in options.states or j.going or j.releasing)
    gaps = sorted((gap.as_reported(), reason) for gap, reason in context.store.unlisted.items())
    return {
        "format": FORMAT,
        "cluster": cluster,
        "scanned_at": format_time(context.store.now),
        "settings": options.as_json(),
        "unlisted": [{"namespace": namespace, "kind": kind, "reason": reason} for (namespace, kind), reason in gaps],
        "summary": _summary(verdicts, context),
        "groups": [_group_entry(verdict, context) for verdict in listed],
    }


def _summary(verdicts: Sequence[Verdict], context: RuleContext) -> Json:
    states = Counter(verdict.state for verdict in verdicts)
    orphans = [verdict for verdict in verdicts if verdict.state == "orphaned"]
    going = {obj for verdict in verdicts for obj in verdict.going if obj.uid}
    claims = (verdict.group.user_claim for verdict in verdicts if verdict.releasing)
    emptied = [
        claim for claim in claims if claim and len(dead_in(claim, context.store, going)) == len(claim.reservations)
    ]
    return {
        "groups": len(verdicts),
        **{state: states[state] for state in STATES},
        "objects_to_delete": len(going),
        "by_reason": dict(sorted(Counter(orphan.why.reason for orphan in orphans).items())),
        "by_namespace": dict(sorted(Counter(orphan.group.namespace for orphan in orphans).items())),
        "reclaimable": reclaimable(sorted([*going, *emptied], key=lambda obj: obj.uid or "")),
    }


def _group_entry(verdict: Verdict, context: RuleContext) -> Json:
    group = verdict.group
    entry = {
        "id": group.id,
        "namespace": group.namespace,
        "name": group.name,
        "job_id": group.job_ids[0] if group.job_ids else None,
        "state": verdict.state,
        "reason": verdict.why.reason,
        "detail": verdict.why.detail,
        "age_seconds": max(0, int(context.since(group.began))),
        "objects": list(_object_entries(verdict, context)),
    }
    namespace = context.store.namespace(group.namespace)
    if namespace and namespace.being_deleted:
        entry["namespace_terminating"] = True
    return entry


def _object_entries(verdict: Verdict, context: RuleContext) -> Iterator[Json]:
    cascade = set(context.store.descendants(*verdict.going))
    for obj in verdict.group.members:
        action = _action(obj, verdict, cascade)
        why = verdict.exceptions.get(obj)
        # Kinds that were listed only because garbage collection might take them appear only where it matters.
        if obj.kind in CASCADE_KINDS and obj.kind not in context.options.kinds and obj not in cascade and not why:
            continue
        entry = {
            "kind": obj.kind.name,
            "api_version": obj.api_version,
            "name": obj.name,
            "uid": obj.uid,
            "action": action,
        }
        if why and why != verdict.why:
            entry.update(why._asdict())
        yield entry


def _action(obj: Obj, verdict: Verdict, cascade: set[Obj]) -> str:
    if obj in verdict.going:
        return "delete"
    if verdict.releasing and obj is verdict.group.user_claim:
        return "release"
    if obj.being_deleted:
        return "wait"
    return "cascade" if obj in cascade else "keep"
