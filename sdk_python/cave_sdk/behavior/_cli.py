"""The `cave-behavior` command."""

import contextlib
import json
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from .._errors import InvalidArgumentError
from ._documents import parse_document
from ._engine import BehaviorEngine
from ._options import Options
from ._private_file import check_destination, write_private
from ._terminal import plan_text, run_text

_EXIT_CODES = {"passed": 0, "defect": 1, "incomplete": 3}

_spec = click.argument("spec")
_model = click.option("--model", required=True, metavar="FILE", help="The state model, as JSON.")
_seed = click.option("--seed", default=Options.seed, help="Decides paths and generated values.")
_steps = click.option("--steps", default=Options.steps, help="The length of a generated path, at most 64.")


@click.group(context_settings={"show_default": True})
def main() -> None:
    """Test an HTTP service against a state model and its OpenAPI description, SPEC."""


@main.command()
@_spec
@_model
@_seed
@_steps
def plan(spec: str, model: str, seed: int, steps: int) -> None:
    """Check the model and show its first path. Nothing is sent."""
    with _exit_codes():
        engine, data = _load(spec, model)
        click.echo(plan_text(engine.plan(data, steps, seed)))


@main.command()
@_spec
@_model
@click.option("--base", required=True, metavar="URL", help="Where the service listens.")
@click.option("--reset-operation", "reset", required=True, metavar="ID", help="The operation that resets it.")
@click.option("--allow-reset", is_flag=True, help="Let the run reset the service.")
@click.option("--allow-write", is_flag=True, help="Allow methods other than GET, HEAD and OPTIONS.")
@click.option("--shrink-write", is_flag=True, help="Allow repeated write sequences, to explore and shrink.")
@click.option("--allow-remote", is_flag=True, help="Allow hosts other than 127.0.0.1, localhost and [::1].")
@click.option("--save-repro", metavar="FILE", help="Save the witness as a model. It may hold business data.")
@_seed
@_steps
@click.option("--paths", default=Options.paths, help="The most paths to explore.")
@click.option("--shrink-budget", default=Options.shrink_budget, help="Shorter sequences to try, at most 128.")
@click.option("--timeout", "timeout_ms", default=Options.timeout_ms, help="For each request, in ms.")
@click.option(
    "--total-timeout", "total_timeout_ms", default=Options.total_timeout_ms, help="For the run, in ms."
)
@click.option("--report", metavar="FILE", help="Write the report as JSON.")
def run(spec: str, model: str, base: str, report: str | None, **options: Any) -> None:
    """Run the model against the service. A bearer token is read from CAVE_BEHAVIOR_TOKEN.

    Exit 0: passed. 1: a defect. 2: bad input or a missing grant. 3: incomplete.
    """
    with _exit_codes():
        engine, data = _load(spec, model)
        _check_outputs([spec, model], [report, options["save_repro"]])
        destination = None if report is None else check_destination(report, "The report")
        result = engine.run(base, data, **options)
        click.echo(run_text(result))
        if options["save_repro"] and result["outcome"] == "defect" and not result["witness_saved"]:
            click.echo("The witness was not saved: it is too large, or its file cannot be written.", err=True)
        if destination and not write_private(destination, json.dumps(result, indent=2) + "\n"):
            raise InvalidArgumentError("The report could not be written.")
    sys.exit(_EXIT_CODES[result["outcome"]])


def _load(spec: str, model: str) -> tuple[BehaviorEngine, object]:
    engine = BehaviorEngine(parse_document(_read(spec, "description"), "description", yaml=True))
    return engine, parse_document(_read(model, "model"), "model", yaml=False)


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
    """Left alone, Ctrl-C and a crash would exit 1, which means a defect."""
    try:
        yield
    except InvalidArgumentError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2)
    except KeyboardInterrupt:
        click.echo("Incomplete: interrupted.", err=True)
        sys.exit(3)
    except Exception as error:
        # Its message is left out, because it may quote a reply.
        frames = "".join(traceback.format_tb(error.__traceback__))
        click.echo(f"{frames}Incomplete: cave-behavior failed with {type(error).__name__}.", err=True)
        sys.exit(3)
