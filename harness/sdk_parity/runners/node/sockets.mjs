// Tells the harness which case each redirected connection belongs to.
import { send } from "./channel.mjs";
import { real } from "./clock.mjs";
import redirect from "./redirect.cjs";
import { current } from "./run.mjs";

/**
 * @param {import("node:net").Socket} socket
 * @param {string} host
 */
function connecting(socket, host) {
  const run = current();
  run.script = [];
  run.sockets.add(socket);
  socket.once("close", () => run.sockets.delete(socket));
  socket.prependOnceListener("connect", () => {
    const library = "_httpMessage" in socket ? "node:http" : "fetch";
    const { id, paced, skipped, mocked } = run;
    const port = Number(socket.localPort);
    send({ type: "connection", id, port, host, library, paced, mocked: mocked.length, skipped_ms: skipped });
    if (paced) reportReads(socket, port);
  });
  // A library may connect ahead of need, so the request starts with its first byte.
  const write = socket.write;
  socket.write = (/** @type {any[]} */ ...args) => {
    socket.write = write;
    run.markRequest(socket);
    return Reflect.apply(write, socket, args);
  };
}

/**
 * Node joins chunks that arrive together, so the server holds each one back until the last has been read.
 * @param {import("node:net").Socket} socket
 * @param {number} port
 */
function reportReads(socket, port) {
  const push = socket.push;
  let total = 0;
  socket.push = (chunk, encoding) => {
    total += chunk?.length ?? 0;
    const bytes = total;
    real.setImmediate(() => real.setImmediate(() => send({ type: "read", port, bytes })));
    return push.call(socket, chunk, encoding);
  };
}

export function install() {
  redirect.install(Number(process.env.PARITY_REDIRECT_PORT), {
    connecting,
    needsAuthority: () => void send({ type: "trust" }),
  });
}
