"""Matches patterns in a process of its own, which runs this file.

regress backtracks, has no time limit and holds the interpreter's lock, so nothing can stop it but the end of
its process.
"""

import contextlib
import faulthandler
import functools
import json
import os
import subprocess
import sys
import time


class Matcher:
    """Its process starts with the first match, and ends itself at `end`, even if it has been orphaned."""

    def __init__(self, end: float) -> None:
        self._end = end
        self._process: subprocess.Popen[bytes] | None = None

    def matches(self, pattern: str, text: str) -> bool:
        """Raises `OSError` if the process has ended."""
        process = self._process = self._process or self._start()
        assert process.stdin
        assert process.stdout
        process.stdin.write(json.dumps([pattern, text]).encode() + b"\n")
        process.stdin.flush()
        if answer := process.stdout.read(1):
            return answer == b"1"
        raise ChildProcessError("The process that matches patterns has ended.")

    def close(self) -> None:
        if self._process is not None:
            with contextlib.suppress(OSError), self._process:
                self._process.kill()

    def _start(self) -> subprocess.Popen[bytes]:
        import regress

        packages = os.path.dirname(os.path.dirname(regress.__file__))
        seconds = max(self._end - time.monotonic(), 0.001)
        command = [sys.executable, "-I", "-S", __file__, packages, str(seconds)]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)


def _serve(packages: str, seconds: str) -> None:
    # This watchdog is a native thread, which does not wait for the lock.
    faulthandler.dump_traceback_later(float(seconds), exit=True)
    sys.path.append(packages)
    import regress

    compiled = functools.cache(regress.Regex)
    for line in sys.stdin.buffer:
        pattern, text = json.loads(line)
        os.write(1, b"0" if compiled(pattern, "u").find(text) is None else b"1")


if __name__ == "__main__":
    _serve(*sys.argv[1:])
