"""pytest's entry point. It is loaded in every run, so it imports nothing until a parity.toml is named."""

import os
from pathlib import Path

import pytest


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name != "parity.toml" or not _is_named(file_path, parent.config):
        return None
    from .pytest_items import ContractFile

    return ContractFile.from_parent(parent, path=file_path)


def _is_named(path: Path, config: pytest.Config) -> bool:
    # Not `session.isinitpath`: pytest drops an argument that lies in the folder of another.
    named = (config.invocation_params.dir / str(each).partition("::")[0] for each in config.args)
    return any(Path(os.path.abspath(each)) == path for each in named)
