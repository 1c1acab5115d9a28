// Makes one call, and takes its outcome to the end.
import { decode } from "./arguments.mjs";
import { describe } from "./errors.mjs";
import { findMethod } from "./methods.mjs";
import { given } from "./private.mjs";
import { Encoder, unreadable } from "./results.mjs";
import { Failure } from "./run.mjs";
import { checkLength, isIterable, isStream } from "./streams.mjs";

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
    throw error instanceof Failure ? error : unreadable(String(error));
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
  const whole = (/** @type {() => unknown} */ encode) =>
    reading(() => (track ? null : encoder.settle(encode())));
  /** @type {unknown[] | undefined} */
  let items;
  try {
    const config = decode(message.config);
    let client = adapter.client(config);
    if (client instanceof Promise) client = await client;
    given.splice(0, 2, config, client);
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
    if (!message.drain && !isStream(value)) return { result: await whole(() => encoder.encode(value)) };
    /** @type {unknown[]} */
    const drained = [];
    items = drained;
    for await (const item of value) {
      checkLength(drained);
      drained.push(await whole(() => encoder.encode(item)));
    }
    return { result: message.drain || track ? drained : await whole(() => encoder.drained(value, drained)) };
  } catch (error) {
    return error instanceof Failure ? { problem: { ...error } } : { result: items, error: describe(error) };
  }
}
