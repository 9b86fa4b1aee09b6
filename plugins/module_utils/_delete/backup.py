# SPDX-License-Identifier: GPL-3.0-or-later
"""Manifests of the companions that are about to go, in a form that `kubectl create -f` accepts."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence

from .._cluster.cluster import Cluster
from .._cluster.loader import SnapshotLoader
from .._errors import OrphansError, shown
from .._objects.kinds import SECRET, SERVICE, VOLUME_CLAIM, Kind, Resource
from .._objects.types import Json, Obj, Workload
from .review import GroupDeletion

# Owners are left out too: they are gone, and garbage collection would take a restored object at once.
_METADATA = ("name", "namespace", "labels", "annotations")


def back_up(
    cluster: Cluster, loader: SnapshotLoader, errands: Sequence[GroupDeletion], folder: str, *, with_secrets: bool
) -> None:
    wanted: defaultdict[tuple[Kind, str], set[str]] = defaultdict(set)
    for obj in (obj for errand in errands for obj in _doomed(errand)):
        if not isinstance(obj, Workload) and (with_secrets or obj.kind != SECRET):
            if obj.uid is None:
                raise OrphansError(f"backup_dir: {obj} in {obj.namespace} may not be read, so it cannot be backed up.")
            wanted[obj.kind, obj.namespace].add(obj.uid)

    def save_all(key: tuple[Kind, str]) -> None:
        resource = loader.resources[key[0]]

        def save(item: Json) -> None:
            if item["metadata"]["uid"] in wanted[key]:
                _write(os.path.join(folder, _file_name(resource, item["metadata"])), _manifest(resource, item))

        loader.lister.list(resource, key[1], save)

    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        cluster.each(save_all, list(wanted))
    except OSError as error:
        raise OrphansError(f"backup_dir: cannot write to {shown(folder)}: {error.strerror}.") from None


def _doomed(errand: GroupDeletion) -> list[Obj]:
    return [*(obj for _entry, obj in errand.to_delete()), *errand.cascade]


def _file_name(resource: Resource, metadata: Json) -> str:
    """The UID keeps namesakes from different runs apart."""
    parts = (metadata["namespace"], resource.kind.name.lower()[:40], metadata["name"][:100], metadata["uid"])
    return re.sub(r"[^-\w.]", "-", "_".join(parts), flags=re.ASCII) + ".json"


def _manifest(resource: Resource, item: Json) -> Json:
    metadata = {key: item["metadata"][key] for key in _METADATA if key in item["metadata"]}
    manifest = {"apiVersion": resource.api_version, "kind": resource.kind.name, **item, "metadata": metadata}
    manifest.pop("status", None)
    spec = manifest.get("spec") or {}
    if resource.kind == SERVICE and spec.get("clusterIP") != "None":
        spec.pop("clusterIP", None)
        spec.pop("clusterIPs", None)
    if resource.kind == VOLUME_CLAIM:
        # A claim that still names its old volume would be Lost from the start.
        spec.pop("volumeName", None)
        annotations = metadata.get("annotations", {})
        metadata["annotations"] = {
            key: text for key, text in annotations.items() if not key.startswith("pv.kubernetes.io/")
        }
    return manifest


def _write(path: str, manifest: Json) -> None:
    descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), suffix=".part")  # mode 0600
    with open(descriptor, "w", encoding="utf-8") as file:
        json.dump(manifest, file, indent=2)
    os.replace(temporary, path)
