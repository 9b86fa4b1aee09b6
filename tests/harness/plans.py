"""Views of a plan that make assertions short."""


def verdicts(plan: dict) -> dict[str, str]:
    """Group id, without its namespace, to "state reason"."""
    return {group["id"].partition("/")[2]: f"{group['state']} {group['reason']}" for group in plan["groups"]}


def actions(plan: dict) -> dict[str, str]:
    """ "Kind/name" to its action, followed by its reason if it has one of its own."""
    objects = (obj for group in plan["groups"] for obj in group["objects"])
    return {f"{obj['kind']}/{obj['name']}": f"{obj['action']} {obj.get('reason', '')}".strip() for obj in objects}
