/** What Swagger 2.0 says in its own way. Places stay those of the document as it was written. */

import { FORM, isJson, MULTIPART, mediaType } from "./media-types.js";
import { Place } from "./references.js";
import { byCodePoint, MISSING } from "./values.js";

const STYLES = new Map<unknown, string>([
  ["ssv", "spaceDelimited"],
  ["tsv", "tabDelimited"],
  ["pipes", "pipeDelimited"],
]);

/** Its `collectionFormat`, as a style and whether it explodes. */
export function parameterStyle(parameter: Place, fallback: string): { style: string; explode: boolean } {
  const name = parameter.mapping().collectionFormat;
  return { style: STYLES.get(name) ?? fallback, explode: name === "multi" };
}

/** A parameter is its own schema, but for `required`, which is a flag there. */
export function parameterSchema(parameter: Place): Place {
  const { required: _, ...schema } = parameter.mapping();
  return new Place(parameter.document, parameter.at, schema);
}

/** A form's type in `consumes` is for `formData`, and says nothing of a body. */
export function bodyTypes(operation: Place): string[] {
  const names = types(operation, "consumes").filter((name) => ![FORM, MULTIPART].includes(mediaType(name)));
  return names.length > 0 ? names : ["application/json"];
}

export function formTypes(operation: Place, fields: Place[]): string[] {
  if (fields.some((field) => field.mapping().type === "file")) return [MULTIPART];
  const names = types(operation, "consumes").filter((name) => [FORM, MULTIPART].includes(mediaType(name)));
  return names.length > 0 ? names : [FORM];
}

/** Each type that the response may have, with the object that holds its schema. */
export function responseContent(operation: Place, response: Place): [string, Place][] {
  const schema = response.child("schema").followed();
  if (schema.value === MISSING) return [];
  const produced = types(operation, "produces");
  const names = produced.length > 0 ? produced : ["*/*"];
  const kind = schema.mapping().type;
  if (kind === "file") return names.map((name) => [name, new Place(response.document, response.at, {})]);
  // `produces` is said once for all statuses, and an operation that gives text still gives errors as JSON.
  const hasJson = kind === "string" || names.some((name) => isJson(name) || name.includes("*"));
  const isXml = names.some((name) => name.includes("xml"));
  return (hasJson || isXml ? names : ["application/json"]).map((name) => [name, response]);
}

function types(operation: Place, key: string): string[] {
  const owner = key in operation.mapping() ? operation : operation.root;
  const values = owner
    .child(key)
    .items()
    .map((item) => item.value);
  return values.filter((value) => typeof value === "string").sort(byCodePoint);
}
