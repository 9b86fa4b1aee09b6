"""Order, waiting and the second look."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.plans import actions, verdicts
from tests.harness.scene import ago, dstack_labels, dstack_objects
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.usefixtures("both_delete_paths")

ON_NODE = {"nodeName": "node-1"}
HOLD = ["example.com/hold"]
SCAN = scan_task(preset="dstack")
SCAN_INACTIVE = scan_task(preset="dstack", min_age=0, active_ids=[], allow_no_active=True)
LISTS = ("deleted", "released", "absent", "terminating", "kept", "blocked", "errors")


def companions(name):
    return dstack_objects(name) - {f"Pod/{name}"}


@pytest.mark.parametrize(
    ("wait_for", "blocked", "terminating"),
    [("gone", dstack_objects("held"), set()), ("stopped", set(), {"Pod/held"}), ("none", set(), {"Pod/held"})],
)
def test_a_finalizer_holds_only_its_own_group_and_check_mode_foresees_it(
    scene, ansible, wait_for, blocked, terminating
):
    scene.dstack_job("held", spec=ON_NODE, finalizers=HOLD)
    scene.dstack_job("free")
    delete = delete_task(wait_for=wait_for, wait_timeout="1s")

    _, predicted, result, again = ansible.results([SCAN, {**delete, "check_mode": True}, delete, delete])

    assert (result["changed"], result["failed"]) == (True, bool(blocked))
    assert (result.names("blocked"), result.names("terminating")) == (blocked, terminating)
    assert result.names("deleted") == dstack_objects("held", "free") - blocked - terminating
    pod = (result["blocked"] or result["terminating"])[0]
    assert (pod["finalizers"], pod["node"]) == (HOLD, "node-1")
    assert scene.names() == blocked | terminating
    assert [predicted[name] for name in LISTS] == [result[name] for name in LISTS]
    assert not again["changed"]
    assert again.names("absent") == result.names("deleted")


def test_companions_wait_for_a_slow_pod_and_other_groups_do_not(plane, scene, ansible):
    scene.dstack_job("slow", "Running", spec=ON_NODE)
    scene.dstack_job("quick")

    def kubelet():
        scene.wait_until_terminating("slow")
        wait_until(lambda: not scene.names() & dstack_objects("quick"), "the quick group to go")
        wait_until((ansible.folder / "progress").read_text, "a line of progress")
        held = scene.names()
        scene.stop_pod("slow")
        return held

    with ThreadPoolExecutor() as pool:
        held = pool.submit(kubelet)
        _, result = ansible.results([SCAN_INACTIVE, delete_task(progress_file=ansible.folder / "progress")])

    assert held.result() == dstack_objects("slow")
    assert result.names("deleted") == dstack_objects("slow", "quick")
    assert scene.names() == set()
    assert (ansible.folder / "progress").read_text().startswith("3 of 6 objects done")
    request = next(event for event in plane.writes(scene.namespace) if event["objectRef"]["name"] == "slow")
    assert request["requestObject"]["preconditions"].keys() == {"uid", "resourceVersion"}


def test_a_pod_that_never_stops(plane, scene, ansible):
    scene.dstack_job("hung", "Running", spec=ON_NODE)
    scene.pod("bare", "Running", spec=ON_NODE, labels=dstack_labels("bare"))

    _, warned, later, not_stopped, regardless = ansible.results(
        [
            SCAN_INACTIVE,
            delete_task(wait_timeout=4, on_blocked="warn"),
            scan_task(preset="dstack", min_age=0),
            delete_task(wait_for="stopped", wait_timeout=0),
            delete_task(wait_for="none"),
        ]
    )

    assert not warned["failed"]
    assert warned.reasons("blocked") == {"Pod/hung": "wait_timeout", **dict.fromkeys(companions("hung"), "held")}
    assert warned.names("terminating") == {"Pod/bare"}
    assert "[localhost] 0 of 4 objects done, 0/s; waiting for 2 pods to stop" in warned.output
    assert set(verdicts(later.plan).values()) == {"terminating terminating"}
    assert actions(later.plan) == {
        "Pod/hung": "wait",
        "Pod/bare": "wait",
        **dict.fromkeys(companions("hung"), "delete podless"),
    }
    assert (not_stopped["failed"], not_stopped["changed"]) == (True, False)
    assert regardless.names("deleted") == companions("hung")
    assert [event["objectRef"]["resource"] for event in plane.writes(scene.namespace)].count("pods") == 2


def test_an_overdue_pod_is_not_waited_for_again(scene, ansible, proxy):
    scene.dstack_job("held", finalizers=HOLD)
    scene.delete("Pod", "held")
    due = scene.get("Pod", "held")["metadata"]["deletionTimestamp"]
    wait_until(lambda: ago(3) > due, "the pod to be overdue")

    _, result = ansible.results([scan_task(preset="dstack", min_age=0), delete_task(wait_timeout=2)])

    assert result.names("blocked") == dstack_objects("held")
    assert sum("/pods" in request.path and not request.is_watch for request in proxy.requests) == 2
    assert "waiting for" not in result.output


def test_what_changes_between_scan_and_delete(scene, ansible):
    names = ("namesake", "new-secret", "joined", "marked", "relabelled", "used", "gone")
    for name in names:
        scene.dstack_job(name)
    (scan,) = ansible.results([SCAN])
    scene.delete("Pod", "namesake")
    scene.pod("namesake", labels=dstack_labels("namesake"))
    scene.delete("Secret", "new-secret-registry-auth")
    scene.secret("new-secret-registry-auth", labels=dstack_labels("new-secret"))
    scene.pod("retry", "Pending", labels=dstack_labels("joined"))
    scene.patch("Pod", "marked", {"metadata": {"annotations": {"kubesweep/keep": "true"}}})
    scene.patch("Pod", "relabelled", {"metadata": {"labels": None}})
    scene.pod("borrower", "Pending", spec={"imagePullSecrets": [{"name": "used-registry-auth"}]})
    scene.delete("Pod", "gone")

    (result,) = ansible.results([delete_task(scan.plan)])

    assert result.reasons("kept") == {
        **dict.fromkeys(dstack_objects("namesake"), "replaced"),
        "Secret/new-secret-registry-auth": "replaced",
        **dict.fromkeys(dstack_objects("joined"), "new_pod"),
        **dict.fromkeys(dstack_objects("marked"), "marked"),
        **dict.fromkeys(dstack_objects("relabelled"), "relabelled"),
        "Secret/used-registry-auth": "in_use",
    }
    assert result.names("absent") == {"Pod/gone"}
    assert scene.names() == result.names("kept") | {"Pod/retry", "Pod/borrower"}


def test_the_uid_precondition_saves_a_namesake_that_no_look_could_see(scene, ansible, proxy):
    scene.dstack_job("a")
    scene.dstack_job("b")
    proxy.before("DELETE .*/pods/a", lambda: (scene.delete("Pod", "a"), scene.pod("a", "Running")))
    proxy.before(
        "DELETE .*/secrets/b-", lambda: (scene.delete("Secret", "b-registry-auth"), scene.secret("b-registry-auth"))
    )

    _, result = ansible.results([SCAN, delete_task()])

    assert result.reasons("kept") == dict.fromkeys({*dstack_objects("a"), "Secret/b-registry-auth"}, "replaced")
    assert scene.names() == result.names("kept")


def test_a_pod_that_changes_under_the_delete_is_judged_again(scene, ansible, proxy):
    scene.dstack_job("harmless", "Running")
    scene.dstack_job("marked", "Running")
    scene.dstack_job("rescued", "Running")
    proxy.before("DELETE .*/pods/rescued", lambda: scene.patch("Pod", "rescued", {"metadata": {"labels": None}}))
    proxy.before(
        "DELETE .*/pods/harmless", lambda: scene.patch("Pod", "harmless", {"metadata": {"labels": {"a": "b"}}})
    )
    proxy.before(
        "DELETE .*/pods/marked",
        lambda: scene.patch("Pod", "marked", {"metadata": {"labels": {"kubesweep/keep": "true"}}}),
    )

    _, result = ansible.results([SCAN_INACTIVE, delete_task()])

    assert result.names("deleted") == dstack_objects("harmless")
    assert result.reasons("kept") == {
        **dict.fromkeys(dstack_objects("marked"), "marked"),
        **dict.fromkeys(dstack_objects("rescued"), "relabelled"),
    }


def test_it_looks_again_after_the_wait(scene, ansible):
    scene.dstack_job("slow", "Running", spec=ON_NODE)

    def meanwhile():
        scene.wait_until_terminating("slow")
        scene.patch("Service", "slow-service", {"metadata": {"labels": {"kubesweep/keep": "true"}}})
        scene.stop_pod("slow")

    with ThreadPoolExecutor() as pool:
        changed = pool.submit(meanwhile)
        _, result = ansible.results([SCAN_INACTIVE, delete_task()])
        changed.result()

    assert result.reasons("kept") == {"Service/slow-service": "marked"}
    assert scene.names() == {"Service/slow-service"}


def test_a_pod_that_arrives_in_a_long_run_saves_what_it_uses(scene, ansible, proxy):
    scene.dstack_job("a")
    scene.dstack_job("b")

    def arrive_and_dawdle():
        scene.pod(
            "borrower", "Pending", spec={"imagePullSecrets": [{"name": "b-registry-auth"}, {"name": "a-registry-auth"}]}
        )
        started = ago(0)
        wait_until(lambda: ago(1) > started, "the last look to grow old")

    proxy.before("DELETE .*/services/", arrive_and_dawdle)

    _, result = ansible.results([SCAN, delete_task(concurrency=1)])

    assert set(result.reasons("kept").values()) == {"in_use"}
    assert len(scene.names("Secret")) == 1


def test_a_planned_pod_that_is_still_there_keeps_what_it_borrows(scene, ansible):
    scene.dstack_job("lender")
    scene.dstack_job("hung", "Running", spec={**ON_NODE, "imagePullSecrets": [{"name": "lender-registry-auth"}]})

    scan, result = ansible.results([SCAN_INACTIVE, delete_task(wait_for="none")])

    assert actions(scan.plan)["Secret/lender-registry-auth"] == "delete"
    assert result.reasons("kept") == {"Secret/lender-registry-auth": "in_use"}


def test_narrowing_and_bounds(plane, scene, ansible):
    for age, name in enumerate(("young", "middle", "old", "oldest"), start=2):
        scene.dstack_job(name, age=age * 3600)
    scene.dstack_job("running", "Running")

    _, too_many, too_large, unknown, none, named, limited = ansible.results(
        [
            SCAN,
            delete_task(max_groups=3),
            delete_task(max_percent=79),
            delete_task(groups=[f"{scene.namespace}/young", "young"]),
            delete_task(groups=[]),
            delete_task(groups=[f"{scene.namespace}/young", f"{scene.namespace}/running"], max_percent=20),
            delete_task(limit=2, max_groups=2),
        ]
    )

    assert "changes 4 groups, and max_groups is 3" in too_many["msg"]
    assert "4 of 5 groups (80.0%), and max_percent is 79" in too_large["msg"]
    assert "no group 'young'" in unknown["msg"]
    assert (none["failed"], none["changed"]) == (False, False)
    assert named.names("deleted") == dstack_objects("young")
    assert limited.names("deleted") == dstack_objects("old", "oldest")
    assert limited.reasons("kept") == dict.fromkeys(dstack_objects("middle"), "deferred")
    assert limited.names("absent") == dstack_objects("young")
    assert len(plane.writes(scene.namespace)) == 9
