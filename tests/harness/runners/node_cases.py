"""Runs cases in the Node runner, and gives what it observed before anything is judged."""

from sdk_parity.gate import open_gate


def observe(project, adapter, cases, settings=""):
    """`cases` maps each name to the rest of its operation. The answer maps it to the observation."""
    project.sdks(node=adapter, settings=settings)
    project.contract(*({"name": name, **case} for name, case in cases.items()))
    with open_gate(project.folder / "parity.toml", timeout=30) as gate:
        return {case.name: seen["node"] for case, seen in gate.observe(gate.contract.cases)}


def handlers(bodies):
    """An adapter's `handlers`, from the source of each function."""
    return (
        "export const handlers = {\n"
        + "".join(f"{name!r}: {each},\n" for name, each in bodies.items())
        + "};"
    )
