"""One seed: a world, its plan, a delete under fire, and then calm deletes until nothing changes."""

import itertools
import random
from collections import Counter

from plugins.module_utils._cluster.live import view
from plugins.module_utils._errors import OrphansError
from plugins.module_utils._scan.task import scan

from .api import MemoryApi, timestamp, uid
from .deleting import Deleting
from .network import WINDOWS, Network
from .referee import Referee, require
from .world import POLICIES, SCAN_OPTIONS, World

_CALM_RUNS = 6
_TOO_FEW_WATCHES = 4  # even for the kinds of one namespace


class Trial(Deleting):
    def __init__(self, seed, jobs=None):
        super().__init__(seed)
        rng = self.rng
        self.api = MemoryApi(self.clock, rng)
        self.network, self.world = Network(self.api, rng), World(self.api, rng)
        self.counts = Counter(jobs=jobs or rng.choice([2, 6, 20, 20, 40]))
        for _job in range(self.counts["jobs"]):
            self.world.add_job(self.counts["jobs"])
        options = {
            **SCAN_OPTIONS,
            "cancelled_ids": self.world.cancelled,
            **({} if seed % 3 else {"policies": POLICIES}),
        }
        # Restarts have a generator of their own, so that they leave the other seeds as they are.
        self._restart_rng = random.Random(-seed) if seed % 4 == 1 else None
        self._certified = set()  # UIDs of Secrets
        if self._restart_rng:
            options["usage_checks"] = [*options["usage_checks"], "Certificate.cert-manager.io"]
            self.network.restarts.hides_readyz = self._restart_rng.random() < 0.25
            self.network.before_request = self._restarter()
        # With so few, each namespace is a batch.
        self._watches = {3: 12, 8: _TOO_FEW_WATCHES}.get(seed % 10, view.MAX_WATCHES)
        self._in_batches = self._watches < view.MAX_WATCHES
        self._refusal_rng = random.Random(-seed) if seed % 4 == 2 else None
        self._scan_was_refused = self._refusal_rng and self._refusal_rng.random() < 0.5
        if self._scan_was_refused:
            self._refuse_a_list()
        try:
            self.plan = scan(self.network.cluster, options, lambda _warning: None)
        except OrphansError as error:
            require(False, f"the scan failed: {error}")

    def _refuse_a_list(self):
        self.network.unlistable = {
            self._refusal_rng.choice(["deployments", "deployments", "ingresses", "configmaps", "jobs"])
        }
        self.counts["lists refused"] += 1

    def _restarter(self):
        """Return a function to call before each request. It restarts the server before one of them."""
        rng = self._restart_rng
        if not rng:
            return lambda: None
        countdown = itertools.count(rng.choice([0, 1, 2, rng.randrange(30), rng.randrange(90), rng.randrange(90)]), -1)
        return lambda: next(countdown) or self.network.restart(rng)

    def _certify_a_secret(self):
        """Give a Secret a user that only discovery can lead to."""
        for secret in list(self.api.by_place["secrets", "a"].values())[:1]:
            name = secret["metadata"]["name"]
            metadata = {"name": name, "namespace": "a", "uid": "certificate", "resourceVersion": "1"}
            metadata["creationTimestamp"] = timestamp(0)
            self.api.by_place["certificates", "a"][name] = {"metadata": metadata, "spec": {"secretName": name}}
            self._certified.add(uid(secret))
            self.world.troubled.add(secret["metadata"]["labels"]["job"])

    def run(self):
        """Raises ViolationError, or returns what happened."""
        result = self._under_fire()
        self.counts.update(result["summary"])
        self.counts.update({name: count for name, count in self.network.counts.items() if name})
        self._converge()
        return self.counts

    def _under_fire(self):
        rng, network = self.rng, self.network
        network.watches = rng.choice(["flowing", *WINDOWS])
        network.fault_rate, network.slow_lists = rng.choice([0, 0, 0.05, 0.3]), rng.random() < 0.2
        refused = rng.sample(list(self.api.by_uid), len(self.api.by_uid) // 12 * rng.choice([0, 1]))
        network.refusals = {uid: rng.choice([403, 404, 409, 429, 500]) for uid in refused}
        options = {"wait_for": rng.choice(["gone", "gone", "stopped", "none"]), "wait_timeout": rng.choice([0, 4, 12])}
        options |= {"concurrency": rng.choice([1, 2, 16]), "evict": rng.random() < 0.4}
        options |= rng.choice([{}, {}, {}, {}, {"limit": rng.randint(1, 5)}, {"time_limit": rng.randint(1, 5)}])

        rate, active = rng.choice([0, 0.02, 0.1]), [True]

        def meddle(chance):
            if active and rng.random() < chance:
                self.counts["changes"] += 1
                self.world.meddle()

        if self._restart_rng:
            self._certify_a_secret()
        if self._refusal_rng:  # The account that deletes may be another than the one that scanned.
            self._refuse_a_list()
        restart = self._restarter()
        network.before_request = lambda: (meddle(rate), active and restart())
        for _change in range(self.counts["jobs"] // 2):
            self.clock.after(rng.random() * 12, lambda: meddle(10 * rate))
        self.clock.advance(rng.choice([0, 2]))
        stop_after = rng.random() * 6 if rng.random() < 0.15 else float("inf")
        return self.delete(options, stop_after, on_end=active.clear)

    def _converge(self):
        network = self.network
        network.watches, network.fault_rate, network.refusals, network.slow_lists = "flowing", 0, {}, False
        network.unlistable = set()
        for _run in range(_CALM_RUNS):
            if not self.delete({"wait_for": "gone", "wait_timeout": 10})["changed"]:
                break
        else:
            require(False, f"the plan still changes things after {_CALM_RUNS} more runs")
        # What a refused list hid from the scan may well be a reason.
        for group in () if self._scan_was_refused else self.plan["groups"]:
            left = [o["name"] for o in group["objects"] if o["action"] == "delete" and o["uid"] in self.api.by_uid]
            require(not left or group["name"] in self.world.troubled, f"{left} had no reason to stay")

    def _referee(self, options):
        network = self.network
        limits = {"in_batches": self._in_batches, "lacks_watches": self._watches == _TOO_FEW_WATCHES}
        return Referee(self.world, self.plan, options, network.window, network.unlistable, **limits)

    def _on_write(self, referee, obj, is_removal):
        super()._on_write(referee, obj, is_removal)
        if uid(obj) in self._certified:
            referee.violations.append(f"A Certificate needs Secret {obj['metadata']['name']}")
