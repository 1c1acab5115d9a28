import shutil
from pathlib import Path

import pytest

COURIERS = {"sync": "blocking.py", "async": "awaiting.py", "node": "node.mjs"}


@pytest.fixture(scope="module")
def couriers(new_project):
    """Makes a project in which each SDK of courier/ stands once under each transport."""

    def make(cases):
        project = new_project()
        shutil.copytree(Path(__file__).parents[1] / "courier", project.folder, dirs_exist_ok=True)
        tables = [
            f'[sdk.{name}_{transport}]\nadapter = "{adapter}"\ntransport = "{transport}"\n'
            for name, adapter in COURIERS.items()
            for transport in ("mock", "socket")
        ]
        project.write("parity.toml", "\n".join(tables))
        project.contract(*({"name": name, **case} for name, case in cases.items()))
        return project

    return make
