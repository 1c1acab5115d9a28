"""Describes an error that a call raised, and who raised it."""

import contextlib
import inspect
import os
import re
import sys
import traceback
from collections.abc import Sequence
from types import FrameType
from typing import Any

from .dump import Dumper, Place
from .fields import layout_of, stored_in
from .responses import LIBRARIES, package_of
from .run import Failure, Message, NoRequests

_FIELD_SIZE = 1024 * 1024
_NO_FIELDS = ("args", "message", "name", "stack")
_BREAKDOWNS = (NameError, AttributeError, KeyError, IndexError, ZeroDivisionError, OverflowError)
_BREAKDOWNS_TOO = (RecursionError, StopIteration, StopAsyncIteration, ImportError, SyntaxError)

# An error does not say whether a `raise` statement made it, so the interpreter's are known by their words.
_REFUSAL = re.compile(
    r"unexpected keyword argument|positional(-only)? argument|keyword-only argument|multiple values for"
    r"|takes no (keyword )?arguments|^Missing required argument"
)
_INTERPRETER = re.compile(
    r"^'[\w.]+' object (is not|does not|doesn't|cannot|can't)|^object (of type '|[\w.]+ can't be used)"
    r"|^(unsupported|bad) operand|not supported between instances|^can only (concatenate|join|assign)"
    r"|^can't (concat|multiply|compare|subtract)|indices must be|unhashable type|^cannot unpack|to unpack"
    r"|^argument (of type|must be)|\(\) (argument|arg |first arg|takes )|argument after \*|^sequence item \d"
    r"|a bytes-like object is required|^expected (string or bytes|str, bytes)|^'in <string>'|^'async \w+' "
    r"|^must be (str|real number), not|format string|string formatting|^invalid literal for"
    r"|^c(an|ould )not convert (string|float|dict)|^dictionary update sequence|changed size during"
    r"|is not in list|^exceptions must derive|raised Stop\w*Iteration|already awaited|was expected, got"
    r"|no (running|current) event loop|event loop is (already running|closed)|from a running event loop",
    re.IGNORECASE,
)


class Owner:
    """Knows the SDK's own code: the packages of the adapter, of the client and of the method called."""

    def __init__(self, adapter: object, client: object, method: Any, *, is_handler: bool) -> None:
        self._method, self._is_handler = method, is_handler
        kind = client if isinstance(client, type) else type(client)
        self._adapter, self._client_module = package_of(adapter), kind.__module__
        self._packages = {self._adapter, package_of(method), *map(package_of, kind.__mro__)}
        if inspect.ismodule(client):
            self._packages.add(client.__name__.partition(".")[0])
        self._packages -= LIBRARIES

    def follow(self, frames: Sequence[FrameType]) -> None:
        """An adapter that hides the client shows the SDK only by calling it."""
        if self._packages == {self._adapter}:
            called = (package for frame in frames if (package := _package(frame)) != self._adapter)
            self._packages |= {next(called, self._adapter)} - LIBRARIES

    def owns(self, package: str) -> bool:
        folder = _folder(package)
        return package in self._packages or (folder is not None and folder in map(_folder, self._packages))

    def only_passed_on(self, frames: Sequence[FrameType]) -> bool:
        """Whether nothing but a handler and decorators stood between the runner and a refused call."""
        body = getattr(inspect.unwrap(self._method), "__code__", None)
        codes = [frame.f_code for frame in frames[self._is_handler :] if not self._helps_handler(frame)]
        return all(
            code.co_flags & inspect.CO_VARARGS
            or (code.co_flags & inspect.CO_VARKEYWORDS and code is not body)
            for code in codes
        )

    def _helps_handler(self, frame: FrameType) -> bool:
        """Whether it runs a function inside the handler, or beside it in a module that is not the SDK."""
        module = frame.f_globals.get("__name__")
        if not self._is_handler or module != getattr(self._method, "__module__", None):
            return False
        inside = f"{getattr(self._method, '__qualname__', '')}.<locals>."
        return module != self._client_module or getattr(frame.f_code, "co_qualname", "").startswith(inside)


def _folder(package: str) -> str | None:
    """An SDK that is no package is the loose files in one folder."""
    module = sys.modules.get(package)
    folder = os.path.dirname(getattr(module, "__file__", None) or "")
    is_loose = folder and package not in LIBRARIES and not hasattr(module, "__path__")
    return folder if is_loose and not folder.endswith("-packages") else None


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def describe(error: BaseException, owner: Owner, given: Sequence[object]) -> Message:
    trace = traceback.walk_tb(error.__traceback__)
    outside = [(frame, line) for frame, line in trace if _package(frame) != __package__]
    frames = [frame for frame, _ in outside]
    owner.follow(frames)
    classes = type(error).__mro__[:-1]
    own = [base for base in classes if owner.owns(package_of(base))]
    text = _text(error)
    return {
        "types": [base.__name__ for base in (*own, *(base for base in classes if base not in own))],
        "own": len(own),
        "origin": "sdk" if own else _origin(error, text, frames, owner),
        "message": text,
        "fields": _fields(error, given),
        "where": f"{os.path.basename(frames[-1].f_code.co_filename)}:{outside[-1][1]}" if frames else "",
    }


def _text(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return BaseException.__str__(error)


def _origin(error: BaseException, text: str, frames: list[FrameType], owner: Owner) -> str:
    kind = type(error)
    if kind is TypeError and (not frames or _REFUSAL.search(text)):
        # The interpreter names the function first. Other words come from code that checks its `**options`.
        is_checked = not re.match(r"\S+\(\) ", text)
        return "signature" if is_checked or owner.only_passed_on(frames) else "language"
    if package_of(kind) != "builtins" or isinstance(error, UnicodeError):
        return "library"
    if isinstance(error, _BREAKDOWNS + _BREAKDOWNS_TOO):
        return "language"
    if kind in (TypeError, ValueError, RuntimeError) and _INTERPRETER.search(text):
        return "language"
    is_from_system = isinstance(error, OSError) and error.errno is not None
    return "sdk" if frames and owner.owns(_package(frames[-1])) and not is_from_system else "library"


def _fields(error: BaseException, given: Sequence[object]) -> Message:
    inside, fields = Place((error,), is_inert=True), {}
    for name in (*stored_in(error).public, *layout_of(type(error)).properties):
        if name not in _NO_FIELDS:
            with contextlib.suppress(Exception, Failure), NoRequests():
                fields[name] = Dumper(given, _FIELD_SIZE).dump(getattr(error, name), inside)
    return fields
