import pytest

from tests.harness.plans import actions, verdicts
from tests.unit.world import BY_LABEL, HOUR, ago, obj, plan_for, pod


def announced(manifest, hours_ago, notice=24, uid=None):
    uid = uid or manifest["metadata"]["uid"]
    mark = f"due={ago((hours_ago - notice) * HOUR)} rule=finished announced={ago(hours_ago * HOUR)} uid={uid}"
    manifest["metadata"]["annotations"] = {**(manifest["metadata"]["annotations"] or {}), "kubesweep/notice": mark}
    return manifest


def done(**rest):
    return pod("p", job="a", **rest)


CASES = {
    "first seen": (done(), "retained notice", "announce", 24),
    "running out": (announced(done(), 20), "retained notice", "keep", 4),
    "run out": (announced(done(), 24), "orphaned finished", "delete", None),
    "a longer one was promised": (announced(done(), 30, 48), "retained notice", "keep", 18),
    "a shorter one was": (announced(done(), 20, 1), "retained notice", "keep", 4),
    "a copy's": (announced(done(), 99, uid="other"), "retained notice", "announce", 24),
    "garbled": (done(annotations={"kubesweep/notice": "due=soon"}), "retained notice", "announce", 24),
    "recovered": (announced(pod("p", "Running", job="a"), 99), "active unfinished", "withdraw", None),
    "marked since": (announced(done(labels={"kubesweep/keep": "true"}), 99), "protected marked", "withdraw", None),
    "not selected yet": (pod("p", "Failed", HOUR, job="a"), "retained finished", "keep", 23 + 24),
}


@pytest.mark.parametrize(("manifest", "verdict", "action", "hours"), CASES.values(), ids=CASES)
def test_a_notice_from_start_to_end(manifest, verdict, action, hours):
    plan = plan_for([manifest], **BY_LABEL, notice="1d", states=[] if action != "keep" else ["retained"])

    assert (verdicts(plan), actions(plan)) == ({"a": verdict}, {"Pod/p": action})
    assert plan["groups"][0].get("due_at") == (hours and ago(-hours * HOUR))
    assert plan["summary"]["objects_to_delete"] == (action == "delete")


def test_a_member_that_joins_gets_its_own_notice():
    plan = plan_for([announced(done(), 99), obj("Secret", "s", job="a")], **BY_LABEL, notice="1d")

    assert (actions(plan), plan["groups"][0]["rule"]) == ({"Pod/p": "keep", "Secret/s": "announce"}, "finished")


def test_what_is_under_notice_still_uses_things():
    borrower = pod("p", "Running", job="a", spec={"imagePullSecrets": [{"name": "s"}]})
    manifests = [borrower, announced(obj("Secret", "s", job="b"), 99), announced(obj("Secret", "t", job="c"), 99)]

    plan = plan_for(manifests, **BY_LABEL, notice="1d", orphan_when="metadata.name")

    assert actions(plan) == {"Pod/p": "announce", "Secret/s": "keep", "Secret/t": "delete"}


def test_no_notice_is_none():
    assert actions(plan_for([done()], **BY_LABEL, notice=0)) == {"Pod/p": "delete"}
