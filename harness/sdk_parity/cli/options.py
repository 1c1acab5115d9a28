"""The options that the commands share."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

FILE = click.Path(dir_okay=False, path_type=Path, readable=False)

config = click.option("--config", type=FILE, help="The parity.toml to use.  [default: the nearest]")
fixtures = click.option(
    "--fixtures", type=FILE, multiple=True, help="A contract file to use in place of the configured ones."
)
sdks = click.option("--sdk", "sdks", metavar="NAME", multiple=True, help="Run only this SDK. Repeatable.")
names = click.option("-k", "names", metavar="GLOB", multiple=True, help="Run only operations of this name.")
causes = click.option(
    "--cause", "causes", metavar="ID", multiple=True, help="Only this cause, with all its cases. Repeatable."
)
verbose = click.option("-v", "--verbose", is_flag=True, help="List every case.")
json = click.option("--json", "json_file", type=FILE, help="Also write the result as JSON.")
html = click.option("--html", "html_file", type=FILE, help="Also write the result as one HTML page.")
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    default=10,
    show_default=True,
    help="The time for one case.",
)


def to_repeat(config: Path | None, fixtures: Sequence[Path], sdks: Sequence[str] = ()) -> str:
    """The options that a suggested command needs, to find the same contract and the same causes."""
    from ..reports.text import inert

    given: list[tuple[str, object]] = [
        ("--config", config),
        *(("--fixtures", file) for file in fixtures),
        *(("--sdk", name) for name in sdks),
    ]
    return "".join(f" {name} {inert(shlex.quote(str(value)))}" for name, value in given if value)
