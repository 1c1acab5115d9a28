"""Loads the user's adapter."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable, Mapping
from time import time
from typing import Any, NamedTuple

from .run import Failure


class Adapter(NamedTuple):
    client: Callable[..., Any]
    handlers: Mapping[str, Callable[..., Any]]


def _distrust_fresh_bytecode() -> None:
    """Python tells a changed source by its size and whole second, so it misses a quick second edit.

    With no cache written for a file that has only just changed, stale code is never what passes.
    """
    loader: Any = importlib.machinery.SourceFileLoader
    cache = loader._cache_bytecode

    def cache_if_settled(self: Any, source: str, *args: Any) -> None:
        if time() - os.stat(source).st_mtime > 2:
            cache(self, source, *args)

    loader._cache_bytecode = cache_if_settled


def load_adapter(path: str) -> Adapter:
    _distrust_fresh_bytecode()
    sys.path.insert(0, os.path.dirname(path))
    name = os.path.splitext(os.path.basename(path))[0]
    spec = importlib.util.spec_from_file_location("_parity_adapter" if name in sys.modules else name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    client, handlers = getattr(module, "client", None), getattr(module, "handlers", {})
    if not callable(client):
        raise Failure("missing", "it must define a function client(config)")
    if not isinstance(handlers, Mapping) or not all(map(callable, handlers.values())):
        raise Failure("missing", "its `handlers` must be a dict of functions")
    return Adapter(client, handlers)
