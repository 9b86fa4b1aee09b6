"""Every way to name a cluster and to prove who one is."""

import gzip
import json
import sys
from dataclasses import replace

import yaml

from tests.harness.ansible import delete_task, scan_task
from tests.harness.control_plane import free_port
from tests.harness.loopback import LoopbackServer, Reply
from tests.harness.proxy import FaultProxy, status
from tests.harness.rbac import grant, rule
from tests.harness.scene import dstack_objects


def scan(**connection):
    return scan_task(preset="dstack", **connection)


def dead_url():
    return f"https://127.0.0.1:{free_port()}"


def plugin_user(folder, source):
    (folder / "plugin.py").write_text(source)
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": sys.executable,
            "args": [str(folder / "plugin.py")],
        }
    }


def test_forms_of_kubeconfig(plane, scene, ansible):
    scene.dstack_job("done")
    good = plane.kubeconfig_document(namespace=scene.namespace)
    other = json.loads(json.dumps(plane.kubeconfig_document(url=dead_url())).replace("sandbox-", "other-"))
    files = ansible.folder / "files"
    files.mkdir()
    (files / "ca.crt").write_bytes(plane.authority.certificate.read_bytes())
    relative = {
        **good,
        "clusters": [
            {"name": good["current-context"], "cluster": {"server": plane.url, "certificate-authority": "ca.crt"}}
        ],
    }
    (files / "windows").write_bytes(yaml.safe_dump(relative).replace("\n", "\r\n").encode("utf-16"))
    (files / "vaulted").write_text(yaml.safe_dump(good))
    (ansible.folder / "password").write_text("open sesame")
    assert ansible.run("ansible-vault", "encrypt", "--vault-password-file=password", files / "vaulted").status == 0
    good_file, other_file = ansible.write_json(good), ansible.write_json(other)

    results = ansible.results(
        [
            scan(kubeconfig=good),
            scan(kubeconfig=f"{good_file}:{other_file}"),
            scan(kubeconfig=f"{other_file}:{good_file}", context=good["current-context"]),
            scan(kubeconfig="windows"),
            scan(kubeconfig="vaulted"),
            {**scan(), "module_defaults": {"group/kubesweep.orphans.k8s": {"kubeconfig": good_file}}},
            delete_task(kubeconfig="vaulted"),
        ],
        "--vault-password-file=password",
        env={"KUBECONFIG": other_file},
    )

    assert [result.plan["summary"]["orphaned"] for result in results[:-1]] == [1] * 6
    assert results[-1].names("deleted") == dstack_objects("done")


def test_precedence(plane, scene, ansible):
    good, dead = plane.kubeconfig(namespace=scene.namespace), plane.kubeconfig(url=dead_url())
    (ansible.folder / ".kube").mkdir()
    (ansible.folder / ".kube" / "config").write_bytes(good.read_bytes())
    direct = {
        "K8S_AUTH_HOST": plane.url + "/",
        "K8S_AUTH_API_KEY": plane.tokens["sweeper"],
        "K8S_AUTH_SSL_CA_CERT": plane.authority.certificate,
    }

    *reached, by_variable, as_tenant = ansible.results(
        [
            {**scan(kubeconfig=good), "environment": {"K8S_AUTH_HOST": dead_url(), "K8S_AUTH_API_KEY": "theirs"}},
            {**scan(), "environment": {"K8S_AUTH_KUBECONFIG": good, "KUBECONFIG": dead}},
            {**scan(), "environment": {**direct, "KUBECONFIG": dead}},
            {
                **scan(),
                "environment": {
                    "KUBECONFIG": "",
                    "KUBERNETES_SERVICE_HOST": "127.0.0.1",
                    "KUBERNETES_SERVICE_PORT": free_port(),
                },
            },
            {**scan(), "environment": {"KUBECONFIG": dead}},
            scan(kubeconfig=good, api_key=plane.tokens["tenant"] + "\r\n"),
        ]
    )

    assert [result.plan["cluster"]["server"] for result in reached] == [plane.url] * 4
    assert "Cannot reach" in by_variable["msg"]
    assert 'User "tenant" cannot list' in as_tenant["msg"]


def test_certificates_impersonation_and_tls(plane, scene, ansible):
    grant(scene, rule("list", "pods"))
    certificate, key = plane.authority.issue("sweeper", "system:masters")
    direct = {"host": plane.url, "client_cert": certificate, "client_key": key, "namespaces": [scene.namespace]}
    as_tenant = plane.kubeconfig({"token": plane.tokens["sweeper"], "as": "tenant"}, scene.namespace)
    quoted = plane.kubeconfig_document()
    quoted["clusters"][0]["cluster"] = {"server": plane.url, "insecure-skip-tls-verify": "false"}

    trusted, untrusted, still_verified, unverified, impersonated, by_kubeconfig, in_groups = ansible.results(
        [
            scan(**direct, ca_cert=plane.authority.certificate),
            scan(**direct),
            scan(kubeconfig=quoted),
            scan(**direct, verify_ssl=False),
            scan(impersonate_user="tenant"),
            scan(kubeconfig=as_tenant),
            scan(impersonate_user="nobody", impersonate_groups=["a", "system:masters"]),
        ]
    )

    assert trusted.plan["unlisted"] == unverified.plan["unlisted"] == in_groups.plan["unlisted"] == []
    assert "TLS with" in untrusted["msg"]
    assert "TLS with" in still_verified["msg"]
    assert "is turned off" in unverified.output
    assert impersonated.plan["unlisted"] == by_kubeconfig.plan["unlisted"] != []


def test_a_credential_plugin_is_run_again_when_its_token_expires(plane, scene, ansible, proxy):
    scene.dstack_job("done")
    runs = ansible.folder / "runs"
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": plane.tokens["sweeper"]},
    }
    user = plugin_user(ansible.folder, f"open({str(runs)!r}, 'a').write('x'); print({json.dumps(credential)!r})")
    proxy.on(
        "DELETE ",
        lambda request: proxy.forward(request) if runs.read_text() == "xxx" else status(401)(request),
        times=99,
    )

    _, result = ansible.results(
        [scan(), delete_task()], env={"KUBECONFIG": plane.kubeconfig(user, scene.namespace, proxy.url)}
    )

    assert result.names("deleted") == dstack_objects("done")
    assert runs.read_text() == "xxx"


def test_a_failing_plugin_is_an_error_and_no_request(plane, ansible, proxy):
    user = plugin_user(ansible.folder, "raise SystemExit('please log in')")

    (result,) = ansible.results([scan(kubeconfig=plane.kubeconfig(user, url=proxy.url))])

    assert "credential plugin" in result["msg"]
    assert "please log in" in result["msg"]
    assert proxy.requests == []


def test_in_cluster(plane, scene, ansible):
    account = ansible.folder / "serviceaccount"
    account.mkdir()
    (account / "token").write_text(plane.tokens["sweeper"])
    (account / "namespace").write_text(scene.namespace)
    (account / "ca.crt").write_bytes(plane.authority.certificate.read_bytes())
    # Stands in for the kubelet's mount, without touching this machine's /var/run.
    (account / "sitecustomize.py").write_text(
        "from kubernetes.config import incluster_config as c\n"
        f"c.SERVICE_TOKEN_FILENAME, c.SERVICE_CERT_FILENAME = {str(account / 'token')!r}, {str(account / 'ca.crt')!r}\n"
    )
    outside = {"KUBECONFIG": "", "PYTHONPATH": account}
    inside = {**outside, "KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": plane.port}

    in_pod, nowhere = ansible.results([{**scan(), "environment": inside}, {**scan(), "environment": outside}])

    assert (in_pod.plan["cluster"]["server"], in_pod.plan["settings"]["namespaces"]) == (plane.url, [scene.namespace])
    assert nowhere["msg"].startswith("No cluster is configured")


def test_a_distant_server_behind_a_path_prefix_may_compress(plane, scene, ansible):
    scene.dstack_job("done")
    upstream = FaultProxy(plane)

    def answer(request):
        reply = upstream.forward(replace(request, path=request.path.removeprefix("/k8s/clusters/c-1")))
        if request.is_watch:
            return reply
        return Reply(gzip.compress(reply.body), reply.status, {**reply.headers, "Content-Encoding": "gzip"})

    with upstream, LoopbackServer(answer) as gateway:
        host = gateway.url.replace("127.0.0.1", "localhost") + "/k8s/clusters/c-1/"
        connection = {"host": host, "api_key": plane.tokens["sweeper"]}
        _, result = ansible.results([scan(**connection, namespaces=[scene.namespace]), delete_task(**connection)])

    assert result.names("deleted") == dstack_objects("done")
    assert {request.path[:17] for request in gateway.requests} == {"/k8s/clusters/c-1"}
    assert {(r.is_watch, r.headers["Accept-Encoding"]) for r in gateway.requests} == {
        (False, "gzip"),
        (True, "identity"),
    }
