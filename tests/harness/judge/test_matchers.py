"""Each matcher takes what it should and refuses the rest, in every place of `expect`."""

import copy

import pytest

from sdk_parity.model.pointer import covers, split

SDK = """
import time
import httpx

class Refused(Exception):
    status, code = 400, "x"

def call(config, input):
    word = config.get("word", {}).get(NAME, "x")
    bodies = [
        {"json": {"a": word, "n": [1]}},
        {"data": {"a": word}},
        {"data": {"a": word}, "files": {"f": (word, word.encode(), "a/b")}},
        {"content": word},
        {"content": word},
        {"json": {"a": 1}},
    ]
    for body in bodies:
        http.post(f"http://api.test/v1/{word}?a={word}&s=1&s=2", headers={"x-a": word}, **body)
        time.sleep(1)
    yield {"a": word, "n": 1}
    raise Refused(word)

http = httpx.Client(verify=False)
client = lambda config: config
handlers = {"call": call}
"""
JSON, FORM = "application/json", "application/x-www-form-urlencoded"


def request(content_type=None, **body):
    headers = {"x-a": "x"} | ({"content-type": content_type} if content_type else {})
    place = {"method": "POST", "base": "http://api.test", "path": "/v1/x"}
    return place | {"query": {"a": "x", "s": ["1", "2"]}, "headers": headers, **body}


EXPECT = {
    "wire": [
        request(JSON, body={"a": "x", "n": [1]}),
        request(FORM, form={"a": "x"}),
        request(
            "multipart/form-data",
            parts={"a": "x", "f": {"filename": "x", "content_type": "a/b", "text": "x"}},
        ),
        request(text="x"),
        request(base64="eA=="),
        request(JSON, body_keys=["a"]),
    ],
    "result": [{"a": "x", "n": 1}],
    "error": {"type": "Refused", "status": 400, "code": "x", "message": "x"},
    "waits_ms": [1000] * 5,
}
PLACES = [
    "/wire",
    "/wire/0",
    "/wire/0/method",
    "/wire/0/base",
    "/wire/0/path",
    "/wire/0/query",
    "/wire/0/query/a",
    "/wire/0/query/s",
    "/wire/0/query/s/0",
    "/wire/0/headers",
    "/wire/0/headers/x-a",
    "/wire/0/body",
    "/wire/0/body/a",
    "/wire/0/body/n/0",
    "/wire/1/form",
    "/wire/1/form/a",
    "/wire/2/parts",
    "/wire/2/parts/a",
    "/wire/2/parts/f",
    "/wire/2/parts/f/filename",
    "/wire/2/parts/f/text",
    "/wire/3/text",
    "/wire/4/base64",
    "/wire/5/body_keys",
    "/result",
    "/result/0",
    "/result/0/a",
    "/result/0/n",
    "/error",
    "/error/type",
    "/error/status",
    "/error/code",
    "/error/message",
    "/waits_ms",
    "/waits_ms/0",
]
TYPES = {str: "string", int: "integer", list: "array", dict: "object"}


def holder(expect, place):
    *parents, last = [int(key) if key.isdigit() else key for key in split(place)]
    for key in parents:
        expect = expect[key]
    return expect, last


def with_matchers(matchers):
    expect = copy.deepcopy(EXPECT)
    for place, matcher in matchers.items():
        parent, key = holder(expect, place)
        parent[key] = matcher
    return {"call": "call", "replies": [{"repeat": 6}], "expect": expect}


def trials(place):
    """Pairs of a matcher and whether it takes the value at that place."""
    parent, key = holder(EXPECT, place)
    value = parent[key]
    yield from [({"$any": True}, True), ({"$agree": True}, True)]
    yield from [({"$type": TYPES[type(value)]}, True), ({"$type": "boolean"}, False)]
    if place != "/wire":
        yield {"$literal": value}, True
    if isinstance(value, str):
        yield from [({"$regex": value[:-1] + "."}, True), ({"$regex": value[:-1]}, False)]
    if isinstance(value, int):
        yield from [({"$between": [value, value]}, True), ({"$between": [value + 1, value + 2]}, False)]
    if isinstance(value, dict):
        first = next(iter(value))
        yield from [({"$contains": {first: value[first]}}, True), ({"$contains": {first: "other"}}, False)]


WORDS = ["/wire/0/query/a", "/wire/0/headers/x-a", "/wire/0/body/a", "/wire/1/form/a", "/wire/2/parts/a"]
WORDS += ["/wire/2/parts/f/filename", "/wire/3/text", "/result/0/a", "/error/message"]
SAME, AGREE = {"$same": "word"}, {"$agree": True}
ANY_WORD = {"wire": {"$any": True}, "result": {"$any": True}, "error": {"type": "Refused"}}


def disagreeing(words, **expect):
    return with_matchers({}) | {"config": {"word": words}, "expect": ANY_WORD | expect}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    names = ("one", "two", "three")
    project.write("parity.toml", "".join(f'[sdk.{name}]\nadapter = "{name}.py"\n' for name in names))
    for name in names:
        project.write(f"{name}.py", f"NAME = {name!r}{SDK}")
    cases = {f"{at} {matcher}": with_matchers({at: matcher}) for at in PLACES for matcher, _ in trials(at)}
    cases |= {f"same {at}": with_matchers({"/wire/0/method": SAME, at: SAME}) for at in WORDS}
    cases |= {
        "same": with_matchers(dict.fromkeys(WORDS, SAME)),
        "same shape": with_matchers({WORDS[0]: SAME, WORDS[1]: {"$same": ["word", {"$type": "string"}]}}),
        "other shape": with_matchers({WORDS[0]: SAME, WORDS[1]: {"$same": ["word", {"$regex": "no"}]}}),
        "shape alone": with_matchers(
            {"/wire/0/method": SAME, WORDS[1]: {"$same": ["word", {"$regex": ".*"}]}}
        ),
        "same for each SDK": disagreeing({"two": "y"}, result=[{"a": SAME, "n": 1}], error={"message": SAME}),
        "absent": with_matchers(
            {at: {"$any": True} for at in ("/wire/0/query/b", "/wire/0/headers/b", "/result/0/b")}
        ),
        "minority": disagreeing({"two": "y"}, result=AGREE),
        "minority wire": disagreeing({"two": "y"}, wire=AGREE),
        "minority error": disagreeing({"two": "y"}, error={"message": AGREE}),
        "no majority": disagreeing({"one": "y", "two": "z"}, result=AGREE),
    }
    project.contract(*({"name": name, **case} for name, case in cases.items()))
    run = project.check()
    assert run.code == 1, run.err
    return run


@pytest.mark.parametrize("place", PLACES)
def test_every_matcher_in_every_place(run, place):
    reported = place.replace("/query/s/0", "/query/s")  # A query name is one place.
    for matcher, takes in trials(place):
        found = run.places(f"{place} {matcher}", "one")
        assert run.verdict(f"{place} {matcher}", "one")["status"] == ("pass" if takes else "fail"), matcher
        assert len(found) == (not takes), matcher
        assert all(covers(reported, at) for at in found), matcher


def test_same_holds_one_value_for_each_sdk(run):
    assert {*run.statuses["same"].values(), *run.statuses["same for each SDK"].values()} == {"pass"}
    assert [run.places(f"same {at}", "one") for at in WORDS] == [[at] for at in WORDS]


def test_same_with_a_shape_checks_both(run):
    names = ("same shape", "other shape", "shape alone")
    assert [run.places(name, "one") for name in names] == [[], [WORDS[1]], [WORDS[1]]]


@pytest.mark.parametrize(
    ("operand", "cause"),
    [
        (["a"], "must be a label, or a list"),
        (["a", "b"], "must be a label, or a list"),
        (["a", {"$agree": True}], "must be a label, or a list"),
        (["a", {"$regex": "("}], '"$regex" cannot be read'),
        (["b", {"$type": "string"}], "used only once"),
    ],
)
def test_a_shape_that_cannot_be_read(project, operand, cause):
    project.toy()
    project.contract({"name": "a", "expect": {"result": [{"$same": operand}, {"$same": "a"}]}})
    run = project.check()
    assert run.code == 2
    assert cause in run.err


def test_any_needs_a_value(run):
    assert run.places("absent", "one") == ["/wire/0/query/b", "/wire/0/headers/b", "/result/0/b"]


@pytest.mark.parametrize("name", ["minority", "minority wire", "minority error"])
def test_agree_fails_the_minority(run, name):
    assert run.statuses[name] == {"one": "pass", "two": "fail", "three": "pass"}


def test_agree_fails_all_without_a_majority(run):
    assert [run.places("no majority", sdk) for sdk in ("one", "two", "three")] == [["/result/0/a"]] * 3
