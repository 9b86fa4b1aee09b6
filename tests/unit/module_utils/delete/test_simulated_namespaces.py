"""Whole namespaces and teardowns against the simulated cluster. `make soak` runs far more seeds."""

from collections import Counter

import pytest

from plugins.module_utils._cluster.writing import Write
from plugins.module_utils._decide import namespace_gate, retention
from plugins.module_utils._decide.rules import rule
from plugins.module_utils._decide.usage import Usage
from plugins.module_utils._delete import writes
from plugins.module_utils._delete.dependents import Dependents
from plugins.module_utils._delete.recheck import Recheck
from plugins.module_utils._delete.scheduler import Scheduler
from plugins.module_utils._job_sources.pull_requests import Request, RequestSource
from plugins.module_utils._options.delete import DeleteOptions
from plugins.module_utils._plan import limits
from tests.simulation.referee import ViolationError
from tests.simulation.tenant_trials import PreviewTrial, TeardownTrial


# The single seeds reach rare cases: a Namespace that is read after its write or made anew, and what comes late.
@pytest.mark.parametrize(
    ("sort", "seeds", "seen"),
    [
        (
            PreviewTrial,
            (*range(20), 54, 91, 1281, 5161, 6678),
            ("namespaces deleted", "deploy", "redeploy", "recreate", "reopen"),
        ),
        (TeardownTrial, (*range(20), 63, 314, 485, 646), ("pipelines removed", "borrow", "take_over", "add_pipeline")),
    ],
)
def test_the_invariants_hold(sort, seeds, seen):
    counts = Counter()
    for seed in seeds:
        try:
            counts.update(sort(seed).run())
        except ViolationError as error:
            pytest.fail(f"Seed {seed}: {error}")

    assert [name for name in (*seen, "protect", "consume", "deleted", "kept") if not counts[name]] == []


def deployments_are_overlooked(monkeypatch):
    monkeypatch.setattr(Recheck, "_is_deployment", lambda *_arguments: False)


def retain_is_overlooked(monkeypatch):
    monkeypatch.setattr(retention, "retentions", lambda *_arguments: ())


def far_names_are_overlooked(monkeypatch):
    monkeypatch.setattr(namespace_gate, "_named_elsewhere", lambda _obj: ())


def every_request_is_over(monkeypatch):
    monkeypatch.setattr(RequestSource, "_request", lambda *_arguments: Request(True, "It is over"))


def ids_never_get_old(monkeypatch):
    monkeypatch.setattr(limits, "needs_fresher_ids", lambda *_arguments: False)


def operators_are_not_waited_for(monkeypatch):
    monkeypatch.setattr(Scheduler, "_finalizing", lambda *_arguments: [])


def pods_are_not_waited_for(monkeypatch):
    monkeypatch.setattr(DeleteOptions, "holds_companions", lambda *_arguments: False)


def finalizers_are_stripped(monkeypatch):
    removal = writes.removal

    def strip(obj, options):
        return Write("unprotect", obj, {"metadata": {"finalizers": []}}) if obj.finalizers else removal(obj, options)

    monkeypatch.setattr(writes, "removal", strip)


def nothing_is_followed(monkeypatch):
    monkeypatch.setattr(Dependents, "note", lambda *_arguments: None)


def nothing_is_in_use(monkeypatch):
    monkeypatch.setattr(Usage, "consumer_of", lambda *_arguments: None)


def nothing_is_selected(monkeypatch):
    monkeypatch.setattr(rule.Rule, "still_selects", lambda *_arguments: False)


# The first seed of each is one that shows the fault, which only saves time.
@pytest.mark.parametrize(
    ("sort", "fault", "first_seed", "violation"),
    [
        (PreviewTrial, deployments_are_overlooked, 17, "was deployed"),
        (PreviewTrial, retain_is_overlooked, 26, "retain"),
        (PreviewTrial, far_names_are_overlooked, 89, "Route .* uses"),
        (PreviewTrial, every_request_is_over, 1, "was not over"),
        (PreviewTrial, ids_never_get_old, 5, "s old"),
        (PreviewTrial, operators_are_not_waited_for, 1, "Database .* is still there"),
        (PreviewTrial, pods_are_not_waited_for, 2, "Namespace .* Pod .* is still there"),
        (PreviewTrial, finalizers_are_stripped, 1, "changes the finalizers"),
        (PreviewTrial, nothing_is_followed, 1, "is not named"),
        (PreviewTrial, nothing_is_selected, 0, "no reason to stay"),
        (TeardownTrial, retain_is_overlooked, 11, "retain"),
        (TeardownTrial, nothing_is_in_use, 0, " uses "),
        (TeardownTrial, pods_are_not_waited_for, 0, "Pod .* is still there"),
    ],
)
def test_it_catches_a_fault_that_is_put_in(monkeypatch, sort, fault, first_seed, violation):
    fault(monkeypatch)

    with pytest.raises(ViolationError, match=violation):
        [sort(seed).run() for seed in range(first_seed, first_seed + 200)]
