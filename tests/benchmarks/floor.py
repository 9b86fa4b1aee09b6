"""The raw-request floor: the least that any client must ask of the server, with no checks.

Usage: floor.py URL TOKEN CA_FILE list|delete NAMESPACE
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import urllib3

url, token, ca_file, verb, namespace = sys.argv[1:]
pool = urllib3.PoolManager(ca_certs=ca_file, maxsize=16)
METADATA = "application/json;as=PartialObjectMetadata{};g=meta.k8s.io;v=v1"


def request(method: str, path: str, accept: str) -> bytes:
    reply = pool.request(method, f"{url}/api/v1/{path}", headers={"Authorization": f"Bearer {token}", "Accept": accept})
    if reply.status >= 300:
        raise RuntimeError(reply.data)
    return reply.data


def paths_of(plural: str) -> list[str]:
    scope = "" if namespace == "*" else f"namespaces/{namespace}/"
    accept = "application/json" if plural == "pods" else METADATA.format("List")
    paths, cursor = [], ""
    while cursor is not None:
        page = json.loads(request("GET", f"{scope}{plural}?limit=500&labelSelector=job&continue={cursor}", accept))
        paths += [
            "namespaces/{namespace}/{0}/{name}".format(plural, **item["metadata"]) for item in page["items"] or ()
        ]
        cursor = page["metadata"].get("continue") or None
    return paths


with ThreadPoolExecutor(16) as threads:
    for listed in list(threads.map(paths_of, ("pods", "services", "secrets"))):
        if verb == "delete":
            list(threads.map(lambda path: request("DELETE", path, METADATA.format("")), listed))
