# SPDX-License-Identifier: GPL-3.0-or-later
"""Step one: delete the pods, then suspend the Jobs that would replace them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._cluster.client import ApiError
from .._decide.verdicts import Reason
from .._objects.types import Job, Pod
from .._plan.reader import Entry
from .context import DeleteContext
from .review import GroupDeletion, namesake
from .writer import Outcome

_CONFLICT_ATTEMPTS = 5


def stop_workloads(run: DeleteContext, errands: Sequence[GroupDeletion]) -> None:
    run.ledger.activity = "deleting pods"
    run.each(partial(_stop, run), errands)


def _stop(run: DeleteContext, errand: GroupDeletion) -> None:
    due = errand.to_delete()
    pods = [(entry, obj) for entry, obj in due if isinstance(obj, Pod)]
    jobs = [(entry, obj) for entry, obj in due if isinstance(obj, Job) and not obj.finished and not obj.suspended]
    if not (pods or jobs) or run.yields_to_new_pod(errand):
        return
    # Unfinished pods first: if one turns out to have recovered, its finished siblings are still there.
    pods.sort(key=lambda pair: pair[1].finished)
    for entry, workload in (*pods, *jobs):
        try:
            if isinstance(workload, Pod):
                _delete_pod(run, errand, entry, workload)
            elif isinstance(workload, Job):
                _suspend(run, errand, workload)
        except ApiError as error:
            run.ledger.fail(errand, entry, error)
        if not errand.open:
            return
        errand.begun = True


def _delete_pod(run: DeleteContext, errand: GroupDeletion, entry: Entry, pod: Pod) -> None:
    for _attempt in range(_CONFLICT_ATTEMPTS):
        outcome = run.stage.delete(errand, pod)
        if outcome is Outcome.REFUSED:
            return run.ledger.block(
                errand, [pod], Reason("disruption_budget", "A disruption budget refuses the eviction")
            )
        if outcome is not Outcome.CONFLICT:
            return run.ledger.settle_delete(errand, entry, outcome)
        now = run.stage.read(pod.ref)
        if now and now.uid != pod.uid:
            return run.ledger.close(errand, "kept", namesake(entry.ref))
        if not isinstance(now, Pod) or now.being_deleted:
            return None  # Someone else was quicker. The next look tells how it ends.
        run.review.update_pod(errand, now)
        if why := errand.staying.get(entry):
            return run.ledger.close(errand, "kept", why)
        pod = now
    return run.ledger.close(errand, "kept", Reason("changing", f"{pod} changed each time that it was judged"))


def _suspend(run: DeleteContext, errand: GroupDeletion, job: Job) -> None:
    # With no pod to vouch for it, a Job that has changed may just have started one.
    if run.stage.suspend(errand, job, only_if_unchanged=not errand.pods) is not Outcome.CONFLICT:
        return
    now = run.stage.read(job.ref)
    if now and now.uid != job.uid:
        run.ledger.close(errand, "kept", namesake(job.ref))
    elif isinstance(now, Job) and not now.suspended:
        run.ledger.close(errand, "kept", Reason("changing", f"{job} has changed since it was judged"))
