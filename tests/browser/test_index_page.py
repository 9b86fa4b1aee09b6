from playwright.sync_api import expect

from plugins.filter.orphan_index import orphan_index
from plugins.filter.orphan_report import orphan_report
from tests.unit.plugin_utils.reports.samples import CLEAN_RESULT, HOSTILE, PLAN, everywhere, host_of, plan_of


def test_failed_hosts_come_first_and_then_those_with_most_orphans(show):
    fleet = {"a-quiet": host_of(plan_of([])), "busy": host_of(PLAN, CLEAN_RESULT), "dead": {"error": "refused"}}
    page = show(orphan_index(fleet, "html"))
    expect(page.get_by_role("heading", level=1)).to_have_text("1 of 3 hosts failed; 3 orphaned groups in 2 clusters")
    expect(page.get_by_role("link")).to_have_text(["dead", "busy", "a-quiet"])
    expect(page.get_by_label("Failed hosts")).to_contain_text("dead refused")
    expect(page.get_by_role("row", name="busy")).to_contain_text("3 objects deleted")


def test_an_awkward_host_name_links_to_the_file_beside_the_index(show, tmp_path):
    name = 'javascript:a/../b #1?"50%"'
    (tmp_path / f"{name.replace('/', '_')}.html").write_text(orphan_report(PLAN, "html", name=name), encoding="utf-8")
    page = show(orphan_index({name: host_of(PLAN)}, "html"))
    page.get_by_role("link").click()
    expect(page.locator(".eyebrow span")).to_have_text(name)


def test_hostile_text_stays_text(show):
    page = show(orphan_index({HOSTILE: host_of(*everywhere(HOSTILE), HOSTILE)}, "html"))
    expect(page.locator(".note.error")).to_have_text(f"{HOSTILE} {HOSTILE}")
    expect(page.locator("script, img")).to_have_count(0)
