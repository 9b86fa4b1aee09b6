"""Stand-ins for the job systems' APIs."""

from .loopback import Reply, Request

TOKEN = "job-system-canary"


def dstack_run(number: int, pod: str | None, status: str = "running") -> dict:
    submission = {"status": status, "job_provisioning_data": pod and {"instance_id": pod}}
    return {
        "id": f"run-{number:04}",
        "submitted_at": "2026-01-01T00:00:00Z",
        "jobs": [{"job_submissions": [submission]}],
    }


def dstack(active: list[dict], finished: tuple = (), unloadable: tuple = ()):
    """Like the real one, it answers [] for an unknown project, and drops from a page the runs that it cannot load."""

    def answer(request: Request) -> Reply:
        if (request.method, request.path, request.headers["Authorization"]) != (
            "POST",
            "/api/runs/list",
            f"Bearer {TOKEN}",
        ):
            return Reply({"detail": "Invalid token"}, 403)
        query = request.json
        if query["limit"] > 100:
            return Reply({"detail": "limit"}, 422)
        runs = [*active, *(() if query["only_active"] else finished)] if query["project_name"] == "main" else []
        page = [run for run in runs if run["id"] > query.get("prev_run_id", "")][: query["limit"]]
        return Reply([run for run in page if run["id"] not in unloadable])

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
