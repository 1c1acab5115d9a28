// Makes one call, and takes its outcome to the end.
import { decode } from "./arguments.mjs";
import { describe } from "./errors.mjs";
import { findMethod } from "./methods.mjs";
import { Encoder, isPlain, publicFields } from "./results.mjs";
import { Failure } from "./run.mjs";

const STREAM_ITEMS = 100_000;

/** @param {any} value */
const isObject = (value) => typeof value === "object" && value !== null;

/** @param {any} value */
const isIterable = (value) => isObject(value) && (Symbol.asyncIterator in value || Symbol.iterator in value);

/**
 * A stream has nothing to show but its items. A page has a list of them, and is data unless drained.
 * @param {any} value
 */
function isStream(value) {
  if (!isIterable(value)) return false;
  if (typeof value.next === "function" || /Stream|Readable/.test(value.constructor?.name)) return true;
  const isOwn = Symbol.asyncIterator in value || isPlain(value);
  return isOwn && !publicFields(value).some(([, item]) => Array.isArray(item));
}

/**
 * @param {import("./adapter.mjs").Adapter} adapter
 * @param {import("./run.mjs").Message} message
 * @param {unknown} client
 * @returns {any}
 */
function invoke(adapter, { call, args, input }, client) {
  const handler = adapter.handlers.get(call);
  if (handler) return handler(client, decode(input ?? {}), ...decode(args));
  return findMethod(client, call)(...decode(input === undefined ? args : [...args, input]));
}

/**
 * What goes wrong here is not the call's own error, so it must not satisfy an expected one.
 * @template T
 * @param {() => T | Promise<T>} step
 */
async function reading(step) {
  try {
    return await step();
  } catch (error) {
    throw error instanceof Failure ? error : new Failure("limit", `the result cannot be read: ${error}`);
  }
}

/**
 * @param {import("./adapter.mjs").Adapter} adapter
 * @param {import("./run.mjs").Message} message
 * @param {(client: unknown) => unknown} [track] Gives a stand-in for the client. Nothing then judges the result.
 * @returns {Promise<Record<string, unknown>>}
 */
export async function perform(adapter, message, track) {
  const encoder = new Encoder();
  const encode = (/** @type {unknown} */ value) =>
    reading(async () => {
      const encoded = track ? null : encoder.encode(value);
      if (encoder.reading.length > 0) await Promise.all(encoder.reading.splice(0));
      return { encoded };
    });
  /** @type {unknown[] | undefined} */
  let items;
  try {
    let client = adapter.client(decode(message.config));
    if (client instanceof Promise) client = await client;
    let value = invoke(adapter, message, track ? track(client) : client);
    // Some SDKs put the iterator on the promise, and not on the page that it resolves to.
    if (message.drain && isIterable(value)) value.catch?.(() => {});
    else value = await value;
    if (message.drain && !isIterable(value)) {
      throw new Failure(
        "missing",
        '"drain" needs something to iterate, and the call returned nothing of the kind',
      );
    }
    if (!message.drain && !isStream(value)) return { result: (await encode(value)).encoded };
    items = [];
    for await (const item of value) {
      if (items.length === STREAM_ITEMS) {
        throw new Failure(
          "limit",
          `the stream has more than the limit of ${STREAM_ITEMS} items: does it ever end?`,
        );
      }
      items.push((await encode(item)).encoded);
    }
    return { result: items };
  } catch (error) {
    return error instanceof Failure ? { problem: { ...error } } : { result: items, error: describe(error) };
  }
}
