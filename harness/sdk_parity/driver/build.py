"""Runs the SDKs' `build` commands."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from ..model.errors import RunnerError
from ..model.sdk import Sdk
from .launch import find_program, temporary_folder
from .process import Process
from .signals import uninterrupted

_QUIET_SECONDS = 5


def build_all(sdks: Sequence[Sdk], scratch: Path) -> None:
    """One at a time, each command once: SDKs may share what a build writes."""
    done = set()
    for sdk in sdks:
        key = (sdk.build, *sorted(sdk.env.items()))
        if not sdk.build or key in done:
            continue
        done.add(key)
        env = {**os.environ, **temporary_folder(scratch), **sdk.env}
        with ExitStack() as stack:
            with uninterrupted():
                process = Process(find_program(sdk.build, sdk), sdk.folder, env, scratch / "build")
                stack.callback(uninterrupted()(process.kill))
            if failure := _failure(process, sdk):
                output = process.output(0, process.output_size())
                raise RunnerError(f"the build of {sdk.name} {failure}: {' '.join(sdk.build)}\n{output}")


def _failure(process: Process, sdk: Sdk) -> str | None:
    limit = sdk.build_timeout
    if process.wait(min(_QUIET_SECONDS, limit)) is None and limit > _QUIET_SECONDS:
        import logging

        # Only the program is named: nothing masks this line, and an argument may be a token.
        logging.getLogger("sdk_parity").warning(
            "waiting for the build of %s (%s), for up to %g s", sdk.name, sdk.build[0], limit
        )
        process.wait(limit - _QUIET_SECONDS)
    if not process.ended():
        return f'did not end within {limit:g} s. Turn off any watch mode, or raise "build_timeout"'
    return process.ending() if process.wait() else None
