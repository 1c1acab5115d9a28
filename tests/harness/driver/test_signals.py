"""Ctrl-C and SIGTERM leave nothing behind, and SIGKILL no runner."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

PYTHON = """
import json, os, subprocess, tempfile, urllib.request

def stall(stage):
    if stage != os.environ["STAGE"]:
        return
    children = [subprocess.Popen(["sleep", "60"], start_new_session=apart).pid for apart in (False, True)]
    tempfile.mkstemp()
    ports = [os.environ.get(f"PARITY_{name}_PORT", 0) for name in ("CHANNEL", "REDIRECT", "PROXY")]
    with open("python.new", "w") as file:
        json.dump([[os.getpid(), *children], ports], file)
    os.rename("python.new", "python.mark")
    if stage == "reply":
        urllib.request.urlopen("http://api.test/v1/x")
    while True:
        pass

stall("build" if __name__ == "__main__" else "start")
handlers = {"one": lambda *_: stall("spin") or stall("reply")}
client = lambda config: None
"""
NODE = """
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";

async function stall(stage) {
  if (stage !== process.env.STAGE) return;
  const children = [false, true].map((detached) => spawn("sleep", ["60"], { detached }).pid);
  fs.mkdtempSync(`${os.tmpdir()}/sdk`);
  fs.writeFileSync("node.new", JSON.stringify([[process.pid, ...children], [process.env.PARITY_CHANNEL_PORT]]));
  fs.renameSync("node.new", "node.mark");
  if (stage === "reply") await fetch("http://api.test/v1/x");
  for (;;);
}
await stall("start");
export const handlers = { one: () => stall("spin").then(() => stall("reply")) };
export const client = () => ({});
"""
STAGES = ("build", "start", "spin", "reply")
COMMANDS = ("check", "record", "fuzz")


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def stalling(project, stage, command):
    """Makes the SDKs stall at that stage. Gives the files in which they then say so."""
    build = f"build = {json.dumps([sys.executable, 'adapter.py'])}" if stage == "build" else ""
    project.sdks(python=PYTHON, node=NODE, settings=f'env = {{ STAGE = "{stage}" }}\n{build}')
    expect = {} if command == "record" else {"expect": {"result": 1}}
    project.contract({"name": "one", "input": {"a": 1}, "service": "slow.py:make", **expect})
    project.write("slow.py", "import time\nmake = lambda: lambda *_: time.sleep(60)")
    return [project.folder / f"{sdk}.mark" for sdk in (["python"] if build else ["python", "node"])]


@pytest.mark.parametrize("stage", ["build", "start", "spin"])
def test_sigkill_ends_the_runners_and_their_groups(project, stage):
    marks = stalling(project, stage, "check")
    with subprocess.Popen(
        project.command("check"), cwd=project.folder, env=os.environ | {"TMPDIR": str(project.folder)}
    ) as parity:
        try:
            eventually(lambda: all(mark.exists() for mark in marks))
        finally:
            parity.kill()
    for (runner, child, apart), _ in [json.loads(mark.read_text()) for mark in marks]:
        os.kill(apart, signal.SIGKILL)
        eventually(lambda pids=(runner, child): not any(map(alive, pids)))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("stage", STAGES)
def test_a_signal_and_those_after_it_leave_nothing(project, stage, command):
    number = (signal.SIGINT, signal.SIGTERM)[(STAGES.index(stage) + COMMANDS.index(command)) % 2]
    marks = stalling(project, stage, command)
    (temporary := project.folder / "tmp").mkdir()
    with subprocess.Popen(
        project.command(command),
        cwd=project.folder,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as parity:
        try:
            eventually(lambda: parity.poll() is not None or all(mark.exists() for mark in marks))
            assert parity.returncode is None, parity.stderr.read()
            assert list(temporary.iterdir())
            eventually(lambda: os.killpg(parity.pid, number) or parity.poll() is not None)
        finally:
            parity.terminate()
        assert "Traceback" not in parity.stderr.read()
    assert parity.returncode in (128 + number, -number)
    assert list(temporary.iterdir()) == []
    for pids, ports in (json.loads(mark.read_text()) for mark in marks):
        eventually(lambda pids=pids: not any(map(alive, pids)))
        for port in ports:
            socket.create_server(("127.0.0.1", int(port))).close()
