"""Starts Kinto as it comes from PyPI, and runs `cave-behavior` against it."""

import contextlib
import json
import os
import socket
import subprocess
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

SCRIPTS = Path(sysconfig.get_path("scripts"))
LOGIN = "alice:wonderland"


@contextlib.contextmanager
def running(folder: Path) -> Iterator[int]:
    """Gives its port. Its description, as it serves it, is then `kinto.json` in the folder."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command: list[str | Path] = [
        SCRIPTS / "kinto",
        "start",
        "--ini",
        Path(__file__).with_name("kinto.ini"),
        "--port",
        str(port),
    ]
    with open(folder / "kinto.log", "wb") as log, subprocess.Popen(command, stdout=log, stderr=log) as kinto:
        try:
            (folder / "kinto.json").write_bytes(_description(kinto, port, folder / "kinto.log"))
            yield port
        finally:
            kinto.terminate()


def _description(kinto: subprocess.Popen[bytes], port: int, log: Path) -> bytes:
    end = time.monotonic() + 60
    while kinto.poll() is None and time.monotonic() < end:
        with contextlib.suppress(httpx.TransportError):
            return (
                httpx.get(f"http://127.0.0.1:{port}/v1/__api__", trust_env=False).raise_for_status().content
            )
        time.sleep(0.1)
    raise SystemExit(f"Kinto did not start:\n{log.read_text()}")


def draft(folder: Path) -> None:
    command: list[str | Path] = [
        SCRIPTS / "cave-behavior",
        "draft",
        "kinto.json",
        "--out",
        "kinto.model.json",
    ]
    subprocess.run(command, cwd=folder, check=True)


def run(folder: Path, port: int, model: str, *options: str, quiet: bool = False) -> dict[str, Any]:
    """The report of a run against whatever listens on the port."""
    base, report = f"http://127.0.0.1:{port}/v1", folder / "report.json"
    report.unlink(missing_ok=True)
    reset = ["--reset-command", f"curl -fsS --noproxy '*' -X POST {base}/__flush__"]
    grants = ["--allow-reset", "--allow-write", "--shrink-write"]
    inputs = ["kinto.json", "--model", model, "--base", base, "--report", report.name]
    command: list[str | Path] = [SCRIPTS / "cave-behavior", "run", *inputs, *reset, *grants, *options]
    subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"CAVE_BEHAVIOR_TOKEN": LOGIN},
        stdout=subprocess.DEVNULL if quiet else None,
    )
    found: dict[str, Any] = json.loads(report.read_bytes())
    return found
