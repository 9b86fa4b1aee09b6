# SPDX-License-Identifier: GPL-3.0-or-later
"""The scan: list, group, judge, protect, plan."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ._cluster.cluster import Cluster
from ._cluster.survey import Survey
from ._job_sources.registry import job_source
from ._job_sources.source import JobSource
from ._model import values
from ._model.errors import OrphansError
from ._model.grouping import Grouping
from ._model.groups import Group
from ._model.judging import check_active_ids, judge
from ._model.objects import Json
from ._model.plan import build_plan
from ._model.settings import Settings, resolve_settings
from ._model.verdicts import Case
from ._task import Task

_CONCURRENCY = 8
_NO_ACTIVE_IDS = "{} is empty, which is also how a broken query looks. If no job is active, set allow_no_active."


def run_scan(task: Task) -> Json:
    connection_options, options = task.options()
    as_fact = options.pop("set_fact")
    found = {"k8s_orphans": scan(connection_options, options, task.warnings.append)}
    return {"changed": False, **({"ansible_facts": found} if as_fact else found)}


def scan(connection_options: Json, options: Json, warn: Callable[[str], None]) -> Json:
    source = job_source(options.pop("job_source")) if "job_source" in options else None
    cluster = Cluster(connection_options, _CONCURRENCY, warn)
    settings = resolve_settings(options, cluster.client.connection.namespace, cluster.discovery.find)
    if settings.active_ids == frozenset() and not settings.allow_no_active:
        raise OrphansError(_NO_ACTIVE_IDS.format("active_ids"))
    if source and source.selectors:
        settings = replace(
            settings, label_selectors=values.selectors([*map(str, settings.label_selectors), *source.selectors])
        )

    identity = cluster.identify()
    survey = Survey(cluster, settings)
    named = None if settings.all_namespaces else list(filter(settings.covers, settings.namespaces))
    snapshot = survey.snapshot(named, must_exist=True)

    grouping = Grouping(snapshot, settings)
    groups = grouping.groups({kind: resource.api_version for kind, resource in survey.resources.items()})

    # Asking after the listing means that every pod that was seen belongs to a job that the source already knows.
    settings, ids_are_certain = _ask(source, groups, settings) if source else (settings, False)
    case = Case(snapshot, settings)
    judgements = judge(groups, case)
    if not ids_are_certain:
        check_active_ids(judgements, case)

    for warning in (*_blind_spots(case, survey, grouping), *case.some_warnings()):
        warn(warning)
    return build_plan(judgements, case, identity)


def _ask(source: JobSource, groups: Sequence[Group], settings: Settings) -> tuple[Settings, bool]:
    """The settings with the source's ids added, and whether its word on active ids is final."""
    answer = source.ask(groups)
    if answer.cancelled_ids is not None:
        settings = replace(settings, cancelled_ids=answer.cancelled_ids | (settings.cancelled_ids or frozenset()))
    if answer.active_ids is not None:
        settings = replace(settings, active_ids=answer.active_ids | (settings.active_ids or frozenset()))
        if not settings.active_ids and answer.authoritative is None and not settings.allow_no_active:
            raise OrphansError(_NO_ACTIVE_IDS.format("job_source: its list of active ids"))
    return settings, bool(answer.authoritative)


def _blind_spots(case: Case, survey: Survey, grouping: Grouping) -> Iterator[str]:
    settings = case.settings
    for kind in settings.kinds:
        if where := sorted(gap.namespace for gap in case.snapshot.unlisted if gap.kind == kind):
            places = ", ".join(where[:5]).replace("*", "all namespaces") + (" and others" if where[5:] else "")
            consequence = (
                "They are found by companion_names, which misses those that have lost their pod."
                if kind in settings.companion_names
                else "They are left alone; grant list, or set companion_names."
            )
            yield f"Listing {survey.resources[kind].plural} in {places} is forbidden. {consequence}"
    for kind in sorted({reference.kind for reference in settings.references} - survey.resources.keys()):
        yield f"references: the cluster serves no kind {kind}, so that entry protects nothing."
    if grouping.strays and settings.label_selectors and not settings.group_by:
        example = min(grouping.strays, key=lambda obj: obj.ref)
        yield (
            f"{len(grouping.strays)} companions, such as {example}, match the selectors but belong to no group, "
            "and are left alone. Set group_by to the label that they share with their pods."
        )
