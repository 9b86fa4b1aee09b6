# SPDX-License-Identifier: GPL-3.0-or-later
"""A sweep as an Ansible task: however it ends, the result says what changed."""

from __future__ import annotations

from .._ansible.invocation import Invocation
from .._cluster.cluster import Cluster
from .._errors import OrphansError
from .._objects.types import Json
from .._options.delete import DeleteOptions
from .._plan.reader import read_plan
from .flow import sweep
from .ledger import Ledger
from .progress import progress_to


def run_delete(task: Invocation) -> Json:
    ledger = Ledger()
    failure = None
    try:
        connection, options = task.options()
        plan = read_plan(options.pop("plan"))
        policy = DeleteOptions.read(options)
        with progress_to(policy.progress_file, ledger):
            sweep(
                Cluster(connection, policy.concurrency, task.warnings.append),
                plan,
                policy,
                ledger,
                check_mode=task.check_mode,
            )
    except OrphansError as error:
        failure = str(error)

    result = {**ledger.result(), "check_mode": task.check_mode}
    if task.diff_mode and result["changed"]:
        result["diff"] = ledger.diff()
    blocked = _blocked(result["blocked"])
    if blocked and task.validated["on_blocked"] == "warn":
        ledger.warnings.add(blocked)
        blocked = None
    task.warnings += sorted(ledger.warnings)
    if message := " ".join(filter(None, (failure, _refused(result["errors"]), blocked))):
        result["msg"] = message
    return result


def _refused(errors: list[Json]) -> str | None:
    if not errors:
        return None
    return f"{len(errors)} writes failed, such as that to {_named(errors[0])}: {errors[0]['message']}"


def _blocked(blocked: list[Json]) -> str | None:
    pods = [row for row in blocked if row["reason"] != "held"]
    if not pods:
        return None
    first = pods[0]
    return (
        f"{len(pods)} pods are blocked and hold {len(blocked) - len(pods)} other objects. {_named(first)}: "
        f"{first['detail']}; node {first['node'] or 'none'}, finalizers {', '.join(first['finalizers']) or 'none'}."
    )


def _named(row: Json) -> str:
    return f"{row['kind']} {row['namespace']}/{row['name']}"
