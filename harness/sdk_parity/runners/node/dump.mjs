// Reports a value as it is, in the protocol's words. The harness decides what in it is data.
import { Socket } from "node:net";
import { Readable } from "node:stream";
import { types } from "node:util";
import { hashFields } from "./inspector.mjs";
import { isAwaitable, isIterable, isObject, isPlain } from "./objects.mjs";
import { ask, attributeNames, isPlatformObject, lookUp, privateFields, propertyNames } from "./parts.mjs";
import { Failure, Run, STOPPED, withoutRequests } from "./run.mjs";

/**
 * @typedef {object} Scene
 * @property {unknown} client
 * @property {Set<unknown>} held The client, the config, and the objects that the client was built with.
 * @property {Set<unknown>} called The adapter's and the SDK's functions that the runner has called.
 * @property {(value: unknown) => unknown} real Takes off a stand-in that tracks calls.
 * @typedef {object} Place
 * @property {object[]} above The objects that are being dumped further up.
 * @property {"private" | "field"} [within] In either, nothing is iterated, awaited or read.
 */

const NESTING = 128;
const STREAM_ITEMS = 100_000;
/** Characters, each value counting as 16 more. */
const [RESULT_SIZE, FIELD_SIZE] = [32 << 20, 1 << 20];
const WORD = /^\$(bytes|date|bigint|file|object|number|skipped|response|awaitable|instance)$/;
const MACHINERY = { $skipped: "machinery" };
const LEFT_OUT = Symbol("left out");

/** @param {ArrayBufferLike | ArrayBufferView} content */
function base64(content) {
  const view = ArrayBuffer.isView(content) ? content : new Uint8Array(content);
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength).toString("base64");
}

/**
 * Joins dumps, at once if none of them has to be waited for. Those that do are read side by side, since one
 * may end only when another has been read.
 * @template T
 * @param {T[]} sources
 * @param {(source: T) => unknown} dump
 * @param {(dumps: any[]) => unknown} join
 */
function gather(sources, dump, join = (dumps) => dumps) {
  let waits = false;
  const dumps = Array.from(sources, (source) => {
    const part = dump(source);
    if (part instanceof Promise) waits = Boolean(part.catch(() => {})); // A later part may throw first.
    return part;
  });
  return waits ? Promise.all(dumps).then(join) : join(dumps);
}

/**
 * @param {string[]} names
 * @param {unknown[]} dumps
 * @returns {Record<string, unknown>}
 */
function record(names, dumps) {
  const members = Object.create(null);
  for (const [at, name] of names.entries()) {
    if (name in members)
      throw new Failure("limit", `the result has keys that JSON cannot tell apart: ${name}`);
    if (dumps[at] !== LEFT_OUT) members[name] = dumps[at];
  }
  return members;
}

/** @param {Record<string, unknown>} members */
function escaped(members) {
  const names = Object.keys(members);
  return names.length === 1 && WORD.test(String(names[0])) ? { $object: members } : members;
}

/** @param {unknown[]} dumps */
const sorted = (dumps) =>
  dumps
    .map((dump) => ({ dump, text: Buffer.from(JSON.stringify(dump)) }))
    .sort((one, other) => Buffer.compare(one.text, other.text))
    .map(({ dump }) => dump);

/** @param {unknown} value */
const isCollection = (value) => Array.isArray(value) || types.isSet(value) || types.isMap(value);

/** @param {unknown} value */
export const isStream = (value) =>
  isIterable(value) &&
  !(isCollection(value) || ArrayBuffer.isView(value) || value instanceof Headers || value instanceof String);

/**
 * The status, if it is a response of fetch, of a library with its interface, or of node:http.
 * @param {any} value
 */
function statusOf(value) {
  if ("bodyUsed" in value && "arrayBuffer" in value) return value.status;
  return value instanceof Readable && "rawHeaders" in value ? Reflect.get(value, "statusCode") : undefined;
}

/**
 * The one plain value that an object stands for, if it does.
 * @param {any} value
 */
function scalarOf(value) {
  if (types.isDate(value))
    return { $date: Number.isNaN(value.getTime()) ? "Invalid Date" : value.toISOString() };
  if (types.isAnyArrayBuffer(value) || types.isUint8Array(value) || types.isDataView(value))
    return { $bytes: base64(value) };
  return value instanceof URL ? value.href : undefined;
}

export class Dumper {
  #scene;
  #left;
  /** @type {{ error: unknown } | undefined} What the result threw, if it is a stream that broke off. */
  broken;

  /** @param {Scene} scene */
  constructor(scene, size = RESULT_SIZE) {
    this.#scene = scene;
    this.#left = size;
  }

  /**
   * @param {unknown} value
   * @param {Place} place
   * @returns {unknown} The dump, or a promise of it.
   */
  dump(value, place = { above: [] }) {
    this.#left -=
      16 + (typeof value === "string" ? value.length : ArrayBuffer.isView(value) ? value.byteLength : 0);
    if (this.#left < 0)
      throw new Failure("limit", `the result is larger than the limit of ${RESULT_SIZE >> 20} MiB`);
    if (typeof value === "string" || typeof value === "boolean") return value;
    if (typeof value === "number") return Number.isFinite(value) ? value : { $number: String(value) };
    if (typeof value === "bigint") return { $bigint: String(value) };
    if (typeof value === "symbol") return String(value);
    if (typeof value === "function") return { $skipped: "function" };
    const object = this.#scene.real(value);
    return isObject(object) ? this.#nested(object, place) : null;
  }

  /**
   * @param {object} value
   * @param {Place} place
   */
  #nested(value, { above, within }) {
    if (this.#scene.held.has(value) && (above.length > 0 || value === this.#scene.client))
      return { $skipped: "client" };
    if (above.includes(value)) return { $skipped: "cycle" };
    if (above.length >= NESTING)
      throw new Failure("limit", `the result is nested deeper than the limit of ${NESTING}`);
    return this.#object(value, { above: [...above, value], within });
  }

  /**
   * @param {any} value
   * @param {Place} place
   */
  #object(value, place) {
    const each = (/** @type {unknown} */ item) => this.dump(item, place);
    if (isAwaitable(value)) return place.within ? MACHINERY : this.#awaitable(value, place);
    if (isPlain(value) && !isIterable(value) && !(types.isProxy(value) && lookUp(value)))
      return this.#members(value, Object.keys(value), place, escaped);
    const kind = Object.getPrototypeOf(value);
    if (kind === Array.prototype && Object.keys(value).length <= value.length) return gather(value, each);
    const scalar = scalarOf(value);
    if (scalar !== undefined) return scalar;
    if (types.isTypedArray(value)) return gather([...value], each);
    if (value instanceof Headers) return this.#pairs([...new Map(value)], place, escaped);
    if (kind === Map.prototype && Object.keys(value).length === 0)
      return this.#pairs([...value], place, escaped);
    if (kind === Set.prototype && Object.keys(value).length === 0) return gather([...value], each, sorted);
    return this.#special(value, place);
  }

  /**
   * @param {any} value
   * @param {Place} place
   */
  #special(value, place) {
    const status = statusOf(value);
    if (typeof status === "number")
      return place.within ? { $response: { status } } : this.#response(value, status);
    if (value instanceof Blob) return place.within ? MACHINERY : this.#blob(value);
    if (value instanceof Socket || (place.within && value instanceof Error)) return MACHINERY;
    const isValue = Symbol.toPrimitive in value || value.valueOf !== Object.prototype.valueOf;
    const single = types.isBoxedPrimitive(value)
      ? attributeNames(value).length === 0 && value
      : isValue && value;
    const scalar = single
      ? ask(() => (types.isBoxedPrimitive(value) ? value.valueOf() : value.toJSON?.()))
      : undefined;
    if (scalar !== undefined && !isObject(scalar)) return this.dump(scalar, place);
    if (place.within === "private" && !isCollection(value)) return MACHINERY;
    return this.#instance(value, place);
  }

  /**
   * @param {any} value
   * @param {string[]} names
   * @param {Place} place
   * @param {(members: Record<string, unknown>) => unknown} finish
   */
  #members(value, names, place, finish = (members) => members) {
    return gather(
      names,
      (name) => this.member(value, name, place),
      (dumps) => finish(record(names, dumps)),
    );
  }

  /**
   * @param {any} value
   * @param {string} name
   * @param {Place} place
   */
  member(value, name, place) {
    const dump = (/** @type {unknown} */ item) =>
      // A stream's stream is its source, or another view of the same items.
      isStream(item) && isStream(value) && !this.#scene.held.has(item) ? MACHINERY : this.dump(item, place);
    const stored = Object.getOwnPropertyDescriptor(value, name);
    if (stored && "value" in stored) return dump(value[name]);
    return withoutRequests(() => dump(value[name])).then(
      (got) => (got === STOPPED ? { $skipped: "request" } : got),
      (error) => (error instanceof Failure && !("cause" in error) ? Promise.reject(error) : LEFT_OUT),
    );
  }

  /**
   * @param {import("./parts.mjs").Pairs} pairs
   * @param {Place} place
   * @param {(members: Record<string, unknown>) => unknown} finish
   */
  #pairs(pairs, place, finish = (members) => members) {
    const names = pairs.map(([key]) => (isObject(key) ? JSON.stringify(key) : String(key)));
    return gather(
      pairs,
      ([, item]) => this.dump(item, place),
      (dumps) => finish(record(names, dumps)),
    );
  }

  /**
   * @param {PromiseLike<unknown>} value
   * @param {Place} place
   */
  async #awaitable(value, place) {
    const result = await Promise.resolve(value).catch((error) => Promise.reject(unreadable(error)));
    return { $awaitable: await this.dump(result, place) };
  }

  /** @param {Blob} blob */
  async #blob(blob) {
    const bytes = base64(await blob.arrayBuffer());
    if (!(blob instanceof File)) return { $bytes: bytes };
    return { $file: { name: blob.name, content_type: blob.type || null, base64: bytes } };
  }

  /**
   * @param {any} response
   * @param {number} status
   */
  async #response(response, status) {
    if (response.bodyUsed || response.body?.locked || response.readableDidRead)
      return { $response: { status } };
    const body =
      response instanceof Readable ? Buffer.concat(await response.toArray()) : await response.arrayBuffer();
    return { $response: { status, body: { $bytes: base64(body) } } };
  }

  /**
   * @param {any} value
   * @param {Place} place
   */
  async #instance(value, place) {
    const name = String(value.constructor?.name || value[Symbol.toStringTag] || "Object");
    const isPlatform =
      isPlatformObject(value) &&
      !(isStream(value) && attributeNames(value).length > 0) &&
      !isCollection(value) &&
      !(value instanceof Error || types.isBoxedPrimitive(value));
    const wrapped = isPlatform ? undefined : lookUp(value);
    const iterated = wrapped ? undefined : await this.#iterate(value, place);
    const text = () => (value.toString === Object.prototype.toString ? undefined : ask(() => String(value)));
    if (isPlatform) {
      const shown = iterated ?? { text: text() };
      return Object.values(shown)[0] === undefined ? MACHINERY : { $instance: { class: name, ...shown } };
    }
    const stored = new Set([...(value instanceof Error ? ["message"] : []), ...attributeNames(value)]);
    const parts = ["attributes", "properties", "entries", "exported", "value"];
    const exported = wrapped ? undefined : ask(() => value.toJSON?.());
    const dumps = await Promise.all([
      (async () => this.#members(value, [...stored], place, unlessEmpty))(),
      (async () => this.#members(value, propertyNames(value), place, unlessEmpty))(),
      (async () => wrapped && this.#pairs(wrapped.entries, place))(),
      (async () => (exported === undefined ? undefined : this.dump(exported, place)))(),
      types.isBoxedPrimitive(value) ? this.dump(value.valueOf(), place) : undefined,
    ]);
    const shows = iterated !== undefined || dumps.some(showsData);
    const hidden = [...privateFields(value), ...(shows ? [] : hashFields(value))].filter(
      ([, item]) => !wrapped?.source || item !== wrapped.source,
    );
    return {
      $instance: {
        class: name,
        ...record(parts, dumps),
        ...iterated,
        private: await this.#pairs([...new Map(hidden)], { ...place, within: "private" }, unlessEmpty),
        text: dumps[0] || dumps[1] || isCollection(value) ? undefined : text(),
      },
    };
  }

  /**
   * @param {any} value
   * @param {Place} place
   */
  async #iterate(value, place) {
    const each = (/** @type {unknown} */ item) => this.dump(item, place);
    if (Array.isArray(value)) return { items: await gather(value, each) };
    if (types.isSet(value)) return { items: await gather([...value], each, sorted) };
    if (place.within || !isStream(value)) return undefined;
    let iterator;
    try {
      iterator = iteratorOf(value);
    } catch {
      return undefined; // It refuses to be iterated.
    }
    const hasList = () =>
      [...attributeNames(value), ...propertyNames(value)].some((name) =>
        Array.isArray(ask(() => value[name])),
      );
    const isPage = iterator !== value && Run.active.requests.length > 0 && hasList();
    return { items: await this.items(iterator, place, isPage), stream: true };
  }

  /**
   * Iterates to the end, or to an error. Only that of the outermost stream is the call's.
   * @param {AsyncIterator<unknown> | Iterator<unknown>} iterator
   * @param {Place} place
   * @param {boolean} isPage It ends where it would fetch the next page.
   */
  async items(iterator, place, isPage = false) {
    const items = [];
    for (;;) {
      let next;
      try {
        next = await (isPage ? withoutRequests(() => iterator.next()) : iterator.next());
      } catch (error) {
        if (place.above.length > 1) throw unreadable(error);
        this.broken = { error };
        return items;
      }
      if (next === STOPPED || next.done) return items;
      if (items.length === STREAM_ITEMS)
        throw new Failure(
          "limit",
          `the stream has more than the limit of ${STREAM_ITEMS} items: does it ever end?`,
        );
      items.push(await this.dump(next.value, place));
    }
  }
}

/** @param {any} value */
export const iteratorOf = (value) => (value[Symbol.asyncIterator] ?? value[Symbol.iterator]).call(value);

/** @param {Record<string, unknown>} members */
const unlessEmpty = (members) => (Object.keys(members).length > 0 ? members : undefined);

/** @param {unknown} part */
const showsData = (part) =>
  isObject(part)
    ? Object.values(part).some((dump) => !(isObject(dump) && "$skipped" in dump))
    : part !== undefined;

/**
 * What goes wrong while a result is read is not the call's own error, so it must not satisfy an expected one.
 * @param {unknown} cause
 */
export function unreadable(cause) {
  if (cause instanceof Failure) return cause;
  const message = `the result cannot be read: ${cause}. Return its data from a handler`;
  return Object.assign(new Failure("limit", message), { cause });
}

/**
 * An error's public fields. One that is too large, or fails, is left out.
 * @param {any} error
 * @param {Scene} scene
 */
export async function dumpFields(error, scene) {
  const names = [...new Set([...attributeNames(error), ...propertyNames(error)])].filter(
    (name) => !["name", "message", "stack"].includes(name),
  );
  const dump = async (/** @type {string} */ name) =>
    new Dumper(scene, FIELD_SIZE).member(error, name, { above: [error], within: "field" });
  return record(names, await Promise.all(names.map((name) => dump(name).catch(() => LEFT_OUT))));
}
