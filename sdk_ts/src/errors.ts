/**
 * The error tree.
 *
 *     CaveError
 *     ├── InvalidArgumentError
 *     ├── GatewayError
 *     │   ├── HTTPError
 *     │   ├── BadResponseError
 *     │   ├── ConnectionFailedError
 *     │   └── TimedOutError
 *     ├── StabilityError
 *     ├── RetryLoopError
 *     └── JobsUnavailableError
 */

/** The base of every error that this package throws. */
export class CaveError extends Error {
  readonly code: string = "cave_error";

  override get name(): string {
    return this.constructor.name;
  }
}

/** An argument was refused. No request was sent. */
export class InvalidArgumentError extends CaveError {
  override readonly code: string = "cave_invalid_argument";
}

/** A request to `path` did not end in a usable reply. */
export class GatewayError extends CaveError {
  override readonly code: string = "cave_gateway_error";
  readonly path: string;

  constructor(message: string, fields: { path: string }) {
    super(message);
    this.path = fields.path;
  }
}

/** The status was not 2xx. `body` is the reply's text, less any key that it echoed. */
export class HTTPError extends GatewayError {
  override readonly code = "cave_http_error";
  readonly status: number;
  readonly body: string;

  constructor(message: string, fields: { path: string; status: number; body: string }) {
    super(message, fields);
    this.status = fields.status;
    this.body = fields.body;
  }
}

/** The reply was not strict JSON of the shape that the call needs. */
export class BadResponseError extends GatewayError {
  override readonly code = "cave_bad_response";
  readonly status: number;

  constructor(message: string, fields: { path: string; status: number }) {
    super(message, fields);
    this.status = fields.status;
  }
}

/** The connection could not be made, or broke before the reply was complete. */
export class ConnectionFailedError extends GatewayError {
  override readonly code = "cave_connection_error";
}

/** The call outlasted its deadline. */
export class TimedOutError extends GatewayError {
  override readonly code = "cave_timeout";
  readonly timeoutMs: number;

  constructor(message: string, fields: { path: string; timeoutMs: number }) {
    super(message, fields);
    this.timeoutMs = fields.timeoutMs;
  }
}

/** A stable or session slot changed its content within one session. */
export class StabilityError extends CaveError {
  override readonly code = "cave_unstable_slot";
  readonly sessionId: string;
  readonly slotId: string;

  constructor(message: string, fields: { sessionId: string; slotId: string }) {
    super(message);
    this.sessionId = fields.sessionId;
    this.slotId = fields.slotId;
  }
}

/** The same tool call was made more than `threshold` times in a row. */
export class RetryLoopError extends CaveError {
  override readonly code = "cave_retry_loop";
  readonly toolName: string;
  readonly repeats: number;
  readonly threshold: number;

  constructor(message: string, fields: { toolName: string; repeats: number; threshold: number }) {
    super(message);
    this.toolName = fields.toolName;
    this.repeats = fields.repeats;
    this.threshold = fields.threshold;
  }
}

/** The gateway does not run asynchronous jobs. */
export class JobsUnavailableError extends CaveError {
  override readonly code = "cave_async_jobs_unavailable";
}
