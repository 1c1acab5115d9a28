"""`parity check`"""

import re
import sys
from pathlib import Path

import click

from . import options
from .console import clear_report, progress, say, write_json, write_report
from .github import on_github, tell_github


def _shard(context: click.Context, parameter: click.Parameter, text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text if text is not None else "1/1")
    if match is None or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("it must be I/N, with I from 1 to N, such as 2/4.")
    return int(match[1]), int(match[2])


@click.command()
@options.config
@options.fixtures
@options.sdks
@options.names
@options.causes
@options.timeout
@click.option("--shard", metavar="I/N", callback=_shard, help="Run only the Ith of N equal parts.")
@options.json
@click.option("--junit", "junit_file", type=options.FILE, help="Also write the result as JUnit XML.")
@options.html
@click.option("-v", "--verbose", is_flag=True, help="Show every case, with all that each SDK did.")
@click.option("--debug", is_flag=True, help="Give the SDK the terminal and no time-out, for a breakpoint.")
def check(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    names: tuple[str, ...],
    causes: tuple[str, ...],
    timeout: float,
    shard: tuple[int, int],
    json_file: Path | None,
    junit_file: Path | None,
    html_file: Path | None,
    verbose: bool,
    debug: bool,
) -> None:
    """Run every operation in every SDK, and compare with the contract."""
    from .. import api

    for file in (json_file, junit_file, html_file):
        clear_report(file)
    result = api.check(
        config,
        fixtures=fixtures,
        sdks=sdks,
        names=names,
        causes=causes,
        timeout=timeout,
        shard=shard,
        exchanges=verbose or html_file is not None,
        debug=debug,
        progress=None if debug else progress,
    )

    from ..reports.terminal import check_cause_report, check_report, without_exchanges

    repeat = options.to_repeat(config, fixtures, sdks)
    brief = without_exchanges(result) if html_file and not verbose else result
    report = list(check_report(brief, verbose=verbose, options=repeat))
    say(report)
    if on_github():
        from ..reports.github import Note
        from ..selection import found_in

        cases = {each.case.name: each for each in brief.cases}
        causes_found, _ = found_in(brief)
        tell_github("check", report, (Note(c, check_cause_report(c, cases, repeat)) for c in causes_found))
    if json_file:
        from ..reports.json import check_json

        write_json(json_file, check_json(brief))
    if junit_file:
        from ..reports.junit import junit_xml

        write_report(junit_file, junit_xml(brief, options=repeat))
    if html_file:
        from ..reports.html import check_page

        write_report(html_file, check_page(result, options=repeat))
    sys.exit(0 if result.ok else 1)
