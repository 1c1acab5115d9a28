"""Files that only their owner can read. No message names the path."""

import contextlib
import os
import tempfile

from .._errors import InvalidArgumentError


def check_destination(path: object, what: str) -> str:
    """Checked before the run, so that a slip in a name does not cost its result."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if isinstance(name, str) and name and "\0" not in name:
        target = os.path.abspath(name)
        folder = os.path.dirname(target)
        is_free = os.path.isfile(target) or not os.path.exists(target)
        if is_free and os.path.isdir(folder) and os.access(folder, os.W_OK):
            return target
    raise InvalidArgumentError(f"{what} must go to a regular file in a folder that can be written.")


def write_private(path: str, text: str) -> bool:
    """A file that is there is replaced, not rewritten: it may be readable by others, or be a link."""
    with (
        contextlib.suppress(OSError),
        tempfile.TemporaryDirectory(prefix=".cave-", dir=os.path.dirname(path)) as folder,
    ):
        draft = os.path.join(folder, "draft")
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text.encode())
        os.replace(draft, path)
        return True
    return False
