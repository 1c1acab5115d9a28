"""Reaches what plain assignment cannot: a class written in C, and a module that is yet to be imported."""

import gc
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


def patch_builtin(kind: type, **members: object) -> None:
    gc.get_referents(kind.__dict__)[0].update(members)
    getattr(sys, "_clear_internal_caches", sys._clear_type_cache)()


class _Finder:
    def __init__(self, name: str, patch: Callable[[Any], None]) -> None:
        self._name, self._patch = name, patch
        self._is_searching = False

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name != self._name or self._is_searching:
            return None
        self._is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_searching = False
        loader: Any = spec and spec.loader
        if loader is not None:
            execute = loader.exec_module

            def execute_then_patch(module: Any) -> None:
                execute(module)
                if module.__name__ == name:
                    self._patch(module)

            loader.exec_module = execute_then_patch
        return spec


def when_imported(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, patch))
