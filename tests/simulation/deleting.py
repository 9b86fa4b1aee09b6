"""What all sorts of trial share: one run of the real delete, before a referee."""

import abc
import random
from functools import partial
from unittest.mock import patch

from plugins.module_utils._cluster.live import view
from plugins.module_utils._delete import assessments
from plugins.module_utils._delete.flow import Deletion
from plugins.module_utils._delete.ledger import Ledger
from plugins.module_utils._delete.result import result_of
from plugins.module_utils._errors import OrphansError
from plugins.module_utils._options.delete import DeleteOptions
from plugins.module_utils._plan.reader import read_plan

from .clock import Clock, SimulatedLoop
from .referee import require

_LONGEST_RUN = 600


class Deleting(abc.ABC):
    """A subclass provides `network`, `plan` and `counts`."""

    _watches, _in_batches = view.MAX_WATCHES, False

    def __init__(self, seed):
        random.seed(seed)  # The client's backoff has jitter.
        self.seed, self.rng, self.clock = seed, random.Random(seed), Clock()

    @abc.abstractmethod
    def _referee(self, options):
        """Returns the referee for a run that begins now."""

    def _on_write(self, referee, obj, is_removal):
        referee.on_write(obj, is_removal)

    def _is_fair(self, failure):
        return failure == "Stopped."

    def delete(self, options, stop_after=float("inf"), on_end=lambda: None):
        """Returns the result, once the referee has passed it."""
        network, clock, started = self.network, self.clock, self.clock.now
        referee = self._referee(options)
        referee.stopped_at = clock.now + stop_after
        network.before_write, network.has_restarted = partial(self._on_write, referee), False
        loop = SimulatedLoop(network, lambda: "Stopped." if clock.now >= referee.stopped_at else None)
        ledger, faults, failure = Ledger(), self._faults(), None
        # Few simulated groups are large enough for their assessments to be reused, so some seeds treat all as large.
        large = 0 if self.seed % 5 == 2 else assessments._LARGE_GROUP
        try:
            with patch.object(view, "MAX_WATCHES", self._watches), patch.object(assessments, "_LARGE_GROUP", large):
                deletion = Deletion(read_plan(self.plan), DeleteOptions.read(options), loop, ledger, check_mode=False)
                deletion.run(network.cluster)
        except OrphansError as error:
            failure = str(error)
            require(self._is_fair(failure), failure)
        require(clock.now - started < _LONGEST_RUN, f"the run took {clock.now - started:.0f} s")
        loop.close()
        on_end()
        result = self.result = result_of(ledger.entries(), ledger.store)
        self.counts.update(runs=1, stopped=bool(failure))
        require(not [row for row in result["errors"] if "Unexpected" in row["message"]], result["errors"])
        refused = [row for row in result["errors"] if "forbidden" in row["message"]]
        require(not refused, f"a starting server's 403 was believed: {refused}")
        if ledger.groups:
            was_current = network.watches == "flowing" and not failure and not network.slow_lists and bool(ledger.store)
            referee.check_result(
                result,
                in_doubt=self._faults() > faults or 500 in network.refusals.values(),
                was_current=was_current and not (network.has_restarted or self._in_batches),
            )
        return result

    def _faults(self):
        return sum(self.network.counts[fault] for fault in ("request lost", "reply lost", 500))
