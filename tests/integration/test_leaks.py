"""Credentials and Secret contents appear in no output."""

import base64
import json
import tempfile
from pathlib import Path

import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.scene import dstack_labels, dstack_objects

pytestmark = pytest.mark.usefixtures("both_paths")

CANARY = "canary-7f3a9c"


def record_syslog(ansible):
    """Environment under which the modules' syslog lines land in a file."""
    folder = ansible.folder / "site"
    folder.mkdir()
    (ansible.folder / "syslog").touch()
    log = str(ansible.folder / "syslog")
    (folder / "sitecustomize.py").write_text(
        f"import syslog\nsyslog.syslog = lambda *line: print(*line, file=open({log!r}, 'a'))\n"
    )
    return {"PYTHONPATH": folder, "ANSIBLE_LOG_PATH": ansible.folder / "ansible.log"}


def test_a_whole_cleanup_at_vvv(plane, scene, ansible):
    applied = json.dumps({"stringData": {"password": CANARY}})
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": applied}
    scene.dstack_job(
        "done", spec={"containers": [{"name": "main", "image": "x", "env": [{"name": "A", "value": CANARY}]}]}
    )
    scene.secret("applied", CANARY, labels=dstack_labels("done"), annotations=annotations)
    kubeconfig = plane.kubeconfig_document(namespace=scene.namespace)
    kubeconfig["users"].append(
        {"name": "oidc", "user": {"auth-provider": {"name": "oidc", "config": {"id-token": CANARY}}}}
    )

    run = ansible.playbook(
        "cleanup",
        *("-vvv", "--diff"),
        env=record_syslog(ansible),
        preset="dstack",
        connection={"kubeconfig": kubeconfig},
        scan_options={"keep_when": "kind == 'Secret' && contains(to_string(@), 'stringData')"},
        delete_options={"journal": "journal", "backup_dir": "out"},
        report_dir="out",
    )

    assert (run.status, scene.names()) == (0, set()), run.output
    files = [
        *(ansible.folder / name for name in ("journal", "ansible.log")),
        *(ansible.folder / "out").iterdir(),
    ]
    files += ansible.folder.glob("syslog")
    everything = run.output + "".join(path.read_text() for path in files)
    for secret in (CANARY, base64.b64encode(CANARY.encode()).decode(), plane.tokens["sweeper"]):
        assert secret not in everything


def test_errors_at_vvv(both_paths, plane, scene, ansible):
    scene.pod("done", spec={"containers": [{"name": "main", "image": "x", "env": [{"name": "A", "value": CANARY}]}]})
    kubeconfig = plane.kubeconfig_document({"token": CANARY})
    noisy = {
        "apiVersion": "v1",
        "command": "sh",
        "args": ["-c", "echo $KEY >&2; exit 1"],
        "env": [{"name": "KEY", "value": CANARY}],
    }
    (ansible.folder / "broken").write_text(f"users:\n- user:\n    token: {CANARY}: [\n")
    source = {"type": "http", "url": "http://127.0.0.1:1", "token": CANARY}

    # The tasks get the canary through variables, as users' do: Ansible quotes a failed task's source line.
    cases = [
        {"kubeconfig": kubeconfig},
        {"kubeconfig": kubeconfig, "misspelt": 1},
        {"kubeconfig": kubeconfig, "page_size": "many"},
        {"kubeconfig": json.dumps(kubeconfig) + "}"},
        {"kubeconfig": plane.kubeconfig_document({"exec": noisy})},
        {"kubeconfig": str(ansible.folder / "broken")},
        {"api_key": f"{CANARY}\n{CANARY}"},
        {"host": f"https://me:{CANARY}@127.0.0.1:1", "api_key": "x"},
        {"proxy": f"gopher://me:{CANARY}@127.0.0.1:1"},
        {"job_source": source},
        {"job_source": f"token {CANARY}"},
        {"keep_when": "abs(spec.containers[0].env[0].value)"},
    ]
    tasks = [
        scan_task(preset="any", **{name: f"{{{{ cases[{index}]['{name}'] }}}}" for name in case})
        for index, case in enumerate(cases)
    ]
    results = ansible.results(
        tasks, "-vvv", "-e", f"@{ansible.write_json({'cases': cases})}", env=record_syslog(ansible)
    )

    assert all(result["failed"] for result in results)
    logged = (ansible.folder / "syslog").read_text()
    assert ("Invoked with" in logged) == (both_paths == "module")
    assert CANARY not in results[0].output + json.dumps(results) + logged


def test_masking_never_alters_a_name(scene, ansible):
    scene.dstack_job("prod")
    connection = {"proxy_headers": {"basic_auth": "prod"}}

    tasks = [scan_task(preset="dstack", **connection), delete_task(**connection)]

    scan, result = ansible.results(tasks)

    assert scan.plan["groups"][0]["name"] == "prod"
    assert result.names("deleted") == dstack_objects("prod")


def test_an_embedded_key_is_not_left_on_disk(plane, ansible):
    pair = (base64.b64encode(path.read_bytes()).decode() for path in plane.authority.issue("sweeper", "system:masters"))
    kubeconfig = plane.kubeconfig(dict(zip(("client-certificate-data", "client-key-data"), pair, strict=True)))

    with tempfile.TemporaryDirectory() as temporary:  # short enough for the sockets that Ansible puts there
        (scan,) = ansible.results([scan_task(preset="any", kubeconfig=kubeconfig)], env={"TMPDIR": temporary})
        left = [path for path in Path(temporary).rglob("*") if path.is_file()]

    assert (scan.plan["unlisted"], left) == ([], [])
