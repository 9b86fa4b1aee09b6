"""The teams that the policy file of docs/policies.md is written for."""

from tests.harness.ansible import ROOT
from tests.harness.api import Api
from tests.harness.scene import HOUR, Scene, airflow_labels, owned_by, pod_spec

from .pages import blocks

_PAGE = (ROOT / "docs/policies.md").read_text()
POLICY_FILE, COMMANDS = (blocks(_PAGE, kind)[0] for kind in ("yaml", "sh"))


def make_teams(api: Api) -> list[Scene]:
    data = Scene(api, "data-eu", labels={"team": "data"})
    data.pod("etl-clean-p2v8d1", "Failed", 3 * 24 * HOUR, labels=airflow_labels("clean", "executor"))
    data.pod("etl-merge-c7n4w5", "Failed", 9 * 24 * HOUR, labels=airflow_labels("merge", "executor"))

    builds = Scene(api, "builds", labels={"team": "web", "purpose": "ci"})
    for name, age in (("runner-7f2c", 5 * HOUR), ("runner-91ab", HOUR)):
        builds.pod(name, "Failed", age, labels={"job.runner.gitlab.com/pod": name})
        (status,) = builds.get("Pod", name)["status"]["containerStatuses"]
        status["state"]["terminated"] |= {"reason": "OOMKilled", "exitCode": 137}
        builds.patch("Pod", f"{name}/status", {"status": {"containerStatuses": [status]}})

    models = Scene(api, "models", labels={"team": "ml"})
    schedule = {"schedule": "@daily", "jobTemplate": {"spec": {"template": {"spec": pod_spec()}}}}
    nightly = models.add("CronJob", "retrain", {"spec": schedule})
    for days in (1, 2, 3):
        job = models.job(f"retrain-{days}", **owned_by(nightly))
        models.finish_job(f"retrain-{days}", days * 24 * HOUR)
        size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "500Gi"}}}
        models.add("PersistentVolumeClaim", f"scratch-{days}", {"spec": size}, **owned_by(job))
    models.pod("tuner", "Failed", 3 * HOUR)
    models.patch("Pod", "tuner/status", {"status": {"reason": "Evicted"}})
    return [data, builds, models]
