"""Builds objects in one namespace. There is no kubelet, so pods get the status that one would have written."""

import time
from datetime import datetime, timezone

from .api import Api, ApiError
from .waiting import wait_until

HOUR = 3600
INSTANCE = "app.kubernetes.io/instance"


def ago(seconds: float) -> str:
    return datetime.fromtimestamp(time.time() - seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def owned_by(owner: dict, *, controller: bool = True) -> dict:
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }
    return {"ownerReferences": [{**reference, "controller": controller}]}


def pod_spec(**fields: object) -> dict:
    return {"containers": [{"name": "main", "image": "busybox"}], "restartPolicy": "Never", **fields}


def pod_status(phase: str, age: float, waiting: str | None = None, container: str = "main") -> dict:
    if waiting:
        state = {"waiting": {"reason": waiting}}
    elif phase == "Running":
        state = {"running": {"startedAt": ago(age)}}
    else:
        end = {"exitCode": 1, "reason": "Error"} if phase == "Failed" else {"exitCode": 0, "reason": "Completed"}
        state = {"terminated": {**end, "startedAt": ago(age + 60), "finishedAt": ago(age)}}
    status = {"name": container, "image": "busybox", "imageID": "", "ready": False, "restartCount": 0, "state": state}
    return {"phase": phase, "startTime": ago(age + 60), "containerStatuses": [status]}


def dstack_labels(name: str, component: str = "job", project: str = "main") -> dict:
    """A real job's pod is dstack-PROJECT-RUN-0-0-SUFFIX. Any other name is taken for that of its run."""
    labels = {
        "app.kubernetes.io/name": f"dstack-{component}",
        INSTANCE: name,
        "app.kubernetes.io/managed-by": "dstack",
        "k8s.dstack.ai/project": project,
    }
    run = name.removeprefix(f"dstack-{project}-").partition("-0-0-")[0]
    return labels | ({"k8s.dstack.ai/name": f"{run}-0-0", "k8s.dstack.ai/user": "admin"} if component == "job" else {})


def airflow_labels(task: str, maker: str, attempt: int = 1) -> dict:
    """`maker` is executor or pod_operator."""
    labels = {"dag_id": "etl", "task_id": task, "run_id": "manual", "try_number": str(attempt)}
    own = {"airflow-worker": "1"} if maker == "executor" else {"airflow_kpo_in_cluster": "False"}
    return {**labels, "airflow_version": "3.3.2", f"kubernetes_{maker}": "True", **own}


def armada_labels(job_id: str, queue: str) -> dict:
    return {
        "armada_job_id": job_id,
        "armada_job_run_id": f"run-{job_id}",
        "armada_queue_id": queue,
        "armada_pod_number": "0",
    }


class Scene:
    """Keyword arguments that a method does not name go into the object's metadata."""

    def __init__(self, api: Api, namespace: str, **metadata: object) -> None:
        self.api, self.namespace = api, namespace
        api.create("Namespace", None, {"metadata": {"name": namespace, **metadata}})

    def add(self, kind: str, name: str, body: dict | None = None, **metadata: object) -> dict:
        return self.api.create(kind, self.namespace, {"metadata": {"name": name, **metadata}, **(body or {})})

    def get(self, kind: str, name: str) -> dict | None:
        return self.api.get(kind, self.namespace, name)

    def patch(self, kind: str, name: str, patch: dict) -> dict:
        return self.api.patch(kind, self.namespace, name, patch)

    def delete(self, kind: str, name: str, grace: int | None = 0) -> None:
        self.api.delete(kind, self.namespace, name, grace)

    def names(self, *kinds: str) -> set[str]:
        """Such as {"Pod/a", "Secret/b"}."""
        kinds = kinds or ("Pod", "Job", "Service", "Secret")
        return {f"{kind}/{item['metadata']['name']}" for kind in kinds for item in self.api.list(kind, self.namespace)}

    def pod(
        self,
        name: str,
        phase: str = "Succeeded",
        age: float = 3 * HOUR,
        *,
        spec: dict | None = None,
        waiting: str | None = None,
        **metadata: object,
    ) -> dict:
        """A running pod that is on a node stays Terminating after a delete, until `stop_pod`. Other pods go at once."""
        pod = self.add("Pod", name, {"spec": pod_spec(**(spec or {}))}, **metadata)
        return pod if phase == "Pending" and not waiting else self.set_phase(name, phase, age, waiting)

    def set_phase(self, name: str, phase: str, age: float = 0, waiting: str | None = None, **container: str) -> dict:
        return self.patch("Pod", f"{name}/status", {"status": pod_status(phase, age, waiting, **container)})

    def wait_until_terminating(self, name: str) -> None:
        wait_until(lambda: "deletionTimestamp" in self.get("Pod", name)["metadata"], f"the delete of {name}")

    def stop_pod(self, name: str) -> None:
        try:
            self.delete("Pod", name, grace=0)
        except ApiError as error:
            if error.status != 404:
                raise

    def service(self, name: str, selector: dict | None = None, spec: dict | None = None, **metadata: object) -> dict:
        selector = {"selects": name} if selector is None else selector
        return self.add(
            "Service", name, {"spec": {"selector": selector, "ports": [{"port": 22}], **(spec or {})}}, **metadata
        )

    def secret(self, name: str, value: str = "hunter2", **metadata: object) -> dict:
        return self.add("Secret", name, {"stringData": {"password": value}}, **metadata)

    def ingress(self, name: str, service: str, spec: dict | None = None, **metadata: object) -> dict:
        backend = {"service": {"name": service, "port": {"number": 22}}}
        return self.add("Ingress", name, {"spec": {"defaultBackend": backend, **(spec or {})}}, **metadata)

    def volume_claim(self, name: str, **metadata: object) -> dict:
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        return self.add("PersistentVolumeClaim", name, {"spec": spec}, **metadata)

    def job(self, name: str, spec: dict | None = None, pod: dict | None = None, **metadata: object) -> dict:
        template = {"metadata": {"labels": metadata.get("labels", {})}, "spec": pod_spec(**(pod or {}))}
        return self.add("Job", name, {"spec": {"template": template, **(spec or {})}}, **metadata)

    def deployment(self, name: str, pod: dict, **metadata: object) -> dict:
        template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Always", **pod)}
        return self.add(
            "Deployment", name, {"spec": {"selector": {"matchLabels": {"app": name}}, "template": template}}, **metadata
        )

    def finish_job(self, name: str, age: float = 3 * HOUR, *, failed: bool = False) -> None:
        types = ("FailureTarget", "Failed") if failed else ("SuccessCriteriaMet", "Complete")
        conditions = [{"type": kind, "status": "True", "lastTransitionTime": ago(age)} for kind in types]
        status = {"startTime": ago(age + 60), "conditions": conditions, "completionTime": None if failed else ago(age)}
        self.patch("Job", f"{name}/status", {"status": status})

    def dstack_job(
        self,
        name: str,
        phase: str | None = "Succeeded",
        age: float = 3 * HOUR,
        *,
        spec: dict | None = None,
        project: str = "main",
        **metadata: object,
    ) -> None:
        """Secret, pod and Service, in dstack's order. With no phase, the pod is missing.

        A real one finishes only when the kubelet ends it, as in an eviction or a node's shutdown.
        """
        labels = dstack_labels(name, project=project)
        self.secret(f"{name}-registry-auth", labels=labels)
        if phase:
            spec = {"restartPolicy": "Always", "imagePullSecrets": [{"name": f"{name}-registry-auth"}], **(spec or {})}
            self.pod(name, phase, age, spec=spec, labels=labels, **metadata)
        self.service(f"{name}-service", {INSTANCE: name}, labels=labels)

    def dstack_jump_pod(self, project: str = "main") -> None:
        name = f"dstack-{project}-ssh-jump-pod"
        labels = dstack_labels(name, "ssh-proxy", project)
        self.pod(name, "Running", 240 * HOUR, labels=labels)
        self.service(f"{name}-service", {INSTANCE: name}, {"type": "NodePort"}, labels=labels)

    def spark_application(
        self, name: str, phase: str = "Succeeded", age: float = 3 * HOUR, **metadata: object
    ) -> set[str]:
        """In cluster mode, where the driver owns the rest. Returns the objects' names."""
        labels = {"spark-app-selector": f"spark-{name}"}
        pod = self.pod(f"{name}-driver", phase, age, labels={**labels, "spark-role": "driver"}, **metadata)
        self.service(f"{name}-driver-svc", labels, {"clusterIP": "None"}, labels=labels, **owned_by(pod))
        self.add("ConfigMap", f"{name}-conf-map", **owned_by(pod))
        return {f"Pod/{name}-driver", f"Service/{name}-driver-svc", f"ConfigMap/{name}-conf-map"}

    def idle_spark_client(self, name: str) -> dict:
        """In client mode the driver is elsewhere. Returns the labels of its executors."""
        labels = {"spark-app-selector": f"spark-{name}", "spark-role": "executor"}
        self.add("ConfigMap", f"spark-exec-{name}-conf-map", labels=labels)
        return labels

    def armada_job(
        self,
        job_id: str,
        queue: str,
        phase: str = "Succeeded",
        age: float = 0,
        *,
        reported: bool = True,
        exposed: bool = False,
    ) -> None:
        name, labels = f"armada-{job_id}-0", armada_labels(job_id, queue)
        annotations = {
            "armada_jobset_id": "set",
            "has_ingress": str(exposed).lower(),
            **({phase: ago(age)} if reported else {}),
        }
        pod = self.pod(name, phase, age, labels=labels, annotations=annotations)
        if exposed:
            self.service(
                f"{name}-service-0", labels, {"type": "NodePort"}, labels=labels, **owned_by(pod, controller=False)
            )
            self.ingress(f"{name}-ingress-0", f"{name}-service-0", labels=labels, **owned_by(pod, controller=False))

    def buildkite_job(self, uuid: str, phase: str | None = "Pending") -> None:
        name, labels = f"buildkite-{uuid}", {"buildkite.com/job-uuid": uuid, "tag.buildkite.com/queue": "kubernetes"}
        job = self.job(name, {"backoffLimit": 0}, labels=labels)
        if phase:
            annotations = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}
            self.pod(f"{name}-x7k2p", phase, 60, labels=labels, annotations=annotations, **owned_by(job))

    def device_claim(self, name: str, reserved_for: list[dict] | None = None, **metadata: object) -> dict:
        """With `reserved_for`, even an empty one, the claim holds a GPU, as the scheduler would have left it."""
        wanted = {"deviceClassName": "gpu.example.com"}
        request = {"name": "gpu", **({"exactly": wanted} if self.api.claim_version != "v1beta1" else wanted)}
        if reserved_for is not None:
            metadata["finalizers"] = ["resource.kubernetes.io/delete-protection"]
        claim = self.add("ResourceClaim", name, {"spec": {"devices": {"requests": [request]}}}, **metadata)
        if reserved_for is None:
            return claim
        result = {"request": "gpu", "driver": "gpu.example.com", "pool": "node-1", "device": "gpu-0"}
        reservations = [
            {"resource": "pods", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}
            if "metadata" in pod
            else pod
            for pod in reserved_for
        ]
        status = {"allocation": {"devices": {"results": [result]}}, "reservedFor": reservations}
        return self.patch("ResourceClaim", f"{name}/status", {"status": status})


def dstack_objects(*names: str) -> set[str]:
    return {obj for name in names for obj in (f"Pod/{name}", f"Service/{name}-service", f"Secret/{name}-registry-auth")}
