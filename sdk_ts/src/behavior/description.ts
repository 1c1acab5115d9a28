/** A Swagger 2.0 or OpenAPI 3 description. An operation is read only when it is asked for. */

import { NotDataError, parseDocument, toValue } from "./documents.js";
import { DescriptionError } from "./errors.js";
import { Operation } from "./operation.js";
import { Place } from "./references.js";
import { MISSING, type Value } from "./values.js";

const METHODS = ["get", "head", "options", "post", "put", "patch", "delete", "trace"];
const VERSION = /^3\.[01]\.[0-9]+$/;

export interface Route {
  readonly method: string;
  readonly path: string;
  readonly item: Place;
  /** Names any operation, with an `operationId` or without. */
  readonly label: string;
}

export class Description {
  readonly root: Place;
  readonly routes: Route[] = [];
  readonly #operations = new Map<string, Operation>();
  readonly #byId = new Map<string, Route[]>();
  readonly #byLabel: Map<string, Route>;

  constructor(spec: unknown) {
    let document: Value;
    try {
      const isText = typeof spec === "string" || spec instanceof Uint8Array;
      document = isText ? parseDocument(spec, "description", { yaml: true }) : toValue(spec);
    } catch (error) {
      throw error instanceof NotDataError ? new DescriptionError(`The description ${error.message}.`) : error;
    }
    this.root = new Place(document, "#", document);
    checkVersion(this.root);
    for (const [path, declared] of this.root.child("paths").entries()) {
      if (!path.startsWith("x-")) this.#index(path, declared.followed());
    }
    this.#byLabel = new Map(this.routes.map((route) => [route.label, route]));
  }

  /** Swagger's `basePath`, if there is one. */
  get basePath(): string {
    const path = this.root.child("basePath").value;
    return this.root.version === "2.0" && typeof path === "string" && path.startsWith("/") ? path : "";
  }

  /** By `operationId`, or by method and path. */
  route(name: string): Route {
    const [first, another] = this.#byId.get(name) ?? [];
    if (first && another) {
      throw new DescriptionError(
        `The description has more than one operation "${name}". Name one as in "${first.label}".`,
      );
    }
    const route = first ?? this.#byLabel.get(name.replace(/^[^ ]*/, (method) => method.toUpperCase()));
    if (!route) throw new DescriptionError(`The description has no operation "${name}".`);
    return route;
  }

  /** Its `operationId`, if no other has that too. */
  name(route: Route): string {
    const id = route.item.child(route.method).mapping().operationId;
    return typeof id === "string" && this.#byId.get(id)?.length === 1 ? id : route.label;
  }

  operation(name: string): Operation {
    let operation = this.#operations.get(name);
    if (!operation) {
      const { method, path, item } = this.route(name);
      operation = new Operation(name, method, path, item);
      this.#operations.set(name, operation);
    }
    return operation;
  }

  #index(path: string, item: Place): void {
    for (const method of METHODS.filter((each) => each in item.mapping())) {
      const route = { method, path, item, label: `${method.toUpperCase()} ${path}` };
      this.routes.push(route);
      const id = item.child(method).mapping().operationId;
      if (typeof id === "string") this.#byId.set(id, [...(this.#byId.get(id) ?? []), route]);
    }
  }
}

function checkVersion(root: Place): void {
  const [version, swagger] = [root.child("openapi"), root.child("swagger")];
  if (swagger.value !== MISSING && version.value === MISSING) {
    // YAML reads an unquoted 2.0 as a number.
    if (swagger.value !== "2.0" && swagger.value !== 2) throw swagger.refusal('must be "2.0"');
  } else if (typeof version.value !== "string" || !VERSION.test(version.value)) {
    throw version.refusal('must be a version from "3.0.0" to "3.1.x"');
  }
}
