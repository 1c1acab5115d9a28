"""`parity fuzz`"""

import sys
from pathlib import Path

import click

from . import options
from .console import clear_report, say, write_json, write_report
from .github import on_github, tell_github


@click.command()
@options.config
@options.fixtures
@options.sdks
@options.names
@options.causes
@options.timeout
@options.json
@options.html
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="Seeds what --time draws.")
@click.option(
    "--time",
    "seconds",
    type=click.FloatRange(0),
    default=0,
    metavar="SECONDS",
    help="After the sweep, combine changes for this long.",
)
@click.option("--save", type=options.FILE, help="Add the findings to this contract file, as operations.")
@options.verbose
def fuzz(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    names: tuple[str, ...],
    causes: tuple[str, ...],
    timeout: float,
    json_file: Path | None,
    html_file: Path | None,
    seed: int,
    seconds: float,
    save: Path | None,
    verbose: bool,
) -> None:
    """Look for inputs and replies on which the SDKs disagree."""
    from .. import api

    clear_report(json_file)
    clear_report(html_file)
    result = api.fuzz(
        config,
        fixtures=fixtures,
        sdks=sdks,
        names=names,
        causes=causes,
        timeout=timeout,
        seed=seed,
        seconds=seconds,
        save=save,
    )

    from ..reports.fuzz import fuzz_json, fuzz_report
    from ..reports.text import inert

    repeat = options.to_repeat(config, fixtures, sdks)
    if seconds:
        repeat += f" --time {seconds:g} --seed {seed}"
    report = list(fuzz_report(result, options=repeat, verbose=verbose))
    say(report)
    if on_github():
        from ..reports.fuzz import fuzz_cause_report
        from ..reports.github import Note

        tell_github("fuzz", report, (Note(c, fuzz_cause_report(result, c, repeat)) for c in result.causes))
    if json_file:
        write_json(json_file, fuzz_json(result))
    if html_file:
        from ..reports.html import fuzz_page

        write_report(html_file, fuzz_page(result, options=repeat))
    if save and result.findings:
        say([inert(f"  {result.saved} saved. Once the SDKs agree, run `parity record --fixtures {save}`.")])
    sys.exit(0 if result.ok else 1)
