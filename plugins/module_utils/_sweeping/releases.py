# SPDX-License-Identifier: GPL-3.0-or-later
"""Step three: free the devices of users' claims, whose pods may have gone only just now."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._cluster.client import ApiError
from .._cluster.writer import Outcome
from .._model.objects import DeviceClaim
from .._model.protections import RELEASE_PROTECTIONS, Hearing, first_protection
from .._model.review import Errand
from .._model.verdicts import Why
from .run import Run


def release_claims(run: Run, errands: Sequence[Errand]) -> None:
    if errands := [errand for errand in errands if errand.open]:
        run.look(errands)
        run.ledger.activity = "releasing device claims"
        run.each(partial(_release, run), errands)


def _release(run: Run, errand: Errand) -> None:
    case, ledger = run.review.case, run.ledger
    for entry in list(errand.open):
        claim = errand.found[entry]
        why = first_protection([claim], Hearing(case, (), ()), RELEASE_PROTECTIONS)
        if why or not isinstance(claim, DeviceClaim) or entry.action != "release":
            ledger.settle(errand, entry, "kept", why or Why("user_claim", f"{claim} was made by a user"))
            continue
        user = case.snapshot.user_of(claim, ())
        try:
            outcome = run.stage.release(errand, claim, is_named=user is not None)
        except ApiError as error:
            ledger.fail(errand, entry, error)
            continue
        if outcome is Outcome.DONE:
            ledger.settle(errand, entry, "released")
        elif claim.allocated:
            ledger.settle(errand, entry, "kept", Why("in_use", str(user or "It is reserved")))
        else:
            ledger.settle(errand, entry, "absent")
