# SPDX-License-Identifier: GPL-3.0-or-later
"""A pod's manifest without its literal environment values, which are often credentials."""

from __future__ import annotations

import re

from .._objects.types import Json

OMITTED = "(omitted)"

# Tools keep a copy of what they applied, some of them compressed. Other copies show by their `env` field.
_KEY_OF_A_COPY = re.compile(r"last-applied|/applied$|/original$")
_ENV_FIELD = re.compile(r"""\benv[\\"']*\s*:""")


def without_environment(pod: Json) -> Json:
    metadata = {key: value for key, value in pod["metadata"].items() if key != "managedFields"}
    if annotations := metadata.get("annotations"):
        metadata["annotations"] = {
            key: OMITTED if _KEY_OF_A_COPY.search(key) or _ENV_FIELD.search(text) else text
            for key, text in annotations.items()
        }
    spec = dict(pod["spec"])
    for field in spec.keys() & {"containers", "initContainers", "ephemeralContainers"}:
        spec[field] = [_container(container) for container in spec[field]]
    return {**pod, "metadata": metadata, "spec": spec}


def _container(container: Json) -> Json:
    variables = [{**entry, "value": OMITTED} if "value" in entry else entry for entry in container.get("env") or ()]
    return {**container, "env": variables} if variables else container
