import pytest

from tests.harness.plans import actions, verdicts
from tests.unit.world import BY_LABEL, HOUR, ago, batch_job, obj, plan_for, pod, service

HELD, GOES = "retained owner_retention", "orphaned finished"
EXPIRING = {"honor_expiry_markers": True}


def retain(value):
    return {"annotations": {"kubesweep/retain": value}}


def done(**fields):
    """It was created 100 hours ago, and finished 48 hours ago."""
    return pod("p", job="a", **fields)


def job(ttl, **fields):
    return batch_job("j", "Complete", job="a", spec={"template": {}, "ttlSecondsAfterFinished": ttl}, **fields)


def namespace(value):
    return obj("Namespace", "ci", namespace="", **retain(value))


CASES = {
    "a Job's TTL": ([job(49 * HOUR)], {}, HELD),
    "a TTL that has passed": ([job(48 * HOUR)], {}, GOES),
    "a TTL of zero shortens nothing": ([job(0)], {"succeeded_ttl": "1w"}, "retained finished"),
    "a TTL that is skipped": ([job(49 * HOUR)], {"skip_protections": ["job_ttl"]}, GOES),
    "skipping it leaves the annotation": ([job(0, **retain("3d"))], {"skip_protections": ["job_ttl"]}, HELD),
    "counted from the finish": ([done(**retain("3d"))], {}, HELD),
    "just reached": ([done(**retain("2d"))], {}, GOES),
    "as a label": ([done(labels={"kubesweep/retain": "3D"})], {}, HELD),
    "a date": ([done(**retain("2999-01-01"))], {}, HELD),
    "a time that has passed": ([done(**retain(f" {ago(1).lower()} "))], {}, GOES),
    "on the namespace": ([done(), namespace("1w")], {}, HELD),
    "the latest wins": ([done(**retain("1h")), job(1), namespace("49h")], {}, HELD),
    "all have passed": ([done(**retain("1h")), job(1), namespace("47h")], {}, GOES),
    **{f"unreadable: {text!r}": ([done(**retain(text))], {}, HELD) for text in ("7", "1M", "", "soon", "-1d", "never")},
    "against the quota": ([done(changed=5, **retain("1m"))], {"max_finished": 0}, HELD),
    "not against a rule for live work": (
        [pod("p", "Running", job="a", **retain("1w"))],
        {"active_ids": ["b"]},
        "orphaned inactive",
    ),
    "an expiry marker": ([done(annotations={"janitor/ttl": "30d"})], EXPIRING, HELD),
    "that nobody asked to honour": ([done(annotations={"janitor/ttl": "30d"})], {}, GOES),
    "that cannot be read": ([done(annotations={"janitor/ttl": "1h30m"})], EXPIRING, HELD),
    "on a companion": ([done(), obj("Secret", "s", job="a", annotations={"janitor/ttl": "30d"})], EXPIRING, HELD),
    "on what has no pod": ([obj("Secret", "s", job="a", annotations={"janitor/ttl": "30d"})], EXPIRING, HELD),
    "a namespace's wish is about finished work": (
        [obj("Secret", "s", job="a"), namespace("9w")],
        {},
        "orphaned podless",
    ),
}


@pytest.mark.parametrize(("manifests", "options", "verdict"), CASES.values(), ids=CASES)
def test_whose_wish_wins(manifests, options, verdict):
    assert verdicts(plan_for(manifests, **BY_LABEL, **options)) == {"a": verdict}


def test_companions_are_still_freed_on_finish():
    plan = plan_for([done(**retain("1w")), service("v", job="a")], **BY_LABEL, delete_on_finish=["Service"])
    assert actions(plan) == {"Pod/p": "keep", "Service/v": "delete delete_on_finish"}


@pytest.mark.parametrize("marker", [retain("30d"), {"annotations": {"janitor/ttl": "30d"}}], ids=["ours", "foreign"])
def test_a_wish_on_what_would_go_along_or_ahead(marker):
    owner, freed = done(), service("owner", job="a")
    claim = obj("PersistentVolumeClaim", "data", owner=owner, **marker)
    services = [service("plain", job="a"), service("marked", job="a", **marker), freed]
    expiring = done(annotations={"janitor/ttl": "1h"})

    assert verdicts(plan_for([owner, claim], **BY_LABEL, **EXPIRING)) == {"a": HELD}
    manifests = [owner, *services, obj("ConfigMap", "c", owner=freed, **marker)]
    plan = plan_for(manifests, **BY_LABEL, **EXPIRING, delete_on_finish=["Service"])
    assert [name for name, action in actions(plan).items() if action != "keep"] == ["Service/plain"]
    plan = plan_for([expiring, obj("ConfigMap", "c", owner=expiring, **marker)], **BY_LABEL, **EXPIRING)
    assert verdicts(plan) == {"a": HELD if marker != retain("30d") else "orphaned expired"}
