// The JavaScript twin of blocking.py.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

class ApiError extends Error {}
class NetworkError extends Error {}
class TimedOutError extends NetworkError {}

function translate(error) {
  throw error.name === "TimeoutError" ? new TimedOutError() : new NetworkError();
}

function backOff(response, drift) {
  const after = response?.headers.get("retry-after") ?? "0.5";
  const ms = after.includes("GMT") ? Date.parse(after) - Date.now() : after * 1000;
  return drift === "milliseconds" ? ms / 1000 : ms;
}

async function textOf(response) {
  if (!response) throw new NetworkError();
  const body = await response.text().catch(translate);
  if (!response.ok) throw Object.assign(new ApiError(), { status: response.status, code: body });
  return body;
}

const UPLOADS = {
  form: () => ({
    body: new URLSearchParams("q=a+b%26é&s=1&s=2"),
    headers: { "content-type": "application/x-www-form-urlencoded" },
  }),
  parts() {
    const body = new FormData();
    body.append("purpose", "é");
    body.append("file", new Blob([new Uint8Array([255, 0])], { type: "image/png" }), "dir/é.bin");
    return { body };
  },
  gzip: () => ({ body: gzipSync('{"a":1}'), headers: { "content-encoding": "gzip" } }),
};

class Courier {
  #config;

  constructor(config) {
    this.#config = config;
  }

  #send(path, init) {
    const signal = AbortSignal.timeout((this.#config.timeout ?? 60) * 1000);
    return fetch(this.#config.base_url + path, { ...init, signal }).catch(translate);
  }

  async get(path = "/a", headers = {}) {
    return textOf(await this.#send(path, { headers }));
  }

  async inspect() {
    const response = await this.#send("/a");
    return [response.status, response.headers.get("x-a"), new Uint8Array(await response.arrayBuffer())];
  }

  async retry(attempts, drift) {
    let key = randomUUID();
    for (let attempt = 1; ; attempt++) {
      if (drift === "new_key") key = randomUUID();
      const response = await this.#send("/a", { headers: { "idempotency-key": key } }).catch(() => {});
      if (attempt === attempts || response?.ok) return textOf(response);
      await new Promise((resolve) => setTimeout(resolve, backOff(response, drift)));
    }
  }

  async upload(kind) {
    return textOf(await this.#send("/a", { method: "POST", ...UPLOADS[kind]() }));
  }

  async *reads() {
    const { body } = await this.#send("/a");
    try {
      for await (const chunk of body) yield Buffer.from(chunk).toString("hex");
    } catch (error) {
      translate(error);
    }
  }

  async pages(query = "") {
    const page = JSON.parse(await this.get(`/a${query}`));
    const courier = this;
    return {
      ...page,
      async *[Symbol.asyncIterator]() {
        yield* page.data;
        if (page.next) yield* await courier.pages(`?after=${page.next}`);
      },
    };
  }

  together(paths) {
    return Promise.all(paths.map((path) => this.get(path)));
  }

  async mixed() {
    const first = await this.get("/1");
    const [response] = await once(http.get(`${this.#config.base_url}/2`), "response");
    return [first, await text(response), await this.get("/3")];
  }
}

export const client = (config) => new Courier(config);
