"""A report takes the place of an earlier report, and of nothing else."""

import json

import pytest

from sdk_parity.cli.console import clear_report, write_report
from sdk_parity.model.errors import SetupError

CONTRACT = json.dumps({"description": "x" * 100_000, "operations": []})
OTHERS = [
    CONTRACT.encode(),
    CONTRACT.encode("utf-16"),
    b'{"ok":true,"channel":"C1"}',
    b'{"ok":true,"cases":[{"name":"a support case"}]}',
    b'{"ok":true,"cases":[{"name"',
    b"[1, 2]",
    b"module Adapter; end",
    b"<!doctype html><p>The home page",
    b'<?xml version="1.0"?>\n<testsuites name="pytest" >',
    b"\x89PNG",
]


@pytest.mark.parametrize("content", OTHERS, ids=range(len(OTHERS)))
def test_no_other_file_is_emptied_or_written_over_by_any_of_its_names(tmp_path, content):
    file, soft, hard = (tmp_path / name for name in ("data", "soft.json", "hard.json"))
    file.write_bytes(content)
    soft.symlink_to(file)
    hard.hardlink_to(file)
    for path in (file, soft, hard):
        for write in (clear_report, lambda path: write_report(path, "report")):
            with pytest.raises(SetupError, match="not an earlier report"):
                write(path)
    assert file.read_bytes() == content


def test_every_report_gives_way_to_the_next(project):
    project.write("adapter.py", "class Client:\n  def one(self): return 1\nclient = lambda config: Client()")
    project.write("parity.toml", "".join(f'[sdk.{name}]\nadapter = "adapter.py"\n' for name in "ab"))
    project.contract({"name": "one"})
    for number, (command, *kinds) in enumerate(
        [
            ("record", "json"),
            ("record", "json"),
            ("check", "json", "html", "junit"),
            ("surface", "json", "html"),
            ("fuzz", "json", "html"),
        ]
    ):
        project.parity(command, *(f"--{kind}=out/{number}.{kind}" for kind in kinds))
    reports = list((project.folder / "out").iterdir())
    assert sum(path.stat().st_size > 0 for path in reports) == 9
    for path in reports:
        clear_report(path)
        assert path.read_bytes() == b""
