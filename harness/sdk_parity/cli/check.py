"""`parity check`"""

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
@click.option("-v", "--verbose", is_flag=True, help="Show every case, with all that each SDK did.")
@click.option("--debug", is_flag=True, help="Give the SDK the terminal and no time-out, for a breakpoint.")
def check(
    config: Path | None,
    fixtures: tuple[Path, ...],
    sdks: tuple[str, ...],
    names: tuple[str, ...],
    timeout: float,
    json_file: Path | None,
    verbose: bool,
    debug: bool,
) -> None:
    """Run every operation in every SDK, and compare with the contract."""
    from ..gate import open_gate

    clear_report(json_file)
    with open_gate(config, fixtures=fixtures, sdks=sdks, timeout=timeout, debug=debug) as gate:
        gate.contract.require(gate.config)
        result = gate.check(gate.contract.select(names), exchanges=verbose)

    from ..reports.json import check_json
    from ..reports.terminal import check_report

    say(check_report(result, verbose=verbose, options=options.to_repeat(config, fixtures)))
    if json_file:
        write_json(json_file, check_json(result))
    sys.exit(0 if result.ok else 1)
