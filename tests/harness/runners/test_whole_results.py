"""No data that a caller can read hides from the gate, and a client's plumbing is no data."""

import pytest

PYTHON = """
import asyncio, collections, collections.abc, concurrent.futures, contextlib, dataclasses, functools
import httpx, pydantic

POOL = concurrent.futures.ThreadPoolExecutor(1)

def given(value, **fields):
    vars(value).update(fields)
    return value

async def later(value):
    await asyncio.sleep(5)
    return value

async def events(*items):
    for item in items:
        yield await later(item)

async def broken():
    yield 1
    raise ValueError("cut")

def refuse(): raise ValueError("no")

@dataclasses.dataclass
class UploadUrl:
    id: str
    def __str__(self): return "https://x.test/"

class ShortURL(pydantic.BaseModel):
    id: str

class Urls(pydantic.BaseModel):
    parsed: pydantic.AnyUrl

class Secret(pydantic.BaseModel):
    id: pydantic.SecretStr

class Empty(pydantic.BaseModel): pass
class Items(list): pass
class Tags(set): pass
class Entries(dict): pass
class Token(str): pass
class Wrapped(collections.UserDict): pass

class Attributes(dict):
    def __init__(self, **entries):
        super().__init__(entries)
        self.__dict__ = self

class Repeats(dict):
    id = None
    @property
    def name(self): return self["name"]

class Sequence(collections.abc.Sequence):
    def __init__(self, id): self.data, self.id = [1, 2], id
    def __getitem__(self, index): return self.data[index]
    def __len__(self): return 2

@dataclasses.dataclass
class LiveStreamPage:
    data: tuple
    id: str
    def __iter__(self): raise AssertionError("iterating a page may fetch the next")

class LogStream:
    def __init__(self, id): self.data, self.id, self.has_more = [1, 2], id, False
    def __iter__(self): return iter(self.data)

class Hidden:
    def __init__(self, *items): self._items = list(items)
    def __iter__(self): return iter(self._items)

class ChatStream:
    def __init__(self, client):
        self.response, self.client, self.closed, self.usage = httpx.Response(200), client, False, None
        self.text_stream = iter("ab")
    def __iter__(self):
        yield from (1, 2)
        self.closed = True

class Subscription:
    def __init__(self): self.topics, self.history = ["a"], []
    def __enter__(self): self._events = iter([1, 2])
    def __exit__(self, *error): pass
    def __iter__(self):
        for event in self._events:
            self.history.append(event)
            yield event

class AutoPaged:
    async def auto_paging_iter(self):
        yield 1

class Counted(ChatStream):
    def __iter__(self):
        yield from (1, 2)
        self.usage = self._usage

@dataclasses.dataclass
class Point:
    x: int
    y: int
    def __iter__(self): return iter((self.x, self.y))

class Dynamic:
    def __init__(self, id): self._data = {"id": id}
    def __getattr__(self, name):
        try: return self._data[name]
        except KeyError: raise AttributeError(name) from None

class Indexed:
    __slots__ = ("__data",)
    def __init__(self, id): self.__data = {"id": id}
    def __getitem__(self, name): return self.__data[name]

class Getter:
    def __init__(self, client, id): self._client, self._data, self.kind = client, {"id": id}, "a"
    def get(self, name): return self._data.get(name)

class Sealed:
    def __init__(self): self._data = {"id": "a"}
    def describe(self): return sorted(self._data.items())

class Job:
    def __init__(self, client): self._client, self._status = client, "done"
    def status(self): return self._status

class Masked:
    def __init__(self): self._value = "a"
    def reveal(self): return self._value
    def __str__(self): return "***"

class Handle:
    def __init__(self, client): self._client, self._id, self._headers = client, "h", {"a": "b"}
    def get(self, name): return self._client.fetch(self._id, name, self._headers)

class Kept:
    def __init__(self, client, id): self._client, self._raw, self._id = client, {"more": 1}, id
    @property
    def id(self): return self._id

@dataclasses.dataclass
class Document:
    _id: str
    name: str
    _raw: dict

class Exported:
    def __init__(self, id): self.id, self.kind, self.note = id, "a", None
    def to_dict(self): return {"type": self.kind}

@dataclasses.dataclass
class Partly:
    kind: str
    _more: dict
    def to_dict(self): return {"kind": self.kind, **self._more}

class Checked:
    def __init__(self, id): self.id, self.status_code = id, 200
    def raise_for_status(self): pass

class Binary:
    def __init__(self):
        self.http_response = httpx.Response(200, text="a", request=httpx.Request("GET", "http://x.test"))
        self.retries_taken, self.call_summary, self.request_id, self.method = 0, {"sent": 1}, None, "GET"
        self.http_request, self.headers = self.http_response.request, self.http_response.headers

def passing(method):
    @functools.wraps(method)
    def wrapper(*args, **keywords): return method(*args, **keywords)
    return wrapper

class Sdk:
    def url_name(self, id): return UploadUrl(id)
    def url_model(self, id): return ShortURL(id=id)
    def secret(self, id): return Secret(id=id)
    def array(self, id): return given(Items([1, 2]), id=id)
    def set(self, id): return given(Tags({2, 1}), id=id)
    def map(self, id): return given(Entries(kind="a"), id=id)
    def text(self, id): return given(Token("a"), id=id)
    def sequence(self, id): return Sequence(id)
    def stream_page(self, id): return LiveStreamPage((1, 2), id)
    def stream_name(self, id): return LogStream(id)
    def private_items(self, id): return given(Hidden(1, 2), id=id, total=2)
    def other_list(self, id): return given(Hidden(id), warnings=[], next_cursor=None)
    def usage(self, id): return given(Counted(self), _usage={"id": id})
    def iterable(self, id): return Hidden(id)
    def nested_iterable(self, id): return {"events": Hidden(id)}
    def nested_stream(self, id): return {"events": events(id)}
    async def nested_deeply(self, id): return [later({"events": events(later(id))})]
    def stream_of_streams(self, id): yield events(id)
    @contextlib.asynccontextmanager
    async def managed(self, id):
        state = [id]
        async def read(): return state[0]
        yield {"id": read()}
        state.clear()
    def future(self, id): return POOL.submit(lambda: {"id": id})
    async def awaited_future(self, id): return self.future(id)
    def nested_future(self, id): return {"id": POOL.submit(lambda: id)}
    def dynamic(self, id): return Dynamic(id)
    def indexed(self, id): return Indexed(id)
    def getter(self, id): return Getter(self, id)
    def kept(self, id): return Kept(self, id)
    def document(self, id): return Document(id, "a", {"more": 1})
    def exported(self, id): return Exported(id)
    def partly(self, id): return Partly("a", {"id": id})
    def checked(self, id): return Checked(id)

    def urls(self): return [httpx.URL("https://x.test/"), Urls(parsed="https://x.test/").parsed]
    def plain_stream(self): return ChatStream(self)
    def subscription(self): return Subscription()
    def auto_paged(self): return AutoPaged()
    def handle(self): return Handle(self)
    def literal_handle(self): return Handle(httpx.Client())
    def empty(self): return [Empty(), Entries(), Items()]
    def mappings(self): return [Wrapped(id=1), Attributes(id=1), collections.defaultdict(list, id=1), httpx.Headers({"id": "1"})]
    def repeats(self): return given(Repeats(id=1, name="a"), client=self, response=httpx.Response(200))
    def point(self): return {"at": Point(1, 2)}
    def binary(self): return Binary()
    def failed_future(self): return POOL.submit(refuse)
    def drained(self): return given(Hidden(1, 2), id="a")
    @passing
    def send(self, from_, type_, id, id_=None): return [from_, type_, id]
    def spread(self, **input): return input
    def sorted(self, sort): return {"created_at": 1, "metadata": {"created_at": 1}}

    def sealed(self): return Sealed()
    def job(self): return {"job": Job(self)}
    def compiled(self): return Job(self)
    def masked(self): return Masked()
    def two_ids(self): return given(Entries(id=1), id=2)
    def two_items(self): return given(Items([1]), items=2)
    def broken(self): return {"events": broken()}
    def rejected(self): return {"id": POOL.submit(refuse)}
    def endless(self): return {"events": iter(int, 1)}
    def cycle(self):
        result = {}
        result["again"] = later(result)
        return result

client = lambda config: Sdk()
"""
NODE = """
const given = Object.assign;
const later = (value) => new Promise((resolve) => setTimeout(resolve, 5000, value));
async function* events(...items) { for (const item of items) yield await later(item); }
const __classPrivateFieldGet = (holder, state) => state.get(holder);
const statuses = new WeakMap();

class Link { constructor(id) { this.id = id; } toJSON() { return "https://x.test/"; } }
class Page {
  data = [1, 2];
  constructor(id) { this.id = id; }
  next() {}
  *[Symbol.iterator]() { throw new Error("iterating a page may fetch the next"); }
}
class LiveStreamPage extends Page {}
class LogStream extends Page { hasMore = false; *[Symbol.iterator]() { yield* this.data; } }
class Hidden {
  #items;
  constructor(...items) { this.#items = items; }
  *[Symbol.iterator]() { yield* this.#items; }
}
class ChatStream {
  controller = new AbortController();
  response = new Response("");
  closed = false;
  textStream = events("a");
  constructor(client) { this.client = client; }
  async *[Symbol.asyncIterator]() { yield* [1, 2]; this.closed = true; this.usage = this._usage; }
}
class Subscription {
  topics = ["a"];
  history = [];
  async *[Symbol.asyncIterator]() { for (const event of [1, 2]) { this.history.push(event); yield event; } }
}
class Point { x = 1; y = 2; *[Symbol.iterator]() { yield* [this.x, this.y]; } }
class Indexed { #data; constructor(id) { this.#data = { id }; } get(name) { return this.#data[name]; } }
class Getter {
  kind = "a";
  constructor(client, id) { this._client = client; this._data = new Map([["id", id]]); }
  get(name) { return this._data.get(name); }
}
class Sealed { #data = { id: "a" }; describe() { return Object.entries(this.#data); } }
class Job { #client; #status = "done"; constructor(client) { this.#client = client; } status() { return this.#status; } }
class Compiled {
  constructor() { statuses.set(this, "done"); }
  status() { return __classPrivateFieldGet(this, statuses, "f"); }
}
class Masked { #value = "a"; reveal() { return this.#value; } toString() { return "***"; } }
class Handle {
  #client; #id = "h"; _headers = { a: "b" };
  constructor(client) { this.#client = client; }
  get(name) { return this.#client.fetch(this.#id, name, this._headers); }
}
class Kept {
  _raw = { more: 1 };
  constructor(client, id) { this._client = client; this._id = id; }
  get id() { return this._id; }
}
class Document { name = "a"; _raw = { more: 1 }; constructor(id) { this._id = id; } }
class Partly { kind = "a"; #more; constructor(id) { this.#more = { id }; } toJSON() { return { kind: this.kind, ...this.#more }; } }
class Empty {}

export const client = () => ({
  urlName: (id) => new Link(id),
  urlModel: (id) => ({ id }),
  secret: (id) => ({ id }),
  array: (id) => given([1, 2], { id }),
  set: (id) => given(new Set([2, 1]), { id }),
  map: (id) => given(new Map([["kind", "a"]]), { id }),
  text: (id) => given(new String("a"), { id }),
  sequence: (id) => new Page(id),
  streamPage: (id) => new LiveStreamPage(id),
  streamName: (id) => new LogStream(id),
  privateItems: (id) => given(events(1, 2), { id, total: 2 }),
  otherList: (id) => given(new Hidden(id), { warnings: [], nextCursor: null }),
  usage(id) { return given(new ChatStream(this), { _usage: { id } }); },
  iterable: (id) => new Hidden(id),
  nestedIterable: (id) => ({ events: { *[Symbol.iterator]() { yield id; } } }),
  nestedStream: (id) => ({ events: events(id) }),
  nestedDeeply: (id) => [later({ events: events(later(id)) })],
  *streamOfStreams(id) { yield new ReadableStream({ start(queue) { queue.enqueue(id); queue.close(); } }); },
  managed: (id) => ({ id: later(id) }),
  future: (id) => later({ id }),
  awaitedFuture: (id) => later({ id }),
  nestedFuture: (id) => ({ id: { then: (resolve) => resolve(id) } }),
  dynamic: (id) => new Proxy(given(new Empty(), { _data: { id } }), { get: (self, name) => self[name] ?? self._data[name] }),
  indexed: (id) => new Indexed(id),
  getter(id) { return new Getter(this, id); },
  kept(id) { return new Kept(this, id); },
  document: (id) => new Document(id),
  exported: (id) => ({ type: "a", id }),
  partly: (id) => new Partly(id),
  checked: (id) => ({ id, statusCode: 200 }),

  urls: () => [new URL("https://x.test/"), "https://x.test/"],
  plainStream() { return new ChatStream(this); },
  subscription: () => new Subscription(),
  autoPaged: () => events(1),
  handle() { return new Handle(this); },
  literalHandle() { return { _client: this, get() {} }; },
  empty: () => [new Empty(), new Map(), new (class extends Array {})()],
  mappings: () => [{ id: 1 }, new Map([["id", 1]]), Object.defineProperty({ id: 1 }, "lastResponse", { value: 1 }), new Headers({ id: "1" })],
  repeats() { return given(new Map([["id", 1], ["name", "a"]]), { name: "a", client: this, response: new Response("") }); },
  point: () => ({ at: new Point() }),
  binary: () => new Response("a"),
  failedFuture: () => Promise.reject(new Error("no")),
  drained: () => given(new Hidden(1, 2), { id: "a" }),
  send: (input) => [input.from, input.type, input.id],
  spread: (input) => input,
  sorted: () => ({ createdAt: 1, metadata: { createdAt: 1 } }),

  sealed: () => new Sealed(),
  job() { return { job: new Job(this) }; },
  compiled: () => new Compiled(),
  masked: () => new Masked(),
  twoIds: () => given(new Map([["id", 1]]), { id: 2 }),
  twoItems: () => given([1], { items: 2 }),
  broken: () => ({ events: (async function* () { yield 1; throw new Error("cut"); })() }),
  rejected: () => ({ id: Promise.reject(new Error("no")) }),
  endless: () => ({ events: (function* () { for (;;) yield 0; })() }),
  cycle() { const result = {}; result.again = later(result); return result; },
});
"""
ID = {"id": "x"}
READ = {
    "url_name": ID,
    "url_model": ID,
    "secret": ID,
    "array": {"items": [1, 2], **ID},
    "set": {"items": [1, 2], **ID},
    "map": {"kind": "a", **ID},
    "text": {"value": "a", **ID},
    "sequence": {"data": [1, 2], **ID},
    "stream_page": {"data": [1, 2], **ID},
    "stream_name": {"data": [1, 2], "has_more": False, **ID},
    "private_items": {"items": [1, 2], "total": 2, **ID},
    "other_list": {"items": ["x"], "warnings": [], "next_cursor": None},
    "iterable": ["x"],
    "nested_iterable": {"events": ["x"]},
    "nested_stream": {"events": ["x"]},
    "nested_deeply": [{"events": ["x"]}],
    "stream_of_streams": [["x"]],
    "managed": ID,
    "future": ID,
    "awaited_future": ID,
    "nested_future": ID,
    "dynamic": ID,
    "indexed": ID,
    "getter": {"kind": "a", **ID},
    "kept": ID,
    "document": {"_id": "x", "name": "a"},
    "exported": {"type": "a", **ID},
    "partly": {"kind": "a", **ID},
    "checked": {"status_code": 200, **ID},
}
"""Each method is given "x", and puts it where it might hide."""
HEALTHY = {
    "urls": {"expect": {"result": ["https://x.test/"] * 2}},
    "plain_stream": {"expect": {"result": [1, 2]}},
    "usage": {"args": ["x"], "expect": {"result": [1, 2]}},
    "subscription": {"expect": {"result": [1, 2]}},
    "auto_paged": {"drain": True, "expect": {"result": [1]}},
    "handle": {"expect": {"result": {}}},
    "literal_handle": {"expect": {"result": {}}},
    "empty": {"expect": {"result": [{}, {}, []]}},
    "mappings": {"expect": {"result": [{"id": 1}, {"id": 1}, {"id": 1}, {"id": "1"}]}},
    "repeats": {"expect": {"result": {"id": 1, "name": "a"}}},
    "point": {"expect": {"result": {"at": {"x": 1, "y": 2}}}},
    "binary": {"expect": {"result": {"status": 200, "body": {"$bytes": "YQ=="}}}},
    "failed_future": {"expect": {"error": {"message": "no"}}},
    "drained": {"drain": True, "expect": {"result": [1, 2]}},
    "send": {"input": {"from": 1, "type": 2, "id": 3}, "expect": {"result": [1, 2, 3]}},
    "spread": {"input": {"from": 1}, "expect": {"result": {"from": 1}}},
}
PRIVATE = "has no public field, and keeps its data private. Return its data from a handler"
UNREADABLE = {
    "sealed": f"the result cannot be read: a Sealed {PRIVATE}",
    "job": f"a Job {PRIVATE}",
    "compiled": PRIVATE,
    "masked": f"a Masked {PRIVATE}",
    "two_ids": "differ. Return its data from a handler",
    "two_items": 'has a field "items" that is not its own items',
    "broken": "Error: cut. Return its data from a handler",
    "rejected": "Error: no. Return its data from a handler",
    "endless": "does it ever end?",
    "cycle": "the result is cyclic",
}
SORTED = {"call": "sorted", "expect": {"result": {"created_at": 1, "metadata": {"created_at": 1}}}}


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    cases = {
        **{name: {"args": ["x"], "expect": {"result": result}} for name, result in READ.items()},
        **HEALTHY,
        **{name: {"expect": {"result": {"$any": True}}} for name in UNREADABLE},
        "by a key": {"args": ["createdAt"], **SORTED},
        "by another": {"args": ["name"], **SORTED},
    }
    project.contract(*({"name": name, **case} for name, case in cases.items()))
    return project.check()


@pytest.mark.parametrize("name", [*READ, *HEALTHY])
def test_it_is_read_whole(run, name):
    verdicts = [run.verdict(name, sdk) for sdk in ("python", "node")]
    assert [each["status"] for each in verdicts] == ["pass", "pass"], verdicts


@pytest.mark.parametrize("sdk", ["python", "node"])
@pytest.mark.parametrize("name", UNREADABLE)
def test_what_cannot_be_read_fails_whatever_is_expected(run, name, sdk):
    verdict = run.verdict(name, sdk)
    assert verdict["status"] == "error"
    assert UNREADABLE[name] in verdict["message"]


def test_a_note_says_why_a_key_kept_its_spelling(run):
    def notes(case):
        return {each["at"]: each.get("note") for each in run.verdict(case, "node")["differences"]}

    note = '"createdAt" keeps its spelling: it is a string in the case\'s arguments or replies'
    opaque = {"/result/metadata/created_at": None, "/result/metadata/createdAt": None}
    assert notes("by a key") == {"/result/created_at": note, "/result/createdAt": note, **opaque}
    assert notes("by another") == opaque
