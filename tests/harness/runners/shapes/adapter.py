"""An SDK whose results have every shape in which data could hide. adapter.mjs is its twin."""

import asyncio
import collections
import collections.abc
import concurrent.futures
import contextlib
import dataclasses
import functools

import httpx
import pydantic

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


def refuse():
    raise ValueError("no")


@dataclasses.dataclass
class UploadUrl:
    id: str

    def __str__(self):
        return "https://x.test/"


class ShortURL(pydantic.BaseModel):
    id: str


class Urls(pydantic.BaseModel):
    parsed: pydantic.AnyUrl


class Secret(pydantic.BaseModel):
    id: pydantic.SecretStr


class Empty(pydantic.BaseModel):
    pass


class Items(list):
    pass


class Tags(set):
    pass


class Entries(dict):
    pass


class Token(str):
    pass


class Wrapped(collections.UserDict):
    pass


class Attributes(dict):
    def __init__(self, **entries):
        super().__init__(entries)
        self.__dict__ = self


class Repeats(dict):
    id = None

    @property
    def name(self):
        return self["name"]


class Sequence(collections.abc.Sequence):
    def __init__(self, id):
        self.data, self.id = [1, 2], id

    def __getitem__(self, index):
        return self.data[index]

    def __len__(self):
        return 2


@dataclasses.dataclass
class LiveStreamPage:
    data: tuple
    id: str

    def __iter__(self):
        return iter(self.data)


class LogStream:
    def __init__(self, id):
        self.data, self.id, self.has_more = [1, 2], id, False

    def __iter__(self):
        return iter(self.data)


class Hidden:
    def __init__(self, *items):
        self._items = list(items)

    def __iter__(self):
        return iter(self._items)


class ChatStream:
    def __init__(self, client):
        self.response, self.client, self.closed, self.usage = httpx.Response(200), client, False, None
        self.text_stream = iter("ab")

    def __iter__(self):
        yield from (1, 2)
        self.closed = True


class Subscription:
    def __init__(self):
        self.topics, self.history = ["a"], []

    def __enter__(self):
        self._events = iter([1, 2])

    def __exit__(self, *error):
        pass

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
        self.usage, self.closed = self._usage, True


@dataclasses.dataclass
class Point:
    x: int
    y: int

    def __iter__(self):
        return iter((self.x, self.y))


class Dynamic:
    def __init__(self, id):
        self._data = {"id": id}

    def __getattr__(self, name):
        try:
            return self._data[name]
        except KeyError:
            raise AttributeError(name) from None


class Indexed:
    __slots__ = ("__data",)

    def __init__(self, id):
        self.__data = {"id": id}

    def __getitem__(self, name):
        return self.__data[name]


class Getter:
    def __init__(self, client, id):
        self._client, self._data, self.kind = client, {"id": id}, "a"

    def get(self, name):
        return self._data.get(name)


class Sealed:
    def __init__(self):
        self._data = {"id": "a"}

    def describe(self):
        return sorted(self._data.items())


class Job:
    def __init__(self, client, status):
        self._client, self._status = client, status

    def status(self):
        return self._status


class Masked:
    def __init__(self, value):
        self._value = value

    def reveal(self):
        return self._value

    def __str__(self):
        return "***"


class Handle:
    def __init__(self, client):
        self._client, self._id, self._headers = client, "h", {"a": "b"}

    def get(self, name):
        return self._client.fetch(self._id, name, self._headers)


class Kept:
    def __init__(self, client, id):
        self._client, self._raw, self._id = client, {"more": 1}, id

    @property
    def id(self):
        return self._id


@dataclasses.dataclass
class Document:
    _id: str
    name: str
    _raw: dict


class Exported:
    def __init__(self, id):
        self.id, self.kind, self.note = id, "a", None

    def to_dict(self):
        return {"type": self.kind}


@dataclasses.dataclass
class Partly:
    kind: str
    _more: dict

    def to_dict(self):
        return {"kind": self.kind, **self._more}


class Checked:
    def __init__(self, id):
        self.id, self.status_code = id, 200

    def raise_for_status(self):
        pass


class Binary:
    def __init__(self):
        self.http_response = httpx.Response(200, text="a", request=httpx.Request("GET", "http://x.test"))
        self.retries_taken, self.call_summary, self.request_id, self.method = 0, {"sent": 1}, None, "GET"
        self.http_request, self.headers = self.http_response.request, self.http_response.headers


def passing(method):
    @functools.wraps(method)
    def wrapper(*args, **keywords):
        return method(*args, **keywords)

    return wrapper


class Sdk:
    def url_name(self, id):
        return UploadUrl(id)

    def url_model(self, id):
        return ShortURL(id=id)

    def secret(self, id):
        return Secret(id=id)

    def array(self, id):
        return given(Items([1, 2]), id=id)

    def set(self, id):
        return given(Tags({2, 1}), id=id)

    def map(self, id):
        return given(Entries(kind="a"), id=id)

    def text(self, id):
        return given(Token("a"), id=id)

    def sequence(self, id):
        return Sequence(id)

    def stream_page(self, id):
        return LiveStreamPage((1, 2), id)

    def stream_name(self, id):
        return LogStream(id)

    def private_items(self, id):
        return given(Hidden(1, 2), id=id, total=2)

    def other_list(self, id):
        return given(Hidden(id), warnings=[], next_cursor=None)

    def usage(self, id):
        return given(Counted(self), _usage={"id": id})

    def iterable(self, id):
        return Hidden(id)

    def nested_iterable(self, id):
        return {"events": Hidden(id)}

    def nested_stream(self, id):
        return {"events": events(id)}

    async def nested_deeply(self, id):
        return [later({"events": events(later(id))})]

    def stream_of_streams(self, id):
        yield events(id)

    @contextlib.asynccontextmanager
    async def managed(self, id):
        state = [id]

        async def read():
            return state[0]

        yield {"id": read()}
        state.clear()

    def future(self, id):
        return POOL.submit(lambda: {"id": id})

    def nested_future(self, id):
        return {"id": POOL.submit(lambda: id)}

    def dynamic(self, id):
        return Dynamic(id)

    def indexed(self, id):
        return Indexed(id)

    def getter(self, id):
        return Getter(self, id)

    def kept(self, id):
        return Kept(self, id)

    def document(self, id):
        return Document(id, "a", {"more": 1})

    def exported(self, id):
        return Exported(id)

    def partly(self, id):
        return Partly("a", {"id": id})

    def checked(self, id):
        return Checked(id)

    def urls(self):
        return [httpx.URL("https://x.test/"), Urls(parsed="https://x.test/").parsed]

    def plain_stream(self):
        return ChatStream(self)

    def subscription(self):
        return Subscription()

    def auto_paged(self):
        return AutoPaged()

    def handle(self):
        return Handle(self)

    def literal_handle(self):
        return Handle(httpx.Client())

    def empty(self):
        return [Empty(), Entries(), Items()]

    def mappings(self):
        return [
            Wrapped(id=1),
            Attributes(id=1),
            collections.defaultdict(list, id=1),
            httpx.Headers({"id": "1"}),
        ]

    def repeats(self):
        return given(Repeats(id=1, name="a"), client=self, response=httpx.Response(200))

    def point(self):
        return {"at": Point(1, 2)}

    def binary(self):
        return Binary()

    def failed_future(self):
        return POOL.submit(refuse)

    def drained(self):
        return given(Hidden(1, 2), id="a")

    @passing
    def send(self, from_, type_, id, id_=None):
        return [from_, type_, id]

    def spread(self, **input):
        return input

    def sorted(self, sort):
        return {"created_at": 1, "metadata": {"created_at": 1}}

    def sealed(self):
        return Sealed()

    def job(self, status, _):
        return {"job": Job(self, status)}

    def masked(self, value, _):
        return Masked(value)

    def two_ids(self):
        return given(Entries(id=1), id=2)

    def two_items(self):
        return given(Items([1]), items=2)

    def broken(self):
        return {"events": broken()}

    def rejected(self):
        return {"id": POOL.submit(refuse)}

    def endless(self):
        return {"events": iter(int, 1)}

    def cycle(self):
        result = {}
        result["again"] = later(result)
        return result


def client(config):
    return Sdk()
