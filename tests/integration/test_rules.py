"""Retention, cancellation and the other ways to become an orphan."""

import time

from tests.harness.ansible import delete_task, scan_task
from tests.harness.plans import actions, verdicts
from tests.harness.scene import HOUR, ago, dstack_labels, dstack_objects


def test_armada_retention(scene, ansible):
    scene.armada_job("expired", "quiet", age=600)
    scene.armada_job("failed", "quiet", "Failed", age=400)
    scene.armada_job("unreported", "quiet", age=HOUR, reported=False, exposed=True)
    scene.armada_job("running", "noisy", "Running", reported=False, exposed=True)
    for number in range(4):
        scene.armada_job(f"noise{number}", "noisy", age=40 - 10 * number)
    scan = scan_task(preset="armada", max_finished=3)

    first, deleted, second = ansible.results([scan, delete_task(), scan])

    assert first.plan["summary"]["by_reason"] == {"finished": 1, "over_quota": 2}
    assert actions(first.plan)["Ingress/armada-unreported-0-ingress-0"] == "delete delete_on_finish"
    assert deleted.names("deleted") == {
        *("Pod/armada-expired-0", "Pod/armada-noise0-0", "Pod/armada-noise1-0"),
        *("Service/armada-unreported-0-service-0", "Ingress/armada-unreported-0-ingress-0"),
    }
    assert second.plan["summary"]["objects_to_delete"] == 0


def test_cancellation_leaves_started_pods_to_their_agent(scene, ansible, proxy):
    phases = {"pending": "Pending", "podless": None, "running": "Running", "starts": "Pending", "races": "Pending"}
    for uuid, phase in {**phases, "wanted": "Pending"}.items():
        scene.buildkite_job(uuid, phase)
    (scan,) = ansible.results([scan_task(preset="buildkite", cancelled_ids=list(phases))])
    scene.set_phase("buildkite-starts-x7k2p", "Running")
    proxy.before("DELETE .*/pods/buildkite-races", lambda: scene.set_phase("buildkite-races-x7k2p", "Running"))

    (result,) = ansible.results([delete_task(scan.plan)])

    assert scan.plan["summary"]["by_reason"] == {"cancelled": 4}
    assert result.names("deleted") == {"Pod/buildkite-pending-x7k2p", "Job/buildkite-pending", "Job/buildkite-podless"}
    assert set(result.reasons("kept").values()) == {"recovered"}
    jobs = scene.api.list("Job", scene.namespace)
    assert [job["spec"]["suspend"] for job in jobs] == [False] * 4


def test_eviction_respects_a_budget_and_is_not_retried(plane, scene, ansible):
    scene.dstack_job("guarded", "Running", spec={"nodeName": "n1"})
    scene.dstack_job("free", "Running", spec={"nodeName": "n1"})
    scene.dstack_job("done")
    scene.add(
        "PodDisruptionBudget",
        "budget",
        {"spec": {"minAvailable": 1, "selector": {"matchLabels": dstack_labels("guarded")}}},
    )
    scan = scan_task(preset="dstack", min_age=0, active_ids=[], allow_no_active=True)

    _, result = ansible.results([scan, delete_task(evict=True, grace_period=0)])

    assert result["failed"]
    assert result.names("deleted") == dstack_objects("free", "done")
    assert result.reasons("blocked")["Pod/guarded"] == "disruption_budget"
    assert scene.names() == dstack_objects("guarded")
    evictions = [event for event in plane.writes(scene.namespace) if event["objectRef"]["resource"] == "pods"]
    assert [event["objectRef"]["subresource"] for event in evictions] == ["eviction"] * 3


def test_stuck_abandoned_expired_and_custom(scene, ansible):
    scene.pod("unscheduled", "Pending")
    scene.pod("no-image", "Pending", waiting="ImagePullBackOff")
    scene.pod("recovers", "Pending", waiting="ErrImagePull")
    scene.pod("stamped-once", "Running", annotations={"beat": ago(HOUR)})
    for name in ("silent", "beating"):
        scene.pod(name, "Running", annotations={"beat": ago(0)})
    time.sleep(1)
    for name, beat in (("silent", str(int(time.time() * 1000))), ("beating", ago(-HOUR))):
        scene.patch("Pod", name, {"metadata": {"annotations": {"beat": beat}}})
    time.sleep(2)
    scene.pod("lapsed", "Running", annotations={"janitor/expires": "2020-01-01"})
    scene.pod("garbled", "Running", annotations={"janitor/ttl": "soon"})
    scene.pod("scratch", "Running", labels={"tier": "scratch"})
    options = {
        "preset": "any",
        "image_error_ttl": "30s",
        "heartbeat_annotation": "beat",
        "abandoned_ttl": "1s",
        "honor_expiry_markers": True,
        "orphan_when": "metadata.labels.tier == 'scratch'",
        "min_age": 0,
    }

    off, skipped, scan = ansible.results(
        [
            scan_task(preset="any"),
            scan_task(**options, pending_ttl=0, skip_rules=["abandoned", "custom"]),
            scan_task(**options),
        ]
    )
    scene.set_phase("recovers", "Running")
    (result,) = ansible.results([delete_task(scan.plan)])

    assert off.plan["summary"]["orphaned"] == 0
    assert skipped.plan["summary"]["by_reason"] == {"expired": 1, "stuck": 3}
    assert scan.plan["summary"]["by_reason"] == {"abandoned": 1, "custom": 1, "expired": 1, "stuck": 2}
    assert "janitor/ttl=soon, which cannot be read" in scan.output
    assert result.reasons("kept") == {"Pod/recovers": "recovered"}
    assert scene.names() == {"Pod/unscheduled", "Pod/recovers", "Pod/stamped-once", "Pod/beating", "Pod/garbled"}


def test_companions_of_a_custom_kind(scene, ansible):
    scene.api.define("Lease.example.com", short_name="els")
    labels = {"job": "a"}
    scene.pod("a", labels=labels)
    scene.add("Lease.example.com", "a", labels=labels)
    scene.add("Lease.example.com", "other", labels={"job": "b", "kubesweep/keep": "true"})
    scene.ingress("a", "a", labels=labels)
    options = {"label_selectors": ["job"], "group_by": ["job"], "min_age": 0}

    ambiguous, short, scan, _ = ansible.results(
        [
            scan_task(**options, kinds=["leases"]),
            scan_task(**options, kinds=["ELS", "ing"]),
            scan_task(**options, kinds=["Lease.example.com", "ingresses.v1.networking.k8s.io"]),
            delete_task(),
        ]
    )

    assert "could be Lease.coordination.k8s.io or Lease.example.com" in ambiguous["msg"]
    assert short.plan["settings"]["kinds"] == scan.plan["settings"]["kinds"] == ["Lease.example.com", "Ingress"]
    assert verdicts(scan.plan) == {"a": "orphaned finished", "b": "protected marked"}
    assert scene.names("Pod", "Ingress", "Lease.example.com") == {"Lease.example.com/other"}
