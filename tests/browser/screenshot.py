"""Regenerates docs/report.png from a scan of the demo's cluster: python -m tests.browser.screenshot"""

from plugins.filter.orphan_report import orphan_report
from tests.browser.chromium import chromium
from tests.demo.mess import LIVE_RUNS, RUNNING_BUILD, make_mess
from tests.harness.ansible import ROOT, Ansible, scan_task
from tests.harness.control_plane import HAS_DEVICE_CLAIMS, ControlPlane

SCAN = {
    "preset": "any",
    "all_namespaces": True,
    "group_by": ["app.kubernetes.io/instance"],
    "kinds": ["Service", "Secret", "Ingress", *(["ResourceClaim"] if HAS_DEVICE_CLAIMS else [])],
    "release_claims": HAS_DEVICE_CLAIMS,
    "max_finished": 4,
    "active_ids": [
        *LIVE_RUNS.values(),
        *("dstack-main-ssh-jump-pod", "stream-driver", "armada-01jrisk1-0", f"buildkite-{RUNNING_BUILD}"),
    ],
    "min_age": 0,  # Creation times cannot be back-dated.
}


def demo_plan() -> dict:
    with ControlPlane(audit=False) as plane:
        make_mess(plane.api)
        (plane.folder / "home").mkdir()
        [scan] = Ansible(plane.folder / "home", plane.kubeconfig()).results([scan_task(**SCAN)])
    return scan.plan


def main() -> None:
    html = orphan_report(demo_plan(), "html", name="demo")
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 960})
        page.set_content(html)
        page.locator(".toggle", has_text="k3v9x2ab").click()
        page.evaluate("scrollTo(0, 0)")
        page.mouse.move(0, 0)
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
