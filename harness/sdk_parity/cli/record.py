"""`parity record`"""

import sys
from pathlib import Path

import click

from . import options
from .console import clear_report, say, write_json
from .github import on_github, tell_github


@click.command()
@options.config
@options.fixtures
@options.sdks
@options.names
@options.causes
@options.timeout
@options.json
@click.option("--update", is_flag=True, help="Also rewrite expectations that fail, and print what changed.")
@options.verbose
def record(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    names: tuple[str, ...],
    causes: tuple[str, ...],
    timeout: float,
    json_file: Path | None,
    update: bool,
    verbose: bool,
) -> None:
    """Write `expect` for operations without one, where all SDKs agree."""
    from .. import api

    clear_report(json_file)
    result = api.record(
        config, fixtures=fixtures, sdks=sdks, names=names, causes=causes, timeout=timeout, update=update
    )

    from ..reports.record import record_cause_report, record_json, record_report

    repeat = options.to_repeat(config, fixtures, sdks) + " --update" * update
    report = list(record_report(result, verbose=verbose, options=repeat))
    say(report)
    if on_github():
        from ..reports.github import Note

        tell_github(
            "record", report, (Note(c, record_cause_report(c, result, repeat)) for c in result.causes)
        )
    if json_file:
        write_json(json_file, record_json(result))
    sys.exit(0 if result.ok else 1)
