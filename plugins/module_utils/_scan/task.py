# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan: list, group, judge, protect, plan."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from .._ansible.invocation import Invocation
from .._cluster.cluster import Cluster
from .._cluster.loader import SnapshotLoader
from .._decide.evidence import unseen
from .._decide.grouping import Grouping
from .._decide.groups import Group
from .._decide.id_guard import check_active_ids
from .._decide.id_spellings import active_among, cancelled_among
from .._decide.judging import judge
from .._decide.verdicts import RuleContext
from .._errors import OrphansError
from .._job_sources.registry import job_source
from .._job_sources.source import Answer, JobSource
from .._objects.store import ELSEWHERE
from .._objects.types import Json
from .._options import values
from .._options.presets import NEEDS
from .._options.scan import ScanOptions, resolve_scan_options
from .._options.slips import doubts, misspelt_exclusions
from .._plan.writer import build_plan

Ids = t.TypeVar("Ids", ScanOptions, Answer)

_CONCURRENCY = 8
_NO_ACTIVE_IDS = "{} is empty, which is also how a broken query looks. If no job is active, set allow_no_active."


def run_scan(task: Invocation) -> Json:
    connection_options, options = task.options()
    as_fact = options.pop("set_fact")
    connect = partial(Cluster.connect, connection_options, _CONCURRENCY, task.warnings.append)
    found = {"k8s_orphans": task.loop.call(partial(scan, connect, options, task.warnings.append))}
    return {"changed": False, **({"ansible_facts": found} if as_fact else found)}


def scan(connect: Callable[[], Cluster], given: Json, warn: Callable[[str], None]) -> Json:
    source = job_source(given["job_source"]) if "job_source" in given else None
    cluster = connect()
    own = {name: value for name, value in given.items() if name != "job_source"}
    options = resolve_scan_options(own, cluster.client.connection.namespace, cluster.discovery.find)
    if options.active_ids == frozenset() and not options.allow_no_active:
        raise OrphansError(_NO_ACTIVE_IDS.format("active_ids"))
    for doubt in doubts(own, options, cluster.discovery.find):
        warn(doubt)
    if source:
        options = _fitted_to(source, options, given)

    identity = cluster.identify()
    loader = SnapshotLoader(cluster, options)
    named = None if options.all_namespaces else list(filter(options.covers, options.namespaces))
    snapshot = loader.snapshot(named, must_exist=True)

    grouping = Grouping(snapshot, options)
    groups = grouping.groups({kind: resource.api_version for kind, resource in loader.resources.items()})

    # Asking after the listing means that every pod that was seen belongs to a job that the source already knows.
    answer = source.ask(groups) if source else Answer()
    known = {job_id for group in groups for job_id in group.job_ids}
    options, answer = _respelled(options, known), _respelled(answer, known)
    context = RuleContext(snapshot, _with_ids(answer, source, options))
    verdicts = judge(groups, context)
    named_ids = _union(options.active_ids, answer.active_ids)
    check_active_ids(verdicts, context.options, named_ids, source.confirmed_format if source else None)

    if options.all_namespaces and "exclude_namespaces" in given:
        swept = {verdict.group.namespace for verdict in verdicts if verdict.going}
        context.warnings.update(misspelt_exclusions(options, snapshot.namespace, swept))
    context.warnings.update(f"{job_id} is kept as active: {why}." for job_id, why in answer.unconfirmed.items())
    for warning in (*_blind_spots(context, loader, grouping), *_advice(groups, given), *context.some_warnings()):
        warn(warning)
    return build_plan(verdicts, context, identity)


def _fitted_to(source: JobSource, options: ScanOptions, given: Json) -> ScanOptions:
    if source.selectors:
        selectors = values.selectors([*map(str, options.label_selectors), *source.selectors])
        options = replace(options, label_selectors=selectors)
    if source.id_label and "job_id_label" in given and options.job_id_label != source.id_label:
        raise OrphansError(f"job_id_label: this job_source gives the values of {source.id_label}; leave it out.")
    return replace(options, job_id_label=source.id_label or options.job_id_label)


def _respelled(holder: Ids, known: set[str]) -> Ids:
    active, cancelled = holder.active_ids, holder.cancelled_ids
    return replace(
        holder,
        active_ids=active and active_among(active, known),
        cancelled_ids=cancelled and cancelled_among(cancelled, known),
    )


def _with_ids(answer: Answer, source: JobSource | None, options: ScanOptions) -> ScanOptions:
    active = _union(options.active_ids, answer.active_ids)
    if active == frozenset() and not (options.allow_no_active or (source and source.confirmed_format)):
        raise OrphansError(_NO_ACTIVE_IDS.format("job_source: its list of active ids" if source else "active_ids"))
    return replace(
        options,
        active_ids=None if active is None else active.union(answer.starting, answer.unconfirmed),
        cancelled_ids=_union(options.cancelled_ids, answer.cancelled_ids),
    )


def _union(one: frozenset[str] | None, other: frozenset[str] | None) -> frozenset[str] | None:
    """None is no list at all, which is not an empty one."""
    return one if other is None else other.union(one or ())


def _advice(groups: Sequence[Group], given: Json) -> Iterator[str]:
    remedies, warning = NEEDS.get(given.get("preset", ""), ((), None))
    endless = (pod for group in groups for pod in group.pods if pod.restarts_always and not pod.finished)
    if warning and given.keys().isdisjoint(remedies) and any(endless):
        yield warning


def _blind_spots(context: RuleContext, loader: SnapshotLoader, grouping: Grouping) -> Iterator[str]:
    options = context.options
    if warning := unseen(context.store, options):
        yield warning
    gaps = [gap for gap in context.store.unlisted if gap.namespace != ELSEWHERE]
    for kind in options.kinds:
        if where := sorted(gap.namespace for gap in gaps if gap.kind == kind):
            places = ", ".join(where[:5]).replace("*", "all namespaces") + (" and others" if where[5:] else "")
            consequence = (
                "They are found by companion_names, which misses those that have lost their pod."
                if kind in options.companion_names
                else "They are left alone; grant list, or set companion_names."
            )
            yield f"Listing {loader.resources[kind].plural} in {places} is forbidden. {consequence}"
    for kind in sorted({reference.kind for reference in options.references} - loader.resources.keys()):
        yield f"references: the cluster serves no kind {kind}, so that entry protects nothing."
    if options.label_selectors and not options.group_by and (strays := grouping.strays()):
        example = min(strays, key=lambda obj: obj.ref)
        yield (
            f"{len(strays)} companions, such as {example}, match the selectors but belong to no group, "
            "and are left alone. Set group_by to the label that they share with their pods."
        )
