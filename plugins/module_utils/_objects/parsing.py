# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the server's JSON into our own objects as it arrives, so that whole objects are never held."""

from __future__ import annotations

import typing as t
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial

from .._errors import OrphansError, reading
from .capacity import claim_size, pod_requests
from .expressions import Expression
from .job_kinds import JOB_KINDS, JobKind
from .kinds import APPLICATION, DEVICE_CLAIM, JOB, POD, SECRET, SERVICE, VOLUME_CLAIM, Kind, Resource
from .lifetimes import LIFETIME_KEYS
from .managers import MANAGER_KEYS
from .markers import MARKER_KEYS, SUSPENSION_MARKER, suspension_mark
from .references import CustomReference, ReferrerKind, reference_at
from .times import parse_time
from .types import (
    Application,
    CustomJob,
    DeviceClaim,
    Ending,
    Job,
    Json,
    Obj,
    Owner,
    Pod,
    Ref,
    Reservation,
    Service,
    VolumeClaim,
)

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_GENERATED_CLAIM_MARKERS = ("resource.kubernetes.io/pod-claim-name", "resource.kubernetes.io/extended-resource-claim")
_KEPT_ANNOTATIONS = MARKER_KEYS | LIFETIME_KEYS | MANAGER_KEYS | {*_GENERATED_CLAIM_MARKERS}
_CONTAINER_ERRORS = frozenset(
    {
        "ErrImagePull",
        "ImagePullBackOff",
        "ErrImageNeverPull",
        "ImageInspectError",
        "InvalidImageName",
        "CreateContainerError",
        "CreateContainerConfigError",
        "PreCreateHookError",
        "PreStartHookError",
    }
)
# The first is on a Job that names its queue. Kueue puts the second on the pod template of any Job that it admits.
_KUEUE_LABELS = frozenset({"kueue.x-k8s.io/queue-name", "kueue.x-k8s.io/podset"})
_NOTHING: Mapping[str, t.Any] = {}


class Parser:
    """Reads the objects of one resource."""

    def __init__(
        self,
        resource: Resource,
        *,
        annotations: Iterable[str | None] = (),
        heartbeats: Collection[str] = (),
        referrer: ReferrerKind | None = None,
        references: Sequence[CustomReference] = (),
        expressions_for: Callable[[Json], Iterable[Expression]] | None = None,
    ) -> None:
        """`annotations` are kept besides the markers. `expressions_for` is given an object's fields."""
        self._kind = kind = resource.kind
        self._api_version = resource.api_version
        self._annotation_keys = _KEPT_ANNOTATIONS | {*annotations, *heartbeats} - {_LAST_APPLIED}
        self._referrer = referrer
        self._custom_references = references
        self._expressions_for = expressions_for
        builders: dict[Kind, Callable[[Json, Json], Obj]] = {
            POD: partial(_pod, heartbeats),
            JOB: _job,
            SERVICE: _service,
            VOLUME_CLAIM: _volume_claim,
            DEVICE_CLAIM: _device_claim,
            APPLICATION: _application,
        }
        self._build = _custom_job_builder(JOB_KINDS[kind]) if kind in JOB_KINDS else builders.get(kind, _plain)

    @property
    def metadata_only(self) -> bool:
        needs_body = self._build is not _plain or self._referrer or self._custom_references or self._expressions_for
        return self._kind == SECRET or not needs_body

    def __call__(self, document: Json) -> Obj:
        metadata = document["metadata"]
        namespace = metadata.get("namespace", "")
        annotations = metadata.get("annotations")
        fields: Json = {
            "kind": self._kind,
            "api_version": self._api_version,
            "namespace": namespace,
            "name": metadata["name"],
            "uid": metadata["uid"],
            "resource_version": metadata["resourceVersion"],
            "created": parse_time(metadata["creationTimestamp"]),
            "labels": metadata.get("labels") or _NOTHING,
            "annotations": (annotations and {k: v for k, v in annotations.items() if k in self._annotation_keys})
            or _NOTHING,
        }
        if due := metadata.get("deletionTimestamp"):
            fields["deletion_due"] = parse_time(due)
        if finalizers := metadata.get("finalizers"):
            fields["finalizers"] = tuple(finalizers)
        if owners := metadata.get("ownerReferences"):
            fields["owners"] = tuple(map(_owner, owners))
        try:
            return self._read_body(document, fields.copy())
        except OrphansError:
            raise
        except Exception as error:  # A custom resource can hold anything, and one object must not end a run.
            return _unreadable(fields, error)

    def _read_body(self, document: Json, fields: Json) -> Obj:
        if self._referrer:
            fields["uses"] = tuple(set(self._referrer.references(document, fields["namespace"])))
            fields["pod_labels"] = self._referrer.pod_labels(document)
            fields["runs_on"] = self._referrer.runs_on(document)
        expressions = {str(found): found for found in self._expressions_for(fields)} if self._expressions_for else None
        if expressions or self._custom_references:
            self._evaluate(self._as_users_see_it(document), expressions or _NOTHING, fields)
        return self._build(document, fields)

    def _as_users_see_it(self, document: Json) -> Json:
        if self._kind == SECRET:
            # kubectl apply copies a Secret's data into this annotation.
            (document["metadata"].get("annotations") or {}).pop(_LAST_APPLIED, None)
            document = {"metadata": document["metadata"]}
        return {**document, "kind": self._kind.name, "apiVersion": self._api_version}

    def _evaluate(self, document: Json, expressions: Mapping[str, Expression], fields: Json) -> None:
        answers = fields["answers"] = {}
        for source, expression in expressions.items():
            try:
                answers[source] = expression.is_true_of(document)
            except ValueError as error:
                answers[source] = str(error)  # An error only if this object turns out to matter.
        for reference in self._custom_references:
            with reading(f"references: the query for {self._kind} failed on {fields['name']}"):
                found = reference.query.search(document)
                refs = _named_in(found, reference.target_kind, fields["namespace"])
            fields["uses"] = (*fields.get("uses", ()), *refs)


def _named_in(found: object, kind: Kind, namespace: str) -> list[Ref]:
    if isinstance(found, list):
        return [ref for item in found for ref in _named_in(item, kind, namespace)]
    ref = reference_at(found, kind, namespace)
    if found is not None and ref is None:
        raise ValueError("it must give names, or mappings with a name")
    return [ref] if ref else []


def _owner(entry: Json) -> Owner:
    return Owner(
        Kind.of(entry["apiVersion"], entry["kind"]), entry["name"], entry["uid"], bool(entry.get("controller"))
    )


def _latest(times: list[str | None]) -> float | None:
    """The server writes every time in one UTC form, so text order is time order. 1970 and before mean unset."""
    latest = max(filter(None, times), default="")
    return parse_time(latest) if latest >= "1971" else None


def _unreadable(fields: Json, error: Exception) -> Obj:
    """Only the error's type is kept, since its text may quote the object."""
    fields["unreadable"] = type(error).__name__
    if fields["kind"] in (POD, JOB):
        return (Pod if fields["kind"] == POD else Job)(**fields, phase="Unknown", last_change=fields["created"])
    return Obj(**fields)


def _plain(_document: Json, fields: Json) -> Obj:
    return Obj(**fields)


def _pod(heartbeats: Collection[str], document: Json, fields: Json) -> Pod:
    spec, status = document["spec"], document.get("status") or _NOTHING
    times = [condition.get("lastTransitionTime") for condition in status.get("conditions") or ()]
    times.append(status.get("startTime"))
    container_error = None
    for container in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        for state, details in (container.get("state") or _NOTHING).items():
            times += (details.get("startedAt"), details.get("finishedAt"))
            if state == "waiting" and details.get("reason") in _CONTAINER_ERRORS:
                container_error = details["reason"]
    fields["pod_labels"] = fields["labels"]
    pod = Pod(
        **fields,
        phase=status.get("phase") or "Pending",
        last_change=_latest(times) or fields["created"],
        started=_latest([status.get("startTime")]),
        node=spec.get("nodeName"),
        gated=bool(spec.get("schedulingGates")),
        restarts_always=spec.get("restartPolicy") == "Always",
        container_error=container_error,
    )
    if not pod.finished:
        pod.requests = pod_requests(spec)
    elif pod.phase == "Failed":
        pod.ended = _ending(status)
    for key in heartbeats:
        if key in pod.annotations and not _may_have_been_rewritten(key, document["metadata"]):
            pod.written_once += (key,)
    return pod


def _ending(status: Mapping[str, t.Any]) -> Ending:
    """The container that failed first is the cause, since the others may have been stopped for it."""
    containers = (*(status.get("containerStatuses") or ()), *(status.get("initContainerStatuses") or ()))
    ends = ((container.get("state") or _NOTHING).get("terminated") for container in containers)
    failures = (end for end in ends if end and end.get("exitCode"))
    cause = min(failures, key=lambda end: end.get("finishedAt") or "never", default=_NOTHING)
    return Ending(status.get("reason") or cause.get("reason"), cause.get("exitCode"))


def _may_have_been_rewritten(annotation: str, metadata: Json) -> bool:
    """The server notes when each writer last wrote, by its own clock."""
    times = [
        entry.get("time")
        for entry in metadata.get("managedFields") or ()
        if f"f:{annotation}" in entry.get("fieldsV1", _NOTHING).get("f:metadata", _NOTHING).get("f:annotations", ())
    ]
    written = _latest(times)
    return written is None or written > parse_time(metadata["creationTimestamp"])


def _job(document: Json, fields: Json) -> Job:
    status = document.get("status") or _NOTHING
    conditions = status.get("conditions") or ()
    met = {condition["type"] for condition in conditions if condition["status"] == "True"}
    times = [condition.get("lastTransitionTime") for condition in conditions]
    spec, generation = document["spec"], document["metadata"].get("generation", 0)
    mark = fields["annotations"].get(SUSPENSION_MARKER, "")
    rule = mark.partition("/")[0]
    template_labels = (spec["template"].get("metadata") or _NOTHING).get("labels") or _NOTHING
    return Job(
        **fields,
        phase="Failed" if "Failed" in met else "Succeeded" if "Complete" in met else "Unfinished",
        last_change=_latest([*times, status.get("startTime"), status.get("completionTime")]) or fields["created"],
        started=_latest([status.get("startTime")]),
        generation=generation,
        suspended=bool(spec.get("suspend")),
        suspended_for=rule
        if spec.get("suspend") and mark == suspension_mark(rule, fields["uid"], generation)
        else None,
        template_labels=template_labels,
        active_pods=status.get("active", 0),
        ttl=spec.get("ttlSecondsAfterFinished"),
        queued=not _KUEUE_LABELS.isdisjoint((*fields["labels"], *template_labels)),
    )


def _service(document: Json, fields: Json) -> Service:
    spec = document["spec"]
    node_ports = {port.get("nodePort") for port in spec.get("ports") or ()} | {spec.get("healthCheckNodePort")}
    return Service(
        **fields,
        selector=spec.get("selector") or _NOTHING,
        node_ports=len(node_ports - {None}),
        load_balancer=spec.get("type") == "LoadBalancer",
    )


def _volume_claim(document: Json, fields: Json) -> VolumeClaim:
    return VolumeClaim(**fields, storage_bytes=claim_size(document))


def _device_claim(document: Json, fields: Json) -> DeviceClaim:
    status = document.get("status") or _NOTHING
    allocation = status.get("allocation")
    results = ((allocation or _NOTHING).get("devices") or _NOTHING).get("results") or ()
    # The annotation alone is not enough: claims generated for a PodGroup carry it too.
    for_one_pod = any(owner.controller and owner.kind == POD for owner in fields.get("owners", ()))
    return DeviceClaim(
        **fields,
        generated=for_one_pod and any(key in fields["annotations"] for key in _GENERATED_CLAIM_MARKERS),
        allocated=allocation is not None,
        reservations=tuple(
            Reservation(entry.get("apiGroup", ""), entry["resource"], entry["name"], entry["uid"])
            for entry in status.get("reservedFor") or ()
        ),
        device_drivers=tuple(result["driver"] for result in results),
    )


def _application(document: Json, fields: Json) -> Application:
    entries = (document.get("status") or _NOTHING).get("resources") or ()
    deployed = (
        Ref(Kind(e["kind"], e.get("group", "")), e["namespace"], e["name"]) for e in entries if "namespace" in e
    )
    return Application(**fields, deployed=tuple(deployed))


def _custom_job_builder(job_kind: JobKind) -> Callable[[Json, Json], Obj]:
    has_ended = Expression(f"({job_kind.succeeded_when}) || ({job_kind.failed_when})")
    return lambda document, fields: CustomJob(**fields, finished=has_ended.is_true_of(document))
