"""Regenerates docs/report.png from an audit of the demo's cluster: python -m tests.browser.screenshot"""

import yaml

from plugins.filter.orphan_report import orphan_report
from tests.browser.chromium import chromium
from tests.demo.mess import make_mess
from tests.demo.teams import POLICY_FILE
from tests.harness.ansible import ROOT, Ansible, scan_task
from tests.harness.control_plane import ControlPlane

SCAN = {name.removeprefix("k8s_orphans_"): value for name, value in yaml.safe_load(POLICY_FILE).items()}
SCAN |= {"audit": True, "min_age": "0s"}  # Creation times cannot be back-dated.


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
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
