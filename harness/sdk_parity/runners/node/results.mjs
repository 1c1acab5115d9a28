// Turns whatever an SDK returns into the protocol's values, whole.
import { isDeepStrictEqual, types } from "node:util";
import { fieldsOf, ownFields, publicFields } from "./fields.mjs";
import { given, hidesData, isObject, isPlain } from "./private.mjs";
import { Failure } from "./run.mjs";
import { checkLength, isStream, streamFields } from "./streams.mjs";

const NESTING = 128;
/** Characters in a result, each value counting as 16. */
const SIZE = 32 * 1024 * 1024;
const SPECIAL = new Set(["$bytes", "$date", "$bigint", "$file", "$object", "$number"]);

/** @param {string} reason */
export const unreadable = (reason) =>
  new Failure("limit", `the result cannot be read: ${reason}. Return its data from a handler`);

/** @param {object} value */
const kindOf = (value) => value.constructor?.name ?? "value";

/** @param {ArrayBufferLike | ArrayBufferView} content */
function base64(content) {
  const view = ArrayBuffer.isView(content) ? content : new Uint8Array(content);
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
}

/**
 * Whether the items are that field's own: its elements, keys, values or pairs.
 * @param {unknown[]} items
 * @param {unknown} field
 */
function isShown(items, field) {
  if (!isObject(field) || Array.isArray(field)) return isDeepStrictEqual(items, field);
  const views = [Object.keys(field), Object.values(field), Object.entries(field)];
  return views.some((view) => isDeepStrictEqual(items, view));
}

/**
 * Whether its class makes it one value, as that of a decimal or a moment does.
 * @param {any} value
 */
const isScalar = (value) =>
  value instanceof URL || Symbol.toPrimitive in value || value.valueOf !== Object.prototype.valueOf;

/** Stands for a value that has to be waited for. */
class Later {
  /** @type {unknown} */
  encoded;
}

/**
 * @param {unknown} encoded
 * @returns {unknown}
 */
function filled(encoded) {
  if (encoded instanceof Later) return filled(encoded.encoded);
  if (Array.isArray(encoded)) return encoded.map(filled);
  if (isObject(encoded)) for (const name of Object.keys(encoded)) encoded[name] = filled(encoded[name]);
  return encoded;
}

export class Encoder {
  #left;
  /** @type {Set<object>} */
  #open = new Set();
  /** @type {(() => Promise<void>)[]} The promises, streams and bodies in what was encoded, for `settle`. */
  waiting = [];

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
      throw new Failure("limit", `the result is cyclic: a ${kindOf(value)} in it holds itself`);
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
   * Reads what is waiting, all at once, since one may end only when another has been read.
   * @param {unknown} encoded
   */
  async settle(encoded) {
    if (this.waiting.length === 0) return encoded;
    await Promise.all(this.waiting.splice(0).map((read) => read()));
    return filled(encoded);
  }

  /** @param {(whole: (encode: () => unknown) => Promise<unknown>) => Promise<unknown>} read */
  #later(read) {
    const [later, holders] = [new Later(), [...this.#open]];
    this.waiting.push(async () => {
      later.encoded = await read((encode) => {
        this.#open = new Set(holders);
        const encoded = encode();
        this.#open = new Set();
        return this.settle(encoded);
      });
    });
    return later;
  }

  /** @param {Blob | Response} source */
  #content(source) {
    return this.#later(async () => base64(await source.arrayBuffer()));
  }

  /**
   * @param {any} value
   * @returns {unknown}
   */
  #object(value) {
    if (Array.isArray(value)) return this.#array(value);
    if (isPlain(value) && !(Symbol.asyncIterator in value || Symbol.iterator in value))
      return this.#plain(value);
    if (types.isDate(value))
      return { $date: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString() };
    if (types.isAnyArrayBuffer(value) || types.isUint8Array(value) || types.isDataView(value)) {
      return { $bytes: base64(value) };
    }
    if (types.isTypedArray(value)) return [...value].map((item) => this.encode(item));
    if (types.isMap(value) || value instanceof Headers) return this.#mapping(value);
    if (types.isSet(value)) return this.#set(value);
    if (types.isBoxedPrimitive(value)) {
      const [fields, encoded] = [ownFields(value), this.encode(value.valueOf())];
      return fields.length === 0 ? encoded : this.#joined(value, this.#members(fields), "value", encoded);
    }
    if (types.isNativeError(value))
      return this.#members([...new Map([["message", value.message], ...publicFields(value)])]);
    if (value instanceof File)
      return { $file: { name: value.name, content_type: value.type || null, base64: this.#content(value) } };
    if (value instanceof Blob) return { $bytes: this.#content(value) };
    if (value instanceof Response) {
      return { status: value.status, body: value.bodyUsed ? null : { $bytes: this.#content(value) } };
    }
    if (typeof value.then === "function") return this.#promise(value);
    if (isStream(value)) return this.#stream(value);
    return isPlain(value) ? this.#plain(value) : this.#instance(value);
  }

  /** @param {unknown[]} value */
  #array(value) {
    const items = [];
    for (const item of value) items.push(this.encode(item));
    const isBare = value.constructor === Array && Object.values(value).length === items.length;
    return isBare ? items : this.#withItems(value, ownFields(value), items);
  }

  /** @param {Record<string, unknown>} value */
  #plain(value) {
    const members = Object.create(null);
    const names = Object.keys(value);
    if (names.length === 0 && types.isProxy(value)) return this.#instance(value);
    let count = 0;
    for (const name of names) {
      const item = value[name];
      if (typeof item === "function") {
        if (name === "then") return this.#promise(value);
      } else if (typeof item !== "object" || name[0] !== "_" || !given.includes(item)) {
        members[name] = this.encode(item);
        count++;
      }
    }
    return count === 1 && names.some((name) => SPECIAL.has(name)) ? { $object: members } : members;
  }

  /** @param {any} value */
  #instance(value) {
    const own = typeof value.toJSON === "function" ? value.toJSON.bind(value) : () => undefined;
    const scalar = isScalar(value) ? own() : undefined;
    if (scalar !== undefined && !isObject(scalar)) return this.encode(scalar);
    const fields = fieldsOf(value);
    if (fields.length > 0) return this.#members(fields);
    // With no public field, its JSON or its text is all that tells it from another.
    const speaks = typeof value.toString === "function" && value.toString !== Object.prototype.toString;
    const shown = own() ?? (speaks ? String(value) : undefined);
    if (!isObject(shown) && hidesData(value, shown === undefined ? undefined : String(shown))) {
      throw unreadable(`a ${kindOf(value)} has no public field, and keeps its data private`);
    }
    return this.encode(shown ?? {});
  }

  /** @param {Map<unknown, unknown> | Headers} value */
  #mapping(value) {
    const entries = new Map(/** @type {Iterable<[unknown, unknown]>} */ (value));
    for (const [name, item] of ownFields(value)) {
      if (entries.has(name) && !isDeepStrictEqual(entries.get(name), item)) {
        throw unreadable(`the key and the property "${name}" of a ${kindOf(value)} differ`);
      }
      entries.set(name, item);
    }
    return this.#members([...entries]);
  }

  /** @param {Set<unknown>} value */
  #set(value) {
    const before = this.waiting.length;
    const items = [...value].map((item) => this.encode(item));
    const sorted = () =>
      items
        .map((item) => ({ item, text: Buffer.from(JSON.stringify(item)) }))
        .sort((one, other) => Buffer.compare(one.text, other.text))
        .map(({ item }) => item);
    // What is still to be read has no text to sort by.
    return this.#withItems(value, ownFields(value), this.waiting.length === before ? sorted() : items);
  }

  /** @param {any} value */
  #promise(value) {
    return this.#later(async (whole) => {
      const result = await value;
      return whole(() => this.encode(result));
    });
  }

  /** @param {any} stream */
  #stream(stream) {
    /** @type {unknown[]} */
    const items = [];
    if (Symbol.asyncIterator in stream) {
      return this.#later(async (whole) => {
        for await (const item of stream) {
          checkLength(items);
          items.push(await whole(() => this.encode(item)));
        }
        return whole(() => this.drained(stream, items));
      });
    }
    for (const item of stream) {
      checkLength(items);
      items.push(this.encode(item));
    }
    return this.drained(stream, items);
  }

  /**
   * The encoded items of a stream that has ended, with any data that it has beside them.
   * @param {object} stream
   * @param {unknown[]} items
   */
  drained(stream, items) {
    return this.#withItems(stream, streamFields(stream), items);
  }

  /**
   * @param {object} value
   * @param {[string, unknown][]} fields
   * @param {unknown[]} items
   */
  #withItems(value, fields, items) {
    if (fields.length === 0) return items;
    const members = this.#members(fields);
    const shown = Object.values(members).find((field) => isShown(items, field));
    if (shown !== undefined) return fields.length === 1 && Array.isArray(shown) ? items : members;
    return isShown(items, members) ? members : this.#joined(value, members, "items", items);
  }

  /**
   * @param {object} value
   * @param {Record<string, unknown>} members
   * @param {string} name
   * @param {unknown} encoded
   */
  #joined(value, members, name, encoded) {
    if (name in members && !isDeepStrictEqual(members[name], encoded)) {
      throw unreadable(`a ${kindOf(value)} has a field "${name}" that is not its own ${name}`);
    }
    return Object.assign(members, { [name]: encoded });
  }
}
