"""The rules sidecar, crash_loop, dead_node and unused."""

import pytest

from plugins.module_utils._errors import OrphansError
from plugins.module_utils._objects.kinds import DEPLOYMENT, NODE, SERVICE
from plugins.module_utils._objects.store import FORBIDDEN, UnlistedKind
from tests.harness.plans import actions, verdicts
from tests.unit.world import (
    BY_LABEL,
    HOUR,
    ago,
    batch_job,
    container,
    obj,
    plan_for,
    pod,
    pod_of,
    service,
    stranded_pod,
)

DONE, PROXY, HELPER = container("main", "ended"), container("istio-proxy"), container("helper")
LOOPING = container("main", "CrashLoopBackOff", restarts=9)
DEFAULT = {"annotations": {"kubectl.kubernetes.io/default-container": "main"}}
ON = {"sidecar_ttl": "1d", "crash_loop_ttl": "1d", "dead_node_ttl": "1h"}

PODS = {
    "a mesh": (pod_of("p", DONE, PROXY), {}, "sidecar"),
    "failed for good": (pod_of("p", container("main", "ended", code=1), PROXY), {}, "sidecar"),
    "succeeded under OnFailure": (pod_of("p", DONE, PROXY, restart="OnFailure"), {}, "sidecar"),
    "failed under OnFailure": (pod_of("p", container("main", "ended", code=1), PROXY, restart="OnFailure"), {}, None),
    "restarts always": (pod_of("p", DONE, PROXY, restart="Always"), {}, None),
    "restarts by its own policy": (
        pod_of("p", DONE, PROXY, spec={"containers": [{"name": "main", "restartPolicy": "Always"}, PROXY]}),
        {},
        None,
    ),
    "ended too lately": (pod_of("p", container("main", "ended", HOUR), PROXY), {}, None),
    "healthy": (pod_of("p", container("main"), PROXY), {}, None),
    "only the sidecar has ended": (pod_of("p", container("main"), container("envoy", "ended")), {}, None),
    "an unknown second container": (pod_of("p", DONE, HELPER), {}, None),
    "the default container": (pod_of("p", DONE, HELPER, **DEFAULT), {}, "sidecar"),
    "which Istio chose": (pod_of("p", DONE, HELPER, PROXY, **DEFAULT), {}, None),
    "named": (pod_of("p", DONE, HELPER), {"main_containers": ["ma*"]}, "sidecar"),
    "named, and not there": (pod_of("p", DONE, PROXY), {"main_containers": ["other"]}, None),
    "nothing but sidecars": (pod_of("p", container("envoy", "ended"), PROXY), {}, None),
    "yet to be read": (pod_of("p", DONE, PROXY), {"unread_when": "metadata.name"}, None),
    "retained by its owner": (pod_of("p", DONE, PROXY, annotations={"kubesweep/retain": "9d"}), {}, None),
    "not to be evicted": (pod_of("p", DONE, PROXY, annotations={"karpenter.sh/do-not-disrupt": "true"}), {}, "sidecar"),
    "a loop": (pod_of("p", LOOPING, restart="Always"), {}, "crash_loop"),
    "a loop beside a sidecar": (pod_of("p", LOOPING, PROXY, restart="OnFailure"), {}, "crash_loop"),
    "just crashed again": (pod_of("p", container("main", "ended", 1, 1, 9), restart="Always"), {}, "crash_loop"),
    "a loop that was ready lately": (pod_of("p", LOOPING, restart="Always", unready=HOUR), {}, None),
    "down after a long run": (
        pod_of(
            "p",
            {**LOOPING, "lastState": {"terminated": {"startedAt": ago(70 * HOUR), "finishedAt": ago(5)}}},
            restart="Always",
        ),
        {},
        None,
    ),
    "one crash": (pod_of("p", {**LOOPING, "restartCount": 1}, restart="Always"), {}, None),
    "up again": (pod_of("p", container("main", age=5, restarts=9), restart="Always"), {}, None),
    "only the sidecar loops": (
        pod_of("p", container("main"), {**LOOPING, "name": "envoy"}, restart="Always"),
        {},
        None,
    ),
    "a loop beside work": (pod_of("p", LOOPING, HELPER, restart="Always"), {}, None),
    "an init container loops": (pod("p", "Pending", status={"initContainerStatuses": [LOOPING]}), {}, "crash_loop"),
    "a replica loops": (pod_of("p", LOOPING, restart="Always", owner=obj("ReplicaSet", "r")), {}, None),
}


@pytest.mark.parametrize(("manifest", "options", "rule"), PODS.values(), ids=PODS)
def test_pods_that_run_for_nothing(manifest, options, rule):
    assert verdicts(plan_for([manifest], **ON, **options)) == {
        "pod:p": f"orphaned {rule}" if rule else "active unfinished"
    }
    assert verdicts(plan_for([manifest])) == {"pod:p": "active unfinished"}, "the rules are off by default"


def test_a_cron_jobs_run_has_ended_once_only_its_sidecar_is_left():
    job = batch_job("j", owner=obj("CronJob", "nightly"))

    assert verdicts(plan_for([job, pod_of("p", DONE, PROXY, owner=job)], **ON)) == {"job:j": "orphaned sidecar"}
    assert verdicts(plan_for([job, pod_of("p", LOOPING, restart="OnFailure", owner=job)], **ON)) == {
        "job:j": "protected owned"
    }
    working = pod_of("q", container("main"), PROXY, owner=job)
    assert verdicts(plan_for([job, pod_of("p", DONE, PROXY, owner=job), working], **ON)) == {
        "job:j": "active unfinished"
    }


def test_a_jobs_own_ttl_counts_from_the_end_of_its_work():
    job = batch_job("j", spec={"template": {}, "ttlSecondsAfterFinished": 60 * HOUR})

    assert verdicts(plan_for([job, pod_of("p", DONE, PROXY, owner=job)], **ON)) == {"job:j": "active unfinished"}


def node(ready):
    return obj("Node", "n1", namespace="", status={"conditions": [{"type": "Ready", "status": ready}]})


CLAIMED = {"volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": "data"}}]}
NODES = {
    "gone": ([stranded_pod("p")], "force"),
    "unreachable": ([stranded_pod("p"), node("Unknown")], "force"),
    "not ready, but there": ([stranded_pod("p"), node("False")], "wait"),
    "ready": ([stranded_pod("p"), node("True")], "wait"),
    "not overdue for long": ([stranded_pod("p", 60)], "wait"),
    "not being deleted": ([pod("p", "Running", spec={"nodeName": "n1"})], "keep"),
    "a replica": ([stranded_pod("p", owner=obj("ReplicaSet", "r"))], "force"),
    "a StatefulSet's": ([stranded_pod("p", owner=obj("StatefulSet", "s"))], "wait"),
    "orphaned by one": ([stranded_pod("p", labels={"statefulset.kubernetes.io/pod-name": "p"})], "wait"),
    "with a claim": ([stranded_pod("p", spec=CLAIMED)], "wait"),
    "with a claim of its own": ([stranded_pod("p", spec={"volumes": [{"name": "v", "ephemeral": {}}]})], "wait"),
    "marked": ([stranded_pod("p", labels={"kubesweep/keep": "true"})], "wait"),
}


@pytest.mark.parametrize(("manifests", "action"), NODES.values(), ids=NODES)
def test_dead_nodes(manifests, action):
    assert actions(plan_for(manifests, **ON))["Pod/p"].split()[0] == action
    assert "force" not in actions(plan_for(manifests))["Pod/p"]


def test_a_node_that_cannot_be_seen_is_not_gone():
    assert actions(plan_for([stranded_pod("p")], {UnlistedKind("*", NODE): FORBIDDEN}, **ON)) == {"Pod/p": "wait"}


def test_forcing_takes_the_companions_but_leaves_a_job_to_try_again():
    job = batch_job("j", job="b")
    manifests = [stranded_pod("p", job="a"), obj("Secret", "s", job="a"), job, stranded_pod("q", owner=job)]
    manifests += [obj("Secret", "t", job="b"), stranded_pod("soon", 600, job="c")]

    plan = plan_for(manifests, **BY_LABEL, **ON)

    assert {name: action.split()[0] for name, action in actions(plan).items()} == {
        "Pod/p": "force",
        "Secret/s": "delete",
        "Pod/q": "force",
        "Job/j": "keep",
        "Secret/t": "keep",
        "Pod/soon": "wait",
    }
    assert plan["groups"][2]["due_at"] == ago(600 - HOUR)


KINDS = ["Secret", "ConfigMap", "PersistentVolumeClaim", "Service", "Ingress"]
UNUSED = {"unused_kinds": KINDS, "names": ["x*"], "notice": 0}
PULLS = {"imagePullSecrets": [{"name": "x"}]}


def ingress(backend, **rest):
    return obj("Ingress", "x", spec={"rules": [{"http": {"paths": [{"backend": backend}]}}]}, **rest)


TO_WEB = {"service": {"name": "web"}}
LOOSE = {
    **{kind: ([obj(kind, "x")], "orphaned unused") for kind in KINDS[:3]},
    "young": ([obj("Secret", "x", age=60)], "retained unused"),
    "of another name": ([obj("Secret", "y")], None),
    "marked": ([obj("Secret", "x", labels={"kubesweep/keep": "true"})], "protected marked"),
    "retained": ([obj("Secret", "x", annotations={"kubesweep/retain": "30d"})], "retained owner_retention"),
    "owned": ([obj("Secret", "x", owner=obj("Database.example.com", "d"))], "protected owned"),
    "in use": ([obj("Secret", "x"), pod("p", "Running", spec=PULLS)], "protected in_use"),
    "by a queued custom job": (
        [
            obj("PersistentVolumeClaim", "x"),
            obj(
                "PyTorchJob.kubeflow.org",
                "j",
                spec={"Master": {"volumes": [{"persistentVolumeClaim": {"claimName": "x"}}]}},
            ),
        ],
        "protected in_use",
    ),
    "by a workspace": (
        [
            obj("Secret", "x"),
            obj("PipelineRun.tekton.dev", "j", spec={"workspaces": [{"secret": {"secretName": "x"}}]}),
        ],
        "protected in_use",
    ),
    "by a finished pod": ([obj("Secret", "x"), pod("p", spec=PULLS)], "retained unused"),
    "a Service of nothing": ([service("x", {"app": "a"})], "orphaned unused"),
    "of a finished pod": ([service("x", {"app": "a"}), pod("p", labels={"app": "a"})], "retained unused"),
    "without a selector": ([service("x", {})], "retained unused"),
    "an Ingress to nowhere": ([ingress(TO_WEB)], "orphaned unused"),
    "to a Service": ([ingress(TO_WEB), service("web")], "retained unused"),
    "to a bucket": ([ingress({"resource": {"kind": "Bucket", "name": "b"}})], "retained unused"),
    "that redirects": (
        [ingress(TO_WEB, annotations={"nginx.ingress.kubernetes.io/permanent-redirect": "x"})],
        "retained unused",
    ),
    "with an action": (
        [ingress(TO_WEB, annotations={"alb.ingress.kubernetes.io/actions.web": "{}"})],
        "retained unused",
    ),
}


@pytest.mark.parametrize(("manifests", "verdict"), LOOSE.values(), ids=LOOSE)
def test_unused_objects(manifests, verdict):
    expected = {f"{manifests[0]['kind'].lower()}:x": verdict} if verdict else {}

    assert verdicts(plan_for(manifests, **UNUSED)) == expected, "and names alone select no pod"


def test_missing_evidence_is_no_proof_of_disuse():
    for manifest, kind in ((obj("Secret", "x"), DEPLOYMENT), (ingress(TO_WEB), SERVICE)):
        assert plan_for([manifest], {UnlistedKind("ci", kind): FORBIDDEN}, **UNUSED)["summary"]["orphaned"] == 0


def test_a_jobs_companion_is_not_unused_whichever_policy_comes_first():
    manifests = [pod("p", changed=0, job="a"), obj("Secret", "x", job="a"), obj("Secret", "x2")]

    plan = plan_for(manifests, policies=[{"name": "junk", **UNUSED}, {"name": "jobs", **BY_LABEL}])

    assert verdicts(plan) == {"a": "retained finished", "secret:x2": "orphaned unused"}


def test_a_presets_short_list_of_users_does_not_hold_for_unused_objects():
    labels = {"app.kubernetes.io/name": "dstack-job"}
    manifests = [obj("Secret", "x", labels=labels), obj("Deployment", "d", spec={"template": {"spec": PULLS}})]

    assert verdicts(plan_for(manifests, preset="dstack", **UNUSED)) == {"secret:x": "protected in_use"}


def test_the_platforms_namespaces_have_to_be_named():
    manifests = [obj("Secret", "x", namespace="gmp-public")]

    states = [
        plan_for(manifests, **UNUSED, **scope)["groups"][0]["state"]
        for scope in ({"all_namespaces": True}, {"namespaces": ["gmp-public"]})
    ]

    assert states == ["retained", "orphaned"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unused_kinds": ["Secret"], "notice": 0}, "unused_kinds: .* needs names or label_selectors"),
        ({"unused_kinds": ["Secret"], "names": ["a"]}, "unused_kinds: it needs a notice"),
        ({**UNUSED, "unused_kinds": ["sa"]}, "unused_kinds: nothing tells what uses a ServiceAccount"),
        ({**UNUSED, "unused_kinds": ["pods"]}, "unused_kinds: 'pods' is not a companion"),
        ({"preset": "any", "names": ["a"]}, "names: it narrows only unused_kinds"),
        ({**UNUSED, "names": []}, "names: the list is empty"),
        ({**UNUSED, "names": ["[tmp]"]}, "names: .* no glob"),
        ({"notice": "never"}, "notice: it cannot be never"),
    ],
)
def test_options_that_are_refused(options, message):
    with pytest.raises(OrphansError, match=f"^{message}"):
        plan_for([], **options)
