"""Proxies, certificates, impersonation and credential plugins, with kubectl on the same kubeconfig as the control."""

import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

import pytest
import yaml

from tests.harness.ansible import delete_task, scan_task
from tests.harness.binaries import program
from tests.harness.control_plane import free_port
from tests.harness.scene import dstack_objects
from tests.harness.tunnel import Tunnel

HIDDEN = "https://cluster.invalid"  # Only a tunnel leads there.
PASSWORD = "c4nary/@:% x"
LOGIN = f"me:{quote(PASSWORD, safe='')}"


@dataclass
class Case:
    """`cluster` is laid over a working one. With a `refusal`, both must fail, and we in those words."""

    cluster: dict = field(default_factory=dict)
    env: dict = field(default_factory=dict)
    user: dict | str = "sweeper"
    refusal: str | None = None
    options: dict = field(default_factory=dict)
    text: Callable[[dict], str] = json.dumps


@pytest.fixture
def compare(plane, scene, ansible):
    """Runs kubectl, and then one play, on each case. The kubeconfigs lie in kube/, below the working folder."""
    (ansible.folder / "kube").mkdir()

    def run(cases, *more_tasks, env=None):
        tasks, controls = [], {}
        for name, case in cases.items():
            document = plane.kubeconfig_document(case.user, scene.namespace)
            document["clusters"][0]["cluster"].update(case.cluster)
            path = ansible.folder / "kube" / name
            path.write_text(case.text(document))
            controls[name] = subprocess.run(
                [program("kubectl"), f"--kubeconfig={path}", "get", f"--raw=/api/v1/namespaces/{scene.namespace}/pods"],
                env=ansible.environment | (env or {}) | case.env,
                cwd=ansible.folder,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
            # A task with an environment of its own costs a process.
            task = scan_task(preset="dstack", kubeconfig=path, **case.options)
            tasks.append(task | ({"environment": case.env} if case.env else {}))
        results = ansible.results([*tasks, *more_tasks], env=env)
        for (name, case), result in zip(cases.items(), results, strict=False):
            assert bool(controls[name].returncode) == bool(case.refusal), (name, controls[name].stderr)
            assert result["failed"] == bool(case.refusal), (name, result.get("msg"))
            assert not case.refusal or (case.refusal in result["msg"] and "\n" not in result["msg"]), result["msg"]
        assert "c4nary" not in results[0].output + json.dumps(results)
        return results[len(cases) :]

    return run


def test_proxies(plane, scene, compare):
    login, dead = f"me:{PASSWORD}", f"http://{LOGIN}@127.0.0.1:{free_port()}"
    with (
        Tunnel(plane.port, login=login) as http,
        Tunnel(plane.port, "https", login, plane.serving_certificate) as https,
        Tunnel(plane.port, "https", certificate=plane.authority.issue("other", hosts=("other.invalid",))) as misnamed,
        Tunnel(plane.port, "socks5", login) as socks,
    ):

        def through(url, refusal=None, **cluster):
            return Case({"server": HIDDEN, "proxy-url": url, **cluster}, refusal=refusal)

        good = f"http://{LOGIN}@{http.address}"
        lower_case = {"HTTPS_PROXY": "", "https_proxy": good.removeprefix("http://"), "NO_PROXY": ".cluster.invalid"}
        direct = {"host": HIDDEN, "api_key": plane.tokens["sweeper"], "ca_cert": plane.authority.certificate}
        headers = {"proxy_basic_auth": login, "user_agent": "mine"}

        by_options, around, with_headers = compare(
            {
                "loopback": Case(),
                "variable": Case({"server": HIDDEN}, refusal=f"HTTPS_PROXY: cannot reach {HIDDEN} through it"),
                "lower-case": Case({"server": HIDDEN}, lower_case | {"HTTP_PROXY": dead}),
                "http": through(good),
                "https": through(f"https://{LOGIN}@{https.address}"),
                "socks": through(f"socks5://{LOGIN}@{socks.address}"),
                "named": through(good, server="https://other.invalid", **{"tls-server-name": "cluster.invalid"}),
                "address": through(f"https://{LOGIN}@{https.address}", server=plane.url),
                "misnamed": through(misnamed.url, "mismatch"),
                "wrong-password": through(f"http://{LOGIN}x@{http.address}", "407"),
                "wrong-socks-password": through(f"socks5://{LOGIN}x@{socks.address}", "authentication failed"),
            },
            scan_task(preset="dstack", **direct, proxy=socks.url, proxy_headers={"proxy_basic_auth": login}),
            scan_task(preset="dstack", proxy=dead, no_proxy="example.com,127.0.0.0/8"),
            scan_task(preset="dstack", proxy=http.url, proxy_headers=headers),
            env={"HTTPS_PROXY": dead, "NO_PROXY": "other.invalid"},
        )

    assert (by_options.plan["cluster"]["server"], around.plan["cluster"]["server"]) == (HIDDEN, plane.url)
    assert set(socks.greetings) == {b"cluster.invalid"}
    assert b"User-Agent: mine" in http.greetings[-1]
    assert with_headers.plan["unlisted"] == []


def test_certificates(plane, compare):
    def trusting(certificate, name, refusal=None):
        cluster = {"certificate-authority-data": None, "certificate-authority": str(certificate)}
        return Case(cluster | {"tls-server-name": name}, refusal=refusal)

    certificate, key = plane.authority.issue("sweeper", "system:masters")
    both = certificate.with_name("both.pem")
    both.write_bytes(certificate.read_bytes() + key.read_bytes())
    intermediate, old = (issuer.certificate for issuer in plane.issuers.values())

    in_one_file, keyless = compare(
        {
            "intermediate": trusting(intermediate, "chained.invalid"),
            "leaf": trusting(plane.named_certificates["chained.invalid"][0], "chained.invalid"),
            "no-key-identifier": trusting(old, "old.invalid"),
            "other-issuer": trusting(intermediate, "", "Check ca_cert"),
            "other-name": trusting(plane.authority.certificate, "other.invalid", "tls-server-name"),
        },
        scan_task(preset="dstack", client_cert=both),
        scan_task(preset="dstack", client_cert=certificate),
    )

    assert in_one_file.plan["unlisted"] == []
    assert keyless["msg"].startswith("client_cert: it needs client_key")


def test_impersonation(plane, scene, ansible, compare):
    scene.dstack_job("done")
    extra = {"example.com/Why %": ["a, b", "é"], "scopes": ["view"]}
    user = {"token": plane.tokens["sweeper"], "as": "zoë", "as-uid": "7", "as-groups": ["a, b", "system:masters"]}

    (deleted,) = compare(
        {
            "nobody": Case(user={"token": user["token"], "as-uid": "7"}, refusal="as-uid: it needs"),
            "all": Case(user=user | {"as-user-extra": extra}),
        },
        delete_task(kubeconfig=ansible.folder / "kube" / "all"),
    )

    events = plane.audit(scene.namespace)
    (by_kubectl,) = (event["impersonatedUser"] for event in events if event["userAgent"].startswith("kubectl"))
    assert deleted.names("deleted") == dstack_objects("done")
    assert (by_kubectl["uid"], len(by_kubectl["extra"])) == ("7", 2)
    assert [event["impersonatedUser"] for event in events] == [by_kubectl] * len(events)


def test_kubeconfigs_as_editors_save_them(compare):
    compare(
        {
            "tabs": Case(text=lambda document: json.dumps(document, indent="\t")),
            "ruled-off": Case(text=lambda document: f"---\n{yaml.safe_dump(document)}---\n"),
            "trailing-tab": Case(text=lambda document: yaml.safe_dump(document).replace("v1\n", "v1\t\n")),
        }
    )


def test_credential_plugins(plane, ansible, compare):
    version, log = "client.authentication.k8s.io/v1", ansible.folder / "log"
    answer = {"apiVersion": version, "kind": "ExecCredential", "status": {"token": plane.tokens["sweeper"]}}
    plugin = ansible.folder / "kube" / "plugin"
    plugin.write_text(
        f"#!/bin/sh\nexec {sys.executable} -S - \"$@\" <<'END'\n"
        "import json, os, sys\n"
        "seen = [os.getcwd(), sys.argv, os.environ.get('OWN'), json.loads(os.environ['KUBERNETES_EXEC_INFO'])]\n"
        f"print(json.dumps(seen), file=open({str(log)!r}, 'a'))\nprint({json.dumps(answer)!r})\nEND\n"
    )
    plugin.chmod(0o755)
    plugin.with_name("ca.crt").write_bytes(plane.authority.certificate.read_bytes())
    plugin.with_name("token").write_text(plane.tokens["sweeper"] + "\n")
    certificate, key = map(str, plane.authority.issue("sweeper", "system:masters"))
    cluster = {
        "certificate-authority-data": "",
        "certificate-authority": "ca.crt",
        "tls-server-name": "cluster.invalid",
        "insecure-skip-tls-verify": False,
        "disable-compression": True,
        "extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": ["a"]}}],
    }

    def running(command, **fields):
        return {"exec": {"apiVersion": version, "command": command, "interactiveMode": "IfAvailable", **fields}}

    informed = running("./plugin", args=["a b"], env=[{"name": "OWN", "value": "1"}], provideClusterInfo=True)
    compare(
        {
            "informed": Case(cluster, user=informed | {"token": ""}),
            "certificate-first": Case(user=running("false") | {"client-certificate": certificate, "client-key": key}),
            "file-first": Case(user=running("false") | {"token": "stale", "tokenFile": "token"}),
            "missing": Case(user=running("not-installed", installHint="Get it\nfrom us."), refusal="Get it from us."),
            "tunnel": Case(
                user=running("sh", args=["-c", f"sleep 5 >/dev/null & echo '{json.dumps(answer)}'"]),
                options={"request_timeout": 4},
            ),
            "terminal": Case(user=running("./plugin", interactiveMode="Always"), refusal="interactiveMode"),
        }
    )

    by_kubectl, by_us = map(json.loads, log.read_text().splitlines())
    assert by_us == by_kubectl
