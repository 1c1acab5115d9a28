"""A child process whose output is kept, and whose whole tree ends with it."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..model.errors import SetupError

_TAIL_BYTES = 8192
_GUARD = 'read _; kill -s KILL -- "$0"'
"""Its input ends when the harness does, even by SIGKILL, which no code of ours could act on."""


def _descendants(pid: int) -> list[int]:
    """Finds those that have left the process group too, where /proc lists them."""
    children: list[int] = []
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            with contextlib.suppress(OSError):
                children += map(int, Path(f"/proc/{pid}/task/{thread}/children").read_bytes().split())
    return [each for child in children for each in (child, *_descendants(child))]


class Process:
    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        env: Mapping[str, str],
        log: Path,
        *,
        attached: bool = False,
    ) -> None:
        """An `attached` process shares the terminal, so that a debugger in it can be used."""
        self._attached = attached
        self._log = log
        self._stopped = False
        with log.open("wb"), log.open("ab") as sink:
            try:
                self._popen = subprocess.Popen(
                    command,
                    cwd=folder,
                    env=env,
                    stdin=None if attached else subprocess.DEVNULL,
                    stdout=None if attached else sink,
                    stderr=None if attached else sink,
                    start_new_session=not attached,
                )
            except (OSError, ValueError) as error:
                raise SetupError(f"cannot start {command[0]}: {error}") from None
        self._guard = None
        if sys.platform != "win32":
            self._guard = subprocess.Popen(
                ["/bin/sh", "-c", _GUARD, str(self._popen.pid if attached else -self._popen.pid)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    def output_size(self) -> int:
        return self._log.stat().st_size

    def output(self, start: int, end: int) -> str:
        """The last part of what was printed between two offsets."""
        if end <= start:
            return ""
        first = max(start, end - _TAIL_BYTES)
        with self._log.open("rb") as log:
            log.seek(first)
            text = log.read(end - first).decode(errors="replace")
        # The cut may have parted a secret from the name that would get it masked, so that line goes too.
        return text if first == start else "[earlier output left out]\n" + text.partition("\n")[2]

    def discard_output(self) -> None:
        with contextlib.suppress(OSError):
            self._log.unlink()

    def ended(self) -> bool:
        return self._popen.poll() is not None

    def wait(self, seconds: float | None = None) -> int | None:
        try:
            return self._popen.wait(seconds)
        except subprocess.TimeoutExpired:
            return None

    def ending(self) -> str:
        """How the process went, in words."""
        code = self.wait(1)
        if code is None:
            return "closed its channel"
        return f"exited with code {code}" if code >= 0 else f"was killed by {signal.Signals(-code).name}"

    def kill(self) -> None:
        self.stop()
        self._popen.wait()
        if self._guard is not None:
            with self._guard:
                self._guard = None

    def stop(self) -> None:
        """Kills it without waiting, so that several can wind down at once."""
        if self._stopped:
            return
        self._stopped = True
        for pid in [] if self.ended() else _descendants(self._popen.pid):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._popen.pid)], capture_output=True)
        elif not self._attached:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._popen.pid, signal.SIGKILL)
        self._popen.kill()
        if self._guard is not None:
            self._guard.kill()
