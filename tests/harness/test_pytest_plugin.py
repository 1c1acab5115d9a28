"""`pytest parity.toml`, as a real process."""

import os
import subprocess
import sys
import time

import pytest

ADAPTER = """
    import os

    with open("started", "a") as log:
        print(os.getpid(), file=log)

    class Client:
        def echo(self, value):
            return value

    def client(config):
        return Client()
"""


def echo(name, result=1):
    return {"name": name, "call": "echo", "args": [1], "expect": {"wire": [], "result": result}}


def run_pytest(project, *args):
    command = [sys.executable, "-m", "pytest", "-q", "-W", "error", *args]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, encoding="utf-8", timeout=40)
    return done.returncode, done.stdout + done.stderr


def started(project):
    log = project.folder / "started"
    return list(map(int, log.read_text().split())) if log.exists() else []


@pytest.fixture
def project(project):
    project.sdks(python=ADAPTER)
    project.contract(echo("good"), echo("bad [1]", 2), echo("a::b"))
    return project


def test_a_failure_reads_as_in_parity_check_v_and_one_runner_serves_all(project):
    code, out = run_pytest(project, "parity.toml", "--junitxml=out.xml", "-o", "junit_family=xunit1")
    [runner] = started(project)
    check = project.check("-v")
    assert (code, "1 failed, 2 passed" in out) == (1, True)
    (failure,) = (each for each in check.out.split("\n\n") if each.startswith("✗ bad [1]  "))
    assert failure.partition("  python did")[0] in out
    assert failure.splitlines()[-1] in out
    assert ".py" not in out
    line = check.report["cases"][1]["line"]
    assert f'file="fixtures.json" line="{line - 1}"' in (project.folder / "out.xml").read_text("utf-8")
    if os.name == "posix":
        with pytest.raises(ProcessLookupError):
            os.kill(runner, 0)


def test_selection(project):
    assert "1 failed, 1 passed" in run_pytest(project, "parity.toml", "-x")[1]
    assert "1 failed, 2 deselected" in run_pytest(project, "parity.toml", "--lf")[1]
    assert "1 passed, 2 deselected" in run_pytest(project, "parity.toml", "-k", "good")[1]
    assert "1 failed, 1 passed" in run_pytest(project, "parity.toml::bad [1]", "parity.toml::a:\\u003ab")[1]


def test_only_a_named_file_is_collected_and_collection_starts_nothing(project):
    project.write("test_light.py", "import sys\ndef test(): assert 'sdk_parity.gate' not in sys.modules")
    assert "1 passed" in run_pytest(project)[1]
    assert "4 tests collected" in run_pytest(project, ".", "parity.toml", "--collect-only")[1]
    assert "3 tests collected" in run_pytest(project, "-o", "testpaths=parity.toml", "--collect-only")[1]
    assert started(project) == []


def test_too_few_operations_is_an_error(project):
    project.sdks(python=ADAPTER, top="min_operations = 4")
    code, out = run_pytest(project, "parity.toml")
    assert (code, ".py" in out) == (2, False)
    assert project.check().err in out


def test_an_adapter_that_does_not_load_is_tried_once_and_masked(project):
    source = ADAPTER + "    raise RuntimeError('no luck with ' + os.environ['API_TOKEN'])"
    project.sdks(python=source, settings='env = { API_TOKEN = "made-up-0123456789" }')
    code, out = run_pytest(project, "parity.toml")
    assert (code, len(started(project))) == (1, 1)
    assert "3 errors" in out
    assert "no luck with" in out
    assert "made-up-0123456789" not in out


def test_workers_share_one_build(project):
    project.write(
        "build.py",
        "import time\nopen('built', 'a').write('<')\ntime.sleep(0.5)\nopen('built', 'a').write('>')",
    )
    source = ADAPTER + "    assert open('built').read() == '<>'"
    project.sdks(python=source, settings=f"build = ['{sys.executable}', 'build.py']")
    project.contract(*(echo(f"case {n}") for n in range(20)), echo("bad", 2))
    assert "1 failed, 20 passed" in run_pytest(project, "parity.toml", "-n", "2")[1]
    assert (len(started(project)), (project.folder / "built").read_text()) == (2, "<>")


def test_a_request_at_exit_is_an_error_until_the_sdk_is_isolated(project):
    source = """
        import atexit, types, urllib.request

        queued = []
        atexit.register(lambda: queued and urllib.request.urlopen("http://api.test/late"))
        client = lambda config: types.SimpleNamespace(echo=lambda value: queued.append(value) or value)
        """
    project.sdks(python=source)
    project.contract(echo("good"))
    code, out = run_pytest(project, "parity.toml")
    assert (code, "1 passed, 1 error" in out) == (1, True), out
    assert "Set `isolate = true` in [sdk.python]" in out

    project.sdks(python=source, settings="isolate = true")
    code, out = run_pytest(project, "parity.toml")
    assert (code, "1 failed in" in out, "/late" in out) == (1, True, True), out


@pytest.mark.skipif(os.name != "posix", reason="Windows has no SIGTERM to catch")
def test_a_busy_runner_ends_with_a_terminated_pytest(project):
    project.sdks(python=ADAPTER + "    while True: pass")
    command = [sys.executable, "-m", "pytest", "parity.toml"]
    with subprocess.Popen(command, cwd=project.folder, stdout=subprocess.DEVNULL) as process:
        while not started(project) and process.poll() is None:
            time.sleep(0.05)
        process.terminate()
    assert process.returncode == pytest.ExitCode.INTERRUPTED
    with pytest.raises(ProcessLookupError):
        os.kill(started(project)[0], 0)
