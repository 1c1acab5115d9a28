"""Scores the gate on a seeded sample of one-sided mutants of the gateway clients."""

import argparse
import hashlib
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from checkout import Checkout, GateError
from mutations import Mutant, mutants_of

LANGUAGES = ("python", "typescript")
STAGES = ("check", "surface", "fuzz")
# For each language, in a sample of 100.
QUOTAS = {
    "constant": 14,
    "condition": 14,
    "default": 7,
    "dropped field": 9,
    "added method": 3,
    "removed method": 3,
}
# For each language, in a pool that is read for gaps. Methods are too few to spend, and `surface` sees them.
TRAINING_QUOTAS = {"constant": 110, "condition": 100, "default": 20, "dropped field": 70}
LABELS = json.loads(Path(__file__).with_name("labels.json").read_text())["survivors"]

Row = dict[str, Any]


def draw(checkout: Checkout, seed: int, quotas: dict[str, int], excluded: set[str]) -> Iterator[Row]:
    """Ranks by a hash of seed and name, so that an SDK change moves only the mutants that it touches."""
    for language in LANGUAGES:
        everything = list(mutants_of(checkout.sources(language)))
        print(f"{language}: {len(everything)} possible mutants", file=sys.stderr)
        everything.sort(key=lambda each: hashlib.sha256(f"{seed} {each.name}".encode()).digest())
        left = Counter(quotas)
        for mutant in everything:
            if left[mutant.kind] and mutant.name not in excluded and checkout.loads(mutant):
                left[mutant.kind] -= 1
                yield {"mutant": mutant.name, "language": language, "kind": mutant.kind, "passed": {}}
        if +left:
            sys.exit(f"{language} has too few mutants of these kinds: {', '.join(+left)}")


def outcome(row: Row) -> str:
    """The stage that caught the mutant, or else its label."""
    if "caught" in row:
        return str(row["caught"]["by"])
    return str(LABELS.get(row["mutant"], {}).get("label", "unlabelled"))


def is_due(row: Row, stage: str) -> bool:
    """The sweep is slow, and has nothing to find in an equivalent mutant."""
    futile = stage == "fuzz" and outcome(row) == "equivalent"
    return not ("caught" in row or stage in row["passed"] or futile)


def run(checkout: Checkout, rows: list[Row], stages: list[str], saved: Path) -> None:
    """Takes each mutant through the stages that it has not met yet, until one catches it."""
    mutants: dict[str, Mutant] = {
        each.name: each for language in LANGUAGES for each in mutants_of(checkout.sources(language))
    }
    for stage in stages:
        for row in rows:
            if not is_due(row, stage):
                continue
            if row["mutant"] not in mutants:
                sys.exit(f"{saved} names a mutant that {checkout.commit} does not have: {row['mutant']}")
            if complaint := checkout.catch(stage, mutants[row["mutant"]]):
                row["caught"] = {"by": stage, "commit": checkout.commit, "complaint": complaint}
            else:
                row["passed"][stage] = checkout.commit
            print(f"{stage} {'caught' if complaint else 'missed'} {row['mutant']}", file=sys.stderr)
            save(rows, saved)


def save(rows: list[Row], file: Path) -> None:
    file.write_text("[\n" + ",\n".join(json.dumps(row) for row in rows) + "\n]\n")


def report(rows: list[Row]) -> None:
    """A survivor without a label counts against the gate."""
    for row in rows:
        if "caught" not in row:
            print(f"{outcome(row)}, passed {' and '.join(row['passed'])}: {row['mutant']}")
    for group in (*QUOTAS, *LANGUAGES, "all"):
        counts = Counter(outcome(row) for row in rows if group in (row["kind"], row["language"], "all"))
        caught, changing = sum(counts[stage] for stage in STAGES), counts.total() - counts["equivalent"]
        detail = ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))
        share = f"{caught / changing:.1%}" if changing else "-"
        print(f"{group:15} caught {caught} of {changing}  {share}  ({detail})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="written as the run goes; an existing file is continued")
    parser.add_argument("--seed", type=int, default=1, help="draws the sample of a new results file")
    parser.add_argument("--revision", default="HEAD", help="the commit to copy and mutate")
    parser.add_argument("--hundreds", type=int, default=1, help="the size of a new sample")
    parser.add_argument("--training", action="store_true", help="draw a training pool of 600 instead")
    parser.add_argument(
        "--exclude", type=Path, nargs="*", default=[], help="results files whose mutants are not drawn"
    )
    parser.add_argument("--stages", nargs="*", choices=STAGES, default=list(STAGES))
    options = parser.parse_args()

    rows: list[Row] = json.loads(options.results.read_text()) if options.results.exists() else []
    if not rows or any(is_due(row, stage) for row in rows for stage in options.stages):
        earlier = {row["mutant"] for file in options.exclude for row in json.loads(file.read_text())}
        sample = {kind: count * options.hundreds for kind, count in QUOTAS.items()}
        quotas = TRAINING_QUOTAS if options.training else sample
        with tempfile.TemporaryDirectory(prefix="mutants-") as folder:
            checkout = Checkout(Path(folder), options.revision)
            rows = rows or list(draw(checkout, options.seed, quotas, earlier))
            save(rows, options.results)
            try:
                run(checkout, rows, options.stages, options.results)
            except GateError as error:
                sys.exit(str(error))
    report(rows)


if __name__ == "__main__":
    main()
