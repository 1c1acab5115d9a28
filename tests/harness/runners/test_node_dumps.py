"""The Node runner reports a value as it is, and sends no request to read it."""

import pytest

from sdk_parity.model.dump import Awaitable, Instance, Response, Skipped

from .node_cases import handlers, observe

ADAPTER = """
import http from "node:http";
import { text } from "node:stream/consumers";

const URL = "http://api.test/a";
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const agent = new http.Agent({ maxSockets: 1 });
const viaHttp = () => new Promise((resolve) => http.get(URL, { agent }, resolve));
class Transport {}
class Client { transport = new Transport(); }
class User {
  id = 1;
  _etag = "e";
  get label() { return "one"; }
  get broken() { throw new Error("no"); }
  get org() { return sleep(100).then(() => fetch(URL)); }
  get team() { return viaHttp(); }
}
class Lazy {
  #owner;
  #load() { return (this.#owner ??= fetch(URL)); }
  id = 1;
  get name() { return this.#load().then((owner) => owner.name); }
  get mail() { return this.#load().then((owner) => owner.mail); }
}
class Page {
  data = [1, 2];
  async *[Symbol.asyncIterator]() { yield* this.data; await fetch(URL); yield 3; }
}
class Listing { #rows = [1]; total = 9; *[Symbol.iterator]() { yield* this.#rows; } }
class Sealed { #secret = 5; #stop = new AbortController(); }
class Wrapper { #data = { a: 1 }; get(key) { return this.#data[key]; } }
class Handle { _options = { a: 1 }; get(id) { return fetch(URL); } }
class Money { valueOf() { return 1.5; } toJSON() { return "1.50"; } }
class Rows extends Array { next = "b"; }
export const client = () => new Client();
"""
USER = Instance(
    "User",
    attributes={"id": 1},
    properties={"label": "one", "org": Skipped.REQUEST, "team": Skipped.REQUEST},
    private={"_etag": "e"},
)
# name: (handler, how many requests it sends, the dump)
DUMPS = {
    "getters": ("() => new User()", 0, USER),
    "getters that share a request": (
        "() => new Lazy()",
        0,
        Instance("Lazy", {"id": 1}, dict.fromkeys(["name", "mail"], Skipped.REQUEST)),
    ),
    "an http response": ("viaHttp", 1, Response(200, b"ok")),
    "a response": ("() => fetch(URL)", 1, Response(200, b"ok")),
    "a page": (
        "() => fetch(URL).then(() => new Page())",
        1,
        Instance("Page", {"data": [1, 2]}, items=[1, 2], stream=True),
    ),
    "fields beside items": (
        "() => new Listing()",
        0,
        Instance("Listing", {"total": 9}, items=[1], stream=True),
    ),
    "a generator": ("async function* () { yield 1; }", 0, Instance("AsyncGenerator", items=[1], stream=True)),
    "references": (
        """(client) => {
          const value = { client, transport: client.transport, stop: new AbortController(), close() {} };
          return Object.assign(value, { self: value });
        }""",
        0,
        {
            "client": Skipped.CLIENT,
            "transport": Skipped.CLIENT,
            "stop": Skipped.MACHINERY,
            "close": Skipped.FUNCTION,
            "self": Skipped.CYCLE,
        },
    ),
    "a cached result": ("(client) => [client.last = new Transport()]", 0, [Instance("Transport")]),
    "a promise": ("() => ({ later: sleep(0).then(() => 1) })", 0, {"later": Awaitable(1)}),
    "sealed": (
        "() => new Sealed()",
        0,
        Instance("Sealed", private={"#secret": 5, "#stop": Skipped.MACHINERY}),
    ),
    "a wrapper": ("() => new Wrapper()", 0, Instance("Wrapper", entries={"a": 1})),
    "a handle": ("() => new Handle()", 0, Instance("Handle", private={"_options": {"a": 1}})),
    "a subclass": ("() => Rows.from([1])", 0, Instance("Rows", {"next": "b"}, items=[1])),
    "values": (
        "() => [new Money(), new Set([2, 1]), new Map([[1, undefined]]), new Headers({ A: 1 }), { $skipped: 1 }]",
        0,
        ["1.50", [1, 2], {"1": None}, {"a": "1"}, {"$skipped": 1}],
    ),
}
OTHERS = {
    "broken off": "async function* () { yield 1; throw new Error('no'); }",
    "rejected": "() => ({ later: Promise.reject(new Error('no')) })",
    "changes": "(_, input) => void input.tags.push(1)",
    "reads": "async (_, { file }) => [file.path.split(/[/\\\\]/).pop(), await text(file)]",
}


@pytest.fixture(scope="module")
def seen(new_project, transport):
    cases = {name: {"replies": [{"text": "ok", "repeat": 3}]} for name in DUMPS | OTHERS}
    cases["changes"]["input"] = {"tags": []}
    cases["reads"]["input"] = {"file": {"$file": {"name": "../é.txt", "text": "hi", "stream": True}}}
    adapter = ADAPTER + handlers({name: code for name, (code, *_) in DUMPS.items()} | OTHERS)
    return observe(new_project(), adapter, cases, transport)


@pytest.mark.parametrize("name", DUMPS)
def test_a_dump(seen, name):
    case = seen[name]
    assert (case.problem, case.error, case.done_ms) == (None, None, 0)
    assert (len(case.requests), case.outcomes[0].result) == DUMPS[name][1:]


def test_a_stream_that_breaks_off_keeps_its_items(seen):
    [outcome] = seen["broken off"].outcomes
    assert (outcome.result.items, outcome.error.message, outcome.awaited) == ([1], "no", True)


def test_a_promise_that_fails_is_not_the_calls_error(seen):
    assert (seen["rejected"].problem.kind, seen["rejected"].error) == ("limit", None)


def test_a_file_as_a_stream(seen):
    assert seen["reads"].outcomes[0].result == ["é.txt", "hi"]


def test_changed_arguments(seen):
    assert [name for name, case in seen.items() if case.changed] == ["changes"]
