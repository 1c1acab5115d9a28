// An SDK whose results have every shape in which data could hide. adapter.py is its twin.

const given = Object.assign;
const later = (value) => new Promise((resolve) => setTimeout(resolve, 5000, value));
async function* events(...items) {
  for (const item of items) yield await later(item);
}

class Link {
  constructor(id) {
    this.id = id;
  }
  toJSON() {
    return "https://x.test/";
  }
}
class Page {
  data = [1, 2];
  constructor(id) {
    this.id = id;
  }
  next() {}
  *[Symbol.iterator]() {
    yield* this.data;
  }
}
class LiveStreamPage extends Page {}
class LogStream extends Page {
  hasMore = false;
  *[Symbol.iterator]() {
    yield* this.data;
  }
}
class Hidden {
  #items;
  constructor(...items) {
    this.#items = items;
  }
  *[Symbol.iterator]() {
    yield* this.#items;
  }
}
class ChatStream {
  controller = new AbortController();
  response = new Response("");
  closed = false;
  textStream = events("a");
  constructor(client) {
    this.client = client;
  }
  async *[Symbol.asyncIterator]() {
    yield* [1, 2];
    this.closed = true;
    this.usage = this._usage;
  }
}
class Subscription {
  topics = ["a"];
  history = [];
  async *[Symbol.asyncIterator]() {
    for (const event of [1, 2]) {
      this.history.push(event);
      yield event;
    }
  }
}
class Point {
  x = 1;
  y = 2;
  *[Symbol.iterator]() {
    yield* [this.x, this.y];
  }
}
class Indexed {
  #data;
  constructor(id) {
    this.#data = { id };
  }
  get(name) {
    return this.#data[name];
  }
}
class Getter {
  kind = "a";
  constructor(client, id) {
    this._client = client;
    this._data = new Map([["id", id]]);
  }
  get(name) {
    return this._data.get(name);
  }
}
class Sealed {
  #data = { id: "a" };
  describe() {
    return Object.entries(this.#data);
  }
}
class Job {
  // biome-ignore lint/correctness/noUnusedPrivateClassMembers: a handle keeps its client
  #client;
  #status;
  constructor(client, status) {
    this.#status = status;
    this.#client = client;
  }
  status() {
    return this.#status;
  }
}
class Masked {
  #value;
  constructor(value) {
    this.#value = value;
  }
  reveal() {
    return this.#value;
  }
  toString() {
    return "***";
  }
}
class Handle {
  #client;
  #id = "h";
  _headers = { a: "b" };
  constructor(client) {
    this.#client = client;
  }
  get(name) {
    return this.#client.fetch(this.#id, name, this._headers);
  }
}
class Kept {
  _raw = { more: 1 };
  constructor(client, id) {
    this._client = client;
    this._id = id;
  }
  get id() {
    return this._id;
  }
}
class Document {
  name = "a";
  _raw = { more: 1 };
  constructor(id) {
    this._id = id;
  }
}
class Partly {
  kind = "a";
  #more;
  constructor(id) {
    this.#more = { id };
  }
  toJSON() {
    return { kind: this.kind, ...this.#more };
  }
}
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
  usage(id) {
    return given(new ChatStream(this), { _usage: { id } });
  },
  iterable: (id) => new Hidden(id),
  nestedIterable: (id) => ({
    events: {
      *[Symbol.iterator]() {
        yield id;
      },
    },
  }),
  nestedStream: (id) => ({ events: events(id) }),
  nestedDeeply: (id) => [later({ events: events(later(id)) })],
  *streamOfStreams(id) {
    yield new ReadableStream({
      start(queue) {
        queue.enqueue(id);
        queue.close();
      },
    });
  },
  managed: (id) => ({ id: later(id) }),
  future: (id) => later({ id }),
  // biome-ignore lint/suspicious/noThenProperty: a thenable is the shape under test
  nestedFuture: (id) => ({ id: { then: (resolve) => resolve(id) } }),
  dynamic: (id) =>
    new Proxy(given(new Empty(), { _data: { id } }), { get: (self, name) => self[name] ?? self._data[name] }),
  indexed: (id) => new Indexed(id),
  getter(id) {
    return new Getter(this, id);
  },
  kept(id) {
    return new Kept(this, id);
  },
  document: (id) => new Document(id),
  exported: (id) => ({ type: "a", id }),
  partly: (id) => new Partly(id),
  checked: (id) => ({ id, statusCode: 200 }),

  urls: () => [new URL("https://x.test/"), "https://x.test/"],
  plainStream() {
    return new ChatStream(this);
  },
  subscription: () => new Subscription(),
  autoPaged: () => events(1),
  handle() {
    return new Handle(this);
  },
  literalHandle() {
    return { _client: this, get() {} };
  },
  empty: () => [new Empty(), new Map(), new (class extends Array {})()],
  mappings: () => [
    { id: 1 },
    new Map([["id", 1]]),
    Object.defineProperty({ id: 1 }, "lastResponse", { value: 1 }),
    new Headers({ id: "1" }),
  ],
  repeats() {
    return given(
      new Map([
        ["id", 1],
        ["name", "a"],
      ]),
      { name: "a", client: this, response: new Response("") },
    );
  },
  point: () => ({ at: new Point() }),
  binary: () => new Response("a"),
  failedFuture: () => Promise.reject(new Error("no")),
  drained: () => given(new Hidden(1, 2), { id: "a" }),
  send: (input) => [input.from, input.type, input.id],
  spread: (input) => input,
  sorted: () => ({ createdAt: 1, metadata: { createdAt: 1 } }),

  sealed: () => new Sealed(),
  job(_, status) {
    return { job: new Job(this, status) };
  },
  masked: (_, value) => new Masked(value),
  twoIds: () => given(new Map([["id", 1]]), { id: 2 }),
  twoItems: () => given([1], { items: 2 }),
  broken: () => ({
    events: (async function* () {
      yield 1;
      throw new Error("cut");
    })(),
  }),
  rejected: () => ({ id: Promise.reject(new Error("no")) }),
  endless: () => ({
    events: (function* () {
      for (;;) yield 0;
    })(),
  }),
  cycle() {
    const result = {};
    result.again = later(result);
    return result;
  },
});
