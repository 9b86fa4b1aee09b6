# SPDX-License-Identifier: GPL-3.0-or-later
"""Suspects that a rule would take. Each is put through the very options that its remedy gives, gate and all."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator, Mapping, Sequence

from .._decide.contexts import Contexts
from .._decide.gate import GateContext, gate
from .._decide.groups import Group
from .._decide.rules.dead_node import stranded
from .._decide.rules.unused import lack_of, sign_of_use
from .._decide.selecting import apply_rules
from .._decide.sparing import spare
from .._decide.usage import Usage
from .._decide.verdicts import Verdict
from .._objects.kinds import CRON_JOB, UNUSED_KINDS
from .._objects.store import Store
from .._objects.times import Duration, roughly
from .._objects.types import CustomJob, Json, Obj, Pod
from .._options.policy import Policy
from .remedies import Remedies
from .suspects import Suspect

_LONGEST_QUEUE = Duration.parse("1d")  # A pod that only waits for a node may be in a queue.


class Trials:
    def __init__(
        self,
        store: Store,
        verdicts: Sequence[Verdict],
        bases: Mapping[str | None, Json],
        resolve: Callable[[Json], Policy],
        remedies: Remedies,
    ) -> None:
        """`bases` has the options of each policy, and under None those for what no policy has."""
        self._store, self._bases, self._resolve, self._remedies = store, bases, resolve, remedies
        self._verdict_of = {member: verdict for verdict in verdicts for member in verdict.group.members}
        self._contexts: dict[str, Contexts] = {}
        self._tried: dict[tuple[Contexts, Obj], Verdict | None] = {}
        self._usage = Usage(store)

    def suspects_about(self, obj: Obj) -> Iterator[Suspect]:
        if isinstance(obj, Pod):
            yield from self._pod(obj)
        elif obj in self._verdict_of or obj.being_deleted:
            return
        elif isinstance(obj, CustomJob) and obj.finished:
            yield from self._custom_job(obj)
        elif obj.kind in UNUSED_KINDS and not (obj.owners or sign_of_use(obj, self._store) or self._usage.user_of(obj)):
            yield from self._unused(obj)

    def _pod(self, pod: Pod) -> Iterator[Suspect]:
        real = self._verdict_of.get(pod)
        is_troubled = pod.containers or pod.container_error or pod.phase == "Pending" or pod.being_deleted
        if not is_troubled or (real and (real.due or pod in real.going or real.why.reason in ("active_id", "anchor"))):
            return
        base = self._bases[real.group.policy if real else None]
        age = self._min_age(base)
        for rule, switch in _pod_rules(pod, age, has_min_age="min_age" in base):
            options = {**base, **switch}
            # A CronJob would only start the next run, which its Job may well be holding up.
            owners = (owner.kind for obj in self._store.ancestors(pod) for owner in obj.owners)
            if rule in ("stuck", "crash_loop") and CRON_JOB in owners:
                options["overrule_owners"] = [*base.get("overrule_owners", ()), CRON_JOB.name]
            verdict = self._try(pod, options)
            if verdict and pod in verdict.going and (why := verdict.exceptions.get(pod, verdict.why)).reason == rule:
                remedy = self._remedies.cleanup(pod.namespace, options, verdict.group.id)
                yield Suspect(pod, rule, _without_limit(why.detail), [pod], remedy)
                return
            if rule == "dead_node":
                yield from self._stranded_beside_live_work(pod, options)

    def _stranded_beside_live_work(self, pod: Pod, options: Json) -> Iterator[Suspect]:
        """The rule leaves such a group alone."""
        contexts = self._contexts_for(options)
        rules, group = contexts[None], contexts.grouping.group_of(pod)
        if group and group.pods and (finding := stranded(pod, rules)) and finding.selects:
            alone = Group(group.id, rules.policy, [pod])
            alone.uids |= group.uids
            if not any(gate(pod, GateContext.of(alone, rules, self._usage, rule="dead_node"))):
                yield Suspect(pod, "dead_node", _without_limit(finding.detail), [pod], self._remedies.force(pod))

    def _custom_job(self, job: CustomJob) -> Iterator[Suspect]:
        for real in filter(None, map(self._verdict_of.get, self._store.descendants(job))):
            # The policies that have its pods must have no other reason to keep them than that they run, or are its.
            if real.state != "orphaned" and real.why.reason not in ("unfinished", "owned", "terminating"):
                return
        age = self._min_age(self._bases[None])
        options = {**self._bases[None], "job_kinds": [str(job.kind)], "succeeded_ttl": age, "failed_ttl": age}
        if (verdict := self._try(job, options)) and job in verdict.group.custom_jobs:
            running = sum(not pod.finished for pod in verdict.group.pods)
            detail = f"{job.phase} {roughly(self._store.now - job.last_change)} ago"
            detail += f", and {running} of its pods still run" if running else ""
            remedy = self._remedies.cleanup(job.namespace, options, verdict.group.id)
            yield Suspect(job, "finished_owner", detail, verdict.group.members, remedy)

    def _unused(self, obj: Obj) -> Iterator[Suspect]:
        base = {name: value for name, value in self._bases[None].items() if name not in ("preset", "group_by")}
        options = {**base, "unused_kinds": [str(obj.kind)], "notice": "0s"}
        if self._try(obj, {**options, "names": ["*"]}):
            # With selectors, the cleanup would be for jobs too.
            options.pop("label_selectors", None)
            remedy = self._remedies.cleanup(obj.namespace, {**options, "names": [obj.name]}, None)
            yield Suspect(obj, "unused", lack_of(obj), [obj], remedy)

    def _try(self, obj: Obj, options: Json) -> Verdict | None:
        """The verdict on the object's group, if these options make it an orphan."""
        contexts = self._contexts_for(options)
        if (contexts, obj) not in self._tried and (group := contexts.grouping.group_of(obj)):
            verdict = apply_rules(group, contexts[None])
            spare([verdict], contexts, set(verdict.going))
            found = verdict if verdict.state == "orphaned" else None
            self._tried.update(((contexts, member), found) for member in group.members)
        return self._tried.get((contexts, obj))

    def _contexts_for(self, options: Json) -> Contexts:
        if (key := json.dumps(options)) not in self._contexts:
            self._contexts[key] = Contexts(self._store, [self._resolve(options)])
        return self._contexts[key]

    def _min_age(self, base: Json) -> str:
        return str(self._contexts_for(base).policies[0].min_age)


def _pod_rules(pod: Pod, age: str, *, has_min_age: bool) -> Iterator[tuple[str, Json]]:
    """The rules that might take the pod, with the options that turn them on."""
    if pod.being_deleted:
        yield "dead_node", {"dead_node_ttl": age}
        return
    if pod.containers:
        yield "sidecar", {"sidecar_ttl": age}
        yield "crash_loop", {"crash_loop_ttl": age}
    if pod.container_error:
        yield "stuck", {"image_error_ttl": age}
    elif pod.phase == "Pending":
        yield "stuck", {"pending_ttl": age if has_min_age else str(_LONGEST_QUEUE)}


def _without_limit(detail: str) -> str:
    """A rule's words end with its option, which the user has not set."""
    return detail.rpartition("; ")[0] or detail
