// The state of one case, and which case the running code belongs to.
import { AsyncLocalStorage } from "node:async_hooks";

/**
 * @typedef {{ reset: true } | { status: number, reason: string, headers: [string, string][], body: string }} Reply
 * @typedef {object} Message
 * @property {string} type
 * @property {number} id
 * @property {string} call
 * @property {unknown} config
 * @property {unknown[]} args
 * @property {unknown} [input]
 * @property {boolean} [drain]
 * @property {boolean} [surface]
 * @property {number} [clock_ms]
 * @property {boolean} [paced]
 * @property {Reply[]} [mock]
 */

/** The case cannot be carried out, whatever it expects. */
export class Failure {
  /**
   * @param {string} kind
   * @param {string} message
   */
  constructor(kind, message) {
    this.kind = kind;
    this.message = message;
  }
}

export class Run {
  static active = new Run(0);

  /** @type {object[]} */
  mocked = [];
  /** @type {Set<import("node:net").Socket>} */
  sockets = new Set();
  /** @type {import("node:net").Socket | undefined} The connection of the latest request. */
  latest;
  /** Where the SDK's sleeps have got to, in ms. Sleeps that overlap count once. */
  slept = 0;
  /** @type {number[]} `slept` at the start of each request. */
  marks = [];
  skipped = 0;
  over = false;
  /** It ended with work still pending. */
  lingering = false;

  /**
   * @param {number} id
   * @param {Reply[]} script The replies that the mock may still give. Emptied by the first real connection.
   * @param {boolean} paced
   */
  constructor(id, script = [], paced = false) {
    this.id = id;
    this.script = script;
    this.paced = paced;
  }

  /** @param {import("node:net").Socket} [socket] */
  markRequest(socket) {
    this.marks.push(this.slept);
    this.latest = socket;
  }

  /** @param {number} end */
  sleepUntil(end) {
    this.slept = Math.max(this.slept, end);
  }

  /** A timer that is set before the reply begins is a time-out, not a sleep. */
  get awaitsReply() {
    return this.latest !== undefined && !this.latest.destroyed && !this.latest.bytesRead;
  }

  get waits() {
    return this.marks.slice(1).map((mark, gap) => Math.round((mark - Number(this.marks[gap])) * 1000) / 1000);
  }
}

/** @type {AsyncLocalStorage<Run>} */
export const owner = new AsyncLocalStorage();

/** A case that left nothing pending cannot start anything, so what runs in its name works for the active one. */
export function current() {
  const run = owner.getStore();
  return run === undefined || (run.over && !run.lingering) ? Run.active : run;
}
