"""After each fault the cluster is right, or the task fails with a true `changed`."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.loopback import Reply
from tests.harness.plans import verdicts
from tests.harness.proxy import status
from tests.harness.scene import Scene, dstack_objects
from tests.harness.waiting import wait_until

SCAN = scan_task(preset="dstack")
ALWAYS = float("inf")


@pytest.fixture
def jobs(scene):
    for name in "abc":
        scene.dstack_job(name)
    scene.dstack_job("running", "Running")
    return scene


def test_passing_faults_are_cured(jobs, ansible, proxy):
    jobs.buildkite_job("cancelled")
    released = threading.Event()
    faults = [
        *(proxy.on(f"^{verb} ", status(429, Retry_After=1)) for verb in ("GET", "DELETE", "PATCH", "POST")),
        proxy.on("GET .*/services", status(503), times=2),
        proxy.on("GET .*/secrets", lambda _request: None, times=2),
        proxy.on("GET .*/jobs", lambda request: released.wait(30) and None),
        proxy.on("GET .*/pods", lambda request: replace(proxy.forward(request), cut_off=True)),
        proxy.on("GET .*/pods", lambda request: Reply(proxy.forward(request).body[:200])),
        proxy.on("GET .*/pods.*continue=", status(410), skip=1),
        proxy.on("DELETE .*/services/a", status(500), times=2),
    ]
    impatient = {"request_timeout": 2}

    scan, deleted, _, evicted = ansible.results(
        [
            scan_task(preset="dstack", page_size=2, **impatient),
            delete_task(**impatient),
            scan_task(preset="buildkite", cancelled_ids=["cancelled"]),
            delete_task(evict=True),
        ]
    )
    released.set()

    assert [fault.pattern for fault in faults if fault.hits < fault.times] == []
    assert (scan.plan["summary"]["groups"], scan.plan["summary"]["objects_to_delete"]) == (4, 9)
    assert (deleted.names("deleted"), evicted["summary"]["deleted"]) == (dstack_objects(*"abc"), 2)
    assert jobs.names() == dstack_objects("running")


@pytest.mark.parametrize(
    ("pattern", "act", "message"),
    [
        ("GET .*/pods.*continue=", status(410), "answered 410"),
        ("GET .*/pods.*continue=", lambda _request: Reply({"status": "ok"}), "not a list"),
        ("GET .*/secrets", status(500, Retry_After=0), "answered 500"),
        ("GET .*/services", status(429, Retry_After=0), "answered 429"),
    ],
    ids=["410", "not a list", "500", "429"],
)
def test_a_lasting_fault_fails_the_scan_after_bounded_retries(jobs, ansible, proxy, pattern, act, message):
    fault = proxy.on(pattern, act, times=ALWAYS)

    (scan,) = ansible.results([scan_task(preset="dstack", page_size=2)])

    assert message in scan["msg"]
    assert "ansible_facts" not in scan
    assert fault.hits <= 10


def test_a_delete_whose_reply_is_lost_still_counts(scene, ansible, proxy):
    scene.dstack_job("a", "Running", spec={"nodeName": "n1"})
    lose_reply = lambda request: proxy.forward(request) and None  # noqa: E731
    for kind in ("pods", "services", "secrets"):
        proxy.on(f"DELETE .*/{kind}/", lose_reply)

    _, result = ansible.results(
        [scan_task(preset="dstack", min_age=0, active_ids=[], allow_no_active=True), delete_task(wait_for="none")]
    )

    assert (result["changed"], result["failed"], result.names("terminating")) == (True, False, {"Pod/a"})
    assert result.names("deleted") == dstack_objects("a") - {"Pod/a"}


def test_one_refused_group_does_not_stop_the_others(jobs, ansible, proxy):
    proxy.on("DELETE .*/pods/a", status(500, Retry_After=0), times=ALWAYS)

    _, first, second = ansible.results([SCAN, delete_task(), delete_task()])

    assert (first["failed"], first["changed"], first.names("errors")) == (True, True, {"Pod/a"})
    assert (second["failed"], second["changed"]) == (True, False)
    assert jobs.names() == dstack_objects("a", "running")


def test_a_server_that_falls_silent_is_not_asked_for_every_group(scene, ansible, proxy):
    for number in range(8):
        scene.dstack_job(f"job-{number}")
    released = threading.Event()
    silence = proxy.on("DELETE |GET .*fieldSelector=metadata", lambda _request: released.wait(30) and None, ALWAYS)

    _, result = ansible.results([SCAN, delete_task(request_timeout=1, concurrency=1)])
    released.set()

    assert (result["failed"], result["deleted"], silence.hits) == (True, [], 4)
    assert result["changed"], "the unanswered delete may have been carried out"


def test_a_killed_run_is_finished_by_the_same_plan(jobs, ansible, proxy):
    (scan,) = ansible.results([SCAN])
    delete = delete_task(scan.plan, journal=ansible.folder / "journal", concurrency=1)
    proxy.on("DELETE .*/services/", lambda _request: kill_module_and_playbook(), skip=1)

    def kill_module_and_playbook():
        for pid in ansible.processes():
            os.kill(pid, signal.SIGKILL)

    killed = ansible.run("ansible-playbook", ansible.write_play([delete]))
    left = jobs.names() - dstack_objects("running")
    (result,) = ansible.results([delete])

    assert (killed.status, len(left)) == (-signal.SIGKILL, 3)
    assert result.names("deleted") == left
    assert len({json.loads(line)["uid"] for line in (ansible.folder / "journal").read_text().splitlines()}) == 9


def test_a_job_that_has_lost_its_pod_to_an_interrupted_run_still_goes(scene, ansible):
    scene.buildkite_job("stuck")
    (scan,) = ansible.results([scan_task(preset="buildkite", pending_ttl=0)])
    scene.delete("Pod", "buildkite-stuck-x7k2p")

    (result,) = ansible.results([delete_task(scan.plan)])

    assert (result.names("deleted"), scene.names()) == ({"Job/buildkite-stuck"}, set())


def test_two_runs_at_once(scene, ansible, proxy):
    for number in range(30):
        scene.dstack_job(f"job-{number}", "Running" if number % 2 else "Succeeded")
    (scan,) = ansible.results([scan_task(preset="dstack", min_age=0, active_ids=[], allow_no_active=True)])
    both_have_looked = threading.Barrier(2, timeout=60)
    proxy.on(r"GET .*/pods\?", lambda request: (proxy.forward(request), both_have_looked.wait())[0], times=2)

    with ThreadPoolExecutor() as pool:
        results = [result for (result,) in pool.map(ansible.results, [[delete_task(scan.plan)]] * 2)]

    assert [result["failed"] for result in results] == [False, False]
    assert results[0].names("deleted") | results[1].names("deleted") == dstack_objects(*(f"job-{n}" for n in range(30)))
    assert scene.names() == set()


def test_a_broken_aggregated_api_matters_only_if_it_is_relevant(own_plane, ansible):
    scene = Scene(own_plane.api, "aggregated")
    scene.secret("a", labels={"job": "a"})
    scan = scan_task(
        label_selectors=["job"], group_by=["job"], min_age=0, kubeconfig=own_plane.kubeconfig(namespace="aggregated")
    )

    def break_group(group):
        # The Service does not exist, so the server has nowhere to send a request.
        spec = {
            "group": group,
            "version": "v1",
            "groupPriorityMinimum": 100,
            "versionPriority": 1,
            "service": {"namespace": "aggregated", "name": "absent"},
        }
        own_plane.api.create("APIService", None, {"metadata": {"name": f"v1.{group}"}, "spec": spec})
        wait_until(lambda: group.encode() in own_plane.api.discovery(), "discovery")

    break_group("metrics.example.com")
    (irrelevant,) = ansible.results([scan])
    break_group("cert-manager.io")
    (relevant,) = ansible.results([scan])

    assert verdicts(irrelevant.plan) == {"a": "orphaned podless"}
    assert verdicts(relevant.plan) == {"a": "protected unverified"}
