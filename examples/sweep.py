"""Runs `parity fuzz` on one published pair, from its happy-path cases alone. See docs/fuzz.md."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXAMPLES = Path(__file__).parent
PAIRS = sorted(path.parent.name for path in EXAMPLES.glob("*/parity.toml"))


def is_ordinary(case: dict[str, Any]) -> bool:
    # Deleting a model drifts on any input, so its case names no hazard.
    drifts = "known" in case and case["name"] != "drift_delete_model"
    fails = any(reply.get("status", 200) >= 400 for reply in case.get("replies", ()))
    return not (drifts or fails or "cut_inside" in case["name"])


def sweep(pair: str, *options: str) -> int:
    contract = json.loads((EXAMPLES / pair / "fixtures.json").read_text("utf-8"))
    contract["operations"] = list(filter(is_ordinary, contract["operations"]))
    for case in contract["operations"]:
        if case.pop("known", None):
            del case["expect"]
    with tempfile.TemporaryDirectory() as folder:
        fixtures = Path(folder, "ordinary.json")
        fixtures.write_text(json.dumps(contract, indent=2))
        files = ["--config", str(EXAMPLES / pair / "parity.toml"), "--fixtures", str(fixtures)]
        sdks = ["--sdk", "python", "--sdk", "node"]
        return subprocess.call([sys.executable, "-m", "sdk_parity", "fuzz", *files, *sdks, *options])


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in PAIRS:
        sys.exit(f"usage: sweep.py {'|'.join(PAIRS)} [options of parity fuzz]")
    sys.exit(sweep(*sys.argv[1:]))
