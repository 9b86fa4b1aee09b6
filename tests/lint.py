"""Runs Ansible's own linters, offline: some on a copy of the checkout, and some on the collection built from it."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ansible_test
import yaml

from tests.harness.ansible import ROOT, Ansible, Run

# The other sanity tests download their own dependencies.
OFFLINE_SANITY_TESTS = (
    "action-plugin-docs compile empty-init ignores line-endings no-assert no-get-exception no-illegal-filenames "
    "no-smart-quotes replace-urlopen shebang symlinks use-argspec-type-path use-compat-six"
)
# So does this one, unless it is called directly.
VALIDATE_MODULES = Path(ansible_test.__file__).parent / "_util/controller/sanity/validate-modules/validate.py"
VALIDATED_PLUGINS = {"module": "plugins/modules", "lookup": "plugins/lookup"}  # It cannot check filters.
# Our modules get AnsibleModule through module_utils, where it does not look for that import.
PLUGIN_WARNING = r":\d+:\d+: W(?!missing-module-utils-basic-import )"
COLLECTION = Path("ansible_collections/kubesweep/orphans")  # The tools insist on this layout.

Checks = Iterator[tuple[str, Run]]


def copy_checkout(destination: Path) -> Path:
    ignore = shutil.ignore_patterns(".git", ".*_cache", "*venv*", "__pycache__")
    return shutil.copytree(ROOT, destination, ignore=ignore)


def run_strictly(ansible: Ansible, *arguments: object, warning: str) -> Run:
    """Runs Python with a tool that exits with 0 after a finding that matches `warning`."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=ansible.folder,
        env=ansible.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    return Run(done.returncode or int(bool(re.search(warning, done.stdout, re.M))), done.stdout)


def check_source(ansible: Ansible) -> Checks:
    ansible.folder = copy_checkout(ansible.collections / COLLECTION)
    python = f"--python={sys.version_info.major}.{sys.version_info.minor}"
    for command in (
        ["ansible-lint", "--offline", "--strict", "--profile=production"],
        ["antsibull-changelog", "lint"],
        ["antsibull-docs", "lint-collection-docs", "--plugin-docs", "--validate-collection-refs=self", "."],
        ["ansible-test", "sanity", "--local", python, *(f"--test={name}" for name in OFFLINE_SANITY_TESTS.split())],
    ):
        yield command[0], ansible.run(*command)


def check_build(ansible: Ansible) -> Checks:
    source = copy_checkout(ansible.folder / "source")
    galaxy = yaml.safe_load((source / "galaxy.yml").read_text())
    # Without a repository the importer stops before it has looked at anything else. Only this copy gets the filler.
    (source / "galaxy.yml").write_text(yaml.safe_dump({"repository": "none", **galaxy}))
    tarball = "{namespace}-{name}-{version}.tar.gz".format_map(galaxy)
    for verb, *arguments in (["build", source], ["install", "--offline", tarball]):
        run = ansible.run("ansible-galaxy", "collection", verb, *arguments)
        yield f"ansible-galaxy collection {verb}", run
        if run.status:
            return

    # check_source runs ansible-lint, with more rules than the importer would.
    ansible.environment |= {"GALAXY_IMPORTER_RUN_ANSIBLE_LINT": "false", "GALAXY_IMPORTER_LOG_LEVEL_MAIN": "WARNING"}
    yield "galaxy-importer", run_strictly(ansible, "-m", "galaxy_importer.main", tarball, warning="^(WARNING|ERROR):")

    ansible.folder = ansible.collections / COLLECTION
    options = ["--arg-spec", "--warnings", "--collection", COLLECTION, "--collection-version", galaxy["version"]]
    for plugin_type, folder in VALIDATED_PLUGINS.items():
        # A path that does not exist would pass.
        paths = [f"{folder}/{path.name}" for path in sorted((ansible.folder / folder).iterdir()) if path.is_file()]
        command = [VALIDATE_MODULES, *options, f"--plugin-type={plugin_type}", *paths]
        yield f"validate-modules {folder}", run_strictly(ansible, *command, warning=PLUGIN_WARNING)


def run_apart(checks: Callable[[Ansible], Checks]) -> list[tuple[str, Run]]:
    with tempfile.TemporaryDirectory() as folder:
        return list(checks(Ansible(Path(folder), link_checkout=False)))


def main() -> int:
    with ThreadPoolExecutor() as pool:
        runs = [named for runs in pool.map(run_apart, (check_source, check_build)) for named in runs]
    for name, run in runs:
        print(f"{name}: FAILED\n{run.output}" if run.status else f"{name}: passed")
    return int(any(run.status for _name, run in runs))


if __name__ == "__main__":
    sys.exit(main())
