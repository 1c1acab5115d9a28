import json

import jsonschema_rs
import pytest

FILES = ["parity.toml", "fixtures.json", "adapter.py", "adapter.mjs", "contract.schema.json"]
CASE = "stand_in_create_user"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_an_empty_folder_is_green_on_what_are_plainly_stand_ins(project):
    run = project.parity("init")
    assert run.code == 0
    assert run.out.splitlines()[:5] == [f"wrote parity/{name}" for name in FILES]
    assert "none of your code is checked" in run.out
    run = project.check()
    assert (run.code, run.out) == (0, "✓ 1 operation in python-stand-in, typescript-stand-in: 1 passed\n")


@pytest.mark.parametrize(
    ("file", "changed", "other"),
    [
        ("adapter.py", "python-stand-in", "typescript-stand-in"),
        ("adapter.mjs", "typescript-stand-in", "python-stand-in"),
    ],
)
def test_a_change_to_one_stand_in_is_red(project, file, changed, other):
    project.parity("init")
    adapter = project.folder / "parity" / file
    adapter.write_text(adapter.read_text("utf-8").replace("/users", "/people"), encoding="utf-8")
    run = project.check()
    assert run.code == 1
    assert run.statuses == {CASE: {changed: "fail", other: "pass"}}
    assert run.places(CASE, changed) == ["/wire/0/path"]


def test_the_schema_that_the_contract_names_accepts_it_and_refuses_a_typo(project):
    project.parity("init")
    folder = project.folder / "parity"
    contract = json.loads((folder / "fixtures.json").read_bytes())
    schema = json.loads((folder / contract["$schema"]).read_bytes())
    assert jsonschema_rs.is_valid(schema, contract)
    contract["operations"][0]["inptu"] = {}
    assert not jsonschema_rs.is_valid(schema, contract)


@pytest.mark.parametrize("name", [*(f"parity/{name}" for name in FILES), "parity.toml", "parity"])
def test_a_file_in_the_way_stops_all_writing(project, name):
    mine = project.write(name, "mine")
    run = project.parity("init")
    assert run.code == 2
    assert run.err.startswith(f"error: {name} already exists")
    assert snapshot(project.folder) == {mine: b"mine"}


def test_a_dangling_link_is_not_written_through(project):
    (project.folder / "parity").mkdir()
    (project.folder / "parity" / "adapter.py").symlink_to(project.folder / "elsewhere.py")
    assert project.parity("init").code == 2
    assert snapshot(project.folder) == {}


def test_other_files_in_the_folder_stay(project):
    notes = project.write("parity/notes.md", "mine")
    assert project.parity("init").code == 0
    assert notes.read_text("utf-8") == "mine"
