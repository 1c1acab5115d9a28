"""A contract as editors save it, under a locale that knows only ASCII."""

import json

import pytest

ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
ADAPTERS = {
    "python": "client = dict\nhandlers = {'echo': lambda client, input, value: value}",
    "node": "export const client = () => ({ echo: (value) => value });",
}


def test_every_encoding_gives_the_same_result_under_an_ascii_locale(project):
    project.folder /= "Prüfung 日本"
    codecs = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
    project.sdks(**ADAPTERS, top='fixtures = ["fälle/*.json"]')
    config = project.folder / "parity.toml"
    config.write_text(config.read_text("utf-8"), "utf-16", newline="\r\n")
    project.write("fälle/données/é.json", '"é😀"')
    for codec in codecs:
        case = {"call": "echo", "args": [{"$include": "données/é.json"}]}
        cases = [
            case | {"name": f"größe {codec} {word}", "expect": {"result": word}} for word in ("é😀", "e")
        ]
        text = json.dumps({"version": 1, "operations": cases}, indent=1, ensure_ascii=False)
        (project.folder / f"fälle/{codec}.json").write_text(text, codec, newline="\r\n")
    run = project.parity("check", "-k", "größe*", "--json", "büro.json", env=ASCII, report="büro.json")
    assert run.code == 1, run.err
    assert run.statuses == {
        f"größe {codec} {word}": dict.fromkeys(ADAPTERS, status)
        for codec in codecs
        for word, status in (("é😀", "pass"), ("e", "fail"))
    }
    assert {(case["file"], case["line"]) for case in run.report["cases"]} == {
        (f"fälle/{codec}.json", line) for codec in codecs for line in (4, 16)
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\r\n"operations": [],\r\n}'.encode("utf-16"), "2: JSON allows no trailing comma."),
        (b'{\n// note\n"operations": []}', "2: JSON has no comments."),
        (b'{\n"operations": [\n{"name": "a', "3: the file ends in the middle of a value."),
        (b'{\n"operations": [\n{"a": tr', "3: the file ends in the middle of a value."),
        ('{\n"é'.encode()[:-1], "2: the file ends in the middle of a character."),
        (b"", "1: the file is empty."),
        (b"\xef\xbb\xbf\r\n", "1: the file is empty."),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(project, content, message):
    project.sdks(python=ADAPTERS["python"], top='fixtures = ["é.json"]')
    (project.folder / "é.json").write_bytes(content)
    run = project.check(env=ASCII)
    assert run.code == 2
    assert run.err.startswith(f"error: é.json:{message}")
