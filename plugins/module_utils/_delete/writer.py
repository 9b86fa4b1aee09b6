# SPDX-License-Identifier: GPL-3.0-or-later
"""The one place that sends writes."""

from __future__ import annotations

import enum
from collections.abc import Callable

from .._cluster.client import ApiError, Client
from .._cluster.listing import METADATA, path_of
from .._cluster.loader import SnapshotLoader
from .._decide.rules.stale_claim import CLAIM_FINALIZERS, dead_reservations, is_done
from .._objects.kinds import POD
from .._objects.types import DeviceClaim, Job, Json, Obj, Pod, Ref, Reservation
from .._options.delete import DeleteOptions

_CONFLICT_ATTEMPTS = 5


class Outcome(enum.Enum):
    DONE = "done"
    TERMINATING = "terminating"  # accepted, and the object may still be there
    ABSENT = "absent"
    CONFLICT = "conflict"  # the object is no longer the one that was judged
    REFUSED = "refused"  # by a disruption budget
    ERROR = "error"
    UNKNOWN = "unknown"  # sent, never confirmed; it may have been carried out


CHANGES = (Outcome.DONE, Outcome.TERMINATING, Outcome.UNKNOWN)


class Writer:
    """Each method raises ApiError in place of returning ERROR or UNKNOWN. `record` hears of every write."""

    def __init__(
        self, client: Client, loader: SnapshotLoader, policy: DeleteOptions, record: Callable[[str, Obj, Outcome], None]
    ) -> None:
        self._client = client
        self._loader = loader
        self._policy = policy
        self._record = record

    def delete(self, obj: Obj) -> Outcome:
        # Background is explicit because a Job's default is to leave its pods behind.
        options: Json = {"apiVersion": "v1", "kind": "DeleteOptions", "propagationPolicy": "Background"}
        if obj.uid:
            options["preconditions"] = {"uid": obj.uid}
        if isinstance(obj, Pod) and not obj.finished:
            options["preconditions"]["resourceVersion"] = obj.resource_version
        if isinstance(obj, Pod) and self._policy.grace_period is not None:
            options["gracePeriodSeconds"] = int(self._policy.grace_period)
        evict = isinstance(obj, Pod) and self._policy.evict

        def send() -> Outcome:
            if evict:
                eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": obj.name}}
                self._client.request("POST", self._path(obj) + "/eviction", {**eviction, "deleteOptions": options})
                return Outcome.TERMINATING
            # The answer is the object, gone or not. Asking for metadata keeps a Secret's data out of it.
            metadata = self._client.request("DELETE", self._path(obj), options, METADATA).get("metadata") or {}
            lingers = metadata.get("finalizers") or metadata.get("deletionGracePeriodSeconds")
            return Outcome.TERMINATING if lingers and metadata.get("deletionTimestamp") else Outcome.DONE

        def effect(now: Obj | None) -> Outcome | None:
            return Outcome.DONE if now is None else Outcome.TERMINATING if now.being_deleted else None

        return self._write("evict" if evict else "delete", obj, send, effect)

    def suspend(self, job: Job, *, only_if_unchanged: bool) -> Outcome:
        metadata = {"resourceVersion": job.resource_version} if only_if_unchanged else {}
        patch = {"metadata": metadata, "spec": {"suspend": True}}
        return self._patch("suspend", job, patch, lambda now: isinstance(now, Job) and now.suspended)

    def release(self, claim: DeviceClaim, *, is_named: bool) -> Outcome:
        """Drop dead pods' reservations; with the last one, the allocation and finalizer. ABSENT if nothing was due."""
        result = Outcome.ABSENT
        for _attempt in range(_CONFLICT_ATTEMPTS):
            outcome = self._release_step(claim, is_named)
            if outcome is None:
                return result
            if outcome is Outcome.DONE:
                result = outcome
            now = self._loader.read(claim.ref)
            if not isinstance(now, DeviceClaim) or now.uid != claim.uid:
                return result
            claim = now
        return Outcome.CONFLICT if result is Outcome.ABSENT else result

    def _release_step(self, claim: DeviceClaim, is_named: bool) -> Outcome | None:
        def is_dead(reservation: Reservation) -> bool:
            return is_done(self._loader.read(Ref(POD, claim.namespace, reservation.name)), reservation)

        dead = dead_reservations(claim, is_dead)
        metadata: Json = {"resourceVersion": claim.resource_version}
        # The scheduler adds the finalizer, then allocates, for a pod that names the claim. Leave that alone.
        idle = not claim.reservations and not is_named
        if dead or (idle and claim.allocated):
            staying = [reservation.as_json() for reservation in claim.reservations if reservation not in dead]
            status = {"reservedFor": staying} if staying else dict.fromkeys(("reservedFor", "allocation"))
            return self._patch(
                "release", claim, {"metadata": metadata, "status": status}, self._moved_on(claim), "/status"
            )
        if idle and set(claim.finalizers) & set(CLAIM_FINALIZERS):
            metadata["finalizers"] = [name for name in claim.finalizers if name not in CLAIM_FINALIZERS]
            return self._patch("unprotect", claim, {"metadata": metadata}, self._moved_on(claim))
        return None

    @staticmethod
    def _moved_on(claim: Obj) -> Callable[[Obj | None], bool]:
        return lambda now: now is None or now.resource_version != claim.resource_version

    def _patch(
        self, verb: str, obj: Obj, patch: Json, took: Callable[[Obj | None], bool], subresource: str = ""
    ) -> Outcome:
        patch["metadata"]["uid"] = obj.uid

        def send() -> Outcome:
            self._client.request("PATCH", self._path(obj) + subresource, patch, METADATA)
            return Outcome.DONE

        return self._write(verb, obj, send, lambda now: Outcome.DONE if took(now) else None)

    def _write(
        self, verb: str, obj: Obj, send: Callable[[], Outcome], effect: Callable[[Obj | None], Outcome | None]
    ) -> Outcome:
        """`effect` tells from the object as it is now whether a write whose reply was lost was carried out."""
        try:
            outcome = send()
        except ApiError as error:
            settled = self._settle(obj, error, effect) if error.in_doubt else None
            outcome = settled or _refusal(error)
            if outcome in (Outcome.UNKNOWN, Outcome.ERROR):
                self._record(verb, obj, outcome)
                raise
        self._record(verb, obj, outcome)
        return outcome

    def _settle(self, obj: Obj, error: ApiError, effect: Callable[[Obj | None], Outcome | None]) -> Outcome | None:
        try:
            now = None if error.status == 404 else self._loader.read(obj.ref)
        except ApiError as second:
            if not error.status and not second.status:  # Neither got a reply, so it is not this object's fault.
                self._client.give_up(second)
            return Outcome.UNKNOWN
        return effect(now if now and obj.uid in (None, now.uid) else None)

    def _path(self, obj: Obj) -> str:
        return path_of(self._loader.resources[obj.kind], obj.namespace, obj.name)


def _refusal(error: ApiError) -> Outcome:
    if error.status == 404:
        return Outcome.ABSENT
    # A patch that names another UID is refused as a change to an immutable field.
    if error.status == 409 or (error.status == 422 and "metadata.uid" in str(error)):
        return Outcome.CONFLICT
    return Outcome.REFUSED if "DisruptionBudget" in error.causes else Outcome.ERROR
