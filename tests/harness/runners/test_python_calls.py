"""The Python runner calls once and awaits once, and reports objects and errors as they are."""

import pytest

from sdk_parity.model.dump import Awaitable, Instance, Response, Skipped

SDK = """
import asyncio, contextlib, dataclasses, functools, json, os, threading, time, urllib.request
import httpx, pydantic

class Model(pydantic.BaseModel, extra="allow"):
    credits_used: int = pydantic.Field(alias="creditsUsed")
    note: str | None = None

class Unset:
    def __bool__(self): return False

@dataclasses.dataclass
class Note:
    id: int
    title: object = Unset()

class User:
    def __init__(self, client):
        self.client, self.me, self._id, self._lock = client, self, 1, threading.Lock()
    @property
    def org(self):
        time.sleep(5)
        return self.client.fetch()
    @property
    async def team(self):
        async with httpx.AsyncClient() as http:
            await http.get("http://api.test/v1/a")
    @property
    def broken(self): raise KeyError

class Wrapper:
    def __init__(self): self._data, self._other = {"a": 1, "b": None}, {"c": 2}
    def __getattr__(self, name): return self._data[name]

class Page:
    def __init__(self, client): self._client, self.data = client, [client.fetch()]
    def __iter__(self):
        yield from self.data
        yield self._client.fetch()

class ApiError(ValueError):
    def __init__(self, response):
        self.response, self.cause, self.code, self._secret = response, KeyError(), "x", 1

def logged(method):
    @functools.wraps(method)
    def wrapper(*args, **keywords): return method(*args, **keywords)
    return wrapper

class Client:
    def __init__(self): self.http = httpx.Client(base_url="http://api.test/v1")
    def fetch(self): return self.http.get("/a").status_code
    async def _later(self): return 1

    def model(self): return Model(creditsUsed=1, _id="x")
    def placeholder(self): return Note(1)
    def user(self): return User(self)
    def wrapper(self): return Wrapper()
    def page(self): return Page(self)
    def lazy(self): return map(str, [1])
    async def forgot_await(self): return self._later()
    def response(self): return urllib.request.urlopen("http://api.test/v1/a")
    def words(self): return {"$skipped": "client"}
    @contextlib.asynccontextmanager
    async def manager(self): yield [1]
    def upload(self, file): return [os.path.basename(file.name), os.fstat(file.fileno()).st_size]
    def changes(self, tags): tags.append(1)
    def reads(self, file): file.read()

    def breaks_off(self):
        yield 1
        raise ApiError(self.http.get("/a"))
    def on_purpose(self): raise TypeError("id must be a string")
    def bad_operand(self): return 1 + None
    def bad_key(self): return {}["id"]
    def bad_inner_call(self): return self.fetch(colour=1)
    def no_loop(self): self.fetch(); asyncio.get_running_loop()
    def bad_json(self): json.loads("")
    def bad_status(self): self.http.get("/a").raise_for_status()
    @logged
    def decorated(self, id): pass

class AsyncClient:
    def __init__(self, needs_loop):
        if needs_loop: asyncio.get_running_loop()
    async def get(self): pass
    def plain(self): return asyncio.get_running_loop().is_running()

def client(config):
    return AsyncClient(config["needs_loop"]) if "needs_loop" in config else Client()

handlers = {"handled": lambda client, input: client.decorated(colour=input.pop("colour"))}
"""
RESULTS = {
    "model": Instance(
        "Model", {"credits_used": 1, "_id": "x"}, aliases={"credits_used": "creditsUsed"}, unset=["note"]
    ),
    "placeholder": Instance("Note", {"id": 1}, unset=["title"]),
    "user": Instance(
        "User",
        {"client": Skipped.CLIENT, "me": Skipped.CYCLE},
        {"org": Skipped.REQUEST, "team": Skipped.REQUEST},
        private={"_id": 1, "_lock": Skipped.MACHINERY},
    ),
    "wrapper": Instance("Wrapper", private={"_other": {"c": 2}}, entries={"a": 1, "b": None}),
    "page": Instance("Page", {"data": [404]}, private={"_client": Skipped.CLIENT}, items=[404], stream=True),
    "lazy": Instance("map", items=["1"], stream=True),
    "forgot_await": Awaitable(1),
    "response": Response(200, b"hi"),
    "words": {"$skipped": "client"},
    "manager": [1],
    "upload": ["a.txt", 2],
    "in a loop": True,
    "built in a loop": True,
}
ORIGINS = {
    **dict.fromkeys(["breaks_off", "on_purpose"], "sdk"),
    **dict.fromkeys(["bad_operand", "bad_key", "bad_inner_call", "no_loop"], "language"),
    **dict.fromkeys(["bad_json", "bad_status"], "library"),
    **dict.fromkeys(["decorated", "handled"], "signature"),
}
CASES = {name: {"replies": [{"status": 404, "repeat": 2}]} for name in (*RESULTS, *ORIGINS)} | {
    "response": {"replies": [{"text": "hi"}]},
    "upload": {"args": [{"$file": {"name": "a.txt", "text": "hi", "stream": True}}]},
    "changes": {"input": {"tags": []}},
    "reads": {"args": [{"$file": {"text": "hi"}}]},
    "handled": {"input": {"colour": 1}},
    "in a loop": {"call": "plain", "config": {"needs_loop": False}},
    "built in a loop": {"call": "plain", "config": {"needs_loop": True}},
}


@pytest.fixture(scope="module")
def seen(observe_python, transport):
    return observe_python(SDK, CASES, transport)


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_is_dumped_as_it_is(seen, name):
    assert (seen[name].problem, seen[name].error) == (None, None)
    assert seen[name].outcomes[0].result == RESULTS[name]


def test_looking_at_a_result_sends_nothing_and_takes_no_time(seen):
    assert (seen["user"].requests, seen["user"].done_ms) == ([], 0)
    assert len(seen["page"].requests) == 1


def test_only_what_a_user_must_await_is_awaited(seen):
    assert [name for name in RESULTS if seen[name].outcomes[0].awaited] == ["forgot_await", "manager"]


@pytest.mark.parametrize("name", ORIGINS)
def test_an_error_says_who_raised_it(seen, name):
    assert seen[name].error.origin == ORIGINS[name]


def test_a_method_is_never_called_again_in_a_loop(seen):
    assert len(seen["no_loop"].requests) == 1


def test_a_stream_that_breaks_off_has_its_items_and_its_error(seen):
    (outcome,) = seen["breaks_off"].outcomes
    assert outcome.result.items == [1]
    assert (outcome.error.types[:2], outcome.error.own) == (["ApiError", "ValueError"], 1)
    assert outcome.error.fields == {"response": Response(404), "cause": Skipped.MACHINERY, "code": "x"}


def test_only_the_sdk_changing_a_container_is_a_change(seen):
    assert [name for name in CASES if seen[name].changed] == ["changes"]
