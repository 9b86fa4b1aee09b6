"""How soon the event source tells of a pod's end, what it costs while idle, and whether its memory grows."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import psutil

from tests.harness.ansible import Ansible
from tests.harness.control_plane import ControlPlane
from tests.harness.event_source import event_source
from tests.harness.scene import Scene

from .seeding import seed

BYSTANDERS, JOBS, ROUNDS, RETENTION = 2000, 10_000, 3, 12
OPTIONS = {
    "label_selectors": ["job"],
    "group_by": ["job"],
    "succeeded_ttl": f"{RETENTION}s",
    "delete_on_finish": ["Service"],
}


def delays(scene, ansible, source, number):
    """The cleanup is started as the rulebook starts it."""
    name = f"timed-{number}"
    scene.pod(name, "Running", labels={"job": name})
    scene.service(name, {"job": name}, labels={"job": name})
    time.sleep(5)  # Events that follow closely are spaced out.
    pod = scene.set_phase(name, "Succeeded")
    ended, event = time.time(), source.next()
    playbook = ansible.start("ansible-playbook", "kubesweep.orphans.cleanup", "-e", f"@{variables(ansible, event)}")
    with playbook:
        while scene.get("Service", name):
            time.sleep(0.05)
        freed = time.time()
        playbook.communicate()
    while not (due := source.next())["summary"]["orphaned"]:
        continue
    scene.delete("Pod", name)
    finish = pod["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"].replace("Z", "+00:00")
    return (
        event["received"] - ended,
        freed - ended,
        due["received"] - datetime.fromisoformat(finish).timestamp() - RETENTION,
    )


def variables(ansible, event):
    return ansible.write_json({"k8s_orphans_scan_options": OPTIONS, "k8s_orphans_only_namespaces": event["namespaces"]})


def churn(scene, numbers):
    def live(number):
        scene.pod(f"brief-{number}", "Succeeded", 0, labels={"job": f"brief-{number}"})
        scene.delete("Pod", f"brief-{number}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(live, numbers))


def report(_repeats):
    with ControlPlane() as plane:
        scene = Scene(plane.api, "bench")
        (plane.folder / "home").mkdir()
        ansible = Ansible(plane.folder / "home", plane.kubeconfig(namespace="bench"))
        seed([scene], BYSTANDERS, running_share=1)
        scene.pod("first", labels={"job": "first"})
        with event_source(ansible, **OPTIONS) as source:
            source.next()
            scene.delete("Pod", "first")
            process, requests = psutil.Process(source.process.pid), len(plane.audit())
            used = sum(process.cpu_times()[:2])
            time.sleep(60)
            lists = sum(event["verb"] == "list" for event in plane.audit()[requests:])
            print(f"\n| Beside {BYSTANDERS:,} running groups | Measured |\n|---|--:|")
            used = sum(process.cpu_times()[:2]) - used
            print(f"| Lists, and seconds of processor time, in an idle minute | {lists}, {used:.1f} |")
            names = (
                "a pod's end to its event",
                "a pod's end until its Service has gone",
                "a retention's end to its event",
            )
            for name, seconds in zip(
                names, zip(*(delays(scene, ansible, source, n) for n in range(ROUNDS)), strict=True), strict=True
            ):
                print(f"| Seconds from {name}, at most | {max(seconds):.1f} |", flush=True)
            sizes = []
            for start in range(0, JOBS, JOBS // 4):
                churn(scene, range(start, start + JOBS // 4))
                sizes.append(f"{process.memory_info().rss / 2**20:.0f}")
            print(f"| MB after each quarter of {JOBS:,} jobs | {', '.join(sizes)} |", flush=True)
