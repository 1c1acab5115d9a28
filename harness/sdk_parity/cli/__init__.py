"""The `parity` command: arguments in, exit code out."""

import gc
import os
import signal
import sys
from typing import Any

import click

from ..driver.signals import ENDING
from ..model.errors import SetupError
from .accept import accept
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
    commands=[check, record, accept, fuzz, surface, init],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="sdk-parity")
def parity() -> None:
    """Holds the SDKs of one HTTP API to one wire contract.

    Exits with 0 if green, 1 on drift, a crash or a hang, and 2 if it could not run.
    """


def _unwind(number: int, _frame: object) -> None:
    """As an exception, a signal unwinds through the clean-up. A second one would cut that short."""
    for each in ENDING:
        signal.signal(each, lambda *_: None)
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # Contracts and runners spell file names in UTF-8, and Python fixes that codec as it starts.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # A contract is millions of objects that all stay alive. The usual threshold walks them again and again.
    gc.set_threshold(1_000_000, 100, 100)
    for number in ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    try:
        parity(prog_name="parity")
    finally:
        gc.freeze()  # Or the interpreter would search all of them for garbage once more as it exits.
