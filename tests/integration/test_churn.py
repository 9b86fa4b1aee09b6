"""No object of a live job is lost while jobs come and go. `make soak` sets CHURN_JOBS."""

import os

from tests.harness.churn import Churn


def test_churn(scene, ansible):
    churn = Churn(scene, seed=int(os.environ.get("CHURN_SEED", "1")))

    churn.run(ansible, jobs=int(os.environ.get("CHURN_JOBS", "150")), cleanups=2)

    print(f"\n{dict(churn.counts)}, objects of live jobs lost: {len(churn.lost)}")
    assert churn.lost == []
    assert (churn.counts["failed_cleanups"], scene.names()) == (0, set())
    assert churn.counts["names_reused"] > 0
