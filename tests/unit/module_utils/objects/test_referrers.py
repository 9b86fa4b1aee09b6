from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml

from plugins.module_utils._objects.kinds import BUILT_IN, Kind
from plugins.module_utils._objects.referrers import REFERRER_KINDS
from plugins.module_utils._objects.store import Store
from tests.unit.world import NOW, obj, pod, read, service

TARGETS = {"s": "Secret", "c": "ConfigMap", "v": "Service", "p": "PersistentVolumeClaim", "a": "ServiceAccount"}
NAMESPACES = ("ci", "x", "third")
SAMPLES = yaml.safe_load(Path(__file__).with_name("referrers.yml").read_text())
CASES = [
    (kind, sample)
    for sample in SAMPLES
    for kind in REFERRER_KINDS
    if any(fnmatchcase(str(kind), glob) for glob in sample["kinds"])
]


def used(*others):
    targets = [
        read(service(name, namespace=place) if kind == "Service" else obj(kind, name, namespace=place))
        for name, kind in TARGETS.items()
        for place in NAMESPACES
    ]
    store = Store(NOW, [*targets, *map(read, others)])
    return {f"{target.namespace}/{target.name}" for target in targets if any(store.referrers(target))}


@pytest.mark.parametrize(("kind", "sample"), CASES, ids=[str(kind) for kind, _sample in CASES])
def test_what_each_kind_uses(kind, sample):
    body = {key: value for key, value in sample.items() if key not in ("kinds", "cluster", "uses")}
    user = obj(str(kind), **{"name": "user", "namespace": "" if sample.get("cluster") else "ci", **body})

    assert used(user) == {use.replace("*", place) for use in sample["uses"] for place in NAMESPACES}
    # Or else the kind would not be listed when it matters.
    referrer = REFERRER_KINDS[kind]
    assert {Kind(TARGETS[use[-1]]) for use in sample["uses"]} <= referrer.targets
    assert sample.get("cluster") or referrer.crosses_namespaces or all(use.startswith("ci/") for use in sample["uses"])


def test_every_kind_has_a_sample_and_every_sample_a_kind():
    assert REFERRER_KINDS.keys() - BUILT_IN.keys() - {kind for kind, _sample in CASES} == set()
    globs = (glob for sample in SAMPLES for glob in sample["kinds"])
    assert [glob for glob in globs if not any(fnmatchcase(str(kind), glob) for kind in REFERRER_KINDS)] == []


def test_an_istio_gateway_reads_its_secret_where_its_pods_are():
    spec = {"selector": {"istio": "ingress"}, "servers": [{"tls": {"credentialName": "s"}}]}
    proxy = pod("proxy", "Running", namespace="x", labels={"istio": "ingress"})
    assert used(obj("Gateway.networking.istio.io", "user", spec=spec), proxy) == {"ci/s", "x/s"}


@pytest.mark.parametrize("spec", [None, 7, "text", [], {"provider": 7, "template": [], "selector": "x", "rules": 1}])
def test_no_odd_object_raises_or_keeps_what_it_does_not_name(spec):
    users = [obj(str(kind), "user", spec=spec) for kind in REFERRER_KINDS]
    assert used(*users) == set()
