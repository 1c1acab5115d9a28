"""What holds for every value: the judge's comparison, its renaming of keys, and its reading of bodies."""

import base64
import copy
import gzip
import json
import zlib
from types import SimpleNamespace
from urllib.parse import urlencode

import httpx
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from sdk_parity.judge.bodies import Unreadable, describe_body, read_as
from sdk_parity.judge.compare import Comparison
from sdk_parity.judge.reading import Reader

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
JSON = {"content-type": "application/json"}
# No two of these are equal, though Python's == or a double would take some for one.
NEAR = [None, False, True, 0, 1, "", "0", "1", [], {}, 2**53, 2**53 + 1, 0.5, "\xe9", "e\u0301"]
LEAVES = st.sampled_from(NEAR) | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
ANY_KEYS = st.text(max_size=4) | st.sampled_from(["a/b", "~0", "~1", "0", "$any", "userId"])
SNAKE_KEYS = st.lists(st.sampled_from(["user", "id", "url", "v2", "x"]), min_size=1, max_size=3).map("_".join)


def values(keys):
    def grow(inner):
        return st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3)

    return grow(st.recursive(LEAVES, grow, max_leaves=8))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def changes(value):
    """Each copy with one value replaced, dropped or added, and the pointer to that value."""
    for path in places([value], ()):
        for kind in ("replace", "drop", "add") if path else ():
            parent = root = [json.loads(json.dumps(value))]
            for key in path[:-1]:
                parent = parent[key]
            old, place = parent[path[-1]], path[1:]
            if kind == "replace":
                at = next((i for i, near in enumerate(NEAR) if repr(near) == repr(old)), None)
                parent[path[-1]] = "another value" if at is None else copy.copy(NEAR[at - 1])
            elif kind == "drop" and place and (isinstance(parent, dict) or path[-1] == len(parent) - 1):
                del parent[path[-1]]
            elif kind == "add" and isinstance(old, list):
                place = (*place, len(old))
                old.append(None)
            elif kind == "add" and isinstance(old, dict):
                place = (*place, "added_key")
                old["added_key"] = None
            else:
                continue
            yield root[0], "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in place)


def differences(expected, actual):
    comparison = Comparison()
    comparison.compare(expected, actual, "")
    return [each.at for each in comparison.differences]


def sent(value):
    return read_as("body", json.dumps(value).encode(), JSON)


def camel(value):
    if isinstance(value, dict):
        return {key[0] + key.title().replace("_", "")[1:]: camel(item) for key, item in value.items()}
    return [camel(item) for item in value] if isinstance(value, list) else value


def result_differences(expected, actual):
    case = SimpleNamespace(args=[], input=None, scope=SimpleNamespace(opaque=frozenset()))
    reader = Reader(case, SimpleNamespace(snake_results=True, absent_is_null=False), None)
    reading = reader.read(camel(actual), expected, "")
    return [each.at for each in reading.collisions] + differences(expected, reading.value)


@seeded
@given(values(ANY_KEYS))
def test_a_body_equals_itself_and_each_change_is_reported_at_its_place(value):
    assert differences(value, sent(value)) == []
    for changed, at in changes(value):
        assert differences(value, sent(changed)) == [at]


@seeded
@given(values(SNAKE_KEYS))
def test_a_result_in_camel_case_equals_itself_and_each_change_is_reported_at_its_place(value):
    assert result_differences(value, value) == []
    for changed, at in changes(value):
        assert result_differences(value, changed) == [at]


@seeded
@given(values(ANY_KEYS), st.booleans(), st.sampled_from([None, 2]))
def test_json_is_read_as_it_was_written(value, escaped, indent):
    body = json.dumps(value, ensure_ascii=escaped, indent=indent).encode()
    assert repr(describe_body(body, JSON)) == repr({"body": value})


@seeded
@given(st.dictionaries(st.text(), st.text() | st.lists(st.text(), min_size=2, max_size=3), min_size=1))
def test_a_form_is_read_as_it_was_written(form):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert describe_body(urlencode(form, doseq=True).encode(), headers) == {"form": form}


# httpx escapes quotes and control characters, and they stay as it sent them.
NAMES = st.text(
    st.sampled_from(" ;=*'<>%\\\x85\u2028") | st.characters(codec="utf-8", min_codepoint=35), min_size=1
)
PIECES = st.lists(st.sampled_from([b"\r\n", b"--", b"\r\n--edg", b"\r", b"\xff"]) | st.binary()).map(b"".join)


@seeded
@given(st.dictionaries(NAMES, st.tuples(NAMES, PIECES), min_size=1, max_size=3))
@example({"<a>": ("<b>", b""), "a;b": ("C:\\a\\b", b"")})
@example({"a\\": ("b\\", b"")})
def test_multipart_is_read_as_it_was_written(files):
    headers = {"content-type": "multipart/form-data; boundary=edge"}
    uploads = {name: (*file, "a/b") for name, file in files.items()}
    body = httpx.Request("POST", "http://api.test", headers=headers, files=uploads).read()
    parts = read_as("parts", body, headers)
    assert {
        name: (
            part["filename"],
            part["text"].encode() if "text" in part else base64.b64decode(part["base64"]),
        )
        for name, part in parts.items()
    } == files
    with pytest.raises(Unreadable):
        read_as("parts", body[:-4], headers)


@seeded
@given(st.binary(), st.sampled_from([("gzip", gzip.compress), ("deflate", zlib.compress)]))
def test_a_packed_body_is_read_whole_or_not_at_all(content, coding):
    headers, body = {"content-encoding": coding[0]}, coding[1](content)
    assert base64.b64decode(read_as("base64", body, headers)) == content
    for damaged in (body + b"x", *(body[:end] for end in range(1, len(body)))):
        with pytest.raises(Unreadable):
            read_as("base64", damaged, headers)
