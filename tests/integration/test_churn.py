"""Nothing that is live, borrowed or marked is lost while jobs come and go. `make soak` sets CHURN_JOBS."""

import os

import pytest

from tests.harness.churn import Churn


@pytest.fixture(scope="module")
def plane(own_plane):
    with own_plane.controllers("garbagecollector"):
        yield own_plane


def test_churn(scene, ansible):
    churn = Churn(scene, seed=int(os.environ.get("CHURN_SEED", "1")))

    churn.run(ansible, jobs=int(os.environ.get("CHURN_JOBS", "150")), cleanups=2)

    print(f"\n{dict(churn.counts)}, wanted objects lost: {len(churn.lost)}")
    assert churn.lost == []
    assert (churn.counts["failed_cleanups"], scene.names()) == (0, set())
    assert all(churn.counts[name] for name in ("names_reused", "borrowed", "marked"))
