"""The script that the harness starts: `python start.py ADAPTER`."""

import gc
import importlib
import os
import sys
import types

if __name__ == "__main__":
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit(f"The runner needs Python 3.10 or newer, and {sys.executable} is {sys.version.split()[0]}.")
    gc.disable()  # Importing makes little garbage, and looking for it is a tenth of the start.
    # The runner's modules go under one private name, so that none shadows a module of the SDK.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    package = sys.modules["_parity_runner"] = types.ModuleType("_parity_runner")
    package.__path__ = [here]
    importlib.import_module("_parity_runner.serve").serve(sys.argv[1])
