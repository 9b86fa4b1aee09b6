# SPDX-License-Identifier: GPL-3.0-or-later
"""The phrases that the formats share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from ...module_utils._objects.counting import counted
from ...module_utils._objects.times import roughly
from ...module_utils._plan.schema import CHANGES, Document
from .amounts import largest_first, monthly, phrase
from .fleet import Fleet, Host
from .report import ObjectOutcome, Report, endings, failure_reason

CHECK_MODE = "Check mode: this is a prediction. Nothing in the cluster was changed."
UNLISTED = "Some kinds could not be listed, so this report may miss objects."
TERMINATING_NAMESPACES = "These namespaces are being deleted, and their groups may be what holds them up:"
PLANNED = {
    "delete": "to delete",
    "force": "to delete by force",
    "announce": "to announce",
    "withdraw": "to take off notice",
    "cascade": "to go with an owner",
    "release": "to release",
    "wait": "to wait for",
    "keep": "to keep",
}
_SPOKEN = {
    "absent": "already gone",
    "errors": "failed",
    "would_delete": "would be deleted",
    "would_release": "would be released",
    "withdrawn": "taken off notice",
    "would_announce": "would be announced",
    "would_withdraw": "would be taken off notice",
    "would_keep": "would be kept",
    "would_block": "would be blocked",
}


def headline(report: Report) -> str:
    noticed = f"{counted(len(report.under_notice), 'group')} under notice" if report.under_notice else ""
    return joined(_orphans_and_result(report), noticed, _suspects(len(report.suspects)) if report.is_audit else "")


def _orphans_and_result(report: Report) -> str:
    summary = report.summary
    found = _orphans(summary["orphaned"])
    if report.delete_error:
        return f"Cleanup {'would fail' if report.check_mode else 'failed'}: {found.lower()}{_done(report.counts)}"
    if report.result:
        return found + (_done(report.counts) or ", nothing to do")
    if summary["objects_to_delete"]:
        return f"{found}, {counted(summary['objects_to_delete'], 'object')} to delete"
    return found


def fleet_headline(fleet: Fleet) -> str:
    scanned, failed = fleet.scanned, fleet.failed
    found = f"{_orphans(sum(host.orphaned for host in scanned))} in {counted(len(scanned), 'cluster')}"
    if fleet.has_audits:
        found += f"; {_suspects(sum(host.suspects or 0 for host in scanned))}"
    if not failed:
        return found
    failures = f"{len(failed):,} of {counted(len(fleet.hosts), 'host')} failed"
    return f"{failures}; {found.lower()}" if scanned else failures


def host_result(fleet: Fleet, host: Host) -> str:
    if not host.result:
        return "" if host.error else "report only"
    return outcomes(fleet.counts_of(host)) or ("" if host.error else "nothing to do")


def _orphans(count: int) -> str:
    return counted(count, "orphaned group") if count else "No orphaned groups"


def _suspects(count: int) -> str:
    return counted(count, "suspect") if count else "no suspects"


def _done(counts: Mapping[str, int]) -> str:
    done = outcomes(counts)
    return f"; {done}" if done else ""


def outcomes(counts: Mapping[str, int]) -> str:
    """Return counts in words, such as "8 objects deleted, 1 kept"."""
    phrases: list[str] = []
    for name, count in counts.items():
        if count:
            phrases.append(f"{count:,} {spoken(name)}" if phrases else f"{counted(count, 'object')} {spoken(name)}")
    return ", ".join(phrases)


def spoken(outcome: str) -> str:
    return _SPOKEN.get(outcome) or outcome.replace("_", " ")


def fates(report: Report, group: Document) -> str:
    """Return a count of what becomes of a group's objects, such as "2 to delete, 1 to keep"."""
    along = "with the namespace" if "contents" in group else "with an owner"
    counts = Counter(_fate(obj, outcome, along) for obj, outcome in report.objects_of(group))
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items())


def _fate(obj: Document, outcome: ObjectOutcome, along: str) -> str:
    if not outcome.name:
        return f"to go {along}" if obj["action"] == "cascade" else PLANNED.get(obj["action"], "other")
    went_along = outcome.reason == "cascade" and obj["action"] != "delete"
    return spoken(outcome.name) + (f" {along}" if went_along else "")


def why(reason: str | None, detail: str | None) -> str:
    return f"{reason}: {detail}" if reason and detail else reason or detail or ""


def joined(*parts: str | None) -> str:
    return "; ".join(filter(None, parts))


def first_of(entries: Sequence[str], limit: int) -> str:
    more = len(entries) - limit
    return ", ".join(entries[:limit]) + (f" and {more:,} more" if more > 0 else "")


def unseen(report: Report, quote: Callable[[str], str], limit: int) -> str:
    """Return what could not be listed, such as "Secret in ci (forbidden)". `quote` gets all text from the cluster."""
    kinds: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for gap in report.plan["unlisted"]:
        kinds[gap["namespace"], gap["reason"]].append(quote(gap["kind"]))
    places = [
        f"{first_of(names, limit)} in {'all namespaces' if place == '*' else quote(place)} ({quote(reason)})"
        for (place, reason), names in kinds.items()
    ]
    return first_of(places, limit)


def group_reason(group: Document) -> str:
    """Return a group's reason. A group under notice also names the rule that selects it."""
    rule = group.get("rule")
    return f"notice ({rule})" if rule and group["reason"] == "notice" else str(group["reason"])


def ending(ended: Document | None) -> str:
    """Return how a pod ended, such as "OOMKilled, exit 137, on gpu-1"."""
    if not ended:
        return ""
    code, node = ended.get("exit_code"), ended.get("node")
    parts = (ended.get("reason"), "" if code is None else f"exit {code}", f"on {node}" if node else "")
    return ", ".join(filter(None, parts))


def failures(group: Document) -> str:
    """Say how a group's failed pods ended: one in full, several as a count of each reason.

    It follows the group's detail, which may speak of another pod. Then it says whose ending it is.
    """
    if not (ended := endings(group)):
        return ""
    pods = [obj for obj in group["objects"] if obj["kind"] == "Pod" or obj.get("ended")]
    is_plain = len(pods) == len(ended) and group["state"] in ("orphaned", "retained")
    if len(ended) == 1:
        name = next(pod["name"] for pod in pods if pod.get("ended"))
        return ending(ended[0]) if is_plain else why(f"Pod {name} failed", ending(ended[0]))
    reasons = first_of([f"{n} x {reason}" for reason, n in largest_first(Counter(map(failure_reason, ended)))], 3)
    return reasons if is_plain else f"{len(ended):,} pods failed: {reasons}"


def due(report: Report, group: Document) -> str:
    seconds = report.due_in(group)
    return f"due in {roughly(seconds)}" if seconds else ""


def gain(report: Report, amounts: Document, cost: float | None, quote: Callable[[str], str] = str) -> str:
    """Return amounts and their price, such as "8 CPU, 64 GiB memory; 310.50 EUR a month"."""
    return joined(phrase(amounts, quote), monthly(cost, report.currency, quote))


def changes(report: Report, quote: Callable[[str], str] = str) -> str:
    """Return a line that counts the changes. It needs a plan that has them."""
    new, gone, still = (len(report.changes[change]) for change in CHANGES)
    if not report.compared_since:
        return f"No earlier plan to compare to: {new:,} new"
    return f"Since {quote(report.compared_since)}: {new:,} new, {gone:,} gone, {still:,} seen before"


def newness(report: Report, name: str) -> str:
    return "new" if report.change_of.get(name) == "new" else ""


def freed_title(report: Report) -> str:
    return "Would be freed" if report.check_mode else "Freed"


def freed_by_team(report: Report, quote: Callable[[str], str], limit: int) -> Iterator[tuple[str, str]]:
    """Yield a title and the teams' shares for each label."""
    for key, teams in list(report.freed_by_team.items())[:limit]:
        shares = [f"{quote(team.name)} ({gain(report, team.reclaimable, team.monthly_cost, quote)})" for team in teams]
        yield f"{freed_title(report)} by {quote(key)}", first_of(shares, limit)


def summary_lines(
    report: Report, quote: Callable[[str], str], limit: int, max_labels: int | None = None
) -> Iterator[str]:
    """Yield the totals that have something to say, as plain text. `quote` gets all text from the cluster."""

    def tally(counts: Mapping[str, int]) -> str:
        return first_of([f"{quote(name)} {count:,}" for name, count in largest_first(counts) if count], limit)

    summary = report.summary
    if freed := gain(report, report.freed, report.freed.get("monthly_cost"), quote):
        yield f"{freed_title(report)}: {freed}"
    reclaimable = gain(report, summary["reclaimable"], summary.get("monthly_cost"), quote)
    if reclaimable and reclaimable != freed:  # Said twice, it would read as if it were still there.
        yield f"Reclaimable: {reclaimable}"
    if report.changes:
        yield changes(report, quote)
        if new := report.changes["new"]:
            more = f" and {len(new) - limit:,} more" if new[limit:] else ""
            yield f"New: {', '.join(map(quote, new[:limit]))}{more}"
    if report.has_several_policies and (policies := tally(report.by_policy)):
        yield f"Orphans by policy: {policies}"
    for key, teams in list(report.teams.items())[:max_labels]:
        costs = (monthly(team.monthly_cost, report.currency, quote) for team in teams)
        shares = [
            f"{quote(team.name)} {team.orphaned:,}" + (f" ({cost})" if cost else "")
            for team, cost in zip(teams, costs, strict=True)
        ]
        yield f"Orphans by {quote(key)}: {first_of(shares, limit)}"
    if report.by_failure:
        yield f"Orphans by failure: {tally(report.by_failure)}"


def dumped_kinds(dump: Document, quote: Callable[[str], str] = str) -> str:
    """Return the sentences that say which kinds a dump had."""
    kinds = [f"{quote(kind)} {count:,}" for kind, count in dump["kinds"].items()]
    if not kinds:  # One team's report leaves out the counts, which are everyone's.
        return "A kind that the dump lacks counts as empty."
    return f"The dump has: {first_of(kinds, 100)}. Any other kind counts as empty."
