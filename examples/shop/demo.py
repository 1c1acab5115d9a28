"""Runs `cave-behavior` against the healthy shop and each defect. Exits 1 if an outcome is wrong."""

import json
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import shop

COMMAND = Path(sysconfig.get_path("scripts")) / "cave-behavior"


def check(name: str, report: Path) -> str | None:
    """Runs the command against one shop, and says what is wrong with the outcome."""
    defect = shop.DEFECTS.get(name)
    print(f"\n=== {name}: {defect.fault if defect else 'No defect'}", flush=True)
    with shop.serving(shop.create(name) if defect else shop.healthy()) as base:
        inputs = [str(shop.DESCRIPTION), "--model", str(shop.MODEL), "--base", base]
        grants = ["--reset-operation", "reset", "--allow-reset", "--allow-write", "--shrink-write"]
        code = subprocess.run([COMMAND, "run", *inputs, *grants, "--report", report]).returncode
    expected = 1 if defect else 0
    if code != expected or not report.is_file():
        return f"{name}: expected a report and exit code {expected}, got exit code {code}"
    found = json.loads(report.read_bytes())
    if defect is None:
        return None if found["model_coverage_complete"] else f"{name}: a transition never ran"
    if not found["property_failure_confirmed"]:
        return f"{name}: the failure was not confirmed"
    if len(found["witness"]) != defect.shortest:
        return f"{name}: the witness has {len(found['witness'])} steps, the shortest has {defect.shortest}"
    return None


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        outcomes = [check(name, Path(folder, f"{name}.json")) for name in ["healthy", *shop.DEFECTS]]
    if wrong := [each for each in outcomes if each]:
        sys.exit("\n".join(["\nWrong outcomes:", *wrong]))
    print(f"\nThe healthy shop passed, and all {len(shop.DEFECTS)} defects gave a shortest witness.")


if __name__ == "__main__":
    main()
