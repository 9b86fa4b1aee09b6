from plugins.plugin_utils._role.stats import added_up


def test_numbers_add_up_at_any_depth_and_nothing_else_does():
    east = {"orphaned": 1, "reclaimable": {"cpu": 0.1, "devices": {"gpu": 1}}, "note": "a", "ids": [1], "flag": True}
    west = {"orphaned": 2, "reclaimable": {"cpu": 0.2, "devices": {"tpu": 4}}, "note": "b", "monthly_cost": 9.5}
    assert added_up([east, west]) == {
        "orphaned": 3,
        "reclaimable": {"cpu": 0.3, "devices": {"gpu": 1, "tpu": 4}},
        "monthly_cost": 9.5,
    }
