# SPDX-License-Identifier: GPL-3.0-or-later
"""AnsibleModule as both modules need it: no credential in any output, and no unset variable taken for an omission."""

from __future__ import annotations

import importlib
import os
import re
import typing as t
from collections.abc import Iterator

from ansible.module_utils.basic import AnsibleModule, missing_required_lib

from ._argument_specs import CONNECTION
from ._cluster.environment import SECRET_VARIABLES
from ._model.errors import OrphansError
from ._model.objects import Json

# For these alone, null or blank cannot point a task at another cluster, identity or scope.
_MAY_BE_BLANK = ("proxy", "no_proxy", "proxy_headers", "validate_certs", "ca_cert", "persist_config")
_SECRET_KEY = re.compile(r"token|secret|password|key-data|api_key|basic_auth|^value$|^args$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/@\s]+(?=@)")


class OrphansModule(AnsibleModule):
    """Ansible masks no_log values wherever they occur, even inside object names, which would ruin a plan.

    Results here never hold credentials in the first place, so only messages are masked and arguments are not echoed.
    """

    def __init__(self, options: Json) -> None:
        self._own_spec = options
        super().__init__(argument_spec={**CONNECTION, **options}, supports_check_mode=True)
        for library in ("kubernetes", "jmespath"):
            try:
                importlib.import_module(library)
            except ImportError:
                self.fail_json(msg=missing_required_lib(library))

    def options(self) -> tuple[Json, Json]:
        """The connection's options and the module's own, without those that were omitted."""
        for name, value in self._as_given.items():
            if self.aliases.get(name, name) not in _MAY_BE_BLANK:
                _refuse_unset(name, value)
        source = self._as_given.get("job_source")
        for name, value in source.items() if isinstance(source, dict) else ():
            _refuse_unset(f"job_source.{name}", value)
        return _present(self.params, CONNECTION), _present(self.params, self._own_spec)

    @property
    def wants_diff(self) -> bool:
        return bool(self._diff)

    def warn(self, warning: str, **_details: t.Any) -> None:
        super().warn(self.masked(warning))

    def masked(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            # Whole words only, so that a short password does not eat into a name.
            text = re.sub(rf"(?<![\w.-]){re.escape(secret)}(?![\w-])", "********", text)
        return _URL_PASSWORD.sub("********", text)

    def _load_params(self) -> None:
        super()._load_params()
        self._as_given = {name: value for name, value in self.params.items() if not name.startswith("_ansible_")}
        found = _secrets_in({name: value for name, value in self._as_given.items() if name != "plan"}, secret=False)
        self._secrets = {secret.strip() for secret in (*found, *map(os.getenv, SECRET_VARIABLES)) if secret} - {""}

    def _log_invocation(self) -> None:
        self.log(f"Invoked with {', '.join(sorted(self._as_given))}")

    def _return_formatted(self, kwargs: Json) -> None:
        if "msg" in kwargs:
            kwargs["msg"] = self.masked(kwargs["msg"])
        for error in kwargs.get("errors", ()):
            error["message"] = self.masked(error["message"])
        self.no_log_values.clear()
        super()._return_formatted({**kwargs, "invocation": {}})


def _refuse_unset(name: str, value: object) -> None:
    if value is None or (isinstance(value, str) and not value.strip()):
        found = "null" if value is None else "blank"
        raise OrphansError(
            f"{name}: it is {found}, which is how an unset variable looks. Give it a value or leave it out."
        )


def _present(params: Json, spec: Json) -> Json:
    found = {name: params[name] for name in spec if params.get(name) not in (None, "")}
    for name, value in found.items():
        if isinstance(value, dict) and "options" in spec[name]:
            found[name] = _present(value, spec[name]["options"])
    return found


def _secrets_in(node: object, *, secret: bool) -> Iterator[str]:
    if isinstance(node, dict):
        for key, value in node.items():
            # A mapping that was passed as text cannot be searched, so all of it is secret.
            opaque = key in ("job_source", "proxy_headers") and not isinstance(value, dict)
            yield from _secrets_in(
                value, secret=secret or opaque or (key != "backup_secrets" and bool(_SECRET_KEY.search(key)))
            )
    elif isinstance(node, list):
        for item in node:
            yield from _secrets_in(item, secret=secret)
    elif secret and isinstance(node, (str, int)):
        yield str(node)
