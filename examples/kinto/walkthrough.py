"""From Kinto's own description to a witness, by commands alone. Exits 1 if an outcome is wrong."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import stale_proxy
import stock_kinto

# A copy must be cached, go stale and be read: create, read, write, read. A record needs its two parents too.
SHORTEST = {"all": 4, "records": 6}
PATIENT = ("--timeout", "10000", "--total-timeout", "600000")


def problems(folder: Path, port: int) -> Iterator[str]:
    stock_kinto.draft(folder)
    print("\n=== Kinto itself", flush=True)
    report = stock_kinto.run(folder, port, "kinto.model.json", *PATIENT)
    if report["outcome"] != "passed" or not report["model_coverage_complete"]:
        yield "Kinto itself did not pass with every transition covered."
    for defect in ("update", "delete"):
        for scope, shortest in SHORTEST.items():
            name = f"A cache of {scope}, stale after each {defect}"
            print(f"\n=== {name}", flush=True)
            with stale_proxy.serving(port, defect, scope) as proxy:
                saving = ("--save-repro", "witness.json")
                report = stock_kinto.run(folder, proxy.server_port, "kinto.model.json", *saving, *PATIENT)
            if not report["property_failure_confirmed"] or len(report["witness"]) != shortest:
                yield f"{name}: no confirmed witness of {shortest} steps."
            elif stock_kinto.run(folder, port, "witness.json", *PATIENT, quiet=True)["outcome"] != "passed":
                yield f"{name}: the witness does not pass on Kinto itself."


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, stock_kinto.running(Path(folder)) as port:
        wrong = list(problems(Path(folder), port))
    if wrong:
        sys.exit("\n".join(["\nWrong outcomes:", *wrong]))
    print("\nKinto passed, and each stale cache gave a shortest witness.")


if __name__ == "__main__":
    main()
