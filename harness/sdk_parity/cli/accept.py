"""`parity accept`"""

import sys
from pathlib import Path

import click

from . import options
from .console import say


@click.command()
@click.argument("jobs", nargs=-1, type=click.Choice(["check", "surface", "fuzz"]))
@options.config
@options.fixtures
@options.timeout
@click.option("--cause", "causes", metavar="ID", multiple=True, help="Accept only this cause. Repeatable.")
@click.option("--reason", metavar="TEXT", help="Why the drift is accepted.")
@click.option("--reference", metavar="SDK", help="The SDK that is right where there is no majority.")
@click.option("--prune", is_flag=True, help="Only remove what no longer applies.")
def accept(
    jobs: tuple[str, ...],
    config: Path | None,
    fixtures: tuple[Path, ...],
    timeout: float,
    causes: tuple[str, ...],
    reason: str | None,
    reference: str | None,
    prune: bool,
) -> None:
    """Make check, surface and fuzz green on today's drift, so that only new drift is red."""
    from .. import api
    from ..reports.accept import accept_report

    result = api.accept(
        config,
        jobs=jobs,
        fixtures=fixtures,
        timeout=timeout,
        causes=causes,
        reason=reason,
        reference=reference,
        prune=prune,
    )
    say(accept_report(result))
    sys.exit(0 if result.ok else 1)
