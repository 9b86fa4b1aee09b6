"""Stand-ins for the job systems' APIs."""

from urllib.parse import parse_qs, urlsplit

from .loopback import Reply, Request
from .scene import HOUR, ago

TOKEN = "job-system-canary"
INSTALLATION = "0b5c7e1a-3f52-4d6b-9a41-7c2e8d90f3aa"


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


def awx_labels(job_id: object, installation: str = INSTALLATION) -> dict:
    return {"ansible-awx": installation, "ansible-awx-job-id": str(job_id), "ansible_job": ""}


def awx_job(job_id: int, status: str, age: float = HOUR) -> dict:
    has_ended = status in ("successful", "failed", "error", "canceled")
    return {"id": job_id, "status": status, "finished": ago(age) if has_ended else None, "modified": ago(age)}


def awx(jobs: list[dict], hidden: tuple = (), role: str | None = "is_system_auditor", root: str = "/api/v2"):
    """Modelled on AWX's source. A user without a `role` does not see the jobs with the `hidden` ids."""

    def page(rows: list[dict], size: int = 25) -> Reply:
        return Reply({"count": len(rows), "next": "?page=2" if len(rows) > size else None, "results": rows[:size]})

    def answer(request: Request) -> Reply:
        url = urlsplit(request.path)
        if url.path == f"{root}/ping/":
            return Reply({"install_uuid": INSTALLATION})
        if url.path not in (f"{root}/me/", f"{root}/unified_jobs/"):
            return Reply({"detail": "The requested resource could not be found."}, 404)
        if request.headers["Authorization"] != f"Bearer {TOKEN}":
            return Reply({"detail": f"Not accepted: {request.headers['Authorization']}"}, 401)
        if url.path == f"{root}/me/":
            return page([{flag: flag == role for flag in ("is_superuser", "is_system_auditor")}])
        query = {name: value for name, (value,) in parse_qs(url.query).items()}
        asked = [job for job in jobs if str(job["id"]) in query["id__in"].split(",")]
        return page([job for job in asked if role or job["id"] not in hidden], min(int(query["page_size"]), 200))

    return answer


def flow_run(run_id: str, state: str | None, age: float = HOUR) -> dict:
    return {"id": run_id, "state_type": state, "state": state and {"type": state, "timestamp": ago(age)}}


def prefect(runs: list[dict], origins: tuple = (), unlisted: tuple = (), authorization: str | None = None):
    """It answers as the server in tests/real does. `origins` are the ids of its work pools and deployments."""

    def answer(request: Request) -> Reply:
        if authorization and request.headers["Authorization"] != authorization:
            return Reply({"exception_message": "Unauthorized"}, 401)
        match request.path.split("/")[1:]:
            case ["api", things, "filter"]:
                if request.json["limit"] > 200:
                    return Reply({"detail": "Invalid limit"}, 422)
                rows = runs if things == "flow_runs" else [{"id": origin} for origin in origins]
                asked = set(request.json[things]["id"]["any_"]).difference(unlisted)
                return Reply([row for row in rows if row["id"] in asked][: request.json["limit"]])
            case ["api", "flow_runs", run_id]:
                found = (Reply(run) for run in runs if run["id"] == run_id)
                return next(found, Reply({"detail": "Flow run not found"}, 404))
        return Reply({"detail": "Not Found"}, 404)

    return answer
