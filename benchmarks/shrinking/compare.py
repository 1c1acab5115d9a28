"""Prints a table of the behavior engine beside fast-check, on each defect of the shop."""

import argparse
import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import shop

from cave_sdk.behavior import BehaviorEngine


@dataclass(frozen=True)
class Trial:
    witness: list[str] | None
    resets_to_find: int
    resets_after_find: int


class CountingShop(shop.Shop):
    resets = 0

    def answer(self, method: str, path: str, body: Any) -> shop.Reply:
        self.resets += path == "/__test/reset"
        return super().answer(method, path, body)


def engine(base: str, seeds: Sequence[int]) -> list[Trial]:
    behavior = BehaviorEngine(shop.DESCRIPTION.read_text())
    model = json.loads(shop.MODEL.read_bytes())
    trials = []
    for seed in seeds:
        report = behavior.run(
            base, model, reset="reset", allow_reset=True, allow_write=True, shrink_write=True, seed=seed
        )
        found = report["property_failure_confirmed"]
        if not found and not report["complete"]:
            raise SystemExit(f"seed {seed}: the run was incomplete ({report['stop_reason']})")
        after = report["resets_after_find"]
        trials.append(Trial(report["witness"] if found else None, report["reset_count"] - after, after))
    return trials


def fast_check(base: str, seeds: Sequence[int]) -> list[Trial]:
    arguments = [Path(__file__).with_name("peer.js"), shop.DESCRIPTION, shop.MODEL, base, *seeds]
    lines = subprocess.check_output(["node", *map(str, arguments)]).splitlines()
    return [Trial(**json.loads(line)) for line in lines]


def measure(tool: Callable[[str, Sequence[int]], list[Trial]], name: str, seeds: Sequence[int]) -> list[str]:
    service = CountingShop([name])
    with shop.serving(service) as base:
        trials = tool(base, seeds)
    claimed = sum(trial.resets_to_find + trial.resets_after_find for trial in trials)
    if claimed != service.resets:
        raise SystemExit(f"{name}: {tool.__name__} counted {claimed} resets, the shop {service.resets}")
    found = [trial for trial in trials if trial.witness]
    if not found:
        return ["0", "-", "-", "-", "-"]
    lengths = [len(trial.witness or ()) for trial in found]
    figures = [
        len(found),
        lengths.count(shop.DEFECTS[name].shortest),
        max(lengths),
        median(trial.resets_to_find for trial in found),
        median(trial.resets_after_find for trial in found),
    ]
    return [f"{figure:g}" for figure in figures]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="use seeds 1 to this (default: 10)")
    parser.add_argument("--defect", action="append", choices=shop.DEFECTS, help="default: all")
    options = parser.parse_args()
    seeds = range(1, options.seeds + 1)
    print(f"Behavior engine / fast-check, on {len(seeds)} seeds. Resets are medians.\n")
    print("| Defect | Shortest | Found | With a shortest witness | Longest witness ", end="")
    print("| Resets to the find | Resets after it |\n" + "|---" * 7 + "|")
    for name in options.defect or shop.DEFECTS:
        cells = map(" / ".join, zip(*(measure(t, name, seeds) for t in (engine, fast_check)), strict=True))
        print(f"| `{name}` | {shop.DEFECTS[name].shortest} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
