# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds, reads and merges kubeconfigs as kubectl does."""

from __future__ import annotations

import base64
import copy
import logging
import os
import typing as t
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..._errors import OrphansError, shown
from ..._objects.types import Json
from ..event_loop import EventLoop
from .exec_plugin import run_plugin

try:
    import yaml
    from kubernetes.config.kube_config import ConfigNode, KubeConfigLoader
except ImportError:
    pass  # The modules report a missing library before they connect.

_SECTIONS = ("clusters", "contexts", "users")
_PEMS = {"ssl_ca_cert": "certificate-authority", "cert_file": "client-certificate", "key_file": "client-key"}


@dataclass
class _Source:
    document: Json
    path: str | None = None  # Relative file names in the document start from here.

    def __post_init__(self) -> None:
        self.as_read = copy.deepcopy(self.document)


def ambient_paths() -> list[str]:
    listed = os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [os.path.expanduser(path) for path in listed.split(os.pathsep) if path]
    found = [path for path in paths if os.path.exists(path)]
    if os.environ.get("KUBECONFIG") and not found:
        raise OrphansError(f"KUBECONFIG: there is no file {shown(listed)}.")
    return found


def _read(source: object) -> list[_Source]:
    if isinstance(source, list):
        return [found for item in source for found in _read(item)]
    if isinstance(source, dict):
        return [_Source(copy.deepcopy(source))]
    if not isinstance(source, str) or "\n" in source.strip() or source.lstrip().startswith("{"):
        raise OrphansError("kubeconfig: give a path, several paths or a mapping; pass a file's text through from_yaml.")
    return [_read_file(os.path.expanduser(path)) for path in source.strip().split(os.pathsep) if path]


def _read_file(path: str) -> _Source:
    try:
        document = yaml.safe_load(Path(path).read_bytes())
    except OSError as error:
        raise OrphansError(f"kubeconfig: cannot read {shown(path)}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        # The parser's own message quotes the line, which may hold a token.
        mark = getattr(error, "problem_mark", None)
        raise OrphansError(f"kubeconfig: {path} is not YAML{f' (line {mark.line + 1})' if mark else ''}.") from None
    if not isinstance(document or {}, dict):
        raise OrphansError(f"kubeconfig: {path} is not a kubeconfig.")
    return _Source(document or {}, os.path.abspath(path))


class Kubeconfig:
    """One context of one or more kubeconfigs. The first to define something wins; the client would take the last."""

    def __init__(self, source: object, context: str | None) -> None:
        self._sources = _read(source)
        self._entries: dict[str, dict[str, tuple[Json, str | None]]] = {section: {} for section in _SECTIONS}
        for found in self._sources:
            for section in _SECTIONS:
                entries = found.document.get(section) or []
                if not isinstance(entries, list) or not all(_is_entry(entry, section) for entry in entries):
                    raise OrphansError(f"kubeconfig: each entry of {section} needs a name and a {section[:-1]}.")
                for entry in entries:
                    self._entries[section].setdefault(str(entry["name"]), (entry, found.path))
        self._paths: dict[str, str | None] = {}  # of the files that the chosen entries are in
        current = (found.document.get("current-context") for found in self._sources)
        self.context = str(context or next(filter(None, current), ""))
        if not self.context:
            raise OrphansError("kubeconfig: it has no current-context; set the context option.")
        chosen = self._lookup("contexts", self.context, "context")
        self.namespace = str(chosen.get("namespace") or "default")
        self._cluster = self._lookup("clusters", str(chosen.get("cluster")), "kubeconfig")
        self.user = self._lookup("users", str(chosen["user"]), "kubeconfig") if chosen.get("user") else {}

    def _lookup(self, section: str, name: str, option: str) -> Json:
        if name not in self._entries[section]:
            known = ", ".join(sorted(self._entries[section])) or "none"
            raise OrphansError(f"{option}: the kubeconfig has no {section[:-1]} {shown(name)}; it has {known}.")
        entry, self._paths[section] = self._entries[section][name]
        return t.cast(Json, entry[section[:-1]])

    def apply(self, configuration: t.Any, timeout: float, *, with_user: bool, persist: bool) -> None:
        """Embedded certificates and keys are set as bytes, where the client would write them to files."""
        if not self._cluster.get("server"):
            raise OrphansError(f"kubeconfig: the cluster of context {self.context} has no server.")
        user = dict(self.user) if with_user else {}
        plugin = user.pop("exec", None)
        if plugin is not None and not user.keys() & {"token", "tokenFile", "auth-provider"}:
            user.update(self._run_plugin(plugin, timeout))
        cluster = dict(self._cluster)
        try:
            embedded = {
                name: _take_embedded(cluster if name == "ssl_ca_cert" else user, key) for name, key in _PEMS.items()
            }
            complaints = self._load(configuration, cluster, user, self._save_changes if persist else None, timeout)
        except Exception as error:  # The client lets anything through, from binascii.Error to OAuth errors.
            raise OrphansError(f"kubeconfig: context {self.context} cannot be used: {error}.") from None
        for name, pem in embedded.items():
            setattr(configuration, name, pem or getattr(configuration, name))
        if "insecure-skip-tls-verify" in cluster:
            # The client takes the string "false" for true.
            configuration.verify_ssl = cluster["insecure-skip-tls-verify"] is not True
        if "auth-provider" in user and (complaints or not (configuration.api_key or configuration.cert_file)):
            raise self._plugin_failure(" ".join(complaints)[:300].strip().rstrip(".") or "it gave no credential")

    def _run_plugin(self, plugin: Json, timeout: float) -> Json:
        path = self._paths["users"]
        try:
            return run_plugin(plugin, self._cluster, os.path.dirname(path) if path else None, timeout)
        except ValueError as error:
            raise self._plugin_failure(str(error)) from None
        except (KeyError, TypeError, AttributeError):
            raise self._plugin_failure("its entry or its answer is malformed") from None

    def _plugin_failure(self, cause: str) -> OrphansError:
        return OrphansError(f"kubeconfig: the credential plugin of context {self.context} failed: {cause}.")

    def _load(self, configuration: t.Any, cluster: Json, user: Json, persister: object, timeout: float) -> list[str]:
        """Returns what the client has logged: after a failing auth-provider, it carries on as nobody."""
        bodies = {"clusters": cluster, "users": user, "contexts": {"cluster": "chosen", "user": "chosen"}}
        document = {
            section: [ConfigNode(section, {"name": "chosen", section[:-1]: body}, self._paths.get(section))]
            for section, body in bodies.items()
        }
        loader = KubeConfigLoader(document, "chosen", config_base_path=None, config_persister=persister)
        loop, complaints = EventLoop(), _Complaints()
        loop.later(timeout, partial(_time_out, timeout))  # An auth-provider may ask a server or run a command.
        logging.getLogger().addHandler(complaints)
        try:
            loop.call(partial(loader.load_and_set, configuration))
        finally:
            logging.getLogger().removeHandler(complaints)
            loop.close()
        return complaints.messages

    def _save_changes(self) -> None:
        for found in self._sources:
            if found.path and found.document != found.as_read:
                Path(found.path).write_text(yaml.safe_dump(found.document), encoding="utf-8")


def _take_embedded(entry: Json, key: str) -> bytes | None:
    if not (data := entry.pop(f"{key}-data", None)):
        return None
    entry.pop(key, None)  # The data wins over a file.
    return base64.b64decode(data)


def _time_out(seconds: float) -> None:
    raise TimeoutError(f"its credentials did not load within request_timeout ({seconds:g}s)")


def _is_entry(entry: object, section: str) -> bool:
    return isinstance(entry, dict) and "name" in entry and isinstance(entry.get(section[:-1]), dict)


class _Complaints(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())
