# SPDX-License-Identifier: GPL-3.0-or-later
"""Writes the plan: the facts that a scan returns. reader.py reads it back."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from .._decide.contexts import Contexts
from .._decide.verdicts import RuleContext, Verdict
from .._objects.capacity import held_by, monthly_cost
from .._objects.kinds import CASCADE_KINDS
from .._objects.times import format_time, parse_time
from .._objects.types import Json, Obj, Pod
from .._options.scan import ScanOptions
from .explaining import explanations
from .schema import FORMAT
from .summary import label_of, summary_of

_END_OF_TIME = parse_time("9999-01-01")


def build_plan(verdicts: Sequence[Verdict], contexts: Contexts, options: ScanOptions, cluster: Json) -> Json:
    store, everywhere = contexts.store, verdicts
    if options.only_namespaces:  # The others were judged too, since they may hold a reason to keep something.
        verdicts = [verdict for verdict in verdicts if verdict.group.namespace in options.only_namespaces]
    listed = (verdict for verdict in verdicts if verdict.state in options.states or verdict.written)
    cascade = set(store.descendants(*(obj for verdict in verdicts for obj in verdict.going)))
    gaps = sorted((gap.as_reported(), reason) for gap, reason in store.unlisted.items())
    plan = {
        "format": FORMAT,
        "cluster": cluster,
        "scanned_at": format_time(store.now),
        "settings": options.as_json(),
        "unlisted": [{"namespace": namespace, "kind": kind, "reason": reason} for (namespace, kind), reason in gaps],
        "summary": summary_of(verdicts, store, options),
        "groups": [_group_entry(verdict, contexts[verdict.group.policy], options, cascade) for verdict in listed],
    }
    if options.explain is not None:
        plan["explanations"] = explanations(options.explain, everywhere, contexts)
    return plan


def _group_entry(verdict: Verdict, context: RuleContext, options: ScanOptions, cascade: set[Obj]) -> Json:
    group, held = verdict.group, held_by(verdict.group.members)
    entry: Json = {
        "id": group.id,
        "namespace": group.namespace,
        "name": group.name,
        "policy": group.policy,
        "job_id": group.job_ids[0] if group.job_ids else None,
        "state": verdict.state,
        "reason": verdict.why.reason,
        "detail": verdict.why.detail,
        "age_seconds": max(0, int(context.since(group.began))),
        "holds": {name: amount for name, amount in held.items() if amount},
        "objects": list(_object_entries(verdict, context, cascade)),
    }
    if verdict.due and verdict.due < _END_OF_TIME:
        entry["due_at"] = format_time(math.ceil(round(verdict.due, 3)))
    if verdict.why.reason == "notice":
        entry["rule"] = verdict.rule
    if options.report_by:
        entry["labels"] = {key: value for key in options.report_by if (value := label_of(group, key, context.store))}
    if options.prices:
        entry["monthly_cost"] = monthly_cost(held, options.prices)
    namespace = context.store.namespace(group.namespace)
    if namespace and namespace.being_deleted:
        entry["namespace_terminating"] = True
    return entry


def _object_entries(verdict: Verdict, context: RuleContext, cascade: set[Obj]) -> Iterator[Json]:
    marks = dict.fromkeys(verdict.announcing, "announce") | dict.fromkeys(verdict.withdrawing, "withdraw")
    for obj in verdict.group.members:
        action = marks.get(obj) or _action(obj, verdict, cascade)
        why = verdict.exceptions.get(obj)
        # Kinds that were listed only because garbage collection might take them appear only where it matters.
        is_bystander = (
            obj.kind in CASCADE_KINDS and obj.kind not in context.policy.kinds and obj is not verdict.group.loose
        )
        if is_bystander and action in ("keep", "wait") and obj not in cascade and not why:
            continue
        entry: Json = {
            "kind": obj.kind.name,
            "api_version": obj.api_version,
            "name": obj.name,
            "uid": obj.uid,
            "action": action,
        }
        if why and why != verdict.why:
            entry.update(why._asdict())
        if isinstance(obj, Pod) and obj.ended:
            entry["ended"] = {**obj.ended._asdict(), "node": obj.node}
        yield entry


def _action(obj: Obj, verdict: Verdict, cascade: set[Obj]) -> str:
    if obj in verdict.going:
        return "force" if obj.being_deleted else "cascade" if obj in verdict.group.covered else "delete"
    if verdict.releasing and obj is verdict.group.user_claim:
        return "release"
    if obj.being_deleted:
        return "wait"
    return "cascade" if obj in cascade else "keep"
