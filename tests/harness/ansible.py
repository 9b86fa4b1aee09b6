"""Runs the real ansible-playbook on this checkout, cut off from the user's configuration and clusters."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
_HURRIED = Path(__file__).with_name("hurried.py")
_DELETE = "kubesweep.orphans.k8s_orphan_delete"
_AMBIENT = re.compile(r"ANSIBLE_|COLUMNS$|K8S_AUTH_|KUBECONFIG$|KUBERNETES_SERVICE_|(https?|all|no)_proxy$", re.I)


@dataclass
class Run:
    status: int
    output: str

    @property
    def unwrapped(self) -> str:
        """The output with each indented line joined to the one before."""
        return re.sub(r"\n +", " ", self.output)

    def recap(self, host: str = "localhost") -> dict[str, int]:
        line = re.findall(rf"^{re.escape(host)} +: (ok=.*)$", self.output, re.M)[-1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)", line)}


class Ansible:
    """`folder` is the home and the working folder of each run."""

    def __init__(self, folder: Path, kubeconfig: Path | None = None, *, link_checkout: bool = True) -> None:
        self.folder = folder
        self.playbook_arguments: list[str] = []  # for every ansible-playbook
        self.delete_variables: dict = {}  # for every delete task
        self.open_files: int | None = None  # a lower limit for every run
        self._is_hurried = False
        self.collections = folder / "collections"
        if link_checkout:
            link = self.collections / "ansible_collections" / "kubesweep" / "orphans"
            link.parent.mkdir(parents=True)
            link.symlink_to(ROOT)
        (folder / "ansible.cfg").touch()
        self.environment = {name: value for name, value in os.environ.items() if not _AMBIENT.match(name)} | {
            "HOME": str(folder),
            "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}",
            "LC_ALL": "C.UTF-8",
            # ansible-core 2.22 imports a name that cryptography has deprecated, and the warning would lead all output.
            "PYTHONWARNINGS": "ignore:::ansible._internal._ssh._ssh_agent",
            "ANSIBLE_CONFIG": str(folder / "ansible.cfg"),
            "ANSIBLE_COLLECTIONS_PATH": str(self.collections),
            "ANSIBLE_REMOTE_TMP": str(folder / "tmp"),
            "ANSIBLE_ASYNC_DIR": str(folder / "async"),
            "ANSIBLE_LOCALHOST_WARNING": "false",
            "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        }
        if kubeconfig:
            self.environment["KUBECONFIG"] = str(kubeconfig)

    def hurry(self) -> None:
        """For tests, where nothing is measured: spare the processor Ansible's garbage collection and busy waiting."""
        self._is_hurried = True
        (self.folder / "ansible.cfg").write_text("[defaults]\ninternal_poll_interval = 0.005\n")

    def start(self, tool: str, *arguments: object, env: dict | None = None, **options: object) -> subprocess.Popen:
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        command = [sys.executable, *([_HURRIED] if self._is_hurried else []), BIN / tool, *map(str, arguments)]
        command += self.playbook_arguments if tool == "ansible-playbook" else []
        if self.open_files:
            command = ["sh", "-c", f'ulimit -n {self.open_files} && exec "$@"', "sh", *command]
        environment = self.environment | {name: str(value) for name, value in (env or {}).items()}
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=subprocess.DEVNULL, text=True, **options
        )

    def run(self, tool: str, *arguments: object, env: dict | None = None) -> Run:
        with self.start(tool, *arguments, env=env) as process:
            try:
                output = process.communicate(timeout=900)[0]
            finally:
                process.kill()
        return Run(process.returncode, output)

    def processes(self) -> list[int]:
        """Of the runs under way. Ansible's workers leave their parent's process group, but not its home."""
        return [
            process.pid
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get("HOME") == str(self.folder)
        ]

    def playbook(self, name: str, *arguments: object, env: dict | None = None, **variables: object) -> Run:
        """One of the collection's playbooks. Keyword arguments are role variables without their prefix."""
        extra = self.write_json({f"k8s_orphans_{key}": value for key, value in variables.items()})
        return self.run("ansible-playbook", f"kubesweep.orphans.{name}", "-e", f"@{extra}", *arguments, env=env)

    def write_json(self, document: object) -> Path:
        descriptor, name = tempfile.mkstemp(suffix=".json", dir=self.folder)
        with open(descriptor, "w") as file:
            json.dump(document, file, default=str)
        return Path(name)

    def write_play(self, tasks: list[dict], **keywords: object) -> Path:
        tasks = [{"vars": self.delete_variables, **task} if _DELETE in task else task for task in tasks]
        return self.write_json([{"hosts": "localhost", "gather_facts": False, "tasks": tasks, **keywords}])

    def results(self, tasks: list[dict], *arguments: object, env: dict | None = None, **keywords: object) -> list[dict]:
        """Runs all tasks in one play, past failures. Each result also has the whole run's `output`."""
        saved = self.write_json(None)
        steps = [{**task, "register": f"result{index}", "ignore_errors": True} for index, task in enumerate(tasks)]
        everything = "{{ [" + ", ".join(step["register"] for step in steps) + "] }}"
        env = {"ANSIBLE_ACTION_PLUGINS": Path(__file__).with_name("action_plugins"), **(env or {})}
        play = self.write_play([*steps, {"save_json": {"value": everything, "dest": saved}}], **keywords)
        run = self.run("ansible-playbook", play, *arguments, env=env)
        if run.status or "Traceback" in run.output:
            raise AssertionError(run.output)
        return [Result(result, run.output) for result in json.loads(saved.read_text())]


class Result(dict):
    def __init__(self, result: dict, output: str) -> None:
        super().__init__(result)
        # In one line, as ansible-core 2.16 folds warnings at spaces and hyphens.
        self.output = " ".join(output.replace("-\n", "-").split())

    @property
    def plan(self) -> dict:
        if self["failed"]:
            raise AssertionError(self["msg"])
        return self["ansible_facts"]["k8s_orphans"]

    def names(self, result_list: str) -> set[str]:
        return {f"{row['kind']}/{row['name']}" for row in self[result_list]}

    def reasons(self, result_list: str) -> dict[str, str]:
        return {f"{row['kind']}/{row['name']}": row["reason"] for row in self[result_list]}


def scan_task(**options: object) -> dict:
    return {"kubesweep.orphans.k8s_orphan_facts": options}


def delete_task(plan: object = "{{ ansible_facts['k8s_orphans'] }}", **options: object) -> dict:
    return {_DELETE: {"plan": plan, **options}}
