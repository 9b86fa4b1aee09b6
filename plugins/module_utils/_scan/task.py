# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan: list, group, judge, protect, plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from .._ansible.invocation import Invocation
from .._cluster.cluster import Cluster
from .._cluster.loader import SnapshotLoader
from .._decide.grouping import Grouping
from .._decide.groups import Group
from .._decide.judging import check_active_ids, judge
from .._decide.verdicts import RuleContext
from .._errors import OrphansError
from .._job_sources.registry import job_source
from .._job_sources.source import JobSource
from .._objects.types import Json
from .._options import values
from .._options.scan import ScanOptions, resolve_scan_options
from .._plan.writer import build_plan

_CONCURRENCY = 8
_NO_ACTIVE_IDS = "{} is empty, which is also how a broken query looks. If no job is active, set allow_no_active."


def run_scan(task: Invocation) -> Json:
    connection_options, options = task.options()
    as_fact = options.pop("set_fact")
    connect = partial(Cluster.connect, connection_options, _CONCURRENCY, task.warnings.append)
    found = {"k8s_orphans": task.loop.call(partial(scan, connect, options, task.warnings.append))}
    return {"changed": False, **({"ansible_facts": found} if as_fact else found)}


def scan(connect: Callable[[], Cluster], given: Json, warn: Callable[[str], None]) -> Json:
    source = job_source(given.pop("job_source")) if "job_source" in given else None
    cluster = connect()
    options = resolve_scan_options(given, cluster.client.connection.namespace, cluster.discovery.find)
    if options.active_ids == frozenset() and not options.allow_no_active:
        raise OrphansError(_NO_ACTIVE_IDS.format("active_ids"))
    if source and source.selectors:
        options = replace(
            options, label_selectors=values.selectors([*map(str, options.label_selectors), *source.selectors])
        )

    identity = cluster.identify()
    loader = SnapshotLoader(cluster, options)
    named = None if options.all_namespaces else list(filter(options.covers, options.namespaces))
    snapshot = loader.snapshot(named, must_exist=True)

    grouping = Grouping(snapshot, options)
    groups = grouping.groups({kind: resource.api_version for kind, resource in loader.resources.items()})

    # Asking after the listing means that every pod that was seen belongs to a job that the source already knows.
    options, ids_are_certain = _ask(source, groups, options) if source else (options, False)
    context = RuleContext(snapshot, options)
    verdicts = judge(groups, context)
    if not ids_are_certain:
        check_active_ids(verdicts, context)

    for warning in (*_blind_spots(context, loader, grouping), *context.some_warnings()):
        warn(warning)
    return build_plan(verdicts, context, identity)


def _ask(source: JobSource, groups: Sequence[Group], options: ScanOptions) -> tuple[ScanOptions, bool]:
    """The options with the source's ids added, and whether its word on active ids is final."""
    answer = source.ask(groups)
    if answer.cancelled_ids is not None:
        options = replace(options, cancelled_ids=answer.cancelled_ids | (options.cancelled_ids or frozenset()))
    if answer.active_ids is not None:
        options = replace(options, active_ids=answer.active_ids | (options.active_ids or frozenset()))
        if not options.active_ids and answer.authoritative is None and not options.allow_no_active:
            raise OrphansError(_NO_ACTIVE_IDS.format("job_source: its list of active ids"))
    return options, bool(answer.authoritative)


def _blind_spots(context: RuleContext, loader: SnapshotLoader, grouping: Grouping) -> Iterator[str]:
    options = context.options
    for kind in options.kinds:
        if where := sorted(gap.namespace for gap in context.store.unlisted if gap.kind == kind):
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
