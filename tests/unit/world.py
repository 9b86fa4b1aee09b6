"""A cluster on paper: manifests go through the real reader and the real model."""

import itertools

from plugins.module_utils._model.grouping import Grouping
from plugins.module_utils._model.judging import judge
from plugins.module_utils._model.kinds import BUILT_IN, Kind, Resource, built_in
from plugins.module_utils._model.plan import build_plan
from plugins.module_utils._model.reading import Reader
from plugins.module_utils._model.settings import resolve_settings
from plugins.module_utils._model.snapshot import Snapshot
from plugins.module_utils._model.times import format_time
from plugins.module_utils._model.verdicts import Case

NOW = 1_800_000_000
HOUR = 3600
BY_LABEL = {"label_selectors": ["job"], "group_by": ["job"]}
_uids = itertools.count()


def ago(seconds):
    return format_time(NOW - seconds)


def obj(
    kind,
    name,
    *,
    age=100 * HOUR,
    job=None,
    owner=None,
    deleting=False,
    labels=None,
    annotations=None,
    namespace="ci",
    **body,
):
    metadata = {"name": name, "namespace": namespace, "uid": f"uid-{next(_uids)}", "resourceVersion": "1"}
    metadata |= {
        "creationTimestamp": ago(age),
        "labels": ({"job": job} if job else {}) | (labels or {}),
        "annotations": annotations,
    }
    if owner:
        reference = {
            "apiVersion": _resource(owner["kind"]).api_version,
            "kind": owner["kind"].partition(".")[0],
            "controller": True,
        }
        metadata["ownerReferences"] = [reference | {key: owner["metadata"][key] for key in ("name", "uid")}]
    if deleting:
        metadata["deletionTimestamp"] = ago(0)
    return {"kind": kind, "metadata": metadata, **body}


def pod(name, phase="Succeeded", changed=48 * HOUR, *, spec=None, status=None, **rest):
    status = {"phase": phase, "startTime": ago(changed), **(status or {})}
    return obj("Pod", name, spec={"containers": [{"name": "main"}], **(spec or {})}, status=status, **rest)


def batch_job(name, outcome=None, changed=48 * HOUR, **rest):
    conditions = [{"type": outcome, "status": "True", "lastTransitionTime": ago(changed)}] if outcome else []
    return obj("Job", name, **{"spec": {"template": {}}, "status": {"conditions": conditions}, **rest})


def service(name, selector=None, **rest):
    return obj("Service", name, spec={"selector": {"selects": name} if selector is None else selector}, **rest)


def _resource(spelling):
    known = built_in(spelling) or Resource(Kind(*spelling.split(".", 1)), "v1", "")
    return Resource(known.kind, known.version or "v1", known.plural)


def settings_for(**options):
    return resolve_settings(
        options if "label_selectors" in options else {"preset": "any", **options}, "ci", lambda _spelling: None
    )


def read(manifest, settings=None):
    return Reader(_resource(manifest["kind"]), settings or settings_for())(manifest)


def plan_for(manifests, unlisted=None, **options):
    settings = settings_for(**options)
    snapshot = Snapshot(NOW, [read(manifest, settings) for manifest in manifests], unlisted or {})
    case = Case(snapshot, settings)
    groups = Grouping(snapshot, settings).groups({kind: resource.api_version for kind, resource in BUILT_IN.items()})
    return build_plan(judge(groups, case), case, {"server": "https://paper.invalid", "context": None, "uid": "cluster"})
