# SPDX-License-Identifier: GPL-3.0-or-later
"""The sweep: check the plan, look again, delete pods, wait, delete Jobs and companions."""

from __future__ import annotations

from .._cluster.cluster import Cluster
from .._cluster.loader import SnapshotLoader
from .._decide.verdicts import Reason
from .._options.delete import DeleteOptions
from .._plan.limits import check_age, check_cluster, choose_groups
from .._plan.reader import Plan, scan_options_of
from .backend import CheckModeBackend, LiveBackend
from .backup import back_up
from .companions import finish_as_pods_go
from .context import DeleteContext
from .ledger import Ledger
from .releases import release_claims
from .workloads import stop_workloads


def sweep(cluster: Cluster, plan: Plan, policy: DeleteOptions, ledger: Ledger, *, check_mode: bool) -> None:
    """Everything that happens is in the ledger, even if this raises."""
    chosen, deferred = choose_groups(plan, policy)
    identity = cluster.identify()
    check_cluster(plan, identity["server"], identity["uid"])
    check_age(plan, chosen, policy, cluster.client.now)
    settings = scan_options_of(plan, cluster.discovery.find)

    errands = ledger.take_on(chosen)
    for errand in ledger.take_on(deferred):
        ledger.close(errand, "kept", Reason("deferred", f"limit is {policy.limit}"))
    if not errands:
        return
    loader = SnapshotLoader(cluster, settings)
    stage = (
        CheckModeBackend(loader, settings, policy, ledger)
        if check_mode
        else LiveBackend(cluster, loader, settings, policy, ledger)
    )
    run = DeleteContext(cluster, stage, policy, ledger, plan.scanned_at)

    run.look(errands)
    if not check_mode:
        ledger.open_journal(policy.journal, identity)
        if policy.backup_dir:
            back_up(cluster, loader, errands, policy.backup_dir, with_secrets=policy.backup_secrets)
    releases = [errand for errand in errands if errand.planned.reason == "stale_claim"]
    deletions = [errand for errand in errands if errand.planned.reason != "stale_claim"]
    stop_workloads(run, deletions)
    finish_as_pods_go(run, deletions)
    release_claims(run, releases)
