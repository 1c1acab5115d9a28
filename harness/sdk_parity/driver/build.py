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
            if process.wait() != 0:
                output = process.output(0, process.output_size())
                raise RunnerError(
                    f"the build of {sdk.name} {process.ending()}: {' '.join(sdk.build)}\n{output}"
                )
