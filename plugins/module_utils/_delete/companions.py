# SPDX-License-Identifier: GPL-3.0-or-later
"""Step two: one wait for all groups. Each loses its Jobs and companions as soon as its own pods allow."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial

from .._cluster.client import ApiError
from .._decide.verdicts import Reason
from .._objects.types import DeviceClaim, Obj, Pod
from .context import DeleteContext
from .review import GroupDeletion
from .writer import Outcome


def finish_as_pods_go(run: DeleteContext, errands: Sequence[GroupDeletion]) -> None:
    deadline = time.monotonic() + run.policy.wait_timeout
    in_time, must_look = True, any(errand.begun for errand in errands)
    while errands := [errand for errand in errands if errand.open]:
        if must_look:
            run.look(errands)
        run.ledger.activity = "deleting Jobs and companions"
        ready = [errand for errand in errands if not _holding(run, errand)]
        # A companion may be held only by another group's Job or Ingress, which has gone in the same pass.
        while ready and any(run.each(partial(_delete_rest, run), ready)):
            ready = [errand for errand in ready if errand.to_delete()]
        awaited = [pods for errand in errands if errand.open and (pods := _awaited(run, errand))]
        if not awaited or not in_time:
            break
        in_time, must_look = run.stage.wait(awaited, deadline), True
    for errand in errands:
        _give_up(run, errand)


def _holding(run: DeleteContext, errand: GroupDeletion) -> list[Pod]:
    """The pods that the rest of the group has to wait for. Pods that are retained hold nothing."""
    retained = {entry.uid for entry in errand.planned.entries if entry.action == "keep"}
    return [pod for pod in errand.pods if pod.uid not in retained and run.policy.holds_companions(pod)]


def _awaited(run: DeleteContext, errand: GroupDeletion) -> list[Pod]:
    if not errand.to_delete() and not errand.accepted:
        return []
    pods, now = _holding(run, errand), run.review.case.store.now
    return [] if any(run.policy.is_overdue(pod, now) for pod in pods) else pods


def _delete_rest(run: DeleteContext, errand: GroupDeletion) -> bool:
    """True if anything went."""
    if not errand.to_delete() or run.yields_to_new_pod(errand):
        return False
    progressed = False
    for entry, obj in errand.to_delete():
        if entry not in errand.open or _user_of(run, errand, obj):
            continue
        try:
            if isinstance(obj, DeviceClaim) and run.stage.settings.release_claims:
                run.stage.release(errand, obj, is_named=False)
            outcome = run.stage.delete(errand, obj)
        except ApiError as error:
            run.ledger.fail(errand, entry, error)
            continue
        run.ledger.settle_delete(errand, entry, outcome)
        if outcome is not Outcome.CONFLICT:
            run.removed.add(obj)
            progressed = True
    return progressed


def _user_of(run: DeleteContext, errand: GroupDeletion, obj: Obj) -> Obj | None:
    """Anything outside the group that still exists and uses the object, planned or not."""
    for user in run.review.case.store.users_of(obj):
        own = user in errand.pods or any(entry.uid == user.uid and entry.action != "keep" for entry in errand.found)
        if not own and user not in run.removed:
            return user
    return None


def _give_up(run: DeleteContext, errand: GroupDeletion) -> None:
    holding = _holding(run, errand)
    if holding and errand.to_delete():
        why = Reason("wait_timeout", f"Still there after wait_timeout ({run.policy.wait_timeout})")
        run.ledger.block(errand, holding, why)
    elif holding and not errand.accepted.isdisjoint(errand.open):
        run.ledger.warnings.add("Some deleted pods outlasted wait_timeout but hold nothing up; see terminating.")
    for entry, obj in errand.to_delete():
        run.ledger.settle(errand, entry, "kept", Reason("in_use", str(_user_of(run, errand, obj))))
    run.ledger.close(errand, "terminating")
