# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps of a sweep share."""

from __future__ import annotations

from collections.abc import Sequence

from .._cluster.cluster import Cluster
from .._decide.verdicts import RuleContext
from .._objects.types import Obj
from .._options.delete import DeleteOptions
from .backend import Backend
from .ledger import Ledger
from .review import GroupDeletion, Review


class DeleteContext:
    review: Review  # of the latest look

    def __init__(
        self, cluster: Cluster, stage: Backend, policy: DeleteOptions, ledger: Ledger, scanned_at: float
    ) -> None:
        self.each = cluster.each
        self.stage = stage
        self.policy = policy
        self.ledger = ledger
        self.removed: set[Obj] = set()  # since the latest look
        self._scanned_at = scanned_at

    def look(self, errands: Sequence[GroupDeletion]) -> None:
        """List again, and settle what is gone or now has a reason to stay."""
        self.ledger.activity = "looking at the cluster"
        case = RuleContext(self.stage.snapshot({errand.planned.namespace for errand in errands}), self.stage.settings)
        self.review, self.removed = Review(case, self._scanned_at), set()
        self.review.update(errands)
        self.ledger.warnings.update(case.some_warnings())
        for errand in errands:
            self.ledger.settle_seen(errand)

    def yields_to_new_pod(self, errand: GroupDeletion) -> bool:
        """The last check before a group's writes. If a pod has just arrived that concerns it, the group is kept."""
        if why := self.stage.arrivals().objection_to(errand):
            self.ledger.close(errand, "kept", why)
        return why is not None
