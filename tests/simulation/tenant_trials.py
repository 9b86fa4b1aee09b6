"""One seed of previews or of a teardown: a scan and a delete under fire, and then calm ones until nothing changes."""

import abc
from collections import Counter
from unittest.mock import patch

from plugins.module_utils._errors import OrphansError
from plugins.module_utils._scan import task
from plugins.plugin_utils._role.teardown import leftovers, teardown_options

from .api import uid
from .controllers import ControlledApi
from .deleting import Deleting
from .network import WINDOWS
from .pipeline_world import ENDED, LABEL, NAMESPACE, PipelineWorld, pipeline_of
from .preview_world import PreviewWorld
from .referee import ViolationError, name_of, require
from .tenant_referees import MAX_IDS_AGE, PreviewReferee, TeardownReferee
from .wide_network import WideNetwork

_CALM_RUNS = 4


class TenantTrial(Deleting):
    """A subclass names its `world_type` and its `referee_type`."""

    def __init__(self, seed):
        super().__init__(seed)
        rng = self.rng
        self.api = ControlledApi(self.clock, rng)
        self.network, self.world = WideNetwork(self.api, rng), self.world_type(self.api, rng)
        self.counts = Counter(jobs=rng.choice([1, 2, 4]))
        self._rate = rng.choice([0, 0.01, 0.02, 0.04])  # of changes for each request

    @abc.abstractmethod
    def _plan(self):
        """Returns the plan of a new scan."""

    @abc.abstractmethod
    def _check_end(self, result):
        """Requires that what had no reason to stay has gone."""

    def run(self):
        """Raises ViolationError, or returns what happened."""
        self._under_fire()
        self.counts.update({name: count for name, count in self.network.counts.items() if name})
        self._check_end(self._converge())
        return self.counts

    def _meddle(self, chance):
        if self.rng.random() < chance:
            self.counts[self.world.meddle()] += 1

    def _between_requests(self):
        """The scan runs on no simulated loop, so its time passes here."""
        self.clock.advance(self.rng.random() * 0.05)
        self._meddle(self._rate / 2)

    def _scan(self):
        self.network.before_request = self._between_requests
        try:
            self.plan = self._plan()
        except OrphansError as error:
            require(False, f"the scan failed: {error}")
        self._scanned_at = self.clock.now
        self.network.before_request = lambda: self._meddle(self._rate)
        self.network.forget_lists()

    def _referee(self, options):
        referee = self.referee_type(self.world, self.plan, options, self.network.window, self._scanned_at)
        self.network.before_patch = referee.on_patch
        return referee

    def _on_write(self, referee, obj, is_removal):
        """A change is hardest to heed between two steps of a delete, so each write may draw one."""
        super()._on_write(referee, obj, is_removal)
        self.clock.after(self.rng.random() * 0.5, lambda: self._meddle(8 * self._rate))

    def _is_fair(self, failure):
        is_stale = "max_ids_age" in failure and self.clock.now - self._scanned_at > MAX_IDS_AGE
        self.counts["stale plans"] += is_stale
        return is_stale or super()._is_fair(failure)

    def _under_fire(self):
        rng, network = self.rng, self.network
        self._scan()
        network.watches = rng.choice(["flowing"] * 5 + [*WINDOWS])
        network.fault_rate, network.slow_lists = rng.choice([0, 0, 0.05, 0.3]), rng.random() < 0.1
        refused = rng.sample(list(self.api.by_uid), len(self.api.by_uid) // 12 * rng.choice([0, 0, 1]))
        network.refusals = {uid: rng.choice([403, 409, 429, 500]) for uid in refused}
        options = {
            "wait_for": rng.choice(["gone"] * 4 + ["stopped", "none"]),
            "wait_timeout": rng.choice([0, 4, 12, 12]),
        }
        options |= {
            "concurrency": rng.choice([1, 2, 16]),
            "evict": rng.random() < 0.3,
            "max_ids_age": f"{MAX_IDS_AGE}s",
        }
        options |= rng.choice([{}, {}, {}, {}, {"limit": rng.randint(1, 2)}, {"time_limit": rng.randint(1, 5)}])
        for _change in range(self.counts["jobs"] + 1):
            self.clock.after(rng.random() * 8, lambda: self._meddle(20 * self._rate))
        self.clock.advance(rng.choice([0] * 5 + [2] * 4 + [MAX_IDS_AGE + 10]))
        stop_after = rng.random() * 6 if rng.random() < 0.1 else float("inf")
        self.counts.update(self.delete(options, stop_after, on_end=self._calm_down)["summary"])

    def _calm_down(self):
        self._rate = 0

    def _converge(self):
        """Returns the result for the last plan."""
        network = self.network
        network.watches, network.fault_rate, network.refusals, network.slow_lists = "flowing", 0, {}, False
        for _run in range(_CALM_RUNS):
            self._scan()
            if not any(group["state"] in ("orphaned", "terminating") for group in self.plan["groups"]):
                return {"kept": [], "terminating": []}
            if not (result := self.delete({"wait_for": "gone", "wait_timeout": 20}))["changed"]:
                return result
        raise ViolationError(f"a scan and a delete still change things after {_CALM_RUNS} more runs")


class PreviewTrial(TenantTrial):
    world_type, referee_type = PreviewWorld, PreviewReferee

    def __init__(self, seed):
        super().__init__(seed)
        self.world.forge.before_request = self._between_requests
        for _preview in range(self.counts["jobs"]):
            self.world.add_preview()

    def _plan(self):
        with patch.object(task, "HttpEndpoint", lambda _address: self.world.forge):
            return task.scan(self.network.cluster, self.world.scan_options(), lambda _warning: None)

    def _check_end(self, _result):
        for name, original in self.world.originals.items():
            require(name not in self.world.due or original not in self.api.by_uid, f"{name} had no reason to stay")
            self.counts["namespaces deleted"] += self.api.cause.get(original) == "us"
        for namespace in self.api.by_place["namespaces", ""].values():
            require(uid(namespace) not in self.api.cause, f"{name_of(namespace)} is stuck")


class TeardownTrial(TenantTrial):
    world_type, referee_type = PipelineWorld, TeardownReferee

    def __init__(self, seed):
        super().__init__(seed)
        self.world.add_pipeline(ENDED)
        for _other in range(self.counts["jobs"] - 1):
            self.world.add_pipeline()

    def _plan(self):
        options = teardown_options({"namespaces": [NAMESPACE], "label_selectors": [f"{LABEL}={ENDED}"]})
        return task.scan(self.network.cluster, options, lambda _warning: None)

    def _check_end(self, result):
        left = [name_of(obj) for obj in self.api.contents(NAMESPACE) if pipeline_of(obj) == ENDED]
        failure = leftovers(self.plan, result)
        require(self.world.is_troubled or not left, f"{left} had no reason to stay")
        require(left or not failure, f"all has gone, but it says: {failure}")
        require(not left or failure or self.world.since, f"{left} stay with no marker, and the teardown succeeds")
        self.counts["pipelines removed"] += not left
