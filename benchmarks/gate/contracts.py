"""Makes a project of any size for the small SDK in project/."""

import json
import shutil
from pathlib import Path
from typing import Any

AUTH = {"authorization": "Bearer fake-key"}


def operation(number: int) -> dict[str, Any]:
    note = {"note_id": f"n {number}", "title": f"Note {number}", "word_count": number, "tags": ["a", "b"]}
    fields = {"title": note["title"], "tags": note["tags"], "pinned": number % 2 == 0}
    query = {"q": f"word {number}", "limit": "20"}
    calls: list[tuple[str, dict[str, Any], dict[str, Any], dict[str, Any]]] = [
        ("create_note", fields, {"method": "POST", "headers": "json_headers", "body": fields}, note),
        ("get_note", {"note_id": note["note_id"]}, {"path": f"/notes/n%20{number}"}, note),
        (
            "list_notes",
            {"query": query["q"], "limit": 20},
            {"query": query},
            {"notes": [note], "has_more": False},
        ),
    ]
    call, given, wire, reply = calls[number % len(calls)]
    expect = {"wire": {"method": "GET", "path": "/notes", "headers": "headers"} | wire, "result": reply}
    return {"name": f"{call}_{number}", "call": call, "input": given, "response": reply, "expect": expect}


def write_project(folder: Path, operations: list[dict[str, Any]], transport: str = "mock") -> Path:
    shutil.copytree(Path(__file__).with_name("project"), folder, dirs_exist_ok=True)
    contract = {
        "config": {"base_url": "http://notes.test", "api_key": "fake-key"},
        "headers": AUTH,
        "json_headers": AUTH | {"content-type": "application/json"},
        "operations": operations,
    }
    (folder / "fixtures.json").write_text(json.dumps(contract, indent=2))
    sdks = {"python": "small_sdk.py", "node": "small_sdk.mjs"}
    tables = (f'[sdk.{name}]\nadapter = "{file}"\ntransport = "{transport}"\n' for name, file in sdks.items())
    (folder / "parity.toml").write_text("\n".join(tables))
    return folder
