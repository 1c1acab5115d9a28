/** Asynchronous jobs, which the gateway does not offer: every method refuses, and sends nothing. */

import type { Maybe } from "./arguments.js";
import { JobsUnavailableError } from "./errors.js";

export interface JobOptions {
  latencyClass?: Maybe<string>;
}

/** Reached as `Cave.jobs`. Every method rejects with `JobsUnavailableError`. */
export class Jobs {
  submit(_body: object, _options?: JobOptions): Promise<never> {
    return refuse();
  }

  status(_jobId: string): Promise<never> {
    return refuse();
  }

  cancel(_jobId: string): Promise<never> {
    return refuse();
  }

  wait(_jobId: string): Promise<never> {
    return refuse();
  }

  submitAndWait(_body: object, _options?: JobOptions): Promise<never> {
    return refuse();
  }
}

async function refuse(): Promise<never> {
  throw new JobsUnavailableError(
    "The gateway does not run asynchronous jobs. Make a model call with a latency class instead.",
  );
}
