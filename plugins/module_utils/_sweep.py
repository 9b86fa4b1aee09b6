# SPDX-License-Identifier: GPL-3.0-or-later
"""The sweep: check the plan, look again, delete pods, wait, delete Jobs and companions."""

from __future__ import annotations

from ._cluster.cluster import Cluster
from ._cluster.survey import Survey
from ._model.plan_reader import Plan, settings_of
from ._model.policy import Policy, check_age, check_cluster, choose_groups
from ._model.verdicts import Why
from ._sweeping.backup import back_up
from ._sweeping.companions import finish_as_pods_go
from ._sweeping.ledger import Ledger
from ._sweeping.releases import release_claims
from ._sweeping.run import Run
from ._sweeping.stage import LiveStage, Rehearsal
from ._sweeping.workloads import stop_workloads


def sweep(cluster: Cluster, plan: Plan, policy: Policy, ledger: Ledger, *, check_mode: bool) -> None:
    """Everything that happens is in the ledger, even if this raises."""
    chosen, deferred = choose_groups(plan, policy)
    identity = cluster.identify()
    check_cluster(plan, identity["server"], identity["uid"])
    check_age(plan, chosen, policy, cluster.client.now)
    settings = settings_of(plan, cluster.discovery.find)

    errands = ledger.take_on(chosen)
    for errand in ledger.take_on(deferred):
        ledger.close(errand, "kept", Why("deferred", f"limit is {policy.limit}"))
    if not errands:
        return
    survey = Survey(cluster, settings)
    stage = (
        Rehearsal(survey, settings, policy, ledger)
        if check_mode
        else LiveStage(cluster, survey, settings, policy, ledger)
    )
    run = Run(cluster, stage, policy, ledger, plan.scanned_at)

    run.look(errands)
    if not check_mode:
        ledger.open_journal(policy.journal, identity)
        if policy.backup_dir:
            back_up(cluster, survey, errands, policy.backup_dir, with_secrets=policy.backup_secrets)
    releases = [errand for errand in errands if errand.planned.reason == "stale_claim"]
    deletions = [errand for errand in errands if errand.planned.reason != "stale_claim"]
    stop_workloads(run, deletions)
    finish_as_pods_go(run, deletions)
    release_claims(run, releases)
