# SPDX-License-Identifier: GPL-3.0-or-later
"""Scan options beside a saved plan. Those about namespaces narrow it, and the others must agree with it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ...module_utils._decide.id_spellings import active_among
from ...module_utils._errors import OrphansError, shown
from ...module_utils._objects.kinds import Kind, Resource
from ...module_utils._objects.types import Json
from ...module_utils._options.declaration import read_given
from ...module_utils._options.presets import JOINED, OPERATORS
from ...module_utils._options.scan import ScanOptions, read_scan_options
from ...module_utils._options.slips import refuse_slips

_SCOPE = ("namespaces", "exclude_namespaces")
_NO_BEARING = ("states", "page_size", "max_pages")


def narrowing(settings: Json, given: Json) -> Callable[[str], bool] | None:
    """Tells the namespaces that remain. None if the options do not name any."""
    find = partial(_find_among, re.findall(r"\b[A-Z]\w*(?:\.[a-z][-a-z0-9.]*)?", repr(_kinds_in(settings))))
    planned = read_scan_options(settings, find)
    typed = read_given(ScanOptions, given, find)
    if "active_ids" in typed:
        typed["active_ids"] = active_among(typed["active_ids"], ())
    wanted = replace(planned, **typed)
    refuse_slips(given, wanted)
    narrows = "namespaces" in typed and not typed.get("all_namespaces")
    ours, theirs = wanted.as_json(), planned.as_json()
    for name in sorted(typed.keys() - {*_SCOPE, *_NO_BEARING, *(["all_namespaces"] if narrows else ())}):
        # A job source adds to the ids.
        is_part = name in JOINED or name == "active_ids" or (name == "cancelled_ids" and "job_source" in given)
        if not _agree(name, ours[name], theirs.get(name), is_part=is_part):
            found = f"with {shown(theirs[name])}" if name in theirs else "without it"
            raise _disagreement(name, f"it is {shown(ours[name])}, but the plan was made {found}")
    if "job_source" in given and planned.active_ids is planned.cancelled_ids is None:
        raise _disagreement("job_source", "the plan was made without one")
    if "namespaces" in typed and not narrows:
        raise OrphansError("Set either namespaces or all_namespaces, and not both.")
    for namespace in typed.get("namespaces", ()):
        if not (planned.all_namespaces or namespace in planned.namespaces):
            raise _disagreement("namespaces", f"the plan does not cover {namespace}")
    return (
        replace(wanted, all_namespaces=planned.all_namespaces and not narrows).covers if typed.keys() & _SCOPE else None
    )


def _agree(name: str, ours: object, theirs: object, *, is_part: bool) -> bool:
    if isinstance(ours, list) and isinstance(theirs, list) and name != "group_by":  # Its order makes the ids.
        one, other = ({re.sub(r"\s|(?<==)=", "", str(entry)) for entry in entries} for entries in (ours, theirs))
        return one <= other if is_part else one == other
    return ours == theirs or (name in OPERATORS and str(theirs).endswith(f" {OPERATORS[name]} ({ours})"))


def _disagreement(name: str, cause: str) -> OrphansError:
    return OrphansError(f"{name}: {cause}. Scan again, or leave {name} out.")


def _kinds_in(settings: Json) -> list[object]:
    references = [[entry["kind"], entry["target_kind"]] for entry in settings.get("references", ())]
    return [
        *references,
        *(settings.get(name) for name in ("kinds", "overrule_owners", "allow_unlisted") if name in settings),
    ]


def _find_among(names: list[str], spelling: str) -> Resource:
    """Stands in for discovery, as no cluster is at hand. A short name is some of its kind's letters, in order."""
    word, _dot, group = spelling.lower().partition(".")
    letters = ".*".join(map(re.escape, re.sub(r"(?<=.{3})i?e?s$", "", word)))
    kinds = [Kind(*name.split(".", 1)) for name in names]
    fitting = [
        kind for kind in kinds if re.match(letters, kind.name, re.I) and (not group or group.endswith(kind.group))
    ]
    return Resource(min(fitting, key=lambda kind: len(kind.name), default=Kind(*spelling.split(".", 1))), "", "")
