"""Seeded properties of the pure model."""

import random
from collections import Counter

import pytest

from plugins.module_utils._plan.reader import read_plan, scan_options_of
from tests.unit.world import HOUR, batch_job, obj, plan_for, pod, service

SEEDS = range(150)


def random_world(rng):
    """Jobs that borrow each other's Secrets. The objects of one job are of one age."""
    manifests = []
    for number in range(rng.randint(1, 12)):
        name = f"j{number}"
        shared = {"job": rng.choice([name, name, name, None]), "age": rng.choice([60, 100 * HOUR])}

        def labels():
            return {"queue": rng.choice("abc"), **({"kubesweep/keep": "true"} if rng.random() < 0.07 else {})}

        job = (
            batch_job(name, rng.choice([None, "Complete", "Failed"]), labels=labels(), **shared)
            if rng.random() < 0.3
            else None
        )
        pods = [
            pod(
                f"{name}-{index}",
                rng.choice(["Succeeded", "Succeeded", "Failed", "Running", "Pending"]),
                rng.choice([5, 5, 50, 2 * HOUR, 48 * HOUR]),
                spec={"imagePullSecrets": [{"name": f"j{rng.randrange(12)}"}]},
                labels=labels(),
                owner=job,
                **shared,
            )
            for index in range(rng.choice([0, 1, 1, 2]))
        ]
        owners = [None, None, job, *pods]
        manifests += [job, *pods, obj("Secret", name, labels=labels(), owner=rng.choice(owners), **shared)]
        manifests += [
            service(name, {"job": name}, owner=rng.choice(owners), **shared),
            obj("ConfigMap", name, labels=labels(), owner=rng.choice(owners)),
        ]
    options = {"group_by": ["job"], "queue_label": "queue", "max_finished": rng.randint(0, 6)}
    optional = {
        "active_ids": ["j0", "j3"],
        "cancelled_ids": ["j1", "j2"],
        "pending_ttl": "1h",
        "delete_on_finish": ["Service"],
    }
    return list(filter(None, manifests)), options | {
        name: value for name, value in optional.items() if rng.random() < 0.5
    }


def uids(plan, *actions):
    return [
        obj["uid"] for group in plan["groups"] for obj in group["objects"] if not actions or obj["action"] in actions
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_world(seed):
    rng = random.Random(seed)
    manifests, options = random_world(rng)
    plan = plan_for(manifests, **options)

    assert plan_for(rng.sample(manifests, len(manifests)), **options) == plan, "the order of the input matters"
    assert len(uids(plan)) == len(set(uids(plan))), "an object is in two groups"
    assert scan_options_of(read_plan(plan), lambda _spelling: None).as_json() == plan["settings"]

    gone = set(uids(plan, "delete", "cascade"))
    left = [manifest for manifest in manifests if manifest["metadata"]["uid"] not in gone]
    assert uids(plan_for(left, **options), "delete") == [], "a second run selects more"
    assert not [m for m in manifests if m["metadata"]["uid"] in gone and "kubesweep/keep" in m["metadata"]["labels"]]
    borrowed = {
        m["spec"]["imagePullSecrets"][0]["name"]
        for m in left
        if m["kind"] == "Pod" and m["status"]["phase"] in ("Running", "Pending")
    }
    assert not [
        m
        for m in manifests
        if m["metadata"]["uid"] in gone and m["kind"] == "Secret" and m["metadata"]["name"] in borrowed
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_fair_share(seed):
    rng = random.Random(seed)
    ages = {f"{rng.choice('aaaabbc')}-{number}": rng.randrange(20) for number in range(rng.randint(1, 40))}
    limit = rng.randint(0, 40)

    plan = plan_for(
        [pod(name, changed=age, labels={"queue": name[0]}) for name, age in ages.items()],
        max_finished=limit,
        queue_label="queue",
    )

    taken = {group["name"] for group in plan["groups"] if group["reason"] == "over_quota"}
    left = Counter(name[0] for name in ages.keys() - taken)
    assert left.total() == min(limit, len(ages))
    for name in taken:
        assert left[name[0]] + 1 >= max(left.values(), default=0), "a smaller queue paid for a larger one"
        assert all(ages[name] >= ages[other] for other in ages.keys() - taken if other[0] == name[0])
