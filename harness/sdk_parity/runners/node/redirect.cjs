// Sends every connection to the harness's loopback server, whatever its host, and trusts that server alone.
// CommonJS, because a worker thread can preload nothing else.
const dgram = require("node:dgram");
const dns = require("node:dns");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const net = require("node:net");
const tls = require("node:tls");
const workers = require("node:worker_threads");

/**
 * @typedef {object} Hooks
 * @property {() => boolean} stops Whether the connection that is about to start must never be made.
 * @property {(socket: net.Socket, address: { host: string, to_port: number }) => void} connecting
 * @property {() => void} needsAuthority
 */

/**
 * @param {number} port
 * @param {Hooks} hooks
 */
function redirectSockets(port, hooks) {
  const connect = net.Socket.prototype.connect;
  /** @type {any} */ (net.Socket.prototype).connect = function (/** @type {any[]} */ ...args) {
    const given = Array.isArray(args[0]) ? args[0] : args;
    const [to, host] = typeof given[0] === "object" ? [given[0].port, given[0].host] : given;
    if (hooks.stops()) {
      process.nextTick(() => this.emit("agentRemove")); // So that it takes no place in its agent's pool.
      return Object.assign(this, { connecting: true });
    }
    // The handle of a TLS socket is made before it connects, and one for a path cannot take an address.
    if (given[0]?.path && this._handle) throw new Error("parity: TLS over a Unix socket is not served");
    const listener = given.findLast((/** @type {unknown} */ each) => typeof each === "function");
    Reflect.apply(connect, this, [{ host: "127.0.0.1", port }, listener]);
    // Only now: connecting puts the socket's own `write` back.
    hooks.connecting(this, { host: typeof host === "string" ? host : "localhost", to_port: Number(to) || 0 });
    return this;
  };
}

/** @param {Hooks} hooks */
function trustAuthority(hooks) {
  const path = String(process.env.PARITY_CA_FILE);
  const create = tls.createSecureContext;
  tls.createSecureContext = (options) => {
    if (!fs.existsSync(path)) hooks.needsAuthority();
    while (!fs.existsSync(path)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    return create({ ...options, ca: fs.readFileSync(path) });
  };
}

function refuseTheRest() {
  const refuse = () => {
    throw Object.assign(new Error("parity: only TCP is served, and nothing leaves the machine"), {
      code: "ENETUNREACH",
    });
  };
  Object.assign(dgram.Socket.prototype, { send: refuse, connect: refuse });
  for (const holder of [dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype]) {
    for (const name of Object.getOwnPropertyNames(holder)) {
      if (/^(resolve|reverse|lookupService)/.test(name)) Object.assign(holder, { [name]: refuse });
    }
  }
  const answer = (/** @type {any} */ options) => {
    const address = { address: "127.0.0.1", family: 4 };
    return options?.all ? [address] : address;
  };
  Object.assign(dns.promises, { lookup: async (/** @type {string} */ _, options = {}) => answer(options) });
  const lookup = (/** @type {string} */ _, /** @type {any[]} */ ...rest) =>
    process.nextTick(rest.at(-1), null, ...(rest[0]?.all ? [answer(rest[0])] : ["127.0.0.1", 4]));
  Object.assign(dns, { lookup });
}

/** @param {Hooks} hooks */
function followIntoWorkers(hooks) {
  const own = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("PARITY_")));
  /** @type {any} */ (workers).Worker = class Worker extends workers.Worker {
    /**
     * @param {string | URL} file
     * @param {workers.WorkerOptions} [options]
     */
    constructor(file, options = {}) {
      hooks.needsAuthority();
      const execArgv = [...(options.execArgv ?? process.execArgv), "--require", __filename];
      super(file, {
        ...options,
        execArgv,
        env: typeof options.env === "object" ? { ...options.env, ...own } : options.env,
      });
    }
  };
}

/**
 * @param {number} port
 * @param {Hooks} hooks
 */
function install(port, hooks) {
  redirectSockets(port, hooks);
  trustAuthority(hooks);
  refuseTheRest();
  followIntoWorkers(hooks);
  syncBuiltinESMExports();
}

// A worker has no channel to announce a connection on, so it takes the port that needs none.
if (!workers.isMainThread)
  install(Number(process.env.PARITY_PROXY_PORT), {
    stops: () => false,
    connecting() {},
    needsAuthority() {},
  });

module.exports = { install };
