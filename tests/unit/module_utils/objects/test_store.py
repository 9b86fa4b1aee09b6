import random

import pytest

from plugins.module_utils._objects.store import Store
from tests.unit.world import NOW, obj, pod, read, service


def answers(store):
    return {
        found.uid: (
            {user.uid for user in store.referrers(found)},
            {user.uid for user in store.selected(found.namespace, found.selector)}
            if hasattr(found, "selector")
            else None,
            {dependent.uid for dependent in store.descendants(found)},
        )
        for found in store.objects
    }


@pytest.mark.parametrize("seed", range(30))
def test_indexes_that_follow_changes_answer_as_new_ones_do(seed):
    rng, store, made = random.Random(seed), Store(NOW, []), [None]
    for _change in range(60):
        name, other, owner = rng.choice("abcd"), rng.choice("abcd"), rng.choice(made)
        spec, phase = {"imagePullSecrets": [{"name": other}]}, rng.choice(["Running", "Failed"])
        made.append(
            rng.choice(
                [
                    pod(name, phase, spec=spec, labels={"selects": other}, owner=owner),
                    obj("Secret", name, owner=owner),
                    service(name, owner=owner),
                ]
            )
        )
        store.put(read(made[-1]))
        if rng.random() < 0.3:
            store.remove(rng.choice(list(store.objects)))

        assert answers(store) == answers(Store(NOW, store.objects))
