"""Report files, the gate, saved plans and fleets."""

import json

import yaml

from tests.harness.ansible import Ansible
from tests.harness.control_plane import free_port
from tests.harness.scene import Scene, dstack_objects

FORMATS = ("json", "md", "html", "csv", "prom")
TEMPLATE = "{{ 6 * 7 }}{% set x = 1 %}"


def test_reports_are_no_change_come_before_the_gate_and_give_way_to_an_error(scene, ansible):
    scene.dstack_job("done")
    out = ansible.folder / "out" / "reports"

    gated = ansible.playbook("report", "--check", "-e", "k8s_orphans_fail_on_orphans=true", report_dir="out/reports")

    assert (gated.status, gated.recap()["changed"]) == (2, 0), gated.output
    assert "1 groups are orphaned" in gated.output
    assert {path.name for path in out.iterdir()} == {f"localhost.{extension}" for extension in FORMATS}
    assert "pod:done" in (out / "localhost.md").read_text()

    assert ansible.playbook("report", "-e", "k8s_orphans_fail_on_orphans=false").status == 0
    assert ansible.playbook("report", namespaces="tpyo", report_dir=out).status == 2
    assert not [path for path in out.iterdir() if "pod:done" in path.read_text()]
    assert "no namespace tpyo" in json.loads((out / "localhost.json").read_text())["error"]


def test_a_plan_is_applied_elsewhere_and_its_text_stays_text(plane, scene, ansible, tmp_path):
    scene.dstack_job("done", annotations={"id": TEMPLATE})
    scene.dstack_job("marked", annotations={"kubesweep/keep": TEMPLATE})
    report = ansible.playbook(
        "report", preset="dstack", scan_options={"job_id_label": "id"}, report_dir=".", report_formats=["json"]
    )
    assert report.status == 0, report.output
    plan = json.loads((ansible.folder / "localhost.json").read_text())
    (tmp_path / "elsewhere").mkdir()
    elsewhere = Ansible(tmp_path / "elsewhere", plane.kubeconfig())
    (elsewhere.folder / "plan.yml").write_bytes(yaml.safe_dump(plan).replace("\n", "\r\n").encode("utf-16"))

    applied = elsewhere.playbook(
        "apply", "-e", "k8s_orphans_report_formats=json,csv", plan_file="plan.yml", report_dir="out"
    )

    assert (applied.status, applied.recap()["changed"]) == (0, 1), applied.output
    assert scene.names() == dstack_objects("marked")
    assert plan["groups"][0]["job_id"] == TEMPLATE
    assert json.loads((elsewhere.folder / "out/localhost.json").read_text()) == plan
    assert TEMPLATE in (elsewhere.folder / "out/localhost.csv").read_text()


def inventory(ansible, **kubeconfigs):
    hosts = {name: {"k8s_orphans_connection": {"kubeconfig": path}} for name, path in kubeconfigs.items()}
    return "--inventory", ansible.write_json({"clusters": {"hosts": hosts}})


def test_a_dead_cluster_fails_alone_and_is_named(plane, own_plane, scene, ansible):
    second = Scene(own_plane.api, scene.namespace)
    for cluster in (scene, second):
        cluster.dstack_job("done")
    fleet = inventory(
        ansible,
        dead=plane.kubeconfig(url=f"https://127.0.0.1:{free_port()}"),
        east=plane.kubeconfig(namespace=scene.namespace),
        west=own_plane.kubeconfig(namespace=scene.namespace),
    )

    run = ansible.playbook(
        "cleanup", *fleet, hosts="clusters", preset="dstack", report_dir="out", report_formats=["md"]
    )

    assert {host: (run.recap(host)["changed"], run.recap(host)["failed"]) for host in ("dead", "east", "west")} == {
        "dead": (0, 1),
        "east": (1, 0),
        "west": (1, 0),
    }, run.output
    assert scene.names() == second.names() == set()
    for index in ("index.md", "index.html"):
        text = (ansible.folder / "out" / index).read_text()
        assert all(word in text for word in ("dead", "Connection refused", "east", "west"))


def test_two_hosts_that_overlap_delete_nothing(plane, scene, new_scene, ansible):
    apart = new_scene()
    for namespace in (scene, apart):
        namespace.dstack_job("done")
    kubeconfig = plane.kubeconfig(namespace=scene.namespace)
    fleet = inventory(ansible, one=kubeconfig, twin=kubeconfig, apart=plane.kubeconfig(namespace=apart.namespace))

    run = ansible.playbook("cleanup", *fleet, hosts="clusters", preset="dstack")

    assert [run.recap(host)["failed"] for host in ("one", "twin", "apart")] == [1, 1, 0], run.output
    assert "one and twin are one cluster with overlapping scope" in run.output
    assert (scene.names(), apart.names()) == (dstack_objects("done"), set())
