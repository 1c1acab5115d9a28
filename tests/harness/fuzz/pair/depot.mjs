// A small SDK. Each `DRIFTED` is one method's fault; the methods without one have theirs in depot.py.

import { randomUUID } from "node:crypto";
import {
  Connection,
  DepotError,
  encode,
  field,
  headerValue,
  need,
  optional,
  parse,
  parseDate,
  query,
  read,
  segment,
  succeed,
  textOf,
} from "./depot_http.mjs";

const DRIFTED = process.env.TWIN === "drifted";
const ORIGIN = /^https?:\/\/[a-z0-9.-]+(?::[0-9]+)?(?=\/|$)/;

export const client = (config) => new Depot(new Connection(config.base_url, config.api_key));

function bounded(number) {
  if (!(Math.abs(need(number, "number")) < 1e9)) throw new DepotError("bad_argument");
  return number;
}

const halfUp = (number) => Math.floor(number + 0.5);
const byCodePoint = (left, right) => Buffer.compare(Buffer.from(left), Buffer.from(right));

const snakeKeys = (value) =>
  value?.constructor === Object
    ? Object.fromEntries(
        Object.entries(value).map(([key, each]) => [
          key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`),
          snakeKeys(each),
        ]),
      )
    : value;

class Depot {
  #http;

  constructor(http) {
    this.#http = http;
  }

  // Falsy values

  setQuota({ limit } = {}) {
    const given = optional(limit, "number");
    return this.#http.json("PUT", "/quota", { limit: DRIFTED ? given || undefined : given });
  }

  setTopics({ topics } = {}) {
    return this.#http.json("PUT", "/topics", { topics: optional(topics, "array") });
  }

  // Null and omitted

  annotate({ note } = {}) {
    const given = optional(note, "string");
    return this.#http.json("PUT", "/note", { note: DRIFTED ? note : given });
  }

  listOwned({ owner } = {}) {
    return this.#http.json("GET", `/owned${query([["owner", DRIFTED ? String(owner) : owner]])}`);
  }

  cancel({ reason } = {}) {
    return this.#http.json("POST", "/cancel", { reason: optional(reason, "string") });
  }

  // Path segments

  getItem(item) {
    return this.#http.json("GET", `/items/${segment(item)}`);
  }

  getUser(user) {
    return this.#http.json("GET", `/users/${segment(user, DRIFTED ? encodeURIComponent : encode)}`);
  }

  getFolder(folder) {
    return this.#http.json("GET", `/folders/${DRIFTED ? encode(folder) : segment(folder)}`);
  }

  // Query

  listArchived({ archived } = {}) {
    return this.#http.json(
      "GET",
      `/archive${query([["archived", optional(archived, "boolean") ? "true" : null]])}`,
    );
  }

  listInStates({ states } = {}) {
    const names = (optional(states, "array") ?? []).map((each) => need(each, "string"));
    const values = DRIFTED && names.length ? [names.join(",")] : names;
    return this.#http.json("GET", `/states${query(values.map((each) => ["state", each]))}`);
  }

  search(text) {
    return this.#http.json("GET", `/search?q=${(DRIFTED ? encodeURI : encode)(need(text, "string"))}`);
  }

  // Numbers

  /** The API takes plain decimals of up to nine places. */
  setRate(rate) {
    const billionths = halfUp((Math.abs(bounded(rate)) % 1) * 1e9);
    const whole = Math.floor(Math.abs(rate)) + Math.floor(billionths / 1e9);
    const digits = `${whole}.${String(billionths % 1e9).padStart(9, "0")}`.replace(/\.?0*$/, "");
    const headers = { ...this.#http.headers, "content-type": "application/x-www-form-urlencoded" };
    return this.#http.json("PUT", "/rate", undefined, {
      headers,
      content: `rate=${rate < 0 ? "-" : ""}${digits}`,
    });
  }

  async getCounter() {
    const reply = await this.#http.send("GET", "/counter");
    const body = read(reply);
    return DRIFTED && body !== null ? JSON.parse(textOf(reply)) : body;
  }

  getShard(key) {
    const rest = Math.floor(bounded(key)) % 8;
    return this.#http.json("GET", `/shards/${DRIFTED ? rest : (rest + 8) % 8}`);
  }

  // Rounding

  charge(dollars) {
    return this.#http.json("POST", "/charges", { cents: halfUp(bounded(dollars) * 100) });
  }

  // Text

  postMessage(text) {
    need(text, "string");
    return this.#http.json("POST", "/messages", { text, length: DRIFTED ? text.length : [...text].length });
  }

  indexFields(fields) {
    return this.#http.json("POST", "/index", {
      order: Object.keys(need(fields, "object")).sort(DRIFTED ? undefined : byCodePoint),
    });
  }

  setTitle(title) {
    return this.#http.json("PUT", "/title", {
      title: need(title, "string").replace(/^[ \t\r\n]+|[ \t\r\n]+$/g, ""),
    });
  }

  // User keys

  setMetadata({ metadata } = {}) {
    const body = { metadata: optional(metadata, "object") };
    return this.#http.json("PUT", "/metadata", DRIFTED ? snakeKeys(body) : body);
  }

  // Dates

  schedule(moment) {
    return this.#http.json("POST", "/schedule", { at: need(moment, "date").toISOString() });
  }

  async getExpiry() {
    const text = field(await this.#http.json("GET", "/expiry"), "expires", "string");
    return { expires: DRIFTED && text ? new Date(text) : parseDate(text) };
  }

  // Base URL

  getHealth() {
    return this.#http.json(
      "GET",
      "/health",
      undefined,
      DRIFTED ? { url: `${this.#http.givenUrl}/health` } : {},
    );
  }

  getVersion() {
    return this.#http.json("GET", "/version");
  }

  // Headers

  getProfile({ headers } = {}) {
    const merged = { ...this.#http.headers };
    for (const [name, value] of Object.entries(optional(headers, "object") ?? {})) {
      need(name, "string", /^[Xx]-[\w-]+$/);
      merged[DRIFTED ? name : name.toLowerCase()] = headerValue(value);
    }
    return this.#http.json("GET", "/profile", undefined, { headers: merged });
  }

  // Odd replies

  async purge() {
    const reply = await this.#http.send("DELETE", "/cache");
    return DRIFTED ? parse(textOf(succeed(reply)), reply.status) : read(reply);
  }

  getReport() {
    return this.#http.json("GET", "/report");
  }

  async getJob() {
    return { state: field(await this.#http.json("GET", "/job"), "state", "string") };
  }

  // Retries

  async #retry(send) {
    for (let attempt = 0; ; attempt++) {
      const reply = await send();
      if (attempt === 2 || ![429, 503].includes(reply.status)) return read(reply);
      const after = reply.headers.get("retry-after") ?? "";
      const seconds = /^[0-9]{1,6}$/.test(after) ? Number(after) : 1;
      await new Promise((wake) => setTimeout(wake, Math.min(seconds, 60) * 1000));
    }
  }

  async createOrder() {
    const send = () => this.#http.send("POST", "/orders", { body: {} });
    return DRIFTED ? this.#retry(send) : read(await send());
  }

  getStock() {
    return this.#retry(() => this.#http.send("GET", "/stock"));
  }

  createPayment() {
    const headers = { ...this.#http.headers, "idempotency-key": randomUUID() };
    return this.#retry(() => this.#http.send("POST", "/payments", { headers, body: {} }));
  }

  // Pages

  async #pages(path, { trustCursors = false } = {}) {
    const items = [];
    const seen = new Set();
    let cursor = null;
    do {
      seen.add(cursor);
      const page = await this.#http.json("GET", path + query([["cursor", cursor]]));
      items.push(...(field(page, "items", "array") ?? []));
      cursor = field(page, "next", "string");
    } while (cursor && (trustCursors || !seen.has(cursor)));
    return items;
  }

  listFiles() {
    return this.#pages("/files");
  }

  listGroups() {
    return this.#pages("/groups", { trustCursors: DRIFTED });
  }

  // Streams

  async #events(path, decode = textOf) {
    const text = decode(succeed(await this.#http.send("GET", path)));
    const events = [];
    let data = [];
    for (const line of text.split(/\r\n|\r|\n/).slice(0, -1)) {
      if (line.startsWith("data:")) {
        data.push(line.slice(5).replace(/^ /, ""));
      } else if (!line && data.length) {
        events.push(data.join("\n"));
        data = [];
      }
    }
    return events;
  }

  watchChat() {
    const chunkByChunk = (reply) => reply.chunks.map((chunk) => new TextDecoder().decode(chunk)).join("");
    return this.#events("/chat", DRIFTED ? chunkByChunk : textOf);
  }

  watchLogs() {
    return this.#events("/logs");
  }

  watchAlerts() {
    return this.#events("/alerts");
  }

  // Uploads

  #upload(path, text, name) {
    const content = new FormData();
    const safe = name && [...name].map((each) => (each < " " || '"\\'.includes(each) ? "_" : each)).join("");
    const blob = new Blob([need(text, "string")], { type: "text/csv" });
    content.append("file", blob, ...(safe ? [safe] : []));
    return this.#http.json("POST", path, undefined, { content });
  }

  uploadTable(text, { filename } = {}) {
    return this.#upload("/tables", text, optional(filename, "string") || (DRIFTED ? undefined : "upload"));
  }

  uploadBackup(text, { filename } = {}) {
    const name = optional(filename, "string") ?? "";
    return this.#upload("/backups", text, (DRIFTED ? name : name.split("/").at(-1)) || "upload");
  }

  // Redirects

  /** Follows one redirect to an absolute URL. The key stays with its own origin. */
  async download() {
    const reply = await this.#http.send("GET", "/download");
    const url = reply.headers.get("location") ?? "";
    const origin = url.match(ORIGIN)?.[0];
    if (!origin || ![301, 302, 303, 307, 308].includes(reply.status)) return read(reply);
    const home = DRIFTED || origin === this.#http.baseUrl.match(ORIGIN)[0];
    return this.#http.json("GET", "", undefined, { url, headers: home ? this.#http.headers : {} });
  }
}
