"""Whole namespaces, beside the real namespace, garbage-collector and workload controllers."""

import json
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.forges import STRANGER, GitHub, GitLab
from tests.harness.loopback import Reply
from tests.harness.proxy import status
from tests.harness.rbac import grant_everywhere
from tests.harness.scene import Scene, ago, owned_by
from tests.harness.waiting import wait_until

DATABASE, SETTING = "Database.example.com", "Setting.example.com"
FINALIZER = "example.com/cloud"
CONTROLLERS = ("namespace", "garbagecollector", "deployment", "replicaset", "job", "serviceaccount")


@pytest.fixture(scope="module")
def plane(own_plane):
    own_plane.api.define(DATABASE)
    own_plane.api.define(SETTING)
    with own_plane.controllers(*CONTROLLERS, "root-ca-cert-publisher"):
        yield own_plane


class Previews:
    """The namespaces PREFIX-NUMBER of one test."""

    def __init__(self, api):
        self.api, self.prefix = api, f"pr{secrets.token_hex(3)}"

    def new(self, number, **metadata):
        scene = Scene(self.api, f"{self.prefix}-{number}", **metadata)
        scene.secret("login")
        return scene

    def options(self, **options):
        return {"namespaces": [f"{self.prefix}-*"], "whole_namespaces": True, "min_age": 0, **options}

    def scan(self, **options):
        return scan_task(**self.options(**options))

    def verdicts(self, plan):
        return {g["namespace"].partition("-")[2]: f"{g['state']} {g['reason']}" for g in plan["groups"]}

    def standing(self):
        found = (each["metadata"] for each in self.api.list("Namespace", None))
        ours = (each for each in found if each["name"].startswith(self.prefix) and "deletionTimestamp" not in each)
        return {each["name"].partition("-")[2] for each in ours}


@pytest.fixture
def previews(plane):
    return Previews(plane.api)


def running_app(scene, name="web"):
    """A Deployment whose pod is on a node, and so stays until `stop_pod`. Returns the pod's name."""
    scene.deployment(name, {"nodeName": "n1"})
    (pod,) = wait_until(lambda: [p for p in scene.names("Pod") if p.startswith(f"Pod/{name}-")], "the pod")
    scene.set_phase(pod[4:], "Running")
    return pod[4:]


@contextmanager
def meanwhile(step):
    """Calls `step` again and again."""
    finished = threading.Event()

    def repeat():
        while not finished.wait(0.1):
            step()

    with ThreadPoolExecutor(1) as pool:
        work = pool.submit(repeat)
        try:
            yield
        finally:
            finished.set()
            work.result()


def namespace_of(scene):
    return scene.api.get("Namespace", None, scene.namespace)


def is_going(obj):
    return obj is not None and "deletionTimestamp" in obj["metadata"]


def test_a_merged_preview_goes_in_order_and_its_operator_outlasts_its_resources(plane, previews, ansible):
    merged, still_open = previews.new(1), previews.new(2)
    pod = running_app(merged, "operator")
    merged.add(DATABASE, "db", finalizers=[FINALIZER])
    merged.add(SETTING, "theme")
    merged.secret("sh.helm.release.v1.shop.v1", labels={"owner": "helm"})
    helm = {"labels": {"app.kubernetes.io/managed-by": "Helm"}, "annotations": {"meta.helm.sh/release-name": "shop"}}
    merged.service("web", **helm)
    subject = {"kind": "ServiceAccount", "name": "default", "namespace": merged.namespace}
    binding = {"roleRef": {"kind": "ClusterRole", "name": "view"}, "subjects": [subject]}
    plane.api.create("ClusterRoleBinding", None, {"metadata": {"name": merged.namespace}, **binding})
    seen = []

    def operator_and_kubelet():
        if is_going(merged.get(DATABASE, "db")):
            time.sleep(0.5)
            seen.append(("finalized", is_going(merged.get("Pod", pod))))
            merged.add("ConfigMap", "cleanup", **owned_by(merged.get(DATABASE, "db"), controller=False))
            merged.patch(DATABASE, "db", {"metadata": {"finalizers": None}})
        elif is_going(merged.get("Pod", pod)):
            time.sleep(0.5)
            seen.append(("stopped", previews.standing(), merged.names("Secret", "Service") >= {"Secret/login"}))
            merged.stop_pod(pod)

    with GitHub() as forge, meanwhile(operator_and_kubelet):
        forge.merge(1)
        forge.open(2)
        scan = previews.scan(job_source=forge.source(grace=0), kinds=[DATABASE])
        check = {**delete_task(), "check_mode": True}
        found, checked, result, again, repeated = ansible.results(
            [scan, check, delete_task(events=True, archive_dir="kept"), scan, delete_task()]
        )

    assert previews.verdicts(found.plan) == {"1": "orphaned ended", "2": "active unfinished"}
    group = found.plan["groups"][0]
    assert group["id"] == f"{merged.namespace}/namespace"
    assert group["contents"].items() >= {"Pod": 1, DATABASE: 1, SETTING: 1, "Secret": 2}.items()
    assert group["dangling_bindings"] == [merged.namespace]
    assert seen == [("finalized", False), ("stopped", {"1", "2"}, True)]
    writes = [e["objectRef"]["resource"] for e in plane.writes(merged.namespace) if e["responseStatus"]["code"] < 300]
    assert [resource for resource in writes if resource != "pods"] == ["databases", "deployments", "namespaces"]
    assert plane.api.get("Namespace", None, merged.namespace) is None
    assert (result["failed"], result["kept"], result["terminating"]) == (False, [], [])
    assert (
        result.names("deleted") - {"ConfigMap/cleanup"}
        == checked.names("deleted")
        >= {"Setting/theme", "Secret/login", f"Pod/{pod}"}
    )
    assert (previews.standing(), still_open.names("Secret")) == ({"2"}, {"Secret/login"})
    assert (len(again.plan["groups"]), repeated["changed"], forge.asked) == (1, False, [1, 2, 2])
    assert len(list((ansible.folder / "kept").rglob("*.json"))) >= 1
    events = json.loads(plane.api.request("GET", "/api/v1/namespaces/default/events"))["items"]
    assert [event["involvedObject"]["name"] for event in events].count(merged.namespace) == 1


def test_what_keeps_a_namespace(plane, previews, ansible, scene):
    api, new = plane.api, previews.new
    new("plain")
    new("marked", labels={"kubesweep/keep": "true"})
    new("inside").add(SETTING, "wanted", annotations={"kubesweep/keep": "true"})
    new("retained").secret("evidence", annotations={"kubesweep/retain": "3d"})
    new("claim").volume_claim("data")
    new("cloud").add(DATABASE, "db", finalizers=[FINALIZER])
    new("tenant", **owned_by(api.get("ClusterRole", None, "view")))
    new("flux").secret("synced", labels={"kustomize.toolkit.fluxcd.io/name": "apps"})
    Scene(api, f"child-{previews.prefix}", **owned_by(namespace_of(new("parent"))))
    used = new("used")
    scene.add(SETTING, "far", {"spec": {"secretRef": {"name": "login", "namespace": used.namespace}}})
    aliased = new("aliased")
    aliased.service("db")
    alias = {"type": "ExternalName", "externalName": f"db.{aliased.namespace}.svc.cluster.local"}
    scene.add("Service", "db", {"spec": alias})
    scene.secret("marked", labels={"kubesweep/keep": "true"}, **owned_by(namespace_of(new("far"))))
    scene.add(DATABASE, "db", finalizers=[FINALIZER], **owned_by(namespace_of(new("far-cloud"))))
    called = new("called")
    called.service("db")
    client = {"name": "main", "image": "x", "env": [{"name": "DB", "value": f"tcp://db.{called.namespace}.svc:5432"}]}
    scene.pod("client", "Running", spec={"containers": [client]})
    everything = sorted(previews.standing())

    found, result = ansible.results([previews.scan(ended_ids=everything), delete_task(wait_for="none")])

    assert previews.verdicts(found.plan) == {
        "plain": "orphaned ended",
        "marked": "protected marked",
        "inside": "protected marked",
        "retained": "retained owner_retention",
        "claim": "protected volume",
        "cloud": "protected finalizer",
        "tenant": "protected owned",
        "flux": "protected managed",
        "parent": "protected in_use",
        "used": "protected in_use",
        "aliased": "protected in_use",
        "far": "protected marked",
        "far-cloud": "protected finalizer",
        "called": "protected in_use",
    }
    assert (result["failed"], previews.standing()) == (False, {*everything} - {"plain"})


def test_the_namespaces_of_the_cluster_and_of_our_own_account_stay(plane, previews, ansible):
    own = previews.new("own")
    own.add("ServiceAccount", "cleaner")
    subject = {"kind": "ServiceAccount", "name": "cleaner", "namespace": own.namespace}
    binding = {"roleRef": {"kind": "ClusterRole", "name": "cluster-admin"}, "subjects": [subject]}
    plane.api.create("ClusterRoleBinding", None, {"metadata": {"name": own.namespace}, **binding})
    token = plane.kubectl("create", "token", "cleaner", "-n", own.namespace).strip()
    ansible.environment["KUBECONFIG"] = str(plane.kubeconfig({"token": token}))
    names = [own.namespace, "default", "kube-node-lease"]

    found, result = ansible.results([previews.scan(namespaces=names, ended_ids=names), delete_task()])

    assert [group["reason"] for group in found.plan["groups"]] == ["system"] * 3
    assert not result["changed"]


def test_what_comes_after_the_scan_keeps_its_namespace(plane, previews, ansible):
    scenes = {name: previews.new(name) for name in ("made", "changed", "marked", "scaled", "late", "quiet")}
    scenes["scaled"].deployment("web", {})
    pod = running_app(scenes["late"])
    (found,) = ansible.results([previews.scan(ended_ids=list(scenes))])
    scenes["scaled"].patch("Deployment", "web/scale", {"spec": {"replicas": 0}})
    scenes["made"].add(SETTING, "new")
    scenes["changed"].patch("Secret", "login", {"stringData": {"password": "another"}})
    plane.kubectl("label", "secret/login", "kubesweep/keep=true", "-n", scenes["marked"].namespace)

    def deploy_while_the_pod_stops():
        if is_going(scenes["late"].get("Pod", pod)):
            scenes["late"].add(SETTING, "new")
            scenes["late"].stop_pod(pod)

    with meanwhile(deploy_while_the_pod_stops):
        (result,) = ansible.results([delete_task(found.plan)])

    assert not result["failed"], result["msg"]
    kept = {row["name"].partition("-")[2]: row["reason"] for row in result["kept"] if row["kind"] == "Namespace"}
    assert kept == {"marked": "marked"} | dict.fromkeys(("made", "changed", "scaled", "late"), "deployed")
    assert previews.standing() == set(kept)


def test_what_comes_too_late_to_keep_its_namespace_is_named(previews, ansible, proxy):
    scene = previews.new(1)
    proxy.before(f"DELETE /api/v1/namespaces/{scene.namespace}", lambda: scene.secret("late"))

    _, result = ansible.results([previews.scan(ended_ids=["1"]), delete_task()])

    assert previews.standing() == set()
    assert [row.get("reason") for row in result["deleted"] if row["name"] == "late"] == ["cascade"]


def test_controllers_do_not_end_idleness_and_a_job_at_work_does(previews, ansible):
    restless, working, deployed = previews.new("restless"), previews.new("working"), previews.new("deployed")
    pod = running_app(restless)
    working.job("migrate")
    expired = {"janitor/expires": ago(60)}
    previews.new("expired", annotations=expired).job("migrate")
    time.sleep(4)
    restless.stop_pod(pod)
    wait_until(lambda: restless.names("Pod") - {f"Pod/{pod}"}, "a replacement")

    with meanwhile(lambda: deployed.patch("Secret", "login", {"stringData": {"password": secrets.token_hex()}})):
        (found,) = ansible.results([previews.scan(idle_ttl="4s", honor_expiry_markers=True)])

    assert previews.verdicts(found.plan) == {
        "restless": "orphaned idle",
        "working": "active unfinished",
        "deployed": "retained idle",
        "expired": "orphaned expired",
    }


def test_a_finalizer_that_stays_is_named_and_keeps_its_operator(plane, previews, ansible):
    stuck, held = previews.new(1), previews.new(2)
    pod = running_app(stuck, "operator")
    stuck.add(DATABASE, "db", finalizers=[FINALIZER])
    held.add("ConfigMap", "held", finalizers=[FINALIZER])

    first = [previews.scan(ended_ids=[1, 2], kinds=[DATABASE]), delete_task(wait_timeout="8s")]
    _, result, _, again = ansible.results([*first, previews.scan(ended_ids=[2]), delete_task(wait_timeout="1s")])

    blocked = {row["name"]: row for row in result["blocked"]}
    assert (result["failed"], blocked["db"]["finalizers"]) == (True, [FINALIZER])
    assert f"It waits for ConfigMap held ({FINALIZER})" in blocked[held.namespace]["detail"]
    assert (previews.standing(), is_going(stuck.get("Pod", pod))) == ({"1"}, False)
    assert (again["failed"], again.names("blocked")) == (True, {f"Namespace/{held.namespace}"})
    assert held.get("ConfigMap", "held")["metadata"]["finalizers"] == [FINALIZER]


def test_one_notice_on_the_namespace_stands_for_all_of_it(plane, previews, ansible):
    preview = previews.new(1)
    scan = previews.scan(idle_ttl="1s", notice="1s")
    time.sleep(2)

    _, first = ansible.results([scan, delete_task()])
    assert (first.names("announced"), previews.standing()) == ({f"Namespace/{preview.namespace}"}, {"1"})

    time.sleep(2)
    ansible.results([scan, delete_task(wait_for="none")])
    assert previews.standing() == set()


def test_an_account_that_may_not_delete_the_namespace_does_not_empty_it(plane, previews, ansible):
    preview = previews.new(1)
    preview.deployment("web", {})
    ansible.environment["KUBECONFIG"] = str(plane.kubeconfig("tenant"))
    reads = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["list", "get"]}

    with grant_everywhere(plane.api, reads, {"apiGroups": ["apps"], "resources": ["*"], "verbs": ["delete"]}):
        _, result = ansible.results([previews.scan(ended_ids=[1]), delete_task()])

    assert (result["changed"], "may not delete namespaces" in result["msg"]) == (False, True)


def test_a_backup_brings_the_namespace_back(plane, previews, ansible):
    preview = previews.new(1)
    preview.deployment("web", {})
    preview.add(SETTING, "theme")
    kinds = ("Deployment", "Secret", SETTING)
    before = preview.names(*kinds)

    ansible.results([previews.scan(ended_ids=[1]), delete_task(backup_dir="saved", backup_secrets=True)])
    assert previews.standing() == set()
    plane.kubectl("create", "--filename", ansible.folder / "saved")

    assert preview.names(*kinds) == before


def test_doubt_deletes_nothing_and_takes_one_line(plane, previews, ansible, proxy):
    previews.new(1), previews.new(2)
    ended = {"ended_ids": [1, 2]}
    with GitLab() as forge, GitHub() as broken:
        forge.merge(1, 2)
        broken.faults += [Reply(b"", 400)]
        proxy.on(r"GET .*/settings\b", status(403), times=3)
        unlisted, kept, hidden, failed, wide, negated, active, _, many = ansible.results(
            [
                *(previews.scan(**ended), delete_task()),
                previews.scan(job_source=forge.source(token=STRANGER, grace=0, delete_unknown=True)),
                previews.scan(job_source=broken.source()),
                previews.scan(namespaces=["*"], **ended),
                scan_task(whole_namespaces=True, namespace_selectors=["!keep"], **ended),
                previews.scan(active_ids=[3]),
                *(previews.scan(**ended), delete_task(max_namespaces=1)),
            ]
        )

    assert set(previews.verdicts(unlisted.plan).values()) == {"protected unverified"}
    assert (SETTING in unlisted.plan["groups"][0]["detail"], kept["changed"]) == (True, False)
    assert (hidden.plan["summary"]["orphaned"], "shows no pull request for 2" in hidden.output) == (0, True)
    expected = ("job_source", "the scope is too wide", "the scope is too wide", "cut short", "max_namespaces is 1")
    for result, words in zip((failed, wide, negated, active, many), expected, strict=True):
        assert (result["failed"], words in result["msg"], "\n" in result["msg"]) == (True, True, False), result["msg"]
    assert previews.standing() == {"1", "2"}


def test_teardown_takes_a_whole_namespace_and_names_what_keeps_one(plane, previews, ansible):
    plain, with_data = previews.new(1), previews.new(2)
    with_data.volume_claim("data")
    given = {"scan_options": "whole_namespaces=true"}

    runs = [ansible.playbook("teardown", namespaces=s.namespace, **given) for s in (plain, plain, with_data)]

    assert [(run.status, run.recap()["changed"]) for run in runs] == [(0, 1), (0, 0), (2, 0)], runs[-1].output
    assert "PersistentVolumeClaim data" in runs[2].output
    assert plane.api.get("Namespace", None, plain.namespace) is None
    assert previews.standing() == {"2"}
