"""Junk that no rule takes by default, and wanted objects that look like it."""

import json
import subprocess
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .api import ApiError
from .binaries import helm
from .scene import HOUR, Scene, ago, owned_by, pod_spec

DAY = 24 * HOUR
RAY_KINDS = ("RayJob.ray.io", "RayCluster.ray.io")
_RAY_LABELS = {"app.kubernetes.io/created-by": "kuberay-operator"}


def on_gpus(gpus: int, node: str = "gpu-1") -> dict:
    limits = {"nvidia.com/gpu": gpus}
    return {"nodeName": node, "containers": [{"name": "main", "image": "pytorch", "resources": {"limits": limits}}]}


def _set_containers(scene: Scene, pod: str, states: dict, *, ready: bool = False, restarts: int = 0) -> None:
    common = {"image": "busybox", "imageID": "", "ready": ready, "restartCount": restarts}
    status = {
        "phase": "Running",
        "startTime": ago(5 * DAY),
        "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": ago(4 * DAY)}],
        "containerStatuses": [{"name": name, "state": state, **common} for name, state in states.items()],
    }
    scene.patch("Pod", f"{pod}/status", {"status": status})


MESHED = {"containers": [{"name": name, "image": "busybox"} for name in ("main", "istio-proxy")]}


def run_meshed(scene: Scene, pod: str, *, ended: bool) -> None:
    running = {"running": {"startedAt": ago(5 * DAY)}}
    main = {"terminated": {"exitCode": 0, "finishedAt": ago(4 * DAY)}} if ended else running
    _set_containers(scene, pod, {"main": main, "istio-proxy": running}, ready=not ended)


def crash(scene: Scene, pod: str) -> None:
    _set_containers(scene, pod, {"main": {"waiting": {"reason": "CrashLoopBackOff"}}}, restarts=1100)


def node(scene: Scene, name: str, ready: str) -> None:
    if not scene.api.get("Node", None, name):
        scene.api.create("Node", None, {"metadata": {"name": name}})
    scene.api.patch("Node", None, f"{name}/status", {"status": {"conditions": [{"type": "Ready", "status": ready}]}})


def strand(scene: Scene, pod: str, spec: dict, **metadata: object) -> None:
    """It is overdue after a second."""
    scene.pod(pod, "Running", spec=spec, **metadata)
    scene.delete("Pod", pod, grace=1)


def ray_job(scene: Scene, name: str, state: str = "Complete") -> dict:
    """Returns its cluster."""
    status = {"jobDeploymentStatus": state, "jobStatus": "SUCCEEDED", "endTime": ago(10 * DAY)}
    job = scene.add("RayJob.ray.io", name, {"status": status})
    cluster = scene.add("RayCluster.ray.io", f"{name}-cluster", **_blocking(job))
    scene.service(f"{name}-head-svc", {"ray.io/cluster": name}, **_blocking(cluster))
    _ray_pod(scene, f"{name}-head", cluster)
    return cluster


def _blocking(owner: dict) -> dict:
    return {"ownerReferences": [{**owned_by(owner)["ownerReferences"][0], "blockOwnerDeletion": True}]}


def _ray_pod(scene: Scene, name: str, cluster: dict) -> None:
    labels = {**_RAY_LABELS, "ray.io/cluster": cluster["metadata"]["name"].removesuffix("-cluster")}
    scene.pod(name, "Running", spec=on_gpus(8), labels=labels, **_blocking(cluster))


@contextmanager
def ray_operator(scene: Scene) -> Iterator[list[str]]:
    """A stand-in that gives each cluster a pod, unless that cluster is being deleted. Yields the pods that it made."""
    finished, made, numbers = threading.Event(), [], count()

    def reconcile() -> None:
        while not finished.wait(0.05):
            pods = (pod["metadata"] for pod in scene.api.list("Pod", scene.namespace))
            served = {
                o["uid"] for pod in pods if "deletionTimestamp" not in pod for o in pod.get("ownerReferences", ())
            }
            for cluster in scene.api.list("RayCluster.ray.io", scene.namespace):
                if cluster["metadata"]["uid"] not in served and "deletionTimestamp" not in cluster["metadata"]:
                    made.append(f"replacement-{next(numbers)}")
                    with suppress(ApiError):
                        _ray_pod(scene, made[-1], cluster)

    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(reconcile)
        try:
            yield made
        finally:
            finished.set()
            working.result()


def plant_junk(scene: Scene) -> dict[str, str]:
    """Returns each suspect, as KIND/NAME, with its reason. Two of them are namespaces of their own."""
    api, here = scene.api, scene.namespace
    job = scene.job("migrate", pod=MESHED)
    scene.pod("migrate-x7k2p", "Pending", spec=MESHED, **owned_by(job))
    run_meshed(scene, "migrate-x7k2p", ended=True)
    scene.pod("importer", "Pending", spec={"restartPolicy": "OnFailure"})
    crash(scene, "importer")
    scene.pod("typo", "Pending", 3 * DAY, waiting="ImagePullBackOff")
    node(scene, "gpu-dead", "Unknown")
    strand(scene, "trainer", on_gpus(4, "gpu-dead"))
    for kind in RAY_KINDS:
        api.define(kind)
    ray_job(scene, "tune")

    scene.secret("old-token")
    scene.add("ConfigMap", "old-settings")
    size = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "2Ti"}}}
    scene.add("PersistentVolumeClaim", "old-data", {"spec": size})
    scene.service("old-balancer", spec={"type": "LoadBalancer"})
    scene.ingress("old-site", "no-such-service")
    volume = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": "300Gi"}, "hostPath": {"path": "/data"}}
    volume["claimRef"] = {"namespace": here, "name": "gone", "uid": "0"}
    api.create("PersistentVolume", None, {"metadata": {"name": f"{here}-disk"}, "spec": volume})
    api.patch("PersistentVolume", None, f"{here}-disk/status", {"status": {"phase": "Released"}})
    scene.add("ConfigMap", "held", finalizers=["example.com/gone"])
    scene.delete("ConfigMap", "held")

    Scene(api, f"{here}-preview", annotations={"janitor/expires": "2020-01-01"})
    blocked = Scene(api, f"{here}-blocked")
    blocked.pod("blocker", finalizers=["example.com/gone"])
    blocked.delete("Pod", "blocker")
    api.delete("Namespace", None, blocked.namespace)
    unused = ("Secret/old-token", "ConfigMap/old-settings", "PersistentVolumeClaim/old-data", "Service/old-balancer")
    return {
        "Pod/migrate-x7k2p": "sidecar",
        "Pod/importer": "crash_loop",
        "Pod/typo": "stuck",
        "Pod/trainer": "dead_node",
        "RayJob/tune": "finished_owner",
        **dict.fromkeys((*unused, "Ingress/old-site", f"PersistentVolume/{here}-disk"), "unused"),
        **dict.fromkeys(("ConfigMap/held", "Pod/blocker"), "finalizer"),
        f"Namespace/{here}-preview": "namespace_expired",
        f"Namespace/{here}-blocked": "namespace_blocked",
    }


def plant_look_alikes(scene: Scene, kubeconfig: Path, folder: Path) -> None:
    def workload(kind: str, name: str, pod: dict, **spec: object) -> None:
        template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(restartPolicy="Always", **pod)}
        scene.add(
            kind,
            name,
            {"spec": {"replicas": 0, "selector": {"matchLabels": {"app": name}}, "template": template, **spec}},
        )

    scene.secret("nightly-login")
    nightly = {"template": {"spec": pod_spec(volumes=[{"name": "v", "secret": {"secretName": "nightly-login"}}])}}
    scene.add("CronJob", "nightly", {"spec": {"schedule": "@yearly", "jobTemplate": {"spec": nightly}}})

    claim = scene.volume_claim("data-db-0")
    scene.volume_claim("data-db-7")
    scene.service("db", {"app": "db"}, {"clusterIP": "None"})
    workload(
        "StatefulSet",
        "db",
        {},
        serviceName="db",
        volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": claim["spec"]}],
    )

    scene.add("ConfigMap", "web-previous")
    workload("ReplicaSet", "web-5d4f", {"volumes": [{"name": "v", "configMap": {"name": "web-previous"}}]})
    scene.add("ConfigMap", "for-init")
    initial = {"name": "init", "image": "busybox", "envFrom": [{"configMapRef": {"name": "for-init"}}]}
    workload("Deployment", "api", {"initContainers": [initial]})
    scene.service("api", {"app": "api"})
    scene.secret("api-tls")
    scene.ingress("api", "api", {"tls": [{"secretName": "api-tls"}]})
    scene.ingress(
        "moved", "nothing", annotations={"nginx.ingress.kubernetes.io/permanent-redirect": "https://a.example"}
    )

    scene.add("Service", "elsewhere", {"spec": {"type": "ExternalName", "externalName": "db.example.com"}})
    scene.service("by-endpoints", {})
    scene.pod("meshed", "Pending", spec=MESHED)
    run_meshed(scene, "meshed", ended=False)
    scene.pod("queued", "Pending", spec={"schedulingGates": [{"name": "queue"}]})
    scene.job("paused", {"suspend": True})

    scene.add("ServiceAccount", "default")
    token = {"type": "kubernetes.io/service-account-token"}
    scene.add("Secret", "default-token", token, annotations={"kubernetes.io/service-account.name": "default"})
    scene.add(
        "Secret", "registry", {"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": "{}"}}
    )
    scene.add("Secret", "old-registry", {"type": "kubernetes.io/dockercfg", "stringData": {".dockercfg": "{}"}})
    for name in ("kube-root-ca.crt", "openshift-service-ca.crt", "aws-auth", "cluster-info"):
        scene.add("ConfigMap", name)
    scene.add("ConfigMap", "dashboard", labels={"grafana_dashboard": "1"})
    scene.add("ConfigMap", "lock", annotations={"control-plane.alpha.kubernetes.io/leader": "{}"})
    for platform in ("gmp-system", "gmp-public", "gke-managed-system", "kubernetes-dashboard", "assisted-installer"):
        Scene(scene.api, platform).secret("read-by-name")
    _install_chart(scene.namespace, kubeconfig, folder)


def _install_chart(namespace: str, kubeconfig: Path, folder: Path) -> None:
    """Nothing uses what it holds."""
    bodies = {"Secret": {}, "ConfigMap": {}, "Service": {"spec": {"selector": {"a": "b"}, "ports": [{"port": 80}]}}}
    (folder / "chart/templates").mkdir(parents=True)
    (folder / "chart/Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    for kind, body in bodies.items():
        manifest = {"apiVersion": "v1", "kind": kind, "metadata": {"name": "shop"}, **body}
        (folder / f"chart/templates/{kind}.yaml").write_text(json.dumps(manifest))
    command = [helm(), "install", "shop", folder / "chart", f"--namespace={namespace}", f"--kubeconfig={kubeconfig}"]
    subprocess.run(command, env={"HOME": str(folder)}, check=True, capture_output=True)
