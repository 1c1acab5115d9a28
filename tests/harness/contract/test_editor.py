"""Two writers of one file lose no edit."""

import json
import subprocess
import sys

import pytest

from sdk_parity.contract.document import Document
from sdk_parity.contract.editor import Editor
from sdk_parity.model.errors import SetupError

TEXT = '{"operations": [\n  {"name":"a"},\n  {"name":"b"}\n]}\n'


def editing(path, change):
    document = Document(path)
    editor, old = Editor(document), document.value["operations"]
    editor.change(document.span(["operations"]), old, change(old))
    return editor


def expecting(position, value):
    return lambda old: [case | {"expect": value} if at == position else case for at, case in enumerate(old)]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_edits_of_different_cases_are_all_kept_with_the_layout(tmp_path, codec):
    path = tmp_path / "fixtures.json"
    path.write_text(TEXT, codec)
    changes = [expecting(0, 1), lambda old: [*old, {"name": "c"}], expecting(1, 2), expecting(1, 2)]
    for editor in [editing(path, change) for change in changes]:
        editor.save()
    assert path.read_text(codec) == (
        '{"operations": [\n  {"name":"a", "expect": 1},\n  {"name":"b", "expect": 2},\n  {"name": "c"}\n]}\n'
    )


def test_a_case_is_found_where_it_has_moved(tmp_path):
    path = tmp_path / "fixtures.json"
    path.write_text(TEXT)
    editor = editing(path, expecting(1, 2))
    path.write_text('{"operations": [{"name": "b"}, {"name": "z"}]}')
    editor.save()
    assert path.read_text() == '{"operations": [{"name": "b", "expect": 2}, {"name": "z"}]}'


@pytest.mark.parametrize("meanwhile", [TEXT.replace('"a"', '"a", "args": [1]'), '{"operations": []}'])
def test_a_case_that_has_changed_or_gone_is_not_written_over(tmp_path, meanwhile):
    path = tmp_path / "fixtures.json"
    path.write_text(TEXT)
    editor = editing(path, expecting(0, 1))
    path.write_text(meanwhile)
    with pytest.raises(SetupError, match='"a" changed while the SDKs ran'):
        editor.save()
    assert path.read_text() == meanwhile


WRITER = """
import sys
from pathlib import Path
from sdk_parity.contract.document import Document
from sdk_parity.contract.editor import Editor

for number in range(25):
    document = Document(Path(sys.argv[1]))
    editor, old = Editor(document), document.value["operations"]
    editor.change(document.span(["operations"]), old, [*old, {"name": f"{sys.argv[2]}{number}"}])
    editor.save()
"""


def test_processes_that_write_at_once_lose_nothing_and_leave_no_file(tmp_path):
    path, link = tmp_path / "fixtures.json", tmp_path / "link.json"
    path.write_text(TEXT)
    link.symlink_to(path)
    names = {"x": path, "y": path, "z": link}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, file, name]) for name, file in names.items()]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len({case["name"] for case in json.loads(path.read_text())["operations"]}) == 2 + 3 * 25
    assert set(tmp_path.iterdir()) == {path, link}
