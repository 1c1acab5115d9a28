"""Changes values in a JSON file, and leaves every other byte as it is."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..model import jsontext
from ..model.errors import SetupError
from .document import Document, Span
from .files import read_text
from .merging import Conflict, merged

_INDENT = re.compile(r"[ \t]*")


class Editor:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._text = document.text
        self._newline = "\r\n" if "\r\n" in self._text else "\n"
        first = re.search(r"\n([ \t]+)\S", self._text)
        self._step = first[1] if first else "  "
        self._edits: list[tuple[int, int, str]] = []

    def change(self, span: Span, old: Any, new: Any) -> None:
        """`old` is the value at the span with its includes, so an include that still holds is kept."""
        self._edits.append((span.value, span.end, self._rewritten(span, old, new)))

    def _rewritten(self, span: Span, old: Any, new: Any) -> str:
        if old is new or jsontext.dumps(old) == jsontext.dumps(new):
            return self._text[span.value : span.end]
        members = list(self._document.members(span.value))
        keys = (
            list(old) if isinstance(old, dict) else list(range(len(old))) if isinstance(old, list) else None
        )
        if type(old) is not type(new) or not members or not new or keys != [member.key for member in members]:
            return self._fresh(new, span.value, self._column(span.value))
        opening, closing = self._text[span.value : members[0].start], self._text[members[-1].end : span.end]
        between = self._text[members[0].end : members[1].start] if members[1:] else "," + (opening[1:] or " ")
        by_key = {member.key: member for member in members}
        wanted = list(new) if isinstance(new, dict) else list(range(len(new)))
        pieces = []
        for key in [*(key for key in by_key if key in wanted), *(key for key in wanted if key not in by_key)]:
            if member := by_key.get(key):
                pieces.append(
                    self._text[member.start : member.value] + self._rewritten(member, old[key], new[key])
                )
            else:
                label = f"{jsontext.dumps(key)}: " if isinstance(new, dict) else ""
                inline = "\n" not in between
                value = (
                    jsontext.dumps(new[key], spaced=True)
                    if inline
                    else self._fresh(new[key], members[-1].start, len(label))
                )
                pieces.append(label + value)
        return opening + between.join(pieces) + closing

    def _indent(self, offset: int) -> str:
        match = _INDENT.match(self._text, self._text.rfind("\n", 0, offset) + 1)
        assert match is not None
        return match[0]

    def _column(self, offset: int) -> int:
        return offset - self._text.rfind("\n", 0, offset) - 1 - len(self._indent(offset))

    def _fresh(self, value: Any, offset: int, used: int) -> str:
        text = jsontext.pretty(value, indent=self._indent(offset), step=self._step, used=used)
        return text.replace("\n", self._newline)

    def _edited(self) -> str:
        pieces, offset = [], 0
        for start, end, text in sorted(self._edits):
            if start >= offset:
                pieces += [self._text[offset:start], text]
                offset = end
        return "".join([*pieces, self._text[offset:]])

    def save(self) -> None:
        """Keeps what others have written to the file since it was read, or refuses if that cannot be."""
        path = self._document.path
        with locked(path):
            editor = self if read_text(path)[0] == self._text else self._rebased(Document(path))
            replace_file(path, editor._edited().encode(editor._document.codec))

    def _rebased(self, current: Document) -> "Editor":
        ours = jsontext.loads(self._edited().removeprefix("\ufeff"))
        try:
            both = merged(self._document.value, ours, current.value)
        except Conflict as conflict:
            raise SetupError(
                f"{current.name}: {conflict} changed while the SDKs ran, so the file is left as it is. "
                "Run the command again."
            ) from None
        editor = Editor(current)
        editor.change(current.span([])._replace(end=len(current.text.rstrip())), current.value, both)
        return editor


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keeps other runs from writing the file between a read and a write. It may be nested."""
    from filelock import FileLock

    target = Path(os.path.realpath(path))
    lock = FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
    try:
        lock.acquire()
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            # A run that waits for this file sees that it has gone, and makes a new one.
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


def replace_file(path: Path, content: bytes) -> None:
    """Whenever the process dies, the file is the old one or the new one."""
    target = Path(os.path.realpath(path))
    try:
        descriptor, name = tempfile.mkstemp(prefix=f".{target.name}.", suffix=".tmp", dir=target.parent)
        try:
            with open(descriptor, "wb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(descriptor)
            if target.exists():
                shutil.copymode(target, name)
            else:
                os.chmod(name, 0o644)
            os.replace(name, target)
        finally:
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}.") from None
