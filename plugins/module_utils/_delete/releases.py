# SPDX-License-Identifier: GPL-3.0-or-later
"""Step three: free the devices of users' claims, whose pods may have gone only just now."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from .._cluster.client import ApiError
from .._decide.protections import RELEASE_PROTECTIONS, ProtectionContext, first_protection
from .._decide.verdicts import Reason
from .._objects.types import DeviceClaim
from .context import DeleteContext
from .review import GroupDeletion
from .writer import Outcome


def release_claims(run: DeleteContext, errands: Sequence[GroupDeletion]) -> None:
    if errands := [errand for errand in errands if errand.open]:
        run.look(errands)
        run.ledger.activity = "releasing device claims"
        run.each(partial(_release, run), errands)


def _release(run: DeleteContext, errand: GroupDeletion) -> None:
    case, ledger = run.review.case, run.ledger
    for entry in list(errand.open):
        claim = errand.found[entry]
        why = first_protection([claim], ProtectionContext(case, (), ()), RELEASE_PROTECTIONS)
        if why or not isinstance(claim, DeviceClaim) or entry.action != "release":
            ledger.settle(errand, entry, "kept", why or Reason("user_claim", f"{claim} was made by a user"))
            continue
        user = case.store.user_of(claim, ())
        try:
            outcome = run.stage.release(errand, claim, is_named=user is not None)
        except ApiError as error:
            ledger.fail(errand, entry, error)
            continue
        if outcome is Outcome.DONE:
            ledger.settle(errand, entry, "released")
        elif claim.allocated:
            ledger.settle(errand, entry, "kept", Reason("in_use", str(user or "It is reserved")))
        else:
            ledger.settle(errand, entry, "absent")
