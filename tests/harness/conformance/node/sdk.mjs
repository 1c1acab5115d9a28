// The conformance SDK and its adapter. Each other folder has its twin.
import { randomUUID } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";

const REGION_AT_LOAD = process.env.REGION;
const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

class ApiError extends Error {
  constructor(status, code) {
    super(`the API said ${status}`);
    Object.assign(this, { status, code });
  }
}

class NotFoundError extends ApiError {}

class Note {
  constructor(client, { id, title }) {
    Object.assign(this, { client, id, title });
  }
}

class Page {
  #client;

  static async fetch(client, after) {
    const page = new Page();
    page.#client = client;
    return Object.assign(
      page,
      JSON.parse(await client._send("GET", after ? `/notes?after=${after}` : "/notes")),
    );
  }

  async *[Symbol.asyncIterator]() {
    yield* this.data;
    if (this.after) yield* await Page.fetch(this.#client, this.after);
  }
}

class Notes {
  constructor(client) {
    this._client = client;
  }

  async get(id) {
    return new Note(this._client, JSON.parse(await this._client._send("GET", `/notes/${id}`)));
  }

  async create({ title }) {
    return new Note(this._client, JSON.parse(await this._client._send("POST", "/notes", { title })));
  }

  list() {
    return Page.fetch(this._client);
  }
}

class Client {
  #config;

  constructor(config) {
    if (config.refuse) throw new RangeError("no key");
    this.#config = config;
    this.notes = new Notes(this);
  }

  async _send(method, path, body) {
    const headers = body && { "content-type": "application/json" };
    const response = await fetch(this.#config.base_url + path, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    if (response.ok) return response.text();
    throw new (response.status === 404 ? NotFoundError : ApiError)(response.status, await response.text());
  }

  _secret() {
    return 1;
  }

  // Not by fetch, which has no proxy, no way to skip verifying, and a time-out of its own.
  ping() {
    const { base_url, proxy, timeout, verify = true } = this.#config;
    const url = new URL(`${base_url}/ping`);
    const options = { rejectUnauthorized: verify, agent: false };
    if (timeout) options.signal = AbortSignal.timeout(timeout * 1000);
    if (proxy) Object.assign(options, { path: url.href, headers: { host: url.host } });
    return new Promise((resolve, reject) => {
      const library = url.protocol === "https:" ? https : http;
      library.get(proxy ?? url, options, (response) => resolve(text(response))).on("error", reject);
    });
  }

  echo(value) {
    return value;
  }

  listURLs() {
    return ["a"];
  }

  async readNatives(content, moment, large, file) {
    return [[...content], moment.getTime() / 1000, String(large + 1n), await file.text()];
  }

  makeNatives() {
    return [new Uint8Array([255, 0]), new Date(86_400_000), 2n ** 64n, Number.POSITIVE_INFINITY];
  }

  async *events() {
    for (const line of (await this._send("GET", "/events")).trim().split("\n")) {
      const event = JSON.parse(line);
      if (event.error) throw new ApiError(500, event.error);
      yield event;
    }
  }

  reject() {
    throw new TypeError("not this");
  }

  breakDown() {
    return this.notes.noSuchThing.name;
  }

  async clock() {
    const [wall, steady] = [Date.now(), performance.now()];
    await sleep(1.5);
    return [wall, Date.now() - wall, Math.round(performance.now() - steady)];
  }

  localTime(seconds) {
    return (seconds === undefined ? new Date() : new Date(seconds * 1000)).toLocaleString("sv").slice(0, 16);
  }

  roll() {
    return Math.floor(Math.random() * 1_000_000);
  }

  newId() {
    return randomUUID();
  }

  async retry(jitter) {
    await sleep(0.25);
    let response = await fetch(`${this.#config.base_url}/ping`);
    while (response.status === 429) {
      const after = response.headers.get("retry-after");
      const seconds = after.endsWith("GMT") ? (Date.parse(after) - Date.now()) / 1000 : Number(after);
      await sleep(seconds + (jitter && jitter * Math.random()));
      response = await fetch(`${this.#config.base_url}/ping`);
    }
    const body = await response.text();
    await sleep(2);
    return body;
  }

  region() {
    return [REGION_AT_LOAD, process.env.REGION];
  }

  append(items) {
    items.push(1);
  }

  pingLater() {
    const poll = (left) => (left > 0 ? sleep(0.1).then(() => poll(left - 1)) : this.ping());
    poll(50);
  }

  pingAtExit() {
    process.once("beforeExit", () => this.ping());
  }

  pingForEver() {
    setInterval(() => this.ping(), 1_000_000).unref();
  }
}

export const client = (config) => new Client(config);
export const handlers = {
  title_of: async (client, input, prefix) => prefix + (await client.notes.get(input.note_id)).title,
};
