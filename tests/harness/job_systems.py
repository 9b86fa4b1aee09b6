"""Stand-ins for the job systems' APIs."""

from .loopback import Reply, Request

TOKEN = "job-system-canary"


def dstack_run(number: int, pod: str | None, status: str = "running", name: str | None = None) -> dict:
    submission = {"status": status, "job_provisioning_data": pod and {"backend": "kubernetes", "instance_id": pod}}
    return {
        "id": f"run-{number:04}",
        "submitted_at": "2026-01-01T00:00:00Z",
        "status": status,
        "run_spec": {"run_name": name or pod},
        "jobs": [{"job_submissions": [submission]}],
    }


def dstack(active: list[dict], finished: tuple = (), unloadable: tuple = ()):
    """It has the projects `main` and `private`, and answers as the server in tests/real does."""

    def page(query: dict) -> Reply:
        if query["limit"] > 100:
            return Reply({"detail": "limit"}, 422)
        runs = [*active, *(() if query["only_active"] else finished)] if query["project_name"] == "main" else []
        found = [run for run in runs if run["id"] > query.get("prev_run_id", "")][: query["limit"]]
        return Reply([run for run in found if run["id"] not in unloadable])

    def one(name: str) -> Reply:
        for run in (run for run in (*active, *finished) if run["run_spec"]["run_name"] == name):
            return Reply(b"Internal Server Error", 500) if run["id"] in unloadable else Reply(run)
        return Reply({"detail": [{"msg": "Run not found", "code": "resource_not_exists"}]}, 400)

    def answer(request: Request) -> Reply:
        if (request.method, request.headers["Authorization"]) != ("POST", f"Bearer {TOKEN}"):
            return Reply({"detail": {"msg": "Invalid token"}}, 403)
        match request.path.lower().split("/")[2:]:
            case ["runs", "list"]:
                return page(request.json)
            case ["projects", "main", "get"]:
                return Reply({"project_name": "main"})
            case ["project", "main", "runs", "get"]:
                return one(request.json["run_name"])
            case [_, "private", *_]:
                return Reply({"detail": {"msg": "Access denied"}}, 403)
        return Reply({"detail": {"msg": "Not found"}}, 404)

    return answer


def buildkite(states: dict[str, str]):
    def answer(request: Request) -> Reply:
        if (request.path, request.headers["Authorization"]) != ("/v3/stacks/k8s/jobs/get-states", f"Token {TOKEN}"):
            return Reply({"message": "Unauthorized"}, 401)
        uuids = request.json["job_uuids"]
        return Reply(
            {"states": {uuid: states[uuid] for uuid in uuids if uuid in states}}, 422 if len(uuids) > 1000 else 200
        )

    return answer
