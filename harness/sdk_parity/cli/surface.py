"""`parity surface`"""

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
@options.causes
@options.timeout
@options.json
@options.html
@options.verbose
def surface(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    causes: tuple[str, ...],
    timeout: float,
    json_file: Path | None,
    html_file: Path | None,
    verbose: bool,
) -> None:
    """Find public methods that an SDK lacks, or that no operation reaches."""
    from .. import api

    clear_report(json_file)
    clear_report(html_file)
    result = api.surface(config, fixtures=fixtures, sdks=sdks, causes=causes, timeout=timeout)

    from ..reports.surface import surface_cause_report, surface_json, surface_report

    repeat = options.to_repeat(config, fixtures, sdks)
    report = list(surface_report(result, verbose=verbose, options=repeat))
    say(report)
    if on_github():
        from ..reports.github import Note

        notes = (Note(cause, surface_cause_report(cause, result, repeat)) for cause in result.causes)
        tell_github("surface", report, notes)
    if json_file:
        write_json(json_file, surface_json(result))
    if html_file:
        from ..reports.html import surface_page

        write_report(html_file, surface_page(result, options=repeat))
    sys.exit(0 if result.ok else 1)
