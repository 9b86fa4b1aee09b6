"""Beside the real Job and garbage-collector controllers."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.api import ApiError
from tests.harness.scene import owned_by
from tests.harness.waiting import wait_until

INACTIVE = scan_task(preset="any", min_age=0, active_ids=[], allow_no_active=True)


@pytest.fixture(scope="module")
def plane(own_plane):
    with own_plane.controllers("job", "garbagecollector"):
        yield own_plane


def accepted_writes(plane, scene):
    """The controller changes a Job at any moment, and a write that meets such a change is sent again."""
    return [event for event in plane.writes(scene.namespace) if event["responseStatus"]["code"] != 409]


def pods_of(scene, count):
    return wait_until(lambda: len(pods := scene.api.list("Pod", scene.namespace)) == count and pods, f"{count} pods")


def test_a_running_job_goes_in_order_and_leaves_no_pod(plane, scene, ansible):
    job = scene.job("batch", {"parallelism": 3, "completions": 3, "backoffLimit": 100})
    scene.secret("of-job", **owned_by(job))
    pods_of(scene, 3)

    _, result = ansible.results([INACTIVE, delete_task()])

    assert (result["failed"], result["summary"]["deleted"]) == (False, 5)
    assert scene.names() == set()
    writes = accepted_writes(plane, scene)
    steps = [(event["verb"], event["objectRef"]["resource"]) for event in writes]
    assert steps[:5] == [("delete", "pods")] * 3 + [("patch", "jobs"), ("delete", "jobs")]
    assert steps[5:] in ([("delete", "secrets")], []), "garbage collection may be quicker to the Secret"
    assert writes[3]["requestObject"]["spec"] == {"suspend": True}
    assert writes[4]["requestObject"]["propagationPolicy"] == "Background"


def test_a_replacement_pod_does_not_survive(plane, scene, ansible, proxy):
    ignore_failures = {"rules": [{"action": "Ignore", "onPodConditions": [{"type": "Replace", "status": "True"}]}]}
    scene.job("batch", {"backoffLimit": 100, "podFailurePolicy": ignore_failures, "podReplacementPolicy": "Failed"})
    (first,) = pods_of(scene, 1)
    name = first["metadata"]["name"]
    scene.patch("Pod", f"{name}/status", {"status": {"conditions": [{"type": "Replace", "status": "True"}]}})
    replacements = []

    def let_the_controller_win():
        # What the pod garbage collector does for a deleted pod that never had a node.
        scene.set_phase(name, "Failed", 3600)
        replacements.extend(wait_until(lambda: scene.names("Pod") - {f"Pod/{name}"}, "a replacement"))

    proxy.before("PATCH .*/jobs/", let_the_controller_win)

    _, result = ansible.results([INACTIVE, delete_task()])

    assert replacements
    assert result.names("deleted") == {f"Pod/{name}", "Job/batch", *replacements}
    assert scene.names() == set()
    assert [event["objectRef"]["name"] for event in accepted_writes(plane, scene)] == [name, "batch", "batch"]


def test_a_finished_job_is_not_suspended(plane, scene, ansible):
    scene.job("batch")
    (pod,) = pods_of(scene, 1)
    scene.set_phase(pod["metadata"]["name"], "Succeeded")
    wait_until(lambda: scene.get("Job", "batch")["status"].get("completionTime"), "the Job to complete")

    ansible.results([scan_task(preset="any", succeeded_ttl=0), delete_task()])

    assert scene.names() == set()
    assert [event["verb"] for event in accepted_writes(plane, scene)] == ["delete", "delete"]


def test_garbage_collection_cannot_take_what_is_protected(scene, ansible):
    for name, labels in (("plain", {}), ("precious", {"kubesweep/keep": "true"})):
        pod = scene.pod(name)
        scene.add("ConfigMap", name, labels=labels, **owned_by(pod))
        scene.secret(name, **owned_by(pod))

    _, result = ansible.results([scan_task(preset="any"), delete_task()])

    assert result.names("deleted") == {"Pod/plain", "Secret/plain", "ConfigMap/plain"}
    assert scene.names("Pod", "Secret", "ConfigMap") == {"Pod/precious", "Secret/precious", "ConfigMap/precious"}


def test_the_journal_and_the_result_agree_on_what_garbage_collection_took(scene, ansible, proxy):
    for name in ("raced", "seen"):
        scene.secret(name, **owned_by(scene.pod(name)))
    collected = lambda: wait_until(lambda: not scene.names("Secret"), "garbage collection")  # noqa: E731
    proxy.before("DELETE .*/secrets/", collected)
    journal = ansible.folder / "journal"

    _, result = ansible.results([scan_task(preset="any"), delete_task(journal=journal, concurrency=1)])

    lines = [json.loads(line) for line in journal.read_text().splitlines()]
    assert sorted((line["uid"], line["outcome"]) for line in lines) == sorted(
        (r["uid"], "done") for r in result["deleted"]
    )
    assert sorted(line["action"] for line in lines) == ["cascade", "cascade", "delete", "delete"]


@pytest.mark.parametrize("labels", [{"kueue.x-k8s.io/queue-name": "gpu"}, {}], ids=["Kueue", "another controller"])
def test_a_job_that_its_controller_resumes_goes_in_one_run(plane, scene, ansible, labels):
    scene.job("batch", {"backoffLimit": 100}, pod={"nodeName": "node-1"}, labels=labels)
    pods_of(scene, 1)

    def resume_until_it_is_gone():
        """As Kueue does with an admitted Job. The pod stops only then, so the delete cannot just be quicker."""
        with suppress(ApiError):
            if (job := scene.get("Job", "batch")) and job["spec"]["suspend"]:
                scene.patch("Job", "batch", {"spec": {"suspend": False}})
        for name in () if job else scene.names("Pod"):
            scene.stop_pod(name.partition("/")[2])
        return not scene.names()

    with ThreadPoolExecutor() as pool:
        controller = pool.submit(wait_until, resume_until_it_is_gone, "the Job to go")
        _, result = ansible.results([scan_task(preset="any", pending_ttl=0), delete_task()])
        controller.result()

    assert (result["failed"], result["summary"]["deleted"]) == (False, 2)
    assert [event["verb"] for event in accepted_writes(plane, scene)].count("patch") == (0 if labels else 1)


def test_a_kueue_job_whose_companions_could_not_wait_is_left_alone(plane, scene, ansible):
    job = scene.job("batch", pod={"nodeName": "node-1"}, labels={"kueue.x-k8s.io/queue-name": "gpu"})
    scene.secret("of-job", **owned_by(job))
    pods_of(scene, 1)

    _, result = ansible.results([scan_task(preset="any", pending_ttl=0), delete_task()])

    assert (set(result.reasons("kept").values()), accepted_writes(plane, scene)) == ({"queued"}, [])
