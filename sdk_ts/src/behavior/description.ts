/** An OpenAPI 3.0 or 3.1 description. An operation is read only when it is asked for. */

import { NotDataError, parseDocument, toValue } from "./documents.js";
import { DescriptionError } from "./errors.js";
import { Operation } from "./operation.js";
import { Place } from "./references.js";
import type { Value } from "./values.js";

const METHODS = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const VERSION = /^3\.[01]\.[0-9]+$/;

export class Description {
  readonly #operations = new Map<string, Operation>();
  readonly #routes = new Map<string, [method: string, path: string, item: Place][]>();

  constructor(spec: unknown) {
    let document: Value;
    try {
      const isText = typeof spec === "string" || spec instanceof Uint8Array;
      document = isText ? parseDocument(spec, "description", { yaml: true }) : toValue(spec);
    } catch (error) {
      throw error instanceof NotDataError ? new DescriptionError(`The description ${error.message}.`) : error;
    }
    const root = new Place(document, "#", document);
    const version = root.child("openapi");
    if (typeof version.value !== "string" || !VERSION.test(version.value)) {
      throw version.refusal('must be a version from "3.0.0" to "3.1.x"');
    }
    for (const [path, declared] of root.child("paths").entries()) {
      if (!path.startsWith("x-")) this.#index(path, declared.followed());
    }
  }

  operation(id: string): Operation {
    let operation = this.#operations.get(id);
    if (!operation) {
      const [route, another] = this.#routes.get(id) ?? [];
      if (!route || another) {
        throw new DescriptionError(
          `The description has ${route ? "more than one" : "no"} operation "${id}".`,
        );
      }
      operation = new Operation(id, ...route);
      this.#operations.set(id, operation);
    }
    return operation;
  }

  #index(path: string, item: Place): void {
    for (const method of METHODS) {
      const id = item.child(method).mapping().operationId;
      if (typeof id === "string")
        this.#routes.set(id, [...(this.#routes.get(id) ?? []), [method, path, item]]);
    }
  }
}
