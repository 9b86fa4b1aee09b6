import secrets
from pathlib import Path

import pytest

from tests.harness.ansible import Ansible
from tests.harness.control_plane import ControlPlane
from tests.harness.scene import Scene


@pytest.fixture(scope="session")
def plane():
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "Use `make test-real`, which keeps these programs off the network."
    with ControlPlane(audit=False) as started, started.controllers("garbagecollector"):
        yield started


@pytest.fixture
def scene(plane):
    return Scene(plane.api, f"test-{secrets.token_hex(4)}")


@pytest.fixture
def kubeconfig(plane, scene):
    return plane.kubeconfig("admin", scene.namespace)


@pytest.fixture
def ansible(kubeconfig, tmp_path):
    (tmp_path / "ansible").mkdir()
    return Ansible(tmp_path / "ansible", kubeconfig)
