"""Each language's own kinds of value become the same plain data."""

import pytest

PYTHON = """
import dataclasses, datetime, enum, typing
import attrs, httpx, pydantic

class Colour(enum.Enum):
    RED = "red"

@dataclasses.dataclass
class Data:
    user_id: int
    @property
    def double_id(self): return self.user_id * 2

@attrs.define
class Slots:
    user_id: int
    double_id: int

class Pair(typing.NamedTuple):
    user_id: int
    double_id: int

class Model(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="allow")
    user_id: int = pydantic.Field(alias="userId")
    never_set: str | None = None

class Renamed(pydantic.BaseModel):
    user: int = pydantic.Field(alias="user_id")

class Derived(pydantic.BaseModel):
    user_id: int
    @property
    def double_id(self): return self.user_id * 2

class Resource:
    def to_dict(self): return {"user_id": 1, "double_id": 2}
    def __iter__(self): raise TypeError("not iterable")

class Keyed:
    _data = {"user_id": 1, "double_id": 2}
    def keys(self): return self._data.keys()
    def __getitem__(self, key): return self._data[key]
    def __iter__(self): return iter(self._data)

class Page(pydantic.BaseModel):
    data: list
    kind: str

class Download:
    def __init__(self): self.response = httpx.Response(200, text="a")
    @property
    def text(self): return self.response.text

class Refused(Exception):
    code = "refused"
    def __init__(self):
        super().__init__("no")
        self.status_code, self.retry_after = 429, 3

class TooMany(Refused): pass

class Sdk:
    def dataclass(self): return Data(1)
    def attrs(self): return Slots(1, 2)
    def named_tuple(self): return Pair(1, 2)
    def model(self): return Model(userId=1, double_id=2)
    def renamed(self): return Renamed(user_id=1)
    def derived(self): return Derived(user_id=1)
    def resource(self): return Resource()
    def keyed(self): return Keyed()
    def page(self, more=None): return Page(data=[1], kind="list")
    def download(self): return Download()
    def enum(self): return {"colour": Colour.RED, "kinds": {"b", "a"}}
    def acronym(self): return {"user_ids": [1], "address_line_1": "a"}
    def undefined(self): return {"note": None}
    def echo(self, value): return value
    def keywords(self, *args, **keywords): return [*args, keywords]
    def collide(self): return {"user_id": 1}
    def mangle(self, value): return value
    def fail(self): raise TooMany()
    async def stream(self):
        yield 1
        yield 2
        raise TooMany()
    def _private(self): return 1

client = lambda config: Sdk()
"""
NODE = """
class Data {
  userId = 1;
  _hidden = 1;
  get doubleId() { return this.userId * 2; }
  method() {}
}
class Page {
  options = { path: "/items" };
  response = new Response("{}");
  body = { data: [1], kind: "list" };
  data = [1];
  async *[Symbol.asyncIterator]() { yield* this.data; }
}
class Refused extends Error { code = "refused"; status = 429; retryAfter = 3; }
class TooMany extends Refused {}

export const client = () => ({
  dataclass: () => new Data(),
  attrs: () => new Map([["userId", 1], ["doubleId", 2]]),
  namedTuple: () => ({ userId: 1, doubleId: 2 }),
  model: async () => new Data(),
  renamed: () => ({ userId: 1 }),
  derived: () => new Data(),
  resource: () => new Data(),
  keyed: () => new Data(),
  async page(more) { const page = Object.assign(new Page(), more); await page.response.text(); return page; },
  download: () => new Response("a"),
  enum: () => ({ colour: "red", kinds: new Set(["b", "a"]) }),
  acronym: () => ({ userIDs: [1], addressLine1: "a" }),
  undefined: () => ({ note: undefined }),
  echo: (value) => value,
  keywords: (...args) => args,
  collide: () => ({ user_id: 1, userId: 1 }),
  mangle: (value) => ({ my_key: value.myKey }),
  fail() { throw new TooMany("no"); },
  async *stream() { yield 1; yield 2; throw new TooMany("no"); },
  _private: () => 1,
});
"""
IDS = {"result": {"user_id": 1, "double_id": 2}}
PAGE = {"result": {"data": [1], "kind": "list"}}
DOWNLOAD = {"result": {"status": 200, "body": {"$bytes": "YQ=="}}}
NATIVES = [
    {"$bytes": "AP8="},
    {"$date": "2026-01-02T03:04:05+02:00"},
    {"$bigint": "9007199254740993"},
    {"$file": {"name": "a.csv", "content_type": "text/csv", "text": "é"}},
    {"$literal": {"$bytes": "not bytes"}},
    {"$ref": "plain", "__proto__": {"_id": 1, "id": 2}, "aB": 1, "a_b": 2},
]
GREEN = {
    "dataclass": {"expect": IDS},
    "attrs": {"expect": IDS},
    "named_tuple": {"expect": IDS},
    "model": {"expect": IDS},
    "derived": {"expect": IDS},
    "resource": {"expect": IDS},
    "keyed": {"expect": IDS},
    "page": {"expect": PAGE},
    "download": {"expect": DOWNLOAD},
    "enum": {"expect": {"result": {"colour": "red", "kinds": ["a", "b"]}}},
    "acronym": {"expect": {"result": {"user_ids": [1], "address_line_1": "a"}}},
    "undefined": {"expect": {"result": {"note": None}}},
    "echo": {"args": [NATIVES], "expect": {"result": NATIVES}},
    "keywords": {"args": [1], "input": {"a_b": 2}, "expect": {"result": [1, {"a_b": 2}]}},
    "fail": {"expect": {"error": {"type": "Refused", "status": 429, "code": "refused", "retry_after": 3}}},
    "stream": {"expect": {"result": [1, 2], "error": {"message": "no"}}},
}
RED = {
    "collide": ({"expect": {"result": {"user_id": 1}}}, [], ["/result/user_id"]),
    "mangle": (
        {"args": [{"myKey": 1}], "expect": {"result": {"myKey": 1}}},
        ["/result/my_key/$key"],
        ["/result/myKey", "/result/my_key", "/result/my_key/$key"],
    ),
    "a page's own fields count, over its body": (
        {"call": "page", "args": [{"data": [2], "total": 1}], "expect": PAGE},
        [],
        ["/result/data/0", "/result/total"],
    ),
    "renamed": ({"expect": {"result": {"user_id": 1}}}, ["/result/user_id", "/result/user"], []),
    "unexpected error": ({"call": "fail", "expect": {}}, ["/error"], ["/error"]),
    "no error": ({"call": "enum", "expect": {"error": {"status": 429}}}, ["/error"], ["/error"]),
    "other status": ({"call": "fail", "expect": {"error": {"status": 400}}}, *[["/error/status"]] * 2),
    "no result means null": ({"call": "enum", "expect": {}}, ["/result"], ["/result"]),
    "bytes are not their look-alike": (
        {
            "call": "echo",
            "args": [{"$literal": {"$bytes": "AA=="}}],
            "expect": {"result": {"$bytes": "AA=="}},
        },
        *[["/result"]] * 2,
    ),
}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    cases = {**GREEN, **{name: row[0] for name, row in RED.items()}, "_private": {"expect": {"result": 1}}}
    project.contract(*({"name": name, **case} for name, case in cases.items()))
    return project.check()


@pytest.mark.parametrize("name", GREEN)
def test_green(run, name):
    assert run.statuses[name] == {"python": "pass", "node": "pass"}, run.out


@pytest.mark.parametrize("name", RED)
def test_red(run, name):
    assert (run.places(name, "python"), run.places(name, "node")) == RED[name][1:]


def test_a_private_method_is_not_called(run):
    assert run.statuses["_private"] == {"python": "fail", "node": "fail"}


def test_camel_input_stops_at_opaque_keys_and_spares_args_and_handlers(project):
    project.sdks(
        node="""
        export const client = () => ({ show: (...all) => JSON.stringify(all) });
        export const handlers = { handled: (_, input) => JSON.stringify(input) };
        """,
        settings='input_keys = "camel"',
    )
    given = {"a_b": [{"c_d": 1}], "metadata": {"e_f": 1}, "my_map": {"g_h": 1}}
    renamed = '[{"x_y":1},{"aB":[{"cD":1}],"metadata":{"e_f":1},"myMap":{"g_h":1}}]'
    project.contract(
        {"name": "show", "args": [{"x_y": 1}], "input": given, "expect": {"result": renamed}},
        {"name": "handled", "input": {"a_b": 1}, "expect": {"result": '{"a_b":1}'}},
        {"name": "no input", "call": "show", "expect": {"result": "[]"}},
        opaque=["my_map"],
    )
    assert project.check().code == 0


def test_absent_is_null_only_when_asked_for(project):
    for settings, code in (("", 1), ("absent_is_null = true", 0)):
        project.sdks(node="export const client = () => ({ get: () => ({ a: {} }) });", settings=settings)
        project.contract({"name": "get", "expect": {"result": {"a": {"note": None}}}})
        assert project.check().code == code
