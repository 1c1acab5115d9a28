"""`parity record`"""

import sys
from pathlib import Path

import click

from . import options
from .console import clear_report, say, write_json


@click.command()
@options.config
@options.fixtures
@options.sdks
@options.names
@options.timeout
@options.json
@click.option("--update", is_flag=True, help="Also rewrite expectations that fail, and print what changed.")
def record(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    names: tuple[str, ...],
    timeout: float,
    json_file: Path | None,
    update: bool,
) -> None:
    """Write `expect` for operations without one, where all SDKs agree."""
    from .. import api

    clear_report(json_file)
    result = api.record(config, fixtures=fixtures, sdks=sdks, names=names, timeout=timeout, update=update)

    from ..reports.record import record_json, record_report

    say(record_report(result))
    if json_file:
        write_json(json_file, record_json(result))
    sys.exit(0 if result.ok else 1)
