"""Read back with cmark-gfm, the parser that GitHub uses."""

from xml.etree import ElementTree

import cmarkgfm
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from plugins.filter.orphan_index import orphan_index
from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import (
    CLEAN_RESULT,
    DONE,
    FAILED_RESULT,
    HOSTILE,
    PLAN,
    STRAY,
    TEAMS_PLAN,
    everywhere,
    failed_pod,
    group,
    host_of,
    large_plan,
    plan_of,
    result_of,
    row,
    with_facts,
)


def parsed(markdown: str) -> ElementTree.Element:
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return ElementTree.fromstring(f"<body>{html}</body>")


def tables(markdown: str) -> list[list[list[str]]]:
    bodies = parsed(markdown).iter("tbody")
    return [[["".join(cell.itertext()) for cell in line] for line in body] for body in bodies]


def outside_code(markdown: str) -> bytes:
    tree = parsed(markdown)
    for span in tree.iter("code"):
        span.text = ""
    for link in tree.iter("a"):
        link.attrib.clear()
    return ElementTree.tostring(tree)


def documents(text: str) -> list[str]:
    plan, result = everywhere(text)
    return [
        orphan_report(plan, "md", result, name=text),
        orphan_report({"error": text}, "md", name=text),
        orphan_index({text: {**host_of(plan, result, text), "settings": plan["settings"], "report_name": text}}, "md"),
    ]


@pytest.mark.parametrize(
    ("plan", "result", "check_mode", "headline"),
    [
        (plan_of([]), None, False, "No orphaned groups"),
        (plan_of([]), result_of(), False, "No orphaned groups, nothing to do"),
        (plan_of([DONE]), None, True, "1 orphaned group, 3 objects to delete"),
        (PLAN, CLEAN_RESULT, False, "3 orphaned groups; 3 objects deleted"),
        (PLAN, CLEAN_RESULT, True, "3 orphaned groups; 3 objects would be deleted"),
        (PLAN, FAILED_RESULT, False, "Cleanup failed: 3 orphaned groups; 3 objects deleted, 1 blocked, 1 failed"),
        (PLAN, result_of("Above max_groups"), True, "Cleanup would fail: 3 orphaned groups"),
        (PLAN, {"failed": True, "msg": "Unsupported parameters"}, False, "Cleanup failed: 3 orphaned groups"),
        ({"error": "refused"}, None, False, "Scan failed"),
    ],
)
def test_the_headline_comes_first(plan, result, check_mode, headline):
    assert orphan_report(plan, "md", result, check_mode=check_mode).splitlines()[0] == f"## {headline}"


def test_trouble_comes_before_the_orphans_and_those_before_the_rest():
    report = orphan_report(PLAN, "md", FAILED_RESULT)
    left, orphans, others = tables(report)
    assert left == [
        ["ci/bare", "Secret bare", "failed", "secrets is forbidden"],
        ["ml/stuck", "Pod stuck", "blocked", "wait_timeout: Still there; node gpu-1; finalizers example.com/hold"],
    ]
    assert [line[0] for line in orphans] == ["ml/stuck", "ci/done", "ci/bare"]
    assert orphans[0] == ["ml/stuck", "stuck", "Pending for 2d", "2d", "1 blocked, 2 to delete"]
    assert others == [["active", "ci/live", "running", "Pod live is Running", "4d3h", "3 to keep"]]
    assert "CPU cores: 10.5 · Memory: 1.5 GiB · Node ports: 1 · Devices: `nvidia.com/gpu` 2" in report


def test_what_the_scan_could_not_see_or_does_not_list_is_noted():
    plan = plan_of([group("a", "old", namespace_terminating=True)], summary=PLAN["summary"])
    plan["unlisted"] = [{"namespace": "*", "kind": "Secret", "reason": "forbidden"}]
    report = orphan_report(plan, "md")
    assert "may miss objects.** `Secret` in all namespaces (`forbidden`)" in report
    assert "what holds them up:** `old`" in report
    assert "leaves 3 groups out" in report


def test_long_lists_are_cut_with_a_count():
    report = orphan_report(large_plan(1200), "md")
    assert len(tables(report)[0]) == 50
    assert "… and 1,150 more." in report
    assert "and 290 more" in report


@pytest.mark.parametrize("filler", ["|", "`", "🙂"])
def test_the_worst_input_stays_far_below_a_mebibyte(filler):
    long = filler * 600
    keys = [f"{long}{n}" for n in range(12)]

    def facts(name: str) -> dict:
        return {
            "policy": name,
            "reason": name,
            "detail": long,
            "namespace_terminating": True,
            "monthly_cost": 1e15,
            "labels": dict.fromkeys(keys, name),
            "holds": {"devices": dict.fromkeys(keys, 1)},
            "objects": [failed_pod(name, name, 1, long)],
        }

    groups = [
        group(f"{long}{n}", f"{long}{n}", state, **facts(f"{long}{n}"))
        for n in range(150)
        for state in ("orphaned", "active")
    ]
    policies = [{"name": f"{long}{n}", "preset": long, "namespaces": keys} for n in range(150)]
    explanations = [dict.fromkeys(("object", "group", "state", "detail"), long)] * 150
    plan = with_facts(
        groups,
        policies,
        keys,
        explanations=explanations,
        cluster={"server": long},
        unlisted=[{"namespace": long, "kind": long, "reason": long}] * 150,
    )
    result = result_of(long * 500, errors=[row(each, 0, message=long) for each in groups])
    fleet = {f"{long[:60]}{n}": host_of(plan, result, long) for n in range(150)}
    assert len(orphan_report(plan, "md", result, name=long).encode()) < 2**19
    assert len(orphan_index(fleet, "md").encode()) < 2**18


@pytest.mark.parametrize("text", [HOSTILE, "`" * 150 + "<b>", "]: x"])
def test_hostile_text_stays_inside_code_spans(text):
    assert list(map(outside_code, documents(text))) == list(map(outside_code, documents("plain")))


@settings(max_examples=150, deadline=None, database=None, derandomize=True)
@given(st.text("`|\\[]()<>*_@&!$ \na", min_size=1, max_size=12).filter(str.strip))
def test_any_punctuation_stays_inside_code_spans(text):
    assume(text != "*")  # As a namespace, that is put into words.
    assert list(map(outside_code, documents(text))) == list(map(outside_code, documents("plain")))


def test_hostile_text_reads_as_it_was_written():
    _left, [explained], _teams, [orphan], _policies = tables(documents(HOSTILE)[0])
    assert [*explained[:2], orphan[0], *orphan[3:5]] == [HOSTILE] * 5
    assert orphan[1:3] == [HOSTILE[:63] + "…"] * 2


def test_the_index_names_failed_hosts_first_and_links_every_host():
    fleet = {
        "quiet": host_of(plan_of([])),
        "arn:aws/east (1)": host_of(PLAN, CLEAN_RESULT),
        "half": host_of(plan_of([DONE]), FAILED_RESULT, "1 writes failed."),
        "dead": {"error": "Connection refused", "summary": None},
    }
    index = orphan_index(fleet, "md")
    failed, scanned = tables(index)
    assert index.startswith("## 2 of 4 hosts failed; 4 orphaned groups in 3 clusters\n")
    assert failed == [["dead", "Connection refused"], ["half", "1 writes failed."]]
    assert [(line[0], line[4], line[6]) for line in scanned] == [
        ("arn:aws/east (1)", "3", "3 objects deleted"),
        ("half", "1", "Failed. 3 objects deleted, 1 blocked, 1 failed"),
        ("quiet", "0", "report only"),
    ]
    links = {link.get("href") for link in parsed(index).iter("a")}
    assert links == {"dead.md", "half.md", "quiet.md", "arn%3Aaws_east%20%281%29.md"}
    assert "**Result:** 6 objects deleted, 1 blocked, 1 failed" in index
    assert "CPU cores: 31.5 · Memory: 4.5 GiB · Node ports: 3 · Devices: `nvidia.com/gpu` 6" in index


def test_a_fleet_that_failed_altogether_is_not_called_clean():
    assert orphan_index({"dead": {"error": ""}}, "md").startswith("## 1 of 1 host failed\n")


def test_policies_teams_and_prices():
    report = orphan_report(TEAMS_PLAN, "md")
    explanations, teams, orphans, others, policies = tables(report)
    gpus = "2 nvidia.com/gpu, 8 CPU, 64 GiB memory"
    assert explanations[1] == ["ci/Pod/typo", "", "", "not_found: It does not exist"]
    assert teams == [
        ["vision", "1", "2d2h", gpus, "4,200.00"],
        ["web", "1", "2d1h", "100 GiB storage", "10.50"],
        ["(none)", "1", "3h", "", ""],
    ]
    assert orphans[1] == [
        *("ci/oom", "rest", "web", "finished", "Failed 2d ago", "OOMKilled, exit 137, on node-1"),
        *("2d1h", "100 GiB storage", "10.50", "2 to delete"),
    ]
    assert others[0][-4:] == ["in 50m", "1 load balancer", "18.00", "3 to keep"]
    assert policies[0] == ["training", "dstack", "namespaces ml-*; selectors app=dstack"]
    assert "Storage: 100 GiB · Devices: `nvidia.com/gpu` 2 · Monthly cost: 4,210.50" in report


def test_one_policy_and_nothing_held_add_no_column():
    assert "| Group | Reason | Why | Age | Objects |" in orphan_report(with_facts([STRAY], [{"name": "rest"}]), "md")
