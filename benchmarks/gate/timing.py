"""Times `parity check` beside a tuned hand-written gate, then its growth, then every other job."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from contracts import operation, write_project

PARITY = [sys.executable, "-m", "sdk_parity"]
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
# No plugin is loaded, no assertion is rewritten, and node:test runs without a parent process.
PEER = [[*PYTEST, "--assert=plain", "peer.py"], ["node", "--test-reporter=dot", "peer.mjs"]]
ENV = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "GITHUB_ACTIONS": ""}


class Timing(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak resident memory of the largest single process."""


def timed(commands: Sequence[Sequence[str]], folder: Path, code: int = 0) -> Timing:
    """Runs the commands side by side. Each must end with the exit code given, and report no error."""
    with tempfile.TemporaryFile() as errors:
        start, peak = time.perf_counter(), 0
        processes = [
            subprocess.Popen(each, cwd=folder, env=ENV, stdout=subprocess.DEVNULL, stderr=errors)
            for each in commands
        ]
        for process in processes:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode, peak = os.waitstatus_to_exitcode(status), max(peak, usage.ru_maxrss)
        seconds = time.perf_counter() - start
        errors.seek(0)
        if (said := errors.read().decode()) or any(process.returncode != code for process in processes):
            sys.exit(f"{commands} exited with {[process.returncode for process in processes]}\n{said}")
    return Timing(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def project(folder: Path, size: int, transport: str = "mock") -> Path:
    return write_project(folder, [operation(number) for number in range(size)], transport)


def against_the_peer(folder: Path) -> None:
    print("| Operations | Pairs | Hand-written | `parity check` | Median ratio |\n|---|---|---|---|---|")
    for size, rounds in ((30, 11), (1000, 5), (10_000, 3)):
        project(folder, size)
        # The first pair warms both sides' caches, and is left out.
        pairs = [
            [timed(each, folder).seconds for each in (PEER, [[*PARITY, "check"]])]
            for _ in range(rounds + (size == 30))
        ]
        pairs = pairs[-rounds:]
        peer, ours = (statistics.median(times) for times in zip(*pairs, strict=True))
        ratio = statistics.median(theirs / own for theirs, own in pairs)
        print(f"| {size:,} | {rounds} | {peer:.2f} s | {ours:.2f} s | {ratio:.1f}x |", flush=True)


def growth(folder: Path) -> None:
    print("| Operations | Time | Largest process |\n|---|---|---|")
    for size in (10_000, 100_000):
        # A child counts its parent's memory until it starts, so the contract is made in another process.
        code = f"import timing, pathlib; timing.project(pathlib.Path({str(folder)!r}), {size})"
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent, check=True)
        seconds, mebibytes = timed([[*PARITY, "check"]], folder)
        print(f"| {size:,} | {seconds:.1f} s | {mebibytes:.0f} MiB |", flush=True)


def other_jobs(folder: Path) -> None:
    print("| Job | 30 operations | 1,000 operations |\n|---|---|---|")
    check = [*PARITY, "check"]
    jobs = {
        "check": check,
        "check, over sockets": check,
        "check, every case failing": check,
        "check --json": [*check, "--json", "out"],
        "check --junit": [*check, "--junit", "out"],
        "check --html": [*check, "--html", "out"],
        "pytest parity.toml": [*PYTEST, "-p", "sdk_parity.pytest_plugin", "parity.toml"],
        "record": [*PARITY, "record"],
        "surface": [*PARITY, "surface"],
        "fuzz": [*PARITY, "fuzz"],
    }
    for name, command in jobs.items():
        times = []
        for size in (30, 1000):
            operations = [operation(number) for number in range(size)]
            for each in operations:
                if name == "record":
                    del each["expect"]
                elif "failing" in name:
                    each["expect"]["wire"]["method"] = "PUT"
            write_project(folder, operations, "socket" if "socket" in name else "mock")
            # The two small SDKs do drift, on input that no case has.
            times.append(timed([command], folder, int("failing" in name or name == "fuzz")).seconds)
        print(f"| {name} | {times[0]:.2f} s | {times[1]:.2f} s |", flush=True)


def main() -> None:
    parts = {"growth": growth, "peer": against_the_peer, "jobs": other_jobs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    for name in parser.parse_args().parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
        print()


if __name__ == "__main__":
    main()
