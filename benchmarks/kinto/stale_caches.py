"""The drafted model beside Schemathesis, on Kinto behind each stale cache. Prints a Markdown table."""

import argparse
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import httpx
import stale_proxy
import stock_kinto

CONTROL = ("none", "all")
CACHES = [(defect, scope) for defect in ("update", "delete") for scope in stale_proxy.SCOPES]


def engine(folder: Path, port: int, defect: str, scope: str) -> str:
    with stale_proxy.serving(port, defect, scope) as proxy:
        patient = ("--timeout", "10000", "--total-timeout", "600000")
        report = stock_kinto.run(folder, proxy.server_port, "kinto.model.json", *patient, quiet=True)
    found = f"found, {len(report['witness'])} steps" if report["outcome"] == "defect" else report["outcome"]
    return f"{found} | {proxy.requests:,}"


def schemathesis(folder: Path, port: int, defect: str, scope: str, seconds: int) -> tuple[set[str], str]:
    """The codes of the checks that failed, and the proxy's counts."""
    httpx.post(f"http://127.0.0.1:{port}/v1/__flush__", trust_env=False).raise_for_status()
    with stale_proxy.serving(port, defect, scope) as proxy, tempfile.TemporaryDirectory() as fresh:
        target = ["--url", f"http://127.0.0.1:{proxy.server_port}/v1", "--auth", stock_kinto.LOGIN]
        search = ["--include-path-regex", "^/buckets", "--checks", "all", "--continue-on-failure"]
        budget = ["--max-time", str(seconds), "--seed", "42", "--report-junit-path", "junit.xml"]
        command: list[str | Path] = [
            stock_kinto.SCRIPTS / "st",
            "run",
            folder / "kinto.json",
            *target,
            *search,
            *budget,
        ]
        subprocess.run(command, cwd=fresh, stdout=subprocess.DEVNULL)
        failures = ElementTree.parse(Path(fresh, "junit.xml")).iter("failure")
    codes = {code for failure in failures for code in failure.attrib["message"].split(", ")}
    return codes, f"{proxy.requests:,} | {proxy.stale_replies:,}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=60, help="for each run of Schemathesis")
    seconds = parser.parse_args().seconds
    with tempfile.TemporaryDirectory() as name, stock_kinto.running(folder := Path(name)) as port:
        stock_kinto.draft(folder)
        usual, counts = schemathesis(folder, port, *CONTROL, seconds)
        print("\n| Stale after | Cached | Engine | Requests | Schemathesis | Requests | Stale replies |")
        print("|---|---|---|---|---|---|---|")
        print(f"| never | all | {engine(folder, port, *CONTROL)} | {', '.join(sorted(usual))} | {counts} |")
        for defect, scope in CACHES:
            codes, counts = schemathesis(folder, port, defect, scope, seconds)
            new = ", ".join(sorted(codes - usual)) or "nothing new"
            print(
                f"| {defect} | {scope} | {engine(folder, port, defect, scope)} | {new} | {counts} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
