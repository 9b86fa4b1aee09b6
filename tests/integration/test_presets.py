"""Each preset on objects modelled on its system's own. A scene returns exactly what must go."""

import time

import pytest

from plugins.module_utils._options.presets import PRESETS
from tests.harness.ansible import delete_task, scan_task
from tests.harness.scene import dstack_objects, owned_by

KINDS = ("Pod", "Job", "Service", "Secret", "Ingress", "ConfigMap", "PersistentVolumeClaim")
RUNS = {"old": "Succeeded", "live": "Running"}


def custom_owner(api_version, kind, name):
    return owned_by({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "uid": f"uid-{name}"}})


def any_(scene):
    replica_set = custom_owner("apps/v1", "ReplicaSet", "web")
    scene.pod("web-evicted", "Failed", 90000, **replica_set)
    scene.pod("web-live", "Running", **replica_set)
    scene.pod("of-operator", **custom_owner("example.com/v1", "Backup", "nightly"))
    return {"Pod/web-evicted"}


def dstack(scene):
    scene.dstack_jump_pod()
    scene.set_phase("dstack-main-ssh-jump-pod", "Failed", 90000)
    for run, phase in RUNS.items():
        scene.dstack_job(run, phase)
    return dstack_objects("old")


def armada(scene):
    for run, phase in RUNS.items():
        scene.armada_job(run, "queue", phase, 600, exposed=True)
    scene.armada_job("unreported", "queue", age=600, reported=False)
    return {"Pod/armada-old-0", "Service/armada-old-0-service-0", "Ingress/armada-old-0-ingress-0"}


def buildkite(scene):
    for run, phase in RUNS.items():
        scene.buildkite_job(run, phase)
    scene.set_phase("buildkite-old-x7k2p", "Succeeded", 7200)
    scene.finish_job("buildkite-old")
    scene.secret("buildkite-agent-token")
    return {"Job/buildkite-old", "Pod/buildkite-old-x7k2p"}


def gitlab_runner(scene):
    slot = "runner-abc-project-7-concurrent-0"
    for job_id, (run, phase) in enumerate(RUNS.items()):
        labels, annotations = (
            {"job.runner.gitlab.com/pod": slot, "pod": slot},
            {"job.runner.gitlab.com/id": str(job_id)},
        )
        pod = scene.pod(run, phase, spec={"imagePullSecrets": [{"name": run}]}, labels=labels, annotations=annotations)
        scene.secret(run, **owned_by(pod, controller=False))
    return {"Pod/old", "Secret/old"}


def spark(scene):
    for run, phase in RUNS.items():
        app = {"spark-app-selector": f"spark-{run}"}
        driver = owned_by(scene.pod(f"{run}-driver", phase, labels={**app, "spark-role": "driver"}))
        scene.pod(f"{run}-exec-1", labels={**app, "spark-role": "executor", "spark-exec-id": "1"}, **driver)
        scene.service(f"{run}-driver-svc", app, {"clusterIP": "None"}, labels=app, **driver)
        scene.add("ConfigMap", f"{run}-conf-map", **driver)
    return {"Pod/old-driver", "Pod/old-exec-1", "Service/old-driver-svc", "ConfigMap/old-conf-map"}


def airflow(scene):
    task = {
        "dag_id": "etl",
        "task_id": "load",
        "run_id": "manual",
        "airflow_version": "3.1.0",
        "kubernetes_executor": "True",
    }
    for attempt, (run, phase) in enumerate(RUNS.items(), start=1):
        scene.pod(run, phase, labels={**task, "try_number": str(attempt)})
    scene.pod("migrations", labels={"component": "run-airflow-migrations"})
    return {"Pod/old"}


def jenkins(scene):
    labels = {"jenkins": "slave", "kubernetes.jenkins.io/controller": "https___ci_example_comx"}
    stale = {"kubernetes.jenkins.io/last-refresh": str(int(time.time() - 9000) * 1000)}
    for run, phase in RUNS.items():
        scene.volume_claim(
            f"pvc-{run}", labels=labels, **owned_by(scene.pod(run, phase, labels=labels, annotations=stale))
        )
    return {"Pod/old", "PersistentVolumeClaim/pvc-old"}


def arc(scene):
    scene.pod("live", "Running")
    for runner in RUNS:
        scene.pod(f"{runner}-step-a1b2c3d4", labels={"runner-pod": runner})
        scene.secret(f"{runner}-secret-a1b2c3d4", labels={"runner-pod": runner})
    scene.pod("crashed-workflow", "Running", labels={"runner-pod": "crashed"})
    return {"Pod/old-step-a1b2c3d4", "Secret/old-secret-a1b2c3d4"}


def tekton(scene):
    for run, phase in RUNS.items():
        labels = {"tekton.dev/taskRun": run, "tekton.dev/taskRunUID": f"uid-{run}"}
        owner = custom_owner("tekton.dev/v1", "TaskRun", run)
        scene.pod(f"{run}-pod", phase, labels=labels, **owner)
        scene.volume_claim(f"pvc-{run}", **owner)
    return {"Pod/old-pod"}


def argo(scene):
    for run, phase, completed in (
        ("old", "Succeeded", "true"),
        ("live", "Running", "false"),
        ("unrecorded", "Succeeded", "false"),
    ):
        labels = {"workflows.argoproj.io/workflow": run, "workflows.argoproj.io/completed": completed}
        scene.pod(f"{run}-main", phase, labels=labels, **custom_owner("argoproj.io/v1alpha1", "Workflow", run))
    return {"Pod/old-main"}


SCENES = {
    build.__name__.rstrip("_"): build
    for build in (any_, dstack, armada, buildkite, gitlab_runner, spark, airflow, jenkins, arc, tekton, argo)
}


@pytest.mark.parametrize("preset", PRESETS)
def test_preset(scene, ansible, preset):
    must_go = SCENES[preset](scene)
    must_stay = scene.names(*KINDS) - must_go

    _, result = ansible.results([scan_task(preset=preset, min_age=0), delete_task()])

    assert (result["failed"], result.names("deleted")) == (False, must_go)
    assert must_stay
    assert scene.names(*KINDS) == must_stay
