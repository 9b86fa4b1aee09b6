"""What was typed takes effect, or is named."""

import json
import os
import sys

import kubernetes
import pytest

from plugins.module_utils._cluster.auth.connection import connect
from plugins.module_utils._cluster.auth.library import OLDEST_CLIENT
from plugins.module_utils._errors import OrphansError
from tests.harness.ansible import ROOT
from tests.harness.loopback import LoopbackServer, Reply


@pytest.fixture(autouse=True)
def _nothing_ambient(monkeypatch):
    for name in [name for name in os.environ if name.startswith("K8S_AUTH_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def kubeconfig(cluster=(), user=None):
    return {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://cluster.invalid", **dict(cluster)}}],
        "users": [{"name": "u", "user": user}],
    }


def shell(*arguments):
    return {"exec": {"apiVersion": "v1", "command": "sh", "args": list(arguments)}}


@pytest.mark.parametrize(
    ("options", "cluster", "user", "message"),
    [
        ({"client_key": __file__}, {}, {}, "^client_key: it needs client_cert"),
        ({"client_cert": __file__}, {"server": "http://cluster.invalid"}, {}, "^client_cert: it needs an https"),
        ({"api_key": "k", "username": "u", "password": "p"}, {}, {}, "^api_key and username"),
        ({"impersonate_groups": ["g"]}, {}, {}, "^impersonate_groups: it needs impersonate_user"),
        ({"proxy": "socks5://p", "proxy_headers": {"user_agent": "u"}}, {}, {}, "^proxy_headers: a SOCKS"),
        ({"proxy": "p", "proxy_headers": {"user_agent": "a\nb"}}, {}, {}, "^proxy_headers: user_agent has"),
        ({}, {"proxy-url": "socks5://p"}, {}, "^proxy-url: .* package PySocks"),
        ({}, {"tls-server-name": "a..b"}, {}, "tls-server-name 'a..b'"),
        ({}, {"certificate-authority": "/missing"}, {}, "cannot read '/missing'"),
        ({}, {"certificate-authority-data": "x"}, {}, "certificate-authority-data is not base64"),
        ({}, {}, {"tokenFile": "/missing"}, "tokenFile '/missing'"),
        ({}, {}, {"as": "u", "as-groups": "g"}, "as-groups: 'g' is not a list"),
        ({}, {}, {"as": "u", "as-user-extra": ["k"]}, "as-user-extra: it must be a mapping"),
        ({}, {}, {"auth-provider": {"name": "gcp"}}, "package google-auth"),
        ({}, {}, {"auth-provider": {"name": "other"}}, "other gave no credential"),
        ({}, {}, shell("-c", "printf 'via\\nhttp://a:b@c@p' >&2; exit 1"), r"via http://\*+@p"),
    ],
)
def test_refusals(monkeypatch, options, cluster, user, message):
    for missing in ("socks", "google.auth"):
        monkeypatch.setitem(sys.modules, missing, None)
    # Where google-auth is installed, the client holds it already, and would look for real credentials.
    monkeypatch.setattr(kubernetes.config.kube_config, "google", None, raising=False)
    with pytest.raises(OrphansError, match=message):
        connect({"kubeconfig": kubeconfig(cluster, user), **options}, 5)


def test_options_with_nothing_to_act_on_warn():
    options = {"host": "http://a.invalid", "api_key": "k", "ca_cert": __file__, "proxy_headers": {"user_agent": "u"}}
    assert [warning.split(":")[0] for warning in connect(options, 5).warnings] == ["proxy_headers", "ca_cert"]


def test_an_old_client_is_refused(monkeypatch, tmp_path):
    (tmp_path / "kubernetes-9.0.0a1.dist-info").mkdir()
    (tmp_path / "kubernetes-9.0.0a1.dist-info/METADATA").write_text("Name: kubernetes\nVersion: 9.0.0a1\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(OrphansError, match=f"kubernetes is 9.0.0a1; install {OLDEST_CLIENT} or later"):
        connect({"kubeconfig": kubeconfig()}, 5)
    assert f"kubernetes>={OLDEST_CLIENT}" in (ROOT / "requirements.txt").read_text().split()


@pytest.mark.parametrize(
    ("user", "authorization"),
    [
        (None, None),
        ({"username": "a", "password": "b"}, "Basic YTpi"),
        ({"token": "t", "tokenFile": "missing"}, "Bearer t"),
        ({"auth-provider": {"name": "oidc", "config": {"id-token": "e30.e30.x"}}}, "Bearer e30.e30.x"),
        (shell("beside.sh"), "Bearer beside"),
    ],
)
def test_users(tmp_path, user, authorization):
    (tmp_path / "beside.sh").write_text("""echo '{"apiVersion": "v1", "status": {"token": "beside"}}'""")
    (tmp_path / "config").write_text(json.dumps(kubeconfig(user=user)))
    assert connect({"kubeconfig": str(tmp_path / "config")}, 5).headers.get("Authorization") == authorization


@pytest.mark.parametrize("method", ["GET", "PATCH"])
def test_a_forwarding_proxy_gets_the_whole_url_and_each_group(monkeypatch, method):
    with LoopbackServer(lambda _request: Reply()) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.replace("//", "//a:b@"))
        document = kubeconfig({"server": "http://cluster.invalid/k8s"}, {"as": "u", "as-groups": ["a", "b"]})
        connection = connect({"kubeconfig": document}, 5)
        connection.pool.request(method, connection.path_prefix + "/api", headers=connection.headers, body=b"{}")

    (request,) = proxy.requests
    assert (request.path, request.body) == ("http://cluster.invalid/k8s/api", b"{}")
    assert (request.headers["Host"], request.headers["Proxy-Authorization"]) == ("cluster.invalid", "Basic YTpi")
    assert request.headers.get_all("Impersonate-Group") == ["a", "b"]
