// The runner's connection to the harness.
import net from "node:net";

export const socket = net.connect({
  host: "127.0.0.1",
  port: Number(process.env.PARITY_CHANNEL_PORT),
  noDelay: true,
});
socket.setEncoding("utf8");

/** @type {import("./run.mjs").Message[]} */
const messages = [];
let partial = "";
let arrived = () => {};
/** @type {(message: { port: number, ms?: number }) => void} */
let silent = () => {};

/** @param {typeof silent} listener */
export function onSilence(listener) {
  silent = listener;
}

socket.on("data", (/** @type {string} */ text) => {
  const pieces = text.split("\n");
  pieces[0] = partial + pieces[0];
  partial = pieces.pop() ?? "";
  for (const message of pieces.map((line) => JSON.parse(line))) {
    if (message.type === "silent") silent(message);
    else messages.push(message);
  }
  if (messages.length > 0) arrived();
});
// Nothing of the SDK's may outlive the harness.
socket.on("error", () => process.exit(1)).on("close", () => process.exit(0));

/**
 * Resolves once the message has left, so that a later crash cannot take it along.
 * @param {Record<string, unknown>} message
 * @returns {Promise<unknown>}
 */
export function send(message) {
  return new Promise((resolve) => socket.write(`${JSON.stringify(message)}\n`, resolve));
}

/**
 * The next message. The channel keeps the event loop alive only while it waits for one: during a case, a
 * loop that falls idle is how the runner knows that the SDK is only waiting for time to pass.
 * @returns {Promise<import("./run.mjs").Message>}
 */
export async function receive() {
  if (messages.length === 0) {
    socket.ref();
    await new Promise((resolve) => {
      arrived = () => resolve(undefined);
    });
  }
  socket.unref();
  return /** @type {import("./run.mjs").Message} */ (messages.shift());
}
