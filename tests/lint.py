"""Runs Ansible's own linters on a copy of the checkout, in the folder layout that they insist on."""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.harness.ansible import ROOT, Ansible

# The other sanity tests download their own dependencies.
OFFLINE_SANITY_TESTS = (
    "action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames "
    "no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six"
)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        ansible = Ansible(Path(folder), link_checkout=False)
        copy = ansible.collections / "ansible_collections" / "kubesweep" / "orphans"
        shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".git", ".*_cache", "*venv*", "__pycache__"))
        ansible.folder = copy
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        commands = [
            ["ansible-lint", "--offline", "--strict", "--profile=production"],
            ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--validate-collection-refs=self", "."],
            [
                "ansible-test",
                "sanity",
                "--local",
                f"--python={python}",
                *(f"--test={name}" for name in OFFLINE_SANITY_TESTS.split()),
            ],
        ]
        status = 0
        for command in commands:
            run = ansible.run(*command)
            print(f"{command[0]}: exit status {run.status}\n{run.output}")
            status = status or run.status
        return status


sys.exit(main())
