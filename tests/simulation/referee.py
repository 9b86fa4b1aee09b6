"""Says from the server's side whether a write was allowed, and whether a result is true."""

from .api import is_finished, is_going, uid
from .network import WINDOWS
from .world import KEEP

LISTS = ("deleted", "released", "absent", "terminating", "kept", "blocked", "errors")


class ViolationError(AssertionError):
    pass


def require(condition, what):
    if not condition:
        raise ViolationError(what)


def name_of(obj):
    return f"{obj['kind']} {obj['metadata']['name']}"


def job_of(obj):
    return (obj["metadata"].get("labels") or {}).get("job")


def uses(user, obj):
    kind, name = obj["kind"], obj["metadata"]["name"]
    if user["kind"] == "Ingress":
        return kind == "Service" and user["spec"]["defaultBackend"]["service"]["name"] == name
    if user["kind"] != "Deployment" and is_finished(user):
        return False
    pod = user["spec"].get("template", user)
    if kind == "Service":
        return obj["spec"]["selector"].items() <= (pod.get("metadata", {}).get("labels") or {}).items()
    return kind == "Secret" and {"name": name} in pod["spec"]["imagePullSecrets"]


class Referee:
    """Violations are collected, since the collection would catch an exception."""

    def __init__(self, world, plan, options, window, unlistable, *, in_batches, lacks_watches=False):
        """With `lacks_watches`, the run may open so few that only the pods are sure to get one."""
        self._world, self._api, self._options = world, world.api, options
        self._pod_window, self._window = window, (lambda: WINDOWS["forbidden"]) if lacks_watches else window
        self._unlistable, self._in_batches, self._written_at = unlistable, in_batches, {}
        groups = plan["groups"]
        self._group_of = {o["uid"]: g for g in groups for o in g["objects"] if o["action"] == "delete"}
        self.violations, self._first_write = [], {}
        self.stopped_at = float("inf")
        self._gone_before = set(self._api.cause)

    def on_write(self, obj, is_removal):
        try:
            self._check_write(obj, is_removal)
        except ViolationError as error:
            self.violations.append(f"At {self._api.clock.now:.2f}, a write to {name_of(obj)}: {error}")

    def _is_known(self, key):
        """Whether it has been so for longer than the window."""
        since = self._world.since.get(key, self._api.created_at.get(key, float("-inf")))
        window = self._pod_window if self._api.plurals.get(key) == "pods" else self._window
        return self._api.clock.now - since > window()

    def _admit(self, obj):
        """Notes a write, checks what holds for every write, and returns the planned group."""
        now = self._api.clock.now
        require(group := self._group_of.get(uid(obj)), "the plan does not delete it")
        require(now < self.stopped_at + 1, "the run had been stopped")
        self._first_write.setdefault(group["id"], now)
        self._written_at.setdefault(uid(obj), now)
        require(KEEP not in obj["metadata"].get("annotations", ()), "it is marked")
        return group

    def _check_write(self, obj, is_removal):
        api, namespace, group = self._api, obj["metadata"]["namespace"], self._admit(obj)
        if obj["kind"] == "Pod" and group["reason"] in ("stuck", "cancelled"):
            require(obj["status"]["phase"] == "Pending", "it has started")
        others = [
            o
            for plural in ("pods", "jobs", "deployments", "ingresses")
            for o in api.by_place[plural, namespace].values()
        ]
        for pod in (other for other in others if other["kind"] == "Pod" and job_of(other) == group["name"]):
            is_newcomer = uid(pod) in self._world.since and uid(pod) not in self._group_of and not is_going(pod)
            require(not (is_newcomer and self._is_known(uid(pod))), f"{name_of(pod)} has joined its group")
            if is_removal and obj["kind"] in ("Secret", "Service") and self._options["wait_for"] == "gone":
                require(uid(pod) not in self._group_of, f"{name_of(pod)} is still there")

        doomed = [obj]
        for owner in doomed:
            doomed += [
                o for o in api.dependents(owner) if self._is_listed(uid(o)) and (is_removal or o["kind"] == "Pod")
            ]
        for victim in (*doomed, api.get("namespaces", "", namespace)):
            is_marked = KEEP in victim["metadata"].get("annotations", ())
            require(not (is_marked and self._is_known((uid(victim), KEEP))), f"{name_of(victim)} is marked")
        for victim in doomed if is_removal else ():
            for user in others:
                if uses(user, victim) and user not in doomed and not self._yields(user, obj, group):
                    is_excused = not self._is_known(uid(user)) or self._has_just_lost_its_owner(user, group)
                    if not self._is_listed(uid(user)):  # allow_unlisted names Ingresses.
                        is_excused |= user["kind"] == "Ingress" or self._is_a_jobs_own(uid(victim))
                    require(is_excused, f"{name_of(user)} uses {name_of(victim)}")

    def _is_listed(self, object_uid):
        return self._api.plurals[object_uid] not in self._unlistable

    def _is_a_jobs_own(self, object_uid):
        owners = self._api.owners[object_uid]
        return any(self._api.plurals[owner] in ("pods", "jobs") or self._is_a_jobs_own(owner) for owner in owners)

    def _has_just_lost_its_owner(self, user, group):
        """Within the window it still looks as if it went along with this write. Garbage collection takes it anyway."""
        owners = [owner["uid"] for owner in user["metadata"].get("ownerReferences", ())]
        since = self._api.clock.now - self._window()
        return any(
            self._group_of.get(o) is group and self._api.removed_at.get(o, float("-inf")) >= since for o in owners
        )

    def _yields(self, user, obj, group):
        """The group's own pods do, and its Job to those pods."""
        is_own = job_of(user) == group["name"] and uid(user) not in self._world.since
        return is_own and (user["kind"] == "Pod" or (user["kind"] == "Job" and obj["kind"] == "Pod"))

    def check_result(self, result, *, in_doubt, was_current):
        """`in_doubt`: some write got no clear answer. `was_current`: the view was good to the end."""
        api = self._api
        require(not self.violations, self.violations)
        rows = [row["uid"] for name in LISTS for row in result[name]]
        require(
            len(rows) == len(set(rows)) and self._group_of.keys() <= set(rows), "an object is not in exactly one list"
        )
        wrote = bool(self._first_write)
        require(result["changed"] == wrote or (result["changed"] and in_doubt), f"changed is {result['changed']}")
        require(len(self._first_write) <= self._options.get("limit", len(rows)), "more groups than limit have changed")
        for row in (*result["deleted"], *result["absent"]):
            require(row["uid"] not in api.by_uid, f"{row} is still there")
        for row in result["deleted"] if was_current and not in_doubt else ():
            # Any write may have taken along what has no delete of its own.
            groups = self._first_write if row.get("reason") == "cascade" else [row["group"]]
            first_write = min((self._first_write.get(group, float("inf")) for group in groups), default=float("inf"))
            since_ours = api.removed_at[row["uid"]] - first_write
            require(since_ours > -self._window(), f"{row} went before this run touched its group")
        for row in result["absent"]:
            require(
                in_doubt or api.cause[row["uid"]] != "us" or row["uid"] in self._gone_before, f"{row} was our doing"
            )
        ended = api.clock.now
        api.clock.advance(30)  # Garbage collection may have work left.
        if not in_doubt:
            self._check_cascades(result, set(rows), ended)
        for row in result["kept"]:
            if row["uid"] in api.by_uid or row["reason"] == "replaced" or not self._is_listed(row["uid"]):
                continue
            ours = api.cause[row["uid"]] == "us" and row["uid"] not in self._gone_before
            require(in_doubt or not ours, f"{row} has gone, by our doing")
            require(not was_current or api.removed_at[row["uid"]] > ended - self._window(), f"{row} had gone")

    def _check_cascades(self, result, named, ended):
        """All that went by our doing is named, and what is promised to garbage collection is not held by an owner."""
        api = self._api
        for gone, cause in api.cause.items():
            if cause == "us" and gone not in self._gone_before and gone not in named:
                require(self._could_not_be_seen(gone, ended), f"{gone} went by our doing, and is not named")
        for row in result["terminating"]:
            if row.get("reason") == "cascade" and (obj := api.by_uid.get(row["uid"])):
                require(self._is_doomed(obj) or obj["kind"] == "Pod", f"{row} has an owner that stays")

    def _could_not_be_seen(self, gone, ended):
        """It came too late for the window, or it also needed the loss of an owner that someone else removed."""
        api = self._api
        last_look = min(ended, api.removed_at.get(gone, ended))
        # After the owner's delete a batch may move on, and without watches only what is awaited is listed.
        if self._in_batches or self._window() > WINDOWS["flowing"]:
            last_look = min(last_look, self._first_write_above(gone))
        is_new = last_look - api.created_at.get(gone, float("-inf")) <= self._window()
        owners = api.owners[gone]
        is_shared = len(owners) > 1 and any(api.cause.get(o) != "us" or o in self._gone_before for o in owners)
        if is_new or is_shared or self._is_hidden(gone):
            return True
        unplanned = (owner for owner in owners if owner in api.created_at or len(api.owners[owner]) > 1)
        return any(self._could_not_be_seen(owner, ended) for owner in unplanned if owner in api.cause)

    def _first_write_above(self, object_uid):
        above = map(self._first_write_above, self._api.owners[object_uid])
        return min((self._written_at.get(object_uid, float("inf")), *above))

    def _is_hidden(self, object_uid):
        """A refused list hides an object, and the way to what it owns."""
        return not self._is_listed(object_uid) or any(map(self._is_hidden, self._api.owners[object_uid]))

    def _is_doomed(self, obj):
        owners = [self._api.by_uid.get(owner) for owner in self._api.owners[uid(obj)]]
        return is_going(obj) or (bool(owners) and all(not owner or self._is_doomed(owner) for owner in owners))
