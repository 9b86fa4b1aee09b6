# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a kubeconfig's credential plugin. The kubernetes package would wait for one for ever."""

from __future__ import annotations

import base64
import json
import os
import signal
import subprocess
from contextlib import suppress

from ..._objects.types import Json

_CLUSTER_INFO = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")
_EXTENSION = "client.authentication.k8s.io/exec"

_running: set[int] = set()


def run_plugin(plugin: Json, cluster: Json, folder: str | None, timeout: float) -> Json:
    """The credential, as the fields of a kubeconfig's user. Raises ValueError with the cause."""
    if not isinstance(plugin, dict) or not plugin.get("command") or not plugin.get("apiVersion"):
        raise ValueError("exec needs a command and an apiVersion")
    output = _run([plugin["command"], *(plugin.get("args") or ())], _environment(plugin, cluster), folder, timeout)
    try:
        answer = json.loads(output)
        version, status = answer["apiVersion"], dict(answer["status"])
    except (ValueError, KeyError, TypeError):
        raise ValueError("it printed no ExecCredential") from None
    if version != plugin["apiVersion"]:
        raise ValueError(f"its answer is not of version {plugin['apiVersion']}")
    user = {"token": status["token"]} if status.get("token") else {}
    if status.get("clientCertificateData") and status.get("clientKeyData"):
        user["client-certificate-data"] = base64.b64encode(status["clientCertificateData"].encode())
        user["client-key-data"] = base64.b64encode(status["clientKeyData"].encode())
    if not user:
        raise ValueError("it gave no credential")
    return user


def kill_plugins() -> None:
    """For a task that ends while one of its threads still waits for a plugin."""
    for group in tuple(_running):
        _kill(group)


def _environment(plugin: Json, cluster: Json) -> dict[str, str]:
    spec: Json = {"interactive": False}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = {key: cluster[key] for key in _CLUSTER_INFO if key in cluster}
        for extension in cluster.get("extensions") or ():
            if extension["name"] == _EXTENSION:
                spec["cluster"]["config"] = extension["extension"]
    info = json.dumps({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec})
    own = {variable["name"]: str(variable["value"]) for variable in plugin.get("env") or ()}
    return {**os.environ, **own, "KUBERNETES_EXEC_INFO": info}


def _run(command: list[object], environment: dict[str, str], folder: str | None, timeout: float) -> bytes:
    try:
        # In a process group of its own, so that what it has started is killed with it.
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=folder,
            start_new_session=True,
        )
    except OSError as error:
        raise ValueError(f"{command[0]} cannot be run: {error.strerror}") from None
    with process:
        _running.add(process.pid)
        try:
            output, complaint = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            _kill(process.pid)
            raise ValueError(f"it timed out after request_timeout ({timeout:g}s), and was killed") from None
        finally:
            _running.discard(process.pid)
    if process.returncode:
        said = complaint.decode(errors="replace").strip()[:300]
        raise ValueError(f"it ended with status {process.returncode}. {said}".strip().rstrip("."))
    return output


def _kill(group: int) -> None:
    with suppress(OSError):
        os.killpg(group, signal.SIGKILL)
