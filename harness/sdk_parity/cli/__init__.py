"""The `parity` command: arguments in, exit code out."""

import signal
import sys
from typing import Any

import click

from ..model.errors import SetupError
from .check import check
from .console import complain
from .fuzz import fuzz
from .init import init
from .record import record
from .surface import surface


class _Parity(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except SetupError as error:
            complain(str(error))
            sys.exit(2)
        except KeyboardInterrupt:
            complain("interrupted.")
            sys.exit(130)


@click.group(
    cls=_Parity,
    commands=[check, record, fuzz, surface, init],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sdk-parity")
def parity() -> None:
    """Holds the SDKs of one HTTP API to one wire contract.

    Exits with 0 if green, 1 on drift, a crash or a hang, and 2 if it could not run.
    """


def main() -> None:
    # As an exception, a signal unwinds through the code that ends the runners and removes their files.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    parity(prog_name="parity")
