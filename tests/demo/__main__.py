"""`make demo` and `make sandbox`."""

import argparse
import json
import shlex
import signal
import sys
from contextlib import suppress

from tests.harness.ansible import BIN, Ansible
from tests.harness.binaries import program
from tests.harness.control_plane import HAS_DEVICE_CLAIMS, ControlPlane

from .mess import CANCELLED_BUILD, make_mess

# Kubernetes does not let a demo back-date an object's creation, so podless groups need min_age=0 here.
DSTACK = ("k8s_orphans_preset=dstack", "k8s_orphans_namespaces=dstack", "k8s_orphans_scan_options=min_age=0")


def _system(preset: str, namespace: str, **options: object) -> tuple[str, ...]:
    return (
        f"k8s_orphans_preset={preset}",
        f"k8s_orphans_namespaces={namespace}",
        json.dumps({"k8s_orphans_scan_options": options}),
    )


STEPS = [
    ("Report what dstack left. Nothing changes.", "report", DSTACK, 0),
    ("Clean it up: changed=1.", "cleanup", DSTACK, 1),
    ("Clean up again: changed=0.", "cleanup", DSTACK, 0),
    (
        "Cap Armada's finished pods: the noisy queue pays.",
        "cleanup",
        _system("armada", "armada", succeeded_ttl="1h", max_finished=3),
        1,
    ),
    (
        "Remove a cancelled Buildkite job.",
        "cleanup",
        _system("buildkite", "buildkite", cancelled_ids=[CANCELLED_BUILD]),
        1,
    ),
]
if HAS_DEVICE_CLAIMS:
    STEPS.append(
        (
            "Free a GPU that a dead pod holds.",
            "cleanup",
            _system("any", "research", kinds=["ResourceClaim"], release_claims=True),
            1,
        )
    )


def _command(playbook: str, variables: tuple[str, ...]) -> list[str]:
    return ["ansible-playbook", f"kubesweep.orphans.{playbook}", *(word for pair in variables for word in ("-e", pair))]


def demo(plane: ControlPlane, ansible: Ansible) -> None:
    for headline, playbook, variables, changes in STEPS:
        command = _command(playbook, variables)
        print(f"\n\n### {headline}\n$ {shlex.join(command)}", flush=True)
        run = ansible.run(*command, env={"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"})
        print(run.output.rstrip())
        if run.status or run.recap()["changed"] != changes:
            sys.exit("The demo did not go as it should.")
    print("\n\n### What is left of dstack: its jump pod, the running job, a recent failure and a marked one.")
    print(plane.kubectl("get", "pods,services,secrets", "--namespace=dstack", "--output=name"))


def sandbox(ansible: Ansible) -> None:
    variables = {name: ansible.environment[name] for name in ("KUBECONFIG", "ANSIBLE_COLLECTIONS_PATH")}
    print("\nThe sandbox is running. In another terminal:\n")
    for name, value in variables.items():
        print(f"  export {name}={shlex.quote(value)}")
    print(f"  export PATH={shlex.quote(str(BIN))}:{shlex.quote(str(program('kubectl').parent))}:$PATH")
    print(
        "  unset K8S_AUTH_HOST K8S_AUTH_KUBECONFIG K8S_AUTH_CONTEXT K8S_AUTH_API_KEY  # they would outrank KUBECONFIG\n"
    )
    print("  kubectl get pods --all-namespaces")
    for playbook in ("report", "cleanup"):
        print(f"  {shlex.join(_command(playbook, DSTACK))}")
    print("\nPress Ctrl-C here to stop it and remove its files.", flush=True)
    signal.pause()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sandbox", action="store_true", help="leave the cluster running instead of cleaning it")
    arguments = parser.parse_args()
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    print("Starting etcd and kube-apiserver on loopback, and making a mess.", flush=True)
    with suppress(KeyboardInterrupt), ControlPlane(audit=False) as plane:
        make_mess(plane.api)
        (plane.folder / "home").mkdir()
        ansible = Ansible(plane.folder / "home", plane.kubeconfig())
        if arguments.sandbox:
            sandbox(ansible)
        else:
            demo(plane, ansible)
    print("The cluster is stopped.")


main()
