"""Which policy has an object, and what the others may then not do."""

import pytest

from tests.harness.plans import actions, verdicts
from tests.unit.world import BY_LABEL, HOUR, ago, batch_job, obj, plan_for, pod, service

GOLD = {"tier": "gold"}
STRICT = {"name": "strict", "label_selectors": ["tier=gold"], "succeeded_ttl": "7d"}
REST = {"name": "rest", "preset": "any"}


def policies_of(plan):
    return {group["id"].partition("/")[2]: group["policy"] for group in plan["groups"]}


def test_a_catch_all_does_not_see_what_an_earlier_policy_retains():
    plan = plan_for([pod("gold", labels=GOLD), pod("plain")], policies=[STRICT, REST])

    assert verdicts(plan) == {"pod:gold": "retained finished", "pod:plain": "orphaned finished"}
    assert policies_of(plan) == {"pod:gold": "strict", "pod:plain": "rest"}
    assert plan["summary"]["by_policy"] == {"rest": 1}


@pytest.mark.parametrize("labelled", ["job", "pod"])
def test_a_job_and_its_pods_stay_together(labelled):
    job = batch_job("j", "Complete", labels=GOLD if labelled == "job" else {})
    pods = [pod("a", owner=job, labels=GOLD if labelled == "pod" else {}), pod("b", owner=job)]
    plan = plan_for([job, *pods], policies=[STRICT, REST])

    assert (policies_of(plan), set(actions(plan).values())) == ({"job:j": "strict"}, {"keep"})


def test_what_an_earlier_policy_selects_or_owns_is_hidden_even_outside_its_groups():
    kept = pod("kept", labels=GOLD)
    manifests = [kept, service("owned", job="a", owner=kept), obj("Secret", "stray", job="b", labels=GOLD)]

    plan = plan_for(manifests, policies=[{**STRICT, "kinds": ["Secret"]}, {"name": "rest", **BY_LABEL}])

    assert actions(plan) == {"Pod/kept": "keep"}


@pytest.mark.parametrize(("ttl", "expected"), [("7d", "keep in_use"), ("1h", "delete")])
def test_a_companion_that_only_a_later_policy_selects_stays_as_long_as_its_pod(ttl, expected):
    manifests = [pod("a", job="a", labels=GOLD), obj("Secret", "a", job="a"), obj("Secret", "b", job="b")]

    plan = plan_for(manifests, policies=[{**STRICT, "succeeded_ttl": ttl}, REST], **BY_LABEL)

    assert policies_of(plan) == {"a": "strict", "a@rest": "rest", "b": "rest"}
    (secret,) = (group for group in plan["groups"] if group["id"] == "ci/a@rest")
    assert (secret["name"], secret["job_id"]) == ("a", "a")
    assert f"{secret['objects'][0]['action']} {secret['reason']}".replace(" podless", "") == expected
    assert actions(plan)["Secret/b"] == "delete"


@pytest.mark.parametrize(
    ("strict", "expected"),
    [
        ({}, "protected in_use"),
        ({"succeeded_ttl": "1h"}, "orphaned finished"),
        ({"succeeded_ttl": "1h", "keep_when": "metadata.name == 'worker'"}, "protected in_use"),
    ],
)
def test_an_owner_cannot_take_along_what_another_policy_keeps(strict, expected):
    driver = pod("driver")
    plan = plan_for([driver, pod("worker", owner=driver, labels=GOLD)], policies=[STRICT | strict, REST])

    assert verdicts(plan)["pod:driver"] == expected


def test_protections_see_the_objects_of_every_policy():
    borrower = pod("borrower", "Running", labels=GOLD, spec={"imagePullSecrets": [{"name": "a"}]})
    manifests = [borrower, obj("Secret", "a", job="a")]
    later = {"name": "rest", **BY_LABEL}

    assert verdicts(plan_for(manifests, policies=[STRICT, later]))["a"] == "protected in_use"
    dooming = {**STRICT, "orphan_when": "metadata.name"}
    assert set(actions(plan_for(manifests, policies=[dooming, later])).values()) == {"delete"}


def test_each_policy_has_its_own_expressions_and_quota():
    manifests = [pod(f"{tier}-{n}", changed=n, labels={"tier": tier}) for tier in ("gold", "tin") for n in (1, 2, 3)]
    policies = [
        {**STRICT, "max_finished": 1, "keep_when": "metadata.name == 'tin-3'"},
        {**REST, "max_finished": 2, "keep_when": "metadata.name == 'gold-3'"},
    ]

    gone = {name for name, action in actions(plan_for(manifests, policies=policies)).items() if action == "delete"}

    assert gone == {"Pod/gold-2", "Pod/gold-3", "Pod/tin-3"}


def test_namespaces_by_glob_and_by_label():
    spaces = {"data-a": {}, "data-b": GOLD, "web": GOLD, "shop": {}, "kube-system": GOLD}
    manifests = [pod(name, namespace=name) for name in spaces]
    manifests += [obj("Namespace", name, namespace="", labels=labels) for name, labels in spaces.items()]
    policies = [
        {"name": "glob", "namespaces": ["data-*", "kube-*"]},
        {"name": "label", "namespace_selectors": ["tier=gold"]},
        {"name": "rest"},
    ]

    plan = plan_for(manifests, preset="any", all_namespaces=True, policies=policies)

    assert policies_of(plan) == {"pod:data-a": "glob", "pod:data-b": "glob", "pod:web": "label", "pod:shop": "rest"}


def test_a_namespace_that_cannot_be_seen_falls_to_no_later_policy():
    policies = [{**REST, "name": "label", "namespace_selectors": ["tier=gold"]}, REST]

    assert plan_for([pod("a")], all_namespaces=True, policies=policies)["groups"] == []


def test_auto_keeps_the_safety_of_each_preset():
    unread = {
        "dag_id": "d",
        "task_id": "t",
        "try_number": "1",
        "airflow_version": "3",
        "kubernetes_pod_operator": "True",
    }
    manifests = [pod("unread", changed=3 * HOUR, labels=unread), pod("plain", changed=3 * HOUR)]

    plan = plan_for(manifests, preset="auto")

    assert {group["policy"]: group["state"] for group in plan["groups"]} == {"airflow": "retained", "any": "orphaned"}


def workflow_with_pod(**fields):
    owner = obj("Workflow.argoproj.io", "w", status={"phase": "Succeeded", "finishedAt": ago(48 * HOUR)})
    return [owner, pod("p", owner=owner, labels=GOLD, **fields)]


@pytest.mark.parametrize(
    ("strict", "goes"),
    [({"ignore_owners": ["Workflow"]}, True), ({"ignore_owners": ["Workflow"], "notice": "1d"}, False), ({}, False)],
)
def test_a_custom_job_takes_another_policys_pod_only_if_that_policy_would(strict, goes):
    policies = [{**STRICT, "succeeded_ttl": "1h", **strict}, {**REST, "job_kinds": ["Workflow"]}]

    assert (actions(plan_for(workflow_with_pod(), policies=policies))["Workflow/w"] == "delete") == goes


def test_what_goes_with_another_policys_owner_is_shown_so_unless_its_group_is_protected():
    driver = pod("driver")
    workers = [
        pod("worker", owner=driver, job="a", labels=GOLD),
        pod("marked", job="a", labels={**GOLD, "kubesweep/keep": "true"}),
    ]
    policies = [{**STRICT, "succeeded_ttl": "1h", "group_by": ["job"]}, REST]

    assert actions(plan_for([driver, workers[0]], policies=policies)) == {
        "Pod/driver": "delete",
        "Pod/worker": "cascade",
    }
    assert actions(plan_for([driver, *workers], policies=policies))["Pod/driver"].startswith("keep")


UNUSED = {"name": "junk", "unused_kinds": ["ConfigMap", "Secret"], "names": ["*"], "notice": 0}
OTHER_LABEL = {"name": "junk", "label_selectors": ["app"], "group_by": ["app"], "kinds": ["ConfigMap"]}


@pytest.mark.parametrize("order", [(0, 1), (1, 0), (0, 2)])
def test_a_companion_stays_by_the_labels_of_the_policy_that_has_its_pod(order):
    manifests = [pod("p", "Running", job="a"), *(obj("ConfigMap", job, job=job, labels={"app": job}) for job in "ab")]
    policies = [({"name": "jobs", **BY_LABEL}, UNUSED, OTHER_LABEL)[index] for index in order]

    found = actions(plan_for(manifests, policies=policies))

    assert (found["ConfigMap/a"].split()[0], found["ConfigMap/b"]) == ("keep", "delete")


@pytest.mark.parametrize("task", [{"label_selectors": ["tier"]}, {"preset": "auto"}, {"preset": "any"}], ids=str)
@pytest.mark.parametrize("order", [1, -1])
def test_an_entry_for_unused_objects_gets_those_and_no_job_wherever_it_stands(task, order):
    manifests = [pod("p", labels=GOLD), obj("Secret", "s", labels=GOLD)]
    policies = [
        UNUSED,
        {**REST, "succeeded_ttl": "30d", "kinds": ["Service"] if "label_selectors" in task else ["Secret"]},
    ]

    assert actions(plan_for(manifests, **task, policies=policies[::order])) == {"Pod/p": "keep", "Secret/s": "delete"}
