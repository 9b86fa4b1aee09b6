"""However a run is ended, the writes stop, the result is true and nothing is left behind."""

import base64
import json
import os
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.harness.ansible import delete_task, scan_task
from tests.harness.proxy import status
from tests.harness.scene import dstack_objects
from tests.harness.waiting import wait_until

pytestmark = pytest.mark.usefixtures("both_delete_paths")

SCAN = scan_task(preset="dstack")
ALWAYS = float("inf")


@pytest.fixture
def slow_deletes(scene, proxy):
    """Sixty objects, at five a second."""
    for number in range(20):
        scene.dstack_job(f"job-{number}")

    def act(request):
        time.sleep(0.2)
        return proxy.forward(request)

    return proxy.on("^DELETE ", act, times=ALWAYS)


def start(ansible, tasks, *arguments, **options):
    """Its output goes to pytest, which shows it if the test fails."""
    return ansible.start("ansible-playbook", ansible.write_play(tasks), *arguments, stdout=None, **options)


def assert_true(result, scene, before):
    left = scene.names()
    assert (result.names("deleted"), result.names("kept")) == (before - left, left)
    assert (result["changed"], bool(left)) == (True, True)


def journal(ansible):
    return [json.loads(line) for line in (ansible.folder / "journal").read_text().splitlines()]


def test_the_tasks_timeout(scene, ansible, slow_deletes):
    before = scene.names()

    _, result = ansible.results([SCAN, {**delete_task(concurrency=1), "timeout": 8}])

    assert (result["failed"], result["msg"][:18]) == (True, "The task timed out")
    assert_true(result, scene, before)
    assert set(result.reasons("kept").values()) == {"interrupted"}


def test_time_limit_ends_a_run_in_good_order(scene, ansible, slow_deletes):
    before = scene.names()

    _, result = ansible.results([SCAN, delete_task(concurrency=1, time_limit=3)])

    assert not result["failed"]
    assert_true(result, scene, before)
    assert set(result.reasons("kept").values()) == {"deferred"}
    assert {row["group"] for row in result["kept"]}.isdisjoint(row["group"] for row in result["deleted"])


def test_time_limit_ends_a_wait(scene, ansible):
    scene.dstack_job("held", finalizers=["example.com/hold"])

    _, nothing, result = ansible.results([SCAN, delete_task(time_limit=0), delete_task(time_limit=2)])

    assert (nothing["changed"], nothing["summary"]["kept"]) == (False, 3)
    assert (result["failed"], result.names("terminating")) == (False, {"Pod/held"})
    assert result.reasons("kept") == dict.fromkeys(dstack_objects("held") - {"Pod/held"}, "deferred")


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGKILL], ids=lambda n: n.name)
def test_a_signal_to_ansible_alone(scene, ansible, slow_deletes, number):
    before = scene.names()
    delete = {**delete_task(concurrency=1, journal=ansible.folder / "journal"), "loop": [1, 2]}

    with start(ansible, [SCAN, delete]) as process:
        wait_until(lambda: slow_deletes.hits >= 3, "three deletes")
        process.send_signal(number)
        sent = slow_deletes.hits
        wait_until(lambda: not ansible.processes(), "every process to end")

    assert slow_deletes.hits <= sent + 5, "one second's worth"
    if number != signal.SIGINT:  # On that, Ansible kills its workers outright.
        assert {f"{line['kind']}/{line['name']}" for line in journal(ansible)} == before - scene.names()


def test_a_signal_that_another_thread_of_the_worker_receives(scene, ansible, slow_deletes):
    """The kernel picks another thread when two signals come at once, as they do after Ctrl-C."""
    with start(ansible, [SCAN, delete_task(concurrency=1)]) as process:
        wait_until(lambda: slow_deletes.hits >= 3, "three deletes")
        (worker,) = psutil.Process(process.pid).children()
        os.kill(min(thread.id for thread in worker.threads() if thread.id != worker.pid), signal.SIGTERM)
        sent = slow_deletes.hits
        wait_until(lambda: not ansible.processes(), "every process to end")

    assert slow_deletes.hits <= sent + 5, "one second's worth"


def test_a_journal_that_cannot_be_written(scene, ansible):
    for number in range(40):
        scene.dstack_job(f"job-{number}")
    before = scene.names()

    _, result = ansible.results([SCAN, delete_task(journal="/dev/full")])

    assert result["msg"].startswith("journal: cannot write: No space left")
    assert_true(result, scene, before)
    assert result["summary"]["deleted"] <= 16


def test_an_unforeseen_exception_yields_a_true_masked_result(plane, scene, ansible, slow_deletes):
    (ansible.folder / "site").mkdir()
    (ansible.folder / "site" / "sitecustomize.py").write_text(
        "import json\n"
        "dumps = json.dumps\n"
        "def failing(line, *a, **k):\n"
        "    if isinstance(line, dict) and line.get('outcome') and line['name'] == 'job-12':\n"
        f"        raise RuntimeError({plane.tokens['sweeper']!r})\n"
        "    return dumps(line, *a, **k)\n"
        "json.dumps = failing\n"
    )
    before = scene.names()

    _, result = ansible.results(
        [SCAN, delete_task(journal=ansible.folder / "journal")], "-vvv", env={"PYTHONPATH": ansible.folder / "site"}
    )

    assert result["msg"].startswith("Unexpected RuntimeError in _delete/outputs/journal.py")
    assert_true(result, scene, before)
    assert plane.tokens["sweeper"] not in result.output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_no_key_stays_on_disk(plane, scene, ansible, number):
    scene.dstack_job("held", finalizers=["example.com/hold"])
    pair = [base64.b64encode(path.read_bytes()) for path in plane.authority.issue("sweeper", "system:masters")]
    user = {"client-certificate-data": pair[0].decode(), "client-key-data": pair[1].decode()}
    variables = plane.folder / f"variables-{scene.namespace}.json"
    variables.write_text(json.dumps({"config": plane.kubeconfig_document(user, scene.namespace)}))
    tasks = [SCAN, delete_task(kubeconfig="{{ config }}")]

    with tempfile.TemporaryDirectory() as temporary:  # short enough for the sockets that Ansible puts there
        with start(ansible, tasks, "-e", f"@{variables}", env={"TMPDIR": temporary}):
            scene.wait_until_terminating("held")
            for pid in ansible.processes():
                with suppress(ProcessLookupError):  # It has ended with its parent.
                    os.kill(pid, number)
            wait_until(lambda: not ansible.processes(), "every process to end")
        files = [path for folder in (Path(temporary), ansible.folder) for path in folder.rglob("*") if path.is_file()]
        contents = {path: path.read_bytes() for path in files if "collections" not in path.parts}

    assert [path for path, data in contents.items() if b"PRIVATE KEY" in data or pair[1] in data] == []


@pytest.mark.parametrize(
    ("options", "keywords", "message"),
    [({"request_timeout": 2}, {}, "timed out after request_timeout (2s)"), ({}, {"timeout": 10}, "The task timed out")],
    ids=["request_timeout", "timeout"],
)
def test_a_credential_plugin_that_hangs_on_renewal_is_killed(plane, scene, ansible, proxy, options, keywords, message):
    scene.dstack_job("done")
    version, hang = "client.authentication.k8s.io/v1", ansible.folder / "hang"
    credential = json.dumps(
        {"apiVersion": version, "kind": "ExecCredential", "status": {"token": plane.tokens["sweeper"]}}
    )
    script = 'if [ -e "$1" ]; then sleep 300 & echo $! > "$1"; wait; fi; echo "$2"'
    user = {"exec": {"apiVersion": version, "command": "sh", "args": ["-c", script, "sh", str(hang), credential]}}
    proxy.on("DELETE .*/se", lambda request: hang.touch() or status(401)(request), times=ALWAYS)

    _, result = ansible.results(
        [SCAN, delete_task(**options) | keywords],
        env={"KUBECONFIG": plane.kubeconfig(user, scene.namespace, proxy.url)},
    )

    assert message in result["msg"]
    assert result.names("deleted") == {"Pod/done"}
    sleeper = int(hang.read_text())
    wait_until(
        lambda: not psutil.pid_exists(sleeper) or sleeper not in ansible.processes(), "the plugin's child to end", 5
    )


@pytest.mark.parametrize(("code", "result_list"), [(500, "kept"), (504, "errors")])
def test_time_limit_hides_no_write_that_was_to_be_tried_again(scene, ansible, proxy, code, result_list):
    scene.pod("a")
    proxy.on("^DELETE ", status(code, Retry_After=20), times=9)

    _, result = ansible.results([scan_task(preset="any"), delete_task(time_limit=4)])

    assert (result.names(result_list), result["changed"]) == ({"Pod/a"}, code == 504)
    assert ("could be tried again" in result.output) == (code == 500)


def test_a_pipe_that_nobody_reads_is_refused(scene, ansible):
    scene.pod("a")
    os.mkfifo(pipe := ansible.folder / "pipe")

    _, *results = ansible.results([scan_task(preset="any"), delete_task(journal=pipe), delete_task(progress_file=pipe)])

    assert [result["msg"].partition(":")[0] for result in results] == ["journal", "progress_file"]
    assert scene.names() == {"Pod/a"}
