// Turns whatever an SDK returns into the protocol's values, whole.
import { types } from "node:util";
import { Failure } from "./run.mjs";

const NESTING = 128;
/** Characters in a result, each value counting as 16. */
const SIZE = 32 * 1024 * 1024;
const SPECIAL = new Set(["$bytes", "$date", "$bigint", "$file", "$object", "$number"]);

/** @param {object} value */
export function isPlain(value) {
  const prototype = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

/**
 * The public fields of a class instance, getters included.
 * @param {any} value
 * @returns {[string, unknown][]}
 */
export function publicFields(value) {
  const names = new Set(Object.keys(value));
  const builtIn = [Object.prototype, Error.prototype, null];
  for (let holder = value; !builtIn.includes(holder); holder = Object.getPrototypeOf(holder)) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      if (get || holder !== value) names.add(name);
    }
  }
  return [...names].flatMap((name) => {
    try {
      const item = name.startsWith("_") ? Function : value[name];
      return typeof item === "function" ? [] : [/** @type {[string, unknown]} */ ([name, item])];
    } catch {
      return []; // A getter with nothing to give.
    }
  });
}

/**
 * A page may keep the exchange that fetched it, to ask for the next. Its data is the parsed body and its
 * other fields, without the request's `options` and the spent `response`.
 * @param {any} value
 * @returns {[string, unknown][]}
 */
function dataFields(value) {
  const fields = publicFields(value);
  const { body, options: _, response, ...own } = Object.fromEntries(fields);
  const isPage = Symbol.asyncIterator in value && response instanceof Response && response.bodyUsed;
  const isParsed = typeof body === "object" && body !== null && isPlain(body);
  return isPage && isParsed ? Object.entries({ ...body, ...own }) : fields;
}

/** @param {ArrayBufferLike | ArrayBufferView} content */
function base64(content) {
  const view = ArrayBuffer.isView(content) ? content : new Uint8Array(content);
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
}

export class Encoder {
  #left;
  /** @type {Set<object>} */
  #open = new Set();
  /** @type {Promise<unknown>[]} Blobs and bodies that are still being read into their places. */
  reading = [];

  constructor(size = SIZE) {
    this.#left = size;
  }

  /**
   * @param {unknown} value
   * @returns {unknown}
   */
  encode(value) {
    this.#left -=
      16 + (typeof value === "string" ? value.length : ArrayBuffer.isView(value) ? value.byteLength : 0);
    if (this.#left < 0)
      throw new Failure("limit", `the result is larger than the limit of ${SIZE >> 20} MiB`);
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : { $number: String(value) };
    if (typeof value === "bigint") return { $bigint: String(value) };
    if (value === null || value === undefined) return null;
    if (typeof value !== "object") return typeof value === "symbol" ? String(value) : "[function]";
    if (this.#open.has(value)) {
      throw new Failure(
        "limit",
        `the result is cyclic: a ${value.constructor?.name ?? "value"} in it holds itself`,
      );
    }
    if (this.#open.size >= NESTING)
      throw new Failure("limit", `the result is nested deeper than the limit of ${NESTING}`);
    this.#open.add(value);
    const encoded = this.#object(value);
    this.#open.delete(value);
    return encoded;
  }

  /** @param {[unknown, unknown][]} fields */
  #members(fields) {
    const members = Object.create(null);
    for (const [key, item] of fields) {
      const name = typeof key === "object" ? JSON.stringify(this.encode(key)) : String(key);
      if (name in members)
        throw new Failure("limit", `the result has keys that JSON cannot tell apart: ${name}`);
      members[name] = this.encode(item);
    }
    return fields.length === 1 && SPECIAL.has(String(fields[0]?.[0])) ? { $object: members } : members;
  }

  /**
   * @param {Record<string, unknown>} place
   * @param {string} key
   * @param {Blob | Response} source
   */
  #read(place, key, source) {
    this.reading.push(
      source.arrayBuffer().then((content) => Object.assign(place, { [key]: base64(content) })),
    );
    return place;
  }

  /**
   * @param {any} value
   * @returns {unknown}
   */
  #object(value) {
    if (Array.isArray(value)) return Array.from(value, (item) => this.encode(item));
    if (isPlain(value))
      return this.#members(Object.entries(value).filter(([, item]) => typeof item !== "function"));
    if (types.isDate(value))
      return { $date: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString() };
    if (types.isAnyArrayBuffer(value) || types.isUint8Array(value) || types.isDataView(value)) {
      return { $bytes: base64(value) };
    }
    if (types.isTypedArray(value)) return [...value].map((item) => this.encode(item));
    if (types.isMap(value) || value instanceof Headers) return this.#members([...value]);
    if (types.isSet(value)) {
      const items = [...value].map((item) => JSON.stringify(this.encode(item)));
      return items
        .sort((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)))
        .map((item) => JSON.parse(item));
    }
    if (types.isBoxedPrimitive(value)) return this.encode(value.valueOf());
    if (types.isPromise(value)) return "[promise]";
    if (types.isNativeError(value))
      return this.#members([...new Map([["message", value.message], ...publicFields(value)])]);
    if (value instanceof File)
      return { $file: this.#read({ name: value.name, content_type: value.type || null }, "base64", value) };
    if (value instanceof Blob) return this.#read({}, "$bytes", value);
    if (value instanceof Response) {
      return { status: value.status, body: value.bodyUsed ? null : this.#read({}, "$bytes", value) };
    }
    if (typeof value.next === "function" && Symbol.iterator in value) {
      return Array.from(value, (item) => this.encode(item));
    }
    const fields = dataFields(value);
    // A URL or a decimal is one value. An object's toJSON could leave a field out, so it is the last resort.
    const own = typeof value.toJSON === "function" ? value.toJSON() : undefined;
    if (own !== undefined && (typeof own !== "object" || fields.length === 0)) return this.encode(own);
    const speaks = typeof value.toString === "function" && value.toString !== Object.prototype.toString;
    return fields.length === 0 && speaks ? String(value) : this.#members(fields);
  }
}
