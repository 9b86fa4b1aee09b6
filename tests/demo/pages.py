"""Reads the manual's pages, and follows one as a reader would: saves its files, and types its commands."""

import re
import subprocess
from dataclasses import dataclass

from tests.harness.ansible import ROOT, Ansible

from .shell import shell_setup

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A duration after "is" repeats a setting, and has to be as shown.
_AGE = re.compile(r"(?<!is )\b(\d+[dhms])+\b")


def blocks(text: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def sections(text: str) -> dict[str, str]:
    return dict(re.findall(r"^## (.*?)\n(.*?)(?=^## |\Z)", text, re.M | re.S))


@dataclass
class Step:
    command: str
    shown: str


def steps(text: str) -> list[Step]:
    """Each command of the console blocks, with the output that follows it."""
    step = re.compile(r"^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)", re.M | re.S)
    return [Step(*found) for block in blocks(text, "console") for found in step.findall(block)]


def is_excerpt(shown: str, printed: str) -> bool:
    """But for ages and spacing. `...` on a line of its own stands for any lines, and elsewhere for part of one."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else ".*".join(re.escape(part.strip()) for part in line.split("...")) + r"\n"
        for line in _lines(shown)
    )
    return bool(re.fullmatch(pattern, "".join(f"{line}\n" for line in _lines(printed))))


def _lines(text: str) -> list[str]:
    return [_AGE.sub("AGE", " ".join(line.split())) for line in text.splitlines() if line.strip()]


class Reader:
    """Has pasted the sandbox's lines into a terminal."""

    def __init__(self, ansible: Ansible) -> None:
        self.folder = ansible.folder
        self.environment = dict(ansible.environment)
        self.setup = shell_setup(ansible)

    def save_files(self, text: str) -> None:
        """A YAML block whose first line is a file's name."""
        for block in blocks(text, "yaml"):
            if name := re.match(r"# (\S+\.yml)\n", block):
                (self.folder / name[1]).write_text(block)

    def type(self, command: str) -> subprocess.CompletedProcess:
        return subprocess.run(
            ["sh", "-ec", "\n".join([*self.setup, command])],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
            check=False,
        )

    def take(self, step: Step) -> None:
        done = self.type(step.command)
        if done.returncode or not is_excerpt(step.shown, done.stdout):
            raise AssertionError(f"$ {step.command}\nThe page shows:\n{step.shown}\nIt printed:\n{done.stdout}")

    def follow(self, text: str) -> None:
        self.save_files(text)
        for step in steps(text):
            self.take(step)
