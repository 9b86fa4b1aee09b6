"""etcd, kube-apiserver, kube-controller-manager and kubectl, from a folder that the user names or from conda-forge."""

import asyncio
import fcntl
import os
import sys
from functools import cache
from pathlib import Path

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kubectl")
KUBERNETES_VERSION = os.environ.get("KUBERNETES_VERSION", "1.34.3")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubesweep"


def program(name: str) -> Path:
    path = _folder() / name
    if not path.is_file():
        raise RuntimeError(f"{path} is missing; KUBEBUILDER_ASSETS must hold {', '.join(PROGRAMS)}")
    return path


@cache
def _folder() -> Path:
    if named := os.environ.get("KUBEBUILDER_ASSETS"):
        return Path(named).resolve()
    prefix = CACHE / f"kubernetes-{KUBERNETES_VERSION}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "download.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            print(f"Fetching etcd and Kubernetes {KUBERNETES_VERSION} into {prefix}", file=sys.stderr)
            asyncio.run(_install(prefix))
            (prefix / "complete").touch()
    return prefix / "bin"


async def _install(prefix: Path) -> None:
    import rattler  # noqa: PLC0415 - needed only for the first run

    specs = ["etcd", f"kubernetes-server=={KUBERNETES_VERSION}", f"kubernetes-client=={KUBERNETES_VERSION}"]
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    print(_folder(), flush=True)
    os._exit(0)  # The library's threads can crash an interpreter that is shutting down.
