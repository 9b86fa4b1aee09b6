"""Seeded properties of the pure model."""

import random
from collections import Counter

import pytest

from plugins.module_utils._objects.times import parse_time
from plugins.module_utils._plan.reader import read_plan, scan_options_of
from tests.unit import world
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


def random_policies(rng):
    choices = {
        "label_selectors": [["queue=a"], ["queue in (a, b)"], ["queue!=c"], ["job"], ["job notin (j0, j1, j2)"]],
        "group_by": [["job"], ["job"], ["queue"], []],
        "kinds": [["Service", "Secret"], ["Service", "Secret"], ["Service", "ConfigMap"]],
        "succeeded_ttl": ["0s", "1h", "7d"],
        "keep_last": [0, 0, 1],
        "series_label": ["queue"],
    }
    return [
        {"name": f"p{rank}", **{name: rng.choice(values) for name, values in choices.items()}}
        for rank in range(rng.randint(2, 4))
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_world_under_several_policies(seed):
    rng = random.Random(seed)
    (manifests, options), policies = random_world(rng), random_policies(rng)
    plan = plan_for(manifests, **options, policies=policies)

    shuffled = rng.sample(manifests, len(manifests))
    assert plan_for(shuffled, **options, policies=policies) == plan, "the order of the input matters"
    assert len(uids(plan)) == len(set(uids(plan))), "an object is in two groups"
    assert len({group["id"] for group in plan["groups"]}) == len(plan["groups"])
    assert scan_options_of(read_plan(plan), lambda _spelling: None).as_json() == plan["settings"]

    def members(groups):
        # A ConfigMap is listed or not as its owner's verdict has it.
        return {g["id"]: (g["policy"], [o["uid"] for o in g["objects"] if o["kind"] != "ConfigMap"]) for g in groups}

    fewer = plan_for(manifests, **options, policies=policies[:-1])
    earlier = [group for group in plan["groups"] if group["policy"] != policies[-1]["name"]]
    assert members(earlier) == members(fewer["groups"]), "a later policy changes an earlier one's groups"
    retained = {"groups": [group for group in earlier if group["state"] == "retained"]}
    doomed = {m["metadata"]["uid"] for m in manifests if m["metadata"]["uid"] in uids(plan, "delete")}
    for _depth in range(3):
        doomed |= {
            m["metadata"]["uid"]
            for m in manifests
            if m["metadata"].get("ownerReferences", [{}])[0].get("uid") in doomed
        }
    last_policy = {"groups": [group for group in plan["groups"] if group not in earlier]}
    for manifest in manifests:
        owner = manifest["metadata"].get("ownerReferences", [{}])[0].get("uid")
        if manifest["metadata"]["uid"] in uids(retained, "keep"):
            assert owner not in doomed.intersection(uids(last_policy)), "an owner takes what an earlier policy retains"


@pytest.mark.parametrize("seed", SEEDS)
def test_a_group_is_an_orphan_when_it_is_due_and_no_sooner(seed, monkeypatch):
    manifests, options = random_world(random.Random(seed))
    del options["max_finished"]  # It lets one group's turn depend on another's.

    def is_orphan_at(moment, group):
        monkeypatch.setattr(world, "NOW", moment)
        later = next(other for other in plan_for(manifests, **options)["groups"] if other["id"] == group["id"])
        return later["state"] == "orphaned"

    for group in plan_for(manifests, **options)["groups"]:
        if "due_at" in group:
            due = parse_time(group["due_at"])
            assert (is_orphan_at(due - 1, group), is_orphan_at(due, group)) == (False, True), group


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
