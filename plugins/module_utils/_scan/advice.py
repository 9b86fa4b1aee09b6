# SPDX-License-Identifier: GPL-3.0-or-later
"""A scan's warnings: options that may not do what was meant, and what could not be seen."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from .._decide.contexts import Contexts
from .._decide.evidence import unseen
from .._decide.verdicts import Verdict
from .._objects.kinds import Kind, Resource
from .._objects.store import ELSEWHERE
from .._objects.types import Json
from .._options.kind_names import FindResource
from .._options.policy import Policy
from .._options.presets import NEEDS
from .._options.resolving import Entry
from .._options.scan import about
from .._options.shadowing import shadowed
from .._options.slips import doubts, misspelt_exclusions


def about_options(
    given: Json, entries: Sequence[Entry], policies: Sequence[Policy], find: FindResource
) -> Iterator[str]:
    """An option that several policies share is in doubt only if it is so in each."""
    found: defaultdict[tuple[str | None, str], list[set[str]]] = defaultdict(list)
    for entry, policy in zip(entries, policies, strict=True):
        for name in {*given, *entry.own} & entry.given.keys() - ({"main_containers"} if given.get("audit") else set()):
            doubted = set(doubts({name: entry.given[name]}, policy, find))
            found[entry.label if name in entry.own else None, name].append(doubted)
    for (label, _name), each in sorted(found.items(), key=str):
        yield from (about(label, doubt) for doubt in sorted(set.intersection(*each)))
    shadows = {later.name: earlier.name for later, earlier in shadowed(policies)}
    # An entry with preset auto is several policies, and has a use while any of them has.
    for label, pairs in groupby(zip(entries, policies, strict=True), lambda pair: pair[0].label):
        if all(earlier := [shadows.get(policy.name) for _entry, policy in pairs]):
            yield about(label, f"the earlier policy {earlier[-1]} selects every job that this one does; swap them.")


def about_findings(entries: Sequence[Entry], contexts: Contexts, verdicts: Sequence[Verdict]) -> Iterator[str]:
    named = {name for policy in contexts.policies for name in (*policy.namespaces, *policy.within)}
    for entry, policy in zip(entries, contexts.policies, strict=True):
        own = (verdict for verdict in verdicts if verdict.group.policy == policy.name)
        remedies, warning = NEEDS.get(policy.preset or "", ((), None))
        endless = (pod for verdict in own for pod in verdict.group.pods if pod.restarts_always and not pod.finished)
        if warning and entry.given.keys().isdisjoint(remedies) and any(endless):
            yield warning
        if "exclude_namespaces" in entry.given:
            swept = {v.group.namespace for v in verdicts if v.going and v.group.policy == policy.name}
            yield from misspelt_exclusions(
                policy.exclude_namespaces, lambda name: name in named or contexts.store.namespace(name), swept
            )
        if policy.label_selectors and not policy.group_by and (strays := contexts.grouping.strays(policy)):
            yield about(
                policy.name if len(entries) > 1 else None,
                f"{len(strays)} companions, such as {min(strays, key=lambda obj: obj.ref)}, match the selectors but "
                "belong to no group, and are left alone. Set group_by to the label that they share with their pods.",
            )


def about_blind_spots(contexts: Contexts, resources: Mapping[Kind, Resource]) -> Iterator[str]:
    policies = contexts.policies
    if warning := unseen(contexts.store, policies):
        yield warning
    gaps = [gap for gap in contexts.store.unlisted if gap.namespace != ELSEWHERE]
    for kind in dict.fromkeys(kind for policy in policies for kind in policy.kinds):
        if where := sorted(gap.namespace for gap in gaps if gap.kind == kind):
            places = ", ".join(where[:5]).replace("*", "all namespaces") + (" and others" if where[5:] else "")
            consequence = (
                "They are found by companion_names, which misses those that have lost their pod."
                if all(kind in policy.companion_names for policy in policies if kind in policy.kinds)
                else "They are left alone; grant list, or set companion_names."
            )
            yield f"Listing {resources[kind].plural} in {places} is forbidden. {consequence}"
    for kind in sorted({reference.kind for policy in policies for reference in policy.references} - resources.keys()):
        yield f"references: the cluster serves no kind {kind}, so that entry protects nothing."
