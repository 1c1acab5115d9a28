"""The `cave-behavior` command."""

import contextlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from .._errors import InvalidArgumentError
from ._description import Description
from ._documents import parse_document
from ._drafting import draft_model
from ._engine import BehaviorEngine
from ._options import Options
from ._private_file import check_destination, write_private
from ._probing import ROUNDS
from ._terminal import plan_text, printable, run_text
from ._verdicts import WAIVABLE

_EXIT_CODES = {"passed": 0, "defect": 1, "incomplete": 3}

_spec = click.argument("spec")
_model = click.option("--model", required=True, metavar="FILE", help="The state model, as JSON.")
_seed = click.option("--seed", default=Options.seed, help="Decides paths and generated values.")
_steps = click.option("--steps", default=Options.steps, help="The length of a generated path, at most 64.")
_SERVICE_OPTIONS = [
    click.option("--base", required=True, metavar="URL", help="Where the service listens."),
    click.option("--reset-operation", "reset", metavar="ID", help="The operation that resets it."),
    click.option("--reset-command", metavar="CMD", help="A shell command that resets it, and exits 0."),
    click.option("--allow-reset", is_flag=True, help="Let the run reset the service."),
    click.option("--allow-write", is_flag=True, help="Allow methods other than GET, HEAD and OPTIONS."),
    click.option(
        "--shrink-write", is_flag=True, help="Allow repeated write sequences, to explore and shrink."
    ),
    click.option(
        "--allow-remote", is_flag=True, help="Allow hosts other than 127.0.0.1, localhost and [::1]."
    ),
    click.option(
        "--auth", metavar="KIND", help="Send the token as basic or bearer, whatever the description says."
    ),
    click.option(
        "--waive", multiple=True, metavar="KIND", help=f"Only note this check: {', '.join(WAIVABLE)}."
    ),
    click.option("--explain", is_flag=True, help="Show values and exchanges, with credentials masked."),
    click.option(
        "--save-repro", metavar="FILE", help="Save the witness as a model. It may hold business data."
    ),
    click.option("--report", metavar="FILE", help="Write the report as JSON."),
    _seed,
    click.option("--time", type=float, metavar="SECONDS", help="Explore for this long."),
    click.option(
        "--shrink-budget", default=Options.shrink_budget, help="Smaller witnesses to try, at most 128."
    ),
    click.option(
        "--timeout", "timeout_ms", default=Options.timeout_ms, help="For each request or reset, in ms."
    ),
    click.option(
        "--total-timeout",
        "total_timeout_ms",
        type=int,
        help=f"For the run, in ms.  [default: {Options.total_timeout_ms} more than --time]",
    ),
]


def _service_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SERVICE_OPTIONS):
        command = option(command)
    return command


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Test an HTTP service against a state model and its OpenAPI description, SPEC."""


@main.command()
@_spec
@click.option("--out", required=True, metavar="FILE", help="Where to write the model.")
@click.option(
    "--only", multiple=True, metavar="PATH", help="Just the resource at this path, and its parents."
)
@click.option("--force", is_flag=True, help="Replace a file that holds something else.")
def draft(spec: str, out: str, only: tuple[str, ...], force: bool) -> None:
    """Write a model: each resource is read back, listed, and gone once deleted. Nothing is sent."""
    with _exit_codes():
        destination = check_destination(out, "The model")
        if os.path.realpath(out) == os.path.realpath(spec):
            raise InvalidArgumentError("--out needs a file that is not the description.")
        drafted = draft_model(Description(_read(spec, "description")), only)
        if (
            not force
            and os.path.exists(out)
            and _read(out, "file at --out") not in (b"", drafted.text.encode())
        ):
            raise InvalidArgumentError(
                "The file at --out may hold your edits. Name another, or give --force."
            )
        if not write_private(destination, drafted.text):
            raise InvalidArgumentError("The model could not be written.")
        click.echo(printable(drafted.summary))


@main.command()
@_spec
@_model
@_seed
@_steps
def plan(spec: str, model: str, seed: int, steps: int) -> None:
    """Check the model and show its first path. Nothing is sent."""
    with _exit_codes():
        click.echo(plan_text(_engine(spec).plan(_load(model), steps, seed)))


@main.command()
@_spec
@_model
@_service_options
@_steps
@click.option(
    "--paths", type=int, help=f"The most paths to explore.  [default: {Options.paths} without --time]"
)
def run(spec: str, model: str, base: str, report: str | None, **options: Any) -> None:
    """Run the model against the service. A credential is read from CAVE_BEHAVIOR_TOKEN.

    Exit 0: passed. 1: a defect. 2: bad input or a missing grant. 3: incomplete.
    """
    with _exit_codes():
        if options["reset"] is None and options["reset_command"] is None:
            raise InvalidArgumentError("A run needs --reset-operation or --reset-command.")
        engine, data = _engine(spec), _load(model)
        _finish(lambda: engine.run(base, data, **options), [spec, model], report, options["save_repro"])


@main.command()
@_spec
@_service_options
@click.option(
    "--paths", type=int, help=f"The most requests to each operation.  [default: {ROUNDS} without --time]"
)
@click.option("--only", multiple=True, metavar="ID", help="Probe just this operation.")
@click.option("--skip", multiple=True, metavar="ID", help="Leave this operation out.")
def probe(spec: str, base: str, report: str | None, **options: Any) -> None:
    """Send generated single requests, and look for a 5xx or a broken contract. It needs no model.

    Exit 0: passed. 1: a defect. 2: bad input or a missing grant. 3: incomplete.
    """
    with _exit_codes():
        engine = _engine(spec)
        _finish(lambda: engine.probe(base, **options), [spec], report, options["save_repro"])


def _finish(
    test: Callable[[], dict[str, Any]], inputs: list[str], report: str | None, witness: str | None
) -> None:
    _check_outputs(inputs, [report, witness])
    destination = None if report is None else check_destination(report, "The report")
    result = test()
    click.echo(run_text(result))
    if witness and result["outcome"] == "defect" and not result["witness_saved"]:
        click.echo("The witness was not saved: it is too large, or its file cannot be written.", err=True)
    if destination and not write_private(destination, json.dumps(result, indent=2) + "\n"):
        raise InvalidArgumentError("The report could not be written.")
    sys.exit(_EXIT_CODES[result["outcome"]])


def _engine(spec: str) -> BehaviorEngine:
    return BehaviorEngine(_read(spec, "description"))


def _load(model: str) -> object:
    return parse_document(_read(model, "model"), "model", yaml=False)


def _read(path: str, what: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InvalidArgumentError(f"The {what} cannot be read: {error.strerror}.") from None


def _check_outputs(inputs: list[str], outputs: list[str | None]) -> None:
    taken = [os.path.realpath(path) for path in inputs]
    for path in filter(None, outputs):
        if os.path.realpath(path) in taken:
            raise InvalidArgumentError(
                "--report and --save-repro each need a file that is not used otherwise."
            )
        taken.append(os.path.realpath(path))


@contextlib.contextmanager
def _exit_codes() -> Iterator[None]:
    """Left alone, Ctrl-C and a crash would exit 1, which means a defect, and SIGTERM would orphan a reset."""
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except InvalidArgumentError as error:
        click.echo(printable([f"Error: {error}"]), err=True)
        sys.exit(2)
    except KeyboardInterrupt:
        click.echo("Incomplete: interrupted.", err=True)
        sys.exit(3)
    except Exception as error:
        # Its message is left out, because it may quote a reply.
        frames = "".join(traceback.format_tb(error.__traceback__))
        click.echo(f"{frames}Incomplete: cave-behavior failed with {type(error).__name__}.", err=True)
        sys.exit(3)
    finally:
        signal.signal(signal.SIGTERM, handler)
