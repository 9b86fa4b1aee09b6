"""The expected values were traced through each tool's source; for GitLab's, through its manual."""

import math

import pytest

from plugins.module_utils._objects.lifetimes import expiries
from plugins.module_utils._objects.times import parse_time
from tests.unit.world import HOUR, NOW, ago, obj, pod, read

KYVERNO, TWIN, GITLAB = "cleanup.kyverno.io/ttl", "k8s-ttl-controller.twin.sh/ttl", "pod-cleanup.gitlab.com/ttl"
DAY = parse_time("2030-01-02") - NOW
UNREADABLE = None

SECONDS = {
    "janitor/ttl": {
        "90m": 5400,
        "2w": 336 * HOUR,
        "0s": math.inf,
        "0d": math.inf,
        "Forever": math.inf,
        **dict.fromkeys(("1h30m", "1.5h", "1H", "1M", " 1h", "60", "0", "-1h", ""), UNREADABLE),
    },
    "cleaner/ttl": {"1d": 24 * HOUR, "0h": math.inf, "1h30m": UNREADABLE},
    "janitor/expires": {
        "2030-01-02": DAY,
        "2030-01-02T01:00": DAY + HOUR,
        "2030-01-02T01:00:00Z": DAY + HOUR,
        **dict.fromkeys(("2030-01-02T01:00:00", "2030-01-02T01:00:00+01:00", "2030-13-01", "1h"), UNREADABLE),
    },
    "cleaner/expires": {"2030-01-02T01:00:00Z": DAY + HOUR, "2030-01-02": UNREADABLE},
    KYVERNO: {
        "1.5h": 5400,
        "1d12h": 36 * HOUR,
        "0": 0,
        "0s": 0,
        "500ms": 0.5,
        "2H": 2 * HOUR,
        "2030-01-02": DAY,
        "2030-01-02T010000Z": DAY + HOUR,
        **dict.fromkeys(("1.5d", "1M", "60", "forever", "2030-01-02T01"), UNREADABLE),
    },
    GITLAB: {"1h30m": 5400, ".5h": 1800, "0s": 0, **dict.fromkeys(("1d", "1w", "1H", "forever"), UNREADABLE)},
    TWIN: {"1.5d": 36 * HOUR, "1m1w": 168 * HOUR + 60, "0": 0, **dict.fromkeys(("1D", "1 h", "7"), UNREADABLE)},
}


def lifetime(make=pod, **metadata):
    (found,) = expiries(read(make("p", **metadata)))
    return found


@pytest.mark.parametrize(("key", "value"), [(key, value) for key in SECONDS for value in SECONDS[key]])
def test_each_marker_has_its_own_grammar(key, value):
    found = lifetime(age=0, **{"labels" if key == KYVERNO else "annotations": {key: value}})
    assert (found.until - NOW if found.mark.readable else UNREADABLE) == SECONDS[key][value]
    assert found.may_expire
    assert found.mark.readable or found.until == math.inf


@pytest.mark.parametrize("key", SECONDS)
def test_a_marker_where_its_tool_does_not_look_ends_nothing(key):
    assert not lifetime(**{"annotations" if key == KYVERNO else "labels": {key: "1h"}}).may_expire


def test_gitlab_reads_only_pods():
    assert not lifetime(lambda name, **rest: obj("Secret", name, **rest), annotations={GITLAB: "1h"}).may_expire


@pytest.mark.parametrize(("refreshed", "until"), [(ago(0), NOW + HOUR), (ago(9 * HOUR), NOW - HOUR), ("x", math.inf)])
def test_a_refresh_restarts_the_clock(refreshed, until):
    annotations = {TWIN: "1h", "k8s-ttl-controller.twin.sh/refreshed-at": refreshed}
    assert lifetime(age=2 * HOUR, annotations=annotations).until == until
