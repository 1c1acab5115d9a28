import pytest

from sdk_parity.gate import open_gate


@pytest.fixture(scope="module")
def observe_python(new_project):
    """Runs cases, given by name, in the Python runner. Gives what it observed before anything is judged."""

    def observe(adapter, cases, settings=""):
        project = new_project()
        project.sdks(python=adapter, settings=settings)
        project.contract(*({"name": name, **case} for name, case in cases.items()))
        with open_gate(project.folder / "parity.toml", timeout=10) as gate:
            return {case.name: seen["python"] for case, seen in gate.pool.run(gate.contract.cases)}

    return observe
