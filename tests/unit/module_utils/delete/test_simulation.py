"""The whole delete against the simulated cluster. `make soak` runs far more seeds."""

from collections import Counter

import pytest

from plugins.module_utils._cluster.live.feed import Feed
from plugins.module_utils._cluster.live.view import LiveView
from plugins.module_utils._cluster.transport.client import Client
from plugins.module_utils._decide import protections
from plugins.module_utils._decide.usage import Usage
from plugins.module_utils._delete.dependents import Dependents
from plugins.module_utils._delete.ledger import Ledger
from plugins.module_utils._objects.store import Store
from tests.simulation.referee import ViolationError
from tests.simulation.trial import Trial

SEEDS = (*range(200), 698, 4008, 13371, 18332, 25805)  # The single seeds reach rare cases.


def test_the_invariants_hold():
    counts = Counter()
    for seed in SEEDS:
        try:
            counts.update(Trial(seed).run())
        except ViolationError as error:
            pytest.fail(f"Seed {seed}: {error}")

    seen = ("deleted", "kept", "blocked", "absent", "errors", "conflicts", "reply lost", "watches dropped", "stopped")
    seen += ("down", "no roles", "no custom kinds", "not ready", "lists refused")
    assert [name for name in seen if not counts[name]] == []


def test_watches_that_always_get_429_delay_the_writes_but_do_not_prevent_them():
    trial = Trial(0, jobs=20)
    trial.network.watches, trial.network.throttles_watches = "failing", True

    result = trial.delete({"wait_for": "none", "concurrency": 1}, stop_after=500)

    assert (result["changed"], trial.counts["stopped"]) == (True, 0)
    assert trial.clock.now > 60 + 30, "the referee lets 30 s pass after the run"


def read_once(monkeypatch):
    """Markers and users are as the first look saw them."""
    monkeypatch.setattr(Feed, "_start_watch", lambda _feed: None)
    monkeypatch.setattr(LiveView, "is_current", lambda _view: True)


def a_batch_is_not_listed_again(monkeypatch):
    monkeypatch.setattr(Feed, "resume", lambda _feed: None)


def planned_consumers_do_not_count(monkeypatch):
    bind, first, planned = Ledger.bind, Usage.first, set()

    def bind_and_note(ledger, *arguments):
        bind(ledger, *arguments)
        planned.clear()
        planned.update(entry.obj for entry in ledger.entries())

    monkeypatch.setattr(Ledger, "bind", bind_and_note)
    monkeypatch.setattr(Usage, "first", lambda usage, users, key: first(usage, set(users) - planned, key))


def garbage_collection_is_forgotten(monkeypatch):
    monkeypatch.setattr(Store, "descendants", lambda *_arguments: [])


def states_are_taken_on_trust(monkeypatch):
    monkeypatch.setattr(Ledger, "_removed_owner", lambda *_arguments: None)


def every_403_is_believed(monkeypatch):
    monkeypatch.setattr(Client, "_doubting_refusal", lambda _client, exchange, _attempts: exchange())


def discovery_is_believed(monkeypatch):
    monkeypatch.setattr(Client, "discover", lambda client, path, accept: client.request("GET", path, accept=accept))


def refusals_are_overlooked(monkeypatch):
    monkeypatch.setattr(protections, "missing_evidence", lambda *_arguments: {})


def nothing_is_followed(monkeypatch):
    monkeypatch.setattr(Dependents, "note", lambda *_arguments: None)


def second_owners_are_overlooked(monkeypatch):
    monkeypatch.setattr(Dependents, "_holds_back", lambda *_arguments, **_keywords: False)


@pytest.mark.parametrize(
    ("fault", "violation"),
    [
        (read_once, "is marked| uses |has joined|had gone"),
        (a_batch_is_not_listed_again, "is marked| uses |has joined"),
        (planned_consumers_do_not_count, " uses "),
        (garbage_collection_is_forgotten, "is marked| uses |is not named"),
        (nothing_is_followed, "is not named"),
        (second_owners_are_overlooked, "an owner that stays"),
        (states_are_taken_on_trust, "our doing"),
        (refusals_are_overlooked, "(Deployment|Ingress|Job) .* uses "),
        (every_403_is_believed, "forbidden"),
        (discovery_is_believed, "A Certificate needs"),
    ],
)
def test_it_catches_a_fault_that_is_put_back(monkeypatch, fault, violation):
    fault(monkeypatch)

    with pytest.raises(ViolationError, match=violation):
        [Trial(seed).run() for seed in SEEDS]
