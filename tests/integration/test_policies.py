"""Several policies in one scan, one plan and one delete."""

import json
import shlex
from collections import Counter
from pathlib import Path

import pytest

from tests.demo.teams import COMMANDS, POLICY_FILE, make_teams
from tests.harness import job_systems
from tests.harness.ansible import delete_task, scan_task
from tests.harness.loopback import LoopbackServer
from tests.harness.plans import verdicts
from tests.harness.rbac import grant, grant_everywhere, handwritten_rules, rule
from tests.harness.scene import HOUR, Scene, ago, dstack_objects, owned_by

STRICT = {"name": "strict", "label_selectors": ["tier=gold"], "succeeded_ttl": "7d"}
ANY = {"preset": "any"}


@pytest.fixture(scope="module")
def plane(own_plane):
    return own_plane


def test_the_manuals_policy_file_from_plan_to_apply(plane, ansible):
    scenes = make_teams(plane.api)
    (ansible.folder / "policies.yml").write_text("\ufeff" + POLICY_FILE, newline="\r\n")
    planning, applying = map(shlex.split, COMMANDS.splitlines())

    report = ansible.run(*planning)

    assert (report.status, "WARNING" in report.output) == (0, False), report.output
    lists = Counter(event["objectRef"]["resource"] for event in plane.audit() if event["verb"] == "list")
    assert (lists["pods"], set(lists.values())) == (1, {1})
    plan = json.loads((ansible.folder / "reports/localhost.json").read_text())
    assert plan["summary"]["by_policy"] == {"pipelines": 1, "builds": 1, "training": 1}
    shares = plan["summary"]["by_label"]["team"]
    assert {team: (share["orphaned"], share["monthly_cost"]) for team, share in shares.items()} == {
        "data": (1, 0),
        "web": (1, 0),
        "ml": (1, 50),
    }
    assert plan["scope"] == {"pipelines": ["data-eu"], "builds": ["builds"]}
    for suffix in ("md", "html", "csv"):
        text = (ansible.folder / f"reports/localhost.{suffix}").read_text()
        assert [word for word in ("pipelines", "ml", "OOMKilled", "Evicted") if word not in text] == [], suffix

    first, second = ansible.run(*applying), ansible.run(*applying)

    assert [(run.status, run.recap()["changed"]) for run in (first, second)] == [(0, 1), (0, 0)], first.output
    assert [scene.names() for scene in scenes] == [
        {"Pod/etl-clean-p2v8d1"},
        {"Pod/runner-91ab"},
        {"Job/retrain-1", "Job/retrain-2", "Pod/tuner"},
    ]


def test_the_delete_judges_each_group_by_its_own_policy(scene, ansible):
    for name in ("promoted", "plain", "lent"):
        scene.pod(name, labels={"job": name})
    scene.pod("gold", age=200 * HOUR, labels={"job": "gold", "tier": "gold"}, annotations={"keep": "rest"})
    for name in ("gold", "promoted"):
        scene.secret(name, labels={"job": name})
    rest = {**ANY, "keep_when": "metadata.annotations.keep"}
    (scan,) = ansible.results([scan_task(group_by=["job"], min_age=0, policies=[STRICT, rest])])
    assert verdicts(scan.plan)["gold@any"] == "orphaned podless"
    scene.patch("Pod", "promoted", {"metadata": {"labels": {"tier": "gold"}}})
    scene.pod("heir", labels={"tier": "gold"}, **owned_by(scene.get("Pod", "lent")))

    (result,) = ansible.results([delete_task(scan.plan)])

    assert result.names("deleted") == {"Pod/gold", "Secret/gold", "Pod/plain"}
    assert result.reasons("kept") == {
        "Pod/promoted": "relabelled",
        "Secret/promoted": "relabelled",
        "Pod/lent": "in_use",
    }


def test_the_delete_counts_the_last_runs_again(scene, ansible):
    for days in (1, 2, 3, 4):
        scene.pod(f"run-{days}", age=days * 24 * HOUR, labels={"pipeline": "nightly"})
    (scan,) = ansible.results([scan_task(**ANY, keep_last=2, series_label="pipeline")])
    scene.delete("Pod", "run-1")

    (result,) = ansible.results([delete_task(scan.plan)])

    assert (result.names("deleted"), result.reasons("kept")) == ({"Pod/run-4"}, {"Pod/run-3": "keep_last"})


def test_a_task_finds_its_namespaces_by_glob_or_by_label(plane, ansible):
    scenes = [Scene(plane.api, f"glob-{name}", labels={"shade": name}) for name in ("red", "blue")]
    for scene in scenes:
        scene.pod("done")

    by_glob, by_label, nothing, misspelt = ansible.results(
        [
            scan_task(**ANY, namespaces=["glob-*", "nothing-*"]),
            scan_task(**ANY, namespace_selectors=["shade in (red, green)"]),
            scan_task(**ANY, namespace_selectors=["shade=pink"], explain=["glob-red/pod/done"]),
            scan_task(all_namespaces=True, policies=[{**STRICT, "namespaces": ["glob-rde"]}, ANY]),
        ]
    )
    scenes[0].api.patch("Namespace", None, "glob-red", {"metadata": {"labels": {"shade": "blue"}}})
    (result,) = ansible.results([delete_task(by_label.plan)])

    assert [list(scan.plan["summary"]["by_namespace"]) for scan in (by_glob, by_label, nothing)] == [
        ["glob-blue", "glob-red"],
        ["glob-red"],
        [],
    ]
    assert "namespaces: nothing-* matches no namespace" in by_glob.output
    assert "namespace_selectors: shade=pink matches no namespace" in by_glob.output
    assert nothing.plan["explanations"][0]["reason"] == "out_of_scope"
    assert misspelt["msg"] == "policies[strict]: namespaces: the cluster has no namespace glob-rde."
    assert result.reasons("kept") == {"Pod/done": "relabelled"}


def test_namespaces_that_may_not_be_read_fail_a_search_for_them(plane, scene, ansible):
    rules = [own for own in handwritten_rules("orphans-report") if "namespaces" not in own["resources"]]
    grant(scene, *rules)
    scene.pod("done")
    by_label = [{**STRICT, "namespace_selectors": ["tier=gold"]}, ANY]
    env = {"KUBECONFIG": plane.kubeconfig("tenant", scene.namespace)}

    glob, selected, entry_glob = ansible.results(
        [
            scan_task(**ANY, namespaces=["test-*"]),
            scan_task(namespaces=[scene.namespace], policies=by_label),
            scan_task(namespaces=[scene.namespace], policies=[{**ANY, "namespaces": ["test-*"]}]),
        ],
        env=env,
    )
    with grant_everywhere(plane.api, rule("get list", "namespaces")):
        (allowed,) = ansible.results([scan_task(**ANY, namespaces=[f"{scene.namespace}*"])], env=env)

    assert glob["msg"].startswith("namespaces: this account may not read")
    assert selected["msg"].startswith("policies[strict]: namespace_selectors: this account may not read")
    assert verdicts(entry_glob.plan) == {"pod:done": "protected unverified"}
    assert verdicts(allowed.plan) == {"pod:done": "orphaned finished"}


def test_a_policys_job_source_speaks_only_for_it_and_its_token_stays_secret(scene, ansible, both_paths):
    for name in ("live", "leaked"):
        scene.dstack_job(name, "Running")
    scene.pod("stranger", "Running")
    runs = [job_systems.dstack_run(0, "live"), job_systems.dstack_run(1, "leaked", "done")]

    with LoopbackServer(job_systems.dstack(runs[:1], runs[1:])) as server:
        source = {"type": "dstack", "url": server.url, "token": job_systems.TOKEN, "project": "main"}
        policies = [{"preset": "dstack", "job_source": source}, {"name": 2027, **ANY}]
        unset = [{"preset": "dstack", "job_source": {**source, "project": None}}]
        scan, result, refused = ansible.results(
            [scan_task(min_age="0s", policies=policies), delete_task(), scan_task(policies=unset)], "-vvvv"
        )

    assert (result.names("deleted"), verdicts(scan.plan)["pod:stranger"]) == (
        dstack_objects("leaked"),
        "active unfinished",
    )
    assert [(policy["name"], "active_ids" in policy) for policy in scan.plan["settings"]["policies"]] == [
        ("dstack", True),
        ("2027", False),
    ]
    assert refused["msg"].startswith("policies[dstack]: job_source.project: it is null")
    assert job_systems.TOKEN not in scan.output


def make_released_scene(api):
    scene = Scene(api, "released")
    for name, phase in (("done", "Succeeded"), ("marked", "Succeeded"), ("live", "Running"), ("podless", None)):
        scene.dstack_job(name, phase)
    scene.dstack_job("stuck", "Pending")
    return scene


def stored_plan(release, scene):
    """Never regenerate these files: only their identities and their time are renewed."""
    plan = json.loads(Path(__file__).with_name(f"plan_of_{release}.json").read_text())
    plan["scanned_at"] = ago(0)
    plan["cluster"]["uid"] = scene.api.get("Namespace", None, "kube-system")["metadata"]["uid"]
    for obj in (obj for group in plan["groups"] for obj in group["objects"]):
        obj["uid"] = scene.get(obj["kind"], obj["name"])["metadata"]["uid"]
    return plan


def test_a_plan_that_the_first_release_wrote_applies_and_renders(plane, ansible):
    """dd9cb55 wrote the file for this scene."""
    scene = make_released_scene(plane.api)
    plan = stored_plan("0_1_0", scene)
    scene.patch("Pod", "marked", {"metadata": {"labels": {"kubesweep/keep": "true"}}})

    run = ansible.playbook("apply", plan_file=ansible.write_json(plan), preset="dstack", report_dir="out")

    assert (plan["format"], run.status) == (1, 0), run.output
    assert scene.names() == dstack_objects("marked", "live")
    assert len(list((ansible.folder / "out").glob("localhost.*"))) == 5


def test_a_plan_that_the_second_release_wrote_applies_with_its_notices(plane, ansible):
    """275ed83 wrote the file and the notices for this scene."""
    scene = Scene(plane.api, "released-2")
    scene.spark_application("done")
    live = scene.spark_application("live", "Running")
    for name in ("tmp-due", "tmp-objected", "tmp-used"):
        scene.secret(name)
    labels = {"job": "stuck"}
    scene.pod("stuck-x", "Pending", labels=labels, **owned_by(scene.job("stuck", labels=labels)))
    scene.volume_claim("data", **owned_by(scene.job("trainer")))
    scene.finish_job("trainer")
    plan = stored_plan("0_2_0", scene)
    for group, obj in ((each, obj) for each in plan["groups"] for obj in each["objects"]):
        if group["reason"] in ("unused", "stuck") and obj["name"] != "tmp-objected":
            notice = f"due={ago(2)} rule={group['reason']} announced={ago(5)} uid={obj['uid']}"
            scene.patch(obj["kind"], obj["name"], {"metadata": {"annotations": {"kubesweep/notice": notice}}})
    scene.deployment("user", {"imagePullSecrets": [{"name": "tmp-used"}]})

    run = ansible.playbook("apply", plan_file=ansible.write_json(plan), report_dir="out")

    assert (plan["format"], run.status) == (2, 0), run.output
    assert scene.names("Pod", "Job", "Secret", "Service", "ConfigMap", "PersistentVolumeClaim") == {
        *(*live, "Secret/tmp-objected", "Secret/tmp-used"),
        *("Job/trainer", "PersistentVolumeClaim/data"),  # That plan would have taken the volume along.
    }
    assert len(list((ansible.folder / "out").glob("localhost.*"))) == 5


def make_third_scene(api):
    scene = Scene(api, "released-3", labels={"team": "ml"})
    for name, phase in (("done", "Succeeded"), ("marked", "Succeeded"), ("live", "Running")):
        scene.dstack_job(name, phase)
    for name in ("trainer", "tuner"):
        scene.secret(f"{name}-token", **owned_by(scene.job(name)))
        scene.finish_job(name)
    scene.volume_claim("data", **owned_by(scene.get("Job", "trainer")))
    return scene


def test_a_plan_that_the_third_release_wrote_applies_and_renders(plane, ansible):
    """0.3.0 wrote the file for this scene."""
    scene = make_third_scene(plane.api)
    plan = stored_plan("0_3_0", scene)
    scene.patch("Pod", "marked", {"metadata": {"labels": {"kubesweep/keep": "true"}}})

    run = ansible.playbook("apply", plan_file=ansible.write_json(plan), report_dir="out")

    assert (plan["format"], run.status) == (3, 0), run.output
    assert scene.names("Pod", "Job", "Secret", "Service", "PersistentVolumeClaim") == {
        *dstack_objects("marked", "live"),
        *("Job/trainer", "Secret/trainer-token", "PersistentVolumeClaim/data"),
    }
    assert len(list((ansible.folder / "out").glob("localhost.*"))) == 5
