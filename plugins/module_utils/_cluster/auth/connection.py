# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides which server to speak to, and as whom. The kubernetes package reads credentials and picks the proxy."""

from __future__ import annotations

import os
import typing as t
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..._errors import OrphansError, reading, shown
from ..._objects.types import Json
from ..._options import values
from .environment import has_credentials, with_variables
from .kubeconfig import Kubeconfig, ambient_paths
from .tls import tls_context

try:
    import urllib3
    from kubernetes.client import Configuration
    from kubernetes.client.rest import RESTClientObject
    from kubernetes.config import ConfigException, incluster_config
except ImportError:
    pass  # The modules report a missing library before they connect.

_LOOPBACK = ("127.0.0.1", "::1")
_IDLE_CONNECTIONS = 1024  # Enough for every watch and write: one that the pool turns away costs a new handshake.
_FILES = {"ca_cert": "ssl_ca_cert", "client_cert": "cert_file", "client_key": "key_file"}


@dataclass(frozen=True)
class Connection:
    server: str
    context: str | None
    namespace: str
    verifies_tls: bool
    headers: t.Any
    pool: t.Any
    path_prefix: str


def connect(task_options: Json, timeout: float) -> Connection:
    """Precedence is kubectl's: the task, K8S_AUTH_*, KUBECONFIG, ~/.kube/config, the in-cluster account."""
    options = with_variables(task_options, os.environ)
    configuration = Configuration()
    kubeconfig = _choose_kubeconfig(options)
    namespace = kubeconfig.namespace if kubeconfig else "default"
    if kubeconfig:
        # A client certificate from the kubeconfig would outrank the task's token at the server.
        persist = bool(options.get("persist_config"))
        kubeconfig.apply(configuration, timeout, with_user=not has_credentials(options), persist=persist)
    elif "host" not in options:
        namespace = _load_in_cluster(configuration)
    _lay_over(options, configuration)
    configuration.connection_pool_maxsize = _IDLE_CONNECTIONS
    try:
        pool, path_prefix = _pool(configuration)
    except (ValueError, ImportError, urllib3.exceptions.HTTPError):
        raise OrphansError("proxy: it is not an http or https URL.") from None
    return Connection(
        server=configuration.host,
        context=kubeconfig.context if kubeconfig else None,
        namespace=namespace,
        verifies_tls=configuration.verify_ssl or not configuration.host.startswith("https"),
        headers=_headers(options, configuration, kubeconfig.user if kubeconfig else {}),
        pool=pool,
        path_prefix=path_prefix,
    )


def _pool(configuration: t.Any) -> tuple[t.Any, str]:
    """The connections to the server, and what goes before a request's path."""
    manager = RESTClientObject(configuration).pool_manager
    pems = [manager.connection_pool_kw.pop(name) for name in ("ca_certs", "cert_file", "key_file")]
    context = manager.connection_pool_kw["ssl_context"] = tls_context(*pems, verify=configuration.verify_ssl)
    if isinstance(manager, urllib3.ProxyManager) and manager.proxy_config:
        manager.connection_pool_kw["_proxy_config"] = manager.proxy_config._replace(ssl_context=context)
        return manager, configuration.host
    # The manager would parse the URL and look up this same pool for every request.
    return manager.connection_from_url(configuration.host), urlsplit(configuration.host).path


def _choose_kubeconfig(options: Json) -> Kubeconfig | None:
    if "kubeconfig" in options:
        return Kubeconfig(options["kubeconfig"], options.get("context"))
    if "host" in options and has_credentials(options) and "context" not in options:
        return None
    paths = ambient_paths()
    return Kubeconfig(paths, options.get("context")) if paths or "context" in options else None


def _load_in_cluster(configuration: t.Any) -> str:
    """Returns the account's namespace."""
    try:
        incluster_config.load_incluster_config(client_configuration=configuration)
        return Path(incluster_config.SERVICE_TOKEN_FILENAME).with_name("namespace").read_text("utf-8").strip()
    except (ConfigException, OSError):
        raise OrphansError(
            "No cluster is configured: set kubeconfig or host, or K8S_AUTH_KUBECONFIG or KUBECONFIG, "
            "or run in a pod with a service account."
        ) from None


def _lay_over(options: Json, configuration: t.Any) -> None:
    configuration.host = _server_url(options.get("host", configuration.host))
    for option, attribute in _FILES.items():
        if option in options:
            if not os.access(options[option], os.R_OK) or os.path.isdir(options[option]):
                raise OrphansError(f"{option}: cannot read {shown(options[option])}.")
            setattr(configuration, attribute, options[option])
    # Naming a CA asks for verification, whatever the kubeconfig says.
    configuration.verify_ssl = options.get("validate_certs", configuration.verify_ssl or "ca_cert" in options)
    for option in options.keys() & {"proxy", "no_proxy"}:
        setattr(configuration, option, options[option])
    if headers := options.get("proxy_headers"):
        configuration.proxy_headers = urllib3.make_headers(**headers)


def _server_url(host: str) -> str:
    url = (host if "://" in host else f"https://{host}").strip().rstrip("/")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError:
        valid = False
    if not valid:
        raise OrphansError("host: it must look like https://name:port, with no user name or password in it.")
    return url


def _headers(options: Json, configuration: t.Any, kubeconfig_user: Json) -> t.Any:
    headers = urllib3.response.HTTPHeaderDict({"User-Agent": "kubesweep.orphans"})
    if urlsplit(configuration.host).hostname not in _LOOPBACK:  # There it would only cost processor time.
        headers["Accept-Encoding"] = "gzip"
    if authorization := _authorization(options, configuration):
        with reading("api_key" if "api_key" in options else "the account's token"):
            headers["Authorization"] = values.token(authorization)
    user = options.get("impersonate_user", kubeconfig_user.get("as"))
    groups = options.get("impersonate_groups", kubeconfig_user.get("as-groups")) or ()
    if groups and not user:
        raise OrphansError("impersonate_groups: it needs impersonate_user.")
    if user:
        headers["Impersonate-User"] = _header_value("impersonate_user", user)
    for group in groups:
        headers.add("Impersonate-Group", _header_value("impersonate_groups", group))
    return headers


def _header_value(option: str, name: object) -> str:
    if not str(name).strip().isprintable():
        raise OrphansError(f"{option}: {shown(name)} has a line break or another control character.")
    return str(name).strip().encode().decode("latin-1")  # http.client sends Latin-1, and the server reads UTF-8.


def _authorization(options: Json, configuration: t.Any) -> str:
    if "api_key" in options:
        return "Bearer " + str(options["api_key"]).lstrip("\ufeff").strip()
    if ("username" in options) != ("password" in options):
        raise OrphansError("username and password: set both or neither.")
    if "username" in options:
        return urllib3.make_headers(basic_auth=f"{options['username']}:{options['password']}")["authorization"]
    # The hook would run a credential plugin again. Client.request connects anew when a credential is refused.
    configuration.refresh_api_key_hook = None
    return next((str(setting["value"] or "").strip() for setting in configuration.auth_settings().values()), "")
