"""What the presets awx, prefect, dagster and airflow make of objects like their systems' own."""

import pytest

from tests.harness.job_systems import awx_labels
from tests.harness.plans import verdicts
from tests.harness.scene import airflow_labels
from tests.unit.world import batch_job, container, plan_for, pod, pod_of

LABELS = {
    "awx": awx_labels(1),
    "prefect": {"prefect.io/flow-run-id": "run"},
    "dagster": {"dagster/run-id": "run"},
    "airflow": airflow_labels("task", "executor"),
}


@pytest.mark.parametrize("preset", LABELS)
@pytest.mark.parametrize("phase", ["Pending", "Running", "Unknown"])
def test_no_unfinished_pod_goes_by_default(preset, phase):
    plan = plan_for([pod("p", phase, labels=LABELS[preset])], preset=preset)
    assert list(verdicts(plan).values()) == ["active unfinished"]


@pytest.mark.parametrize(("preset", "main"), [("awx", "worker"), ("prefect", "prefect-job"), ("airflow", "base")])
@pytest.mark.parametrize("has_ended", [True, False])
def test_the_main_container_decides(preset, main, has_ended):
    states = ("ended", "running") if has_ended else ("running", "ended")
    held = pod_of("p", *map(container, (main, "helper"), states), labels=LABELS[preset])
    assert plan_for([held], preset=preset, sidecar_ttl="1h")["summary"]["orphaned"] == has_ended


def test_two_installations_jobs_of_one_id_are_two_groups():
    pods = [pod("a", labels=awx_labels(1, "east")), pod("b", "Running", labels=awx_labels(1, "west"))]
    assert verdicts(plan_for(pods, preset="awx")) == {"1/east": "orphaned finished", "1/west": "active unfinished"}


def test_a_finished_step_stays_while_its_run_goes_on():
    jobs = [batch_job("step", "Complete", labels=LABELS["dagster"]), batch_job("run", labels=LABELS["dagster"])]
    assert verdicts(plan_for(jobs, preset="dagster")) == {"run": "active unfinished"}
