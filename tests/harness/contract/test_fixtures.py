"""A bad contract ends the run with its file, line and cause."""

import json

import jsonschema_rs
import pytest

from sdk_parity.model.schema import load_schema

SDK = "client = lambda config: None\nhandlers = {'a': lambda client, input: 1}"


def contract(line):
    """`line` is the fifth."""
    return f'{{\n"config": {{"base_url": "http://api.test"}},\n"std": {{"a": "b"}},\n"operations": [\n{line}\n]}}'


WIRE = '{"name": "a", "expect": {"wire": {"method": "GET", "path": "/", %s}}}'
FAULTS = {
    '{"name": "a", "respnse": 1}': 'unknown key "respnse". Did you mean "response"?',
    '{"nmae": "a"}': 'unknown key "nmae". Did you mean "name"?',
    '{"name": "a", "expect": {"reslt": 1}}': 'unknown key "reslt". Did you mean "result"?',
    WIRE % '"header": {}': 'unknown key "header". Did you mean "headers"?',
    WIRE % '"headers": "sdt"': 'unknown header set "sdt". Did you mean "std"?',
    WIRE % '"body": 1, "text": "1"': '"body" and "text" cannot stand together.',
    WIRE
    % '"base": "control"': 'this request needs an http or https URL in config.control_url, or one as its "base".',
    WIRE % '"query": {"a": 1}': '"a" must be a string, a list of strings or a matcher, not 1.',
    '{"name": "a", "input": {"x": 1, "x": 2}}': 'the key "x" is repeated.',
    '{"name": "a"}, {"name": "a"}': 'the name "a" is repeated. It is first used at fixtures.json:5.',
    '{"call": "a"}': '"name" is missing.',
    '{"name": "a", "args": 1}': '"args" must be a list, not 1.',
    '{"name": "a", "args": [NaN]}': "NaN is not JSON.",
    '{"name": "a", "args": [9007199254740993]}': (
        'JavaScript would round this argument. Write it as {"$bigint": "9007199254740993"}.'
    ),
    '{"name": "a", "response": 1, "transport": "error"}': '"response" and "transport" cannot stand together.',
    '{"name": "a", "expect": {"error": {}}}': (
        '"error" must be an object with at least one field, such as "type" or "status", not {}.'
    ),
    '{"name": "a", "expect": {"result_from": "response"}}': '"result_from" needs a last reply that arrives whole.',
    '{"name": "a", "known": {"python": {"at": ["/wire", "/result"], "reason": "r"}}}': (
        '"known" leaves nothing to check in any SDK. Name the places that differ.'
    ),
    '{"name": "a"},': "JSON allows no trailing comma.",
    "// note": 'JSON has no comments. Use a "description" key.',
}


@pytest.mark.parametrize("line", FAULTS)
def test_a_fault_is_named_with_its_line(project, line):
    project.sdks(python=SDK)
    project.write("fixtures.json", contract(line))
    run = project.check()
    assert (run.code, run.out, run.err) == (2, "", f"error: fixtures.json:5: {FAULTS[line]}\n")


def test_a_misspelt_top_level_key_is_not_taken_for_a_header_set(project):
    project.sdks(python=SDK)
    project.write("fixtures.json", '{\n"operatons": []}')
    assert 'fixtures.json:2: unknown key "operatons". Did you mean "operations"?' in project.check().err


def test_too_few_operations(project):
    project.sdks(python=SDK, top="# the floor\nmin_operations = 2")
    project.contract({"name": "a", "expect": {"result": 1}})
    run = project.check()
    assert (run.code, run.err) == (
        2,
        "error: parity.toml:2: min_operations is 2, but there are only 1 operations in fixtures.json.\n",
    )


def test_an_empty_contract_is_not_green(project):
    project.sdks(python=SDK)
    project.contract()
    assert project.check().code == 2


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_any_unicode_encoding_reads_alike(project, encoding):
    project.sdks(python=SDK)
    text = json.dumps(
        {"operations": [{"name": "é😀", "call": "a", "expect": {"result": 1}}]}, indent=1, ensure_ascii=False
    )
    (project.folder / "fixtures.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (case,) = project.check().report["cases"]
    assert (case["name"], case["line"], case["verdicts"]["python"]["status"]) == ("é😀", 3, "pass")


@pytest.mark.parametrize("name", ["contract", "runner"])
def test_the_published_schemas_are_valid(name):
    assert jsonschema_rs.meta.is_valid(load_schema(name))
