// Follows each redirected connection: what it sends, and whether time has to wait for it.
import tls from "node:tls";
import { onSilence, send } from "./channel.mjs";
import redirect from "./redirect.cjs";
import { Run, stopsRequest } from "./run.mjs";
import { noteActivity, real, Timer } from "./timers.mjs";

/** @typedef {import("node:net").Socket} Socket */

/** @type {Set<Connection>} The open ones. */
export const connections = new Set();
const WRONG_NAME = { subject: { CN: "wrong.invalid" }, subjectaltname: "DNS:wrong.invalid" };

/** Tells when a request has been written whole. Until then the server waits for the SDK, which may sleep. */
class Upload {
  /** @type {string | undefined} The head so far. */
  #head = "";
  #left = Number.POSITIVE_INFINITY;
  #tail = "";
  awaitsContinue = false;

  /** @param {Buffer} bytes */
  add(bytes) {
    this.#left -= bytes.length;
    this.#tail = (this.#tail + bytes.subarray(-7).toString("latin1")).slice(-7);
    if (this.#head === undefined) return;
    this.#head += bytes.toString("latin1");
    const end = this.#head.indexOf("\r\n\r\n");
    if (end < 0) return;
    const head = this.#head.slice(0, end);
    const length = Number(/^content-length: *(\d+)/im.exec(head)?.[1] ?? 0);
    if (!/^transfer-encoding:.*chunked/im.test(head)) this.#left = end + 4 + length - this.#head.length;
    this.awaitsContinue = /^expect:/im.test(head);
    this.#head = undefined;
  }

  get isWhole() {
    return this.#left <= 0 || (this.#left === Number.POSITIVE_INFINITY && this.#tail === "\r\n0\r\n\r\n");
  }
}

class Connection {
  #run = Run.active;
  #upload = new Upload();
  #read = 0;
  #answered = false;
  #silent = false;
  #shakesHands = false;
  /** @type {Timer | undefined} */
  #silence;
  #keepAlive;
  /** @type {import("./run.mjs").Request} */
  request = { at_ms: this.#run.elapsed, sent: this.#run.phase };
  isUsed = false;

  /**
   * @param {Socket} socket
   * @param {{ host: string, to_port: number }} address
   */
  constructor(socket, address) {
    this.socket = socket;
    // The runner alone decides whether the connection keeps the event loop alive.
    const handle = Reflect.get(socket, "_handle")._parent ?? Reflect.get(socket, "_handle");
    const { ref, unref } = handle;
    Object.assign(handle, { ref() {}, unref() {} });
    this.#keepAlive = () => (this.#awaitsServer ? ref : unref).call(handle);
    this.#run.script = [];
    this.#run.unanswered.add(this.request);
    connections.add(this);
    socket.prependOnceListener("connect", () => this.#announce(address));
    this.#follow(socket);
  }

  get #awaitsServer() {
    return !this.#silent && (this.#shakesHands || this.#upload.isWhole || this.#upload.awaitsContinue);
  }

  get isInFlight() {
    return (
      this.socket.connecting || (this.#awaitsServer && !this.socket.destroyed && !this.socket.readableLength)
    );
  }

  get isSilent() {
    return this.#silent && this.socket.writable;
  }

  /** @param {{ host: string, to_port: number }} address */
  #announce(address) {
    const { message, requests, elapsed } = this.#run;
    const library = "_httpMessage" in this.socket ? "node:http" : "fetch";
    const mocked = requests.filter((request) => request.mocked).length;
    const [port, paced] = [this.socket.localPort, message.paced ?? false];
    this.request.port = port;
    send({ type: "connection", id: message.id, port, ...address, library, paced, mocked, at_ms: elapsed });
    this.#keepAlive();
  }

  /** @param {Socket} socket */
  #follow(socket) {
    const { write, end, push, destroy } = socket;
    for (const [name, method] of Object.entries({ write, end })) {
      Reflect.set(socket, name, (/** @type {any[]} */ ...args) => {
        const result = Reflect.apply(method, socket, args);
        if (args[0] && typeof args[0] !== "function") this.#wrote(Buffer.from(args[0], args[1]));
        return result;
      });
    }
    socket.push = (chunk, encoding) => {
      this.#heard(chunk?.length ?? 0);
      return push.call(socket, chunk, encoding);
    };
    // A library that gives a request up calls `destroy` at once. "close" would come after the caller is done.
    socket.destroy = (...args) => {
      this.#run.unanswered.delete(this.request);
      this.#silence?.close();
      connections.delete(this);
      return destroy.apply(socket, args);
    };
  }

  /** @param {Buffer} bytes */
  #wrote(bytes) {
    // A library may connect ahead of need, so the request starts with its first byte.
    if (!this.isUsed) {
      if (this.#run.elapsed > this.request.at_ms || this.#run.phase === "exit")
        this.request.sent = this.#run.phase;
      this.#run.begin(this.request);
    }
    this.isUsed = true;
    this.#upload.add(bytes);
    noteActivity(this.socket);
    this.#keepAlive();
  }

  /** @param {number} length */
  #heard(length) {
    this.#read += length;
    this.#answered = true;
    this.#upload.awaitsContinue = false;
    // Which of two replies comes first is a race, so each that is on its way counts as come.
    this.#run.unanswered.clear();
    for (const other of connections)
      if (other.#silent && !other.#answered) this.#run.unanswered.add(other.request);
    noteActivity(this.socket);
    this.#keepAlive();
    if (!this.#run.message.paced) return;
    // Node joins chunks that arrive together, so the server holds each one back until the last has been read.
    const message = { type: "read", port: this.request.port, bytes: this.#read };
    real.setImmediate(() => real.setImmediate(() => send(message)));
  }

  /**
   * @param {tls.TLSSocket} socket The connection's own, or one in a tunnel through it.
   * @param {tls.ConnectionOptions} options
   */
  secure(socket, options) {
    if (socket !== this.socket) {
      [this.socket, this.#upload, this.#answered] = [socket, new Upload(), false];
      this.#follow(socket);
    }
    const { rejectUnauthorized, checkServerIdentity } = {
      rejectUnauthorized: process.env.NODE_TLS_REJECT_UNAUTHORIZED !== "0",
      checkServerIdentity: tls.checkServerIdentity,
      ...options,
    };
    this.#shakesHands = true;
    socket.prependOnceListener("secureConnect", () => {
      this.#shakesHands = false;
      this.#keepAlive();
      const host = options.servername || options.host || "localhost";
      const forged = /** @type {tls.PeerCertificate} */ ({
        ...socket.getPeerCertificate(true),
        ...WRONG_NAME,
      });
      this.request.verified =
        rejectUnauthorized !== false && refuses(() => checkServerIdentity(host, forged));
    });
  }

  /** @param {number} [ms] For how long the server says nothing more, if not for ever. */
  fallSilent(ms) {
    // What the server sent before has arrived, but it may take some turns of the loop to read.
    const before = this.#read;
    real.setImmediate(() =>
      real.setImmediate(() => (this.#read > before ? this.fallSilent(ms) : this.#startSilence(ms))),
    );
  }

  /** @param {number} [ms] */
  #startSilence(ms) {
    if (!connections.has(this)) return;
    this.#silent = true;
    this.#keepAlive();
    if (!this.#answered) this.#run.unanswered.add(this.request);
    if (!this.#answered && this.#run.phase) this.request.sent ??= "late";
    if (ms === undefined) return;
    this.#silence = new Timer(() => {
      this.#silent = false;
      this.#keepAlive();
      send({ type: "elapsed", port: this.request.port });
    }, ms);
  }

  /** @param {number} ms Virtual time that is being skipped. */
  hold(ms) {
    if (this.isSilent) this.request.held_ms = (this.request.held_ms ?? 0) + ms;
  }
}

/** @param {() => unknown} check */
function refuses(check) {
  try {
    return Boolean(check());
  } catch {
    return true;
  }
}

function watchTls() {
  const connect = tls.connect;
  tls.connect = (/** @type {any[]} */ ...args) => {
    const socket = Reflect.apply(connect, tls, args);
    const options = Object.assign({}, ...args.filter((each) => typeof each === "object"));
    const carrier = options.socket ?? socket;
    for (const connection of connections)
      if (connection.socket === carrier) connection.secure(socket, options);
    return socket;
  };
}

export function install() {
  redirect.install(Number(process.env.PARITY_REDIRECT_PORT), {
    stops: stopsRequest,
    connecting: (socket, address) => void new Connection(socket, address),
    needsAuthority: () => void send({ type: "trust" }),
  });
  watchTls();
  onSilence(({ port, ms }) => {
    for (const connection of connections) if (connection.request.port === port) connection.fallSilent(ms);
  });
}
