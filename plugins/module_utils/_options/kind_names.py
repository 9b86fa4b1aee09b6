# SPDX-License-Identifier: GPL-3.0-or-later
"""Readers for the options that name kinds, spelled as kubectl takes them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from .._errors import shown
from .._objects.kinds import JOB, POD, Kind, Resource, built_in
from .._objects.references import REFERRER_KINDS, CustomReference
from . import values as v

# Looks up a kind that is not built in. Returns None if the cluster does not serve it.
FindResource = Callable[[str], "Resource | None"]


def usage_checks(value: object) -> tuple[Kind, ...]:
    checks = [POD]  # Pods are listed anyway, and nothing is safe without them.
    for spelling in v.list_of(v.text)(value):
        resource = built_in(spelling)
        names = {(str(resource.kind) if resource else spelling).lower()}
        found = [kind for kind in REFERRER_KINDS if names & {kind.name.lower(), str(kind).lower()}]
        if not found:
            raise ValueError(f"{shown(spelling)} is not one of {', '.join(map(str, REFERRER_KINDS))}; see `references`")
        checks += found
    return tuple(dict.fromkeys(checks))


def owner_kind(value: object) -> str:
    resource = built_in(spelling := v.text(value))
    return str(resource.kind) if resource else spelling


def companion_kinds(value: object, find: FindResource) -> tuple[Kind, ...]:
    return v.list_of(partial(_companion_kind, find=find))(value)


def companion_names(value: object, find: FindResource) -> dict[Kind, str]:
    names = {_companion_kind(kind, find): v.name_template(name) for kind, name in v.mapping(value).items()}
    if any(kind.group == "resource.k8s.io" for kind in names):
        raise ValueError("a device claim may be a user's, so it is never deleted unseen")
    return names


def references(value: object, find: FindResource) -> tuple[CustomReference, ...]:
    return v.list_of(partial(_reference, find=find))(value)


def _reference(value: object, find: FindResource) -> CustomReference:
    if (entry := v.mapping(value)).keys() != {"kind", "target_kind", "query"}:
        raise ValueError("each entry needs exactly kind, target_kind and query")
    query = v.expression(entry["query"])
    return CustomReference(_maybe_served(entry["kind"], find), _maybe_served(entry["target_kind"], find), query)


def _resource(value: object, find: FindResource) -> Resource | None:
    resource = built_in(v.text(value)) or find(v.text(value))
    if resource and not resource.namespaced:
        raise ValueError(f"{shown(value)} is not a namespaced kind")
    return resource


def _companion_kind(value: object, find: FindResource) -> Kind:
    if not (resource := _resource(value, find)):
        raise ValueError(f"the cluster serves no kind {shown(value)}")
    if resource.kind in (POD, JOB):
        raise ValueError(f"{shown(value)} is not a companion; pods and Jobs are always included")
    return resource.kind


def _maybe_served(value: object, find: FindResource) -> Kind:
    resource = _resource(value, find)
    return resource.kind if resource else Kind(*v.text(value).split(".", 1))
