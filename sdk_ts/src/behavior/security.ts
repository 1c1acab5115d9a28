/** Where an operation's security schemes want a credential. */

import type { Place } from "./references.js";

export interface Slot {
  readonly kind: "bearer" | "basic" | "key";
  readonly where: string;
  /** In lower case if it is a header's. */
  readonly name: string;
}

export const BEARER: Slot = { kind: "bearer", where: "header", name: "authorization" };
export const BASIC: Slot = { ...BEARER, kind: "basic" };

/** By the name of the scheme. */
export function declaredSlots(root: Place): Map<string, Slot> {
  const isSwagger = root.version === "2.0";
  const schemes = isSwagger
    ? root.child("securityDefinitions")
    : root.child("components").child("securitySchemes");
  return new Map(schemes.entries().map(([name, scheme]) => [name, slotOf(scheme)]));
}

/** All that the operation names. Where the description is silent, a bearer token is the custom. */
export function wantedSlots(operation: Place): Slot[] {
  const declared = declaredSlots(operation.root);
  if (declared.size === 0) return [BEARER];
  const owner = [operation, operation.root].find((place) => "security" in place.mapping());
  if (!owner) return [...declared.values()].includes(BEARER) ? [BEARER] : [];
  // One token meets a requirement that has one scheme, so those come first.
  const requirements = owner
    .child("security")
    .items()
    .map((each) => each.entries());
  return requirements
    .sort((left, right) => left.length - right.length)
    .flatMap((requirement) => requirement.map(([name]) => declared.get(name) ?? BEARER));
}

function slotOf(scheme: Place): Slot {
  const isLocal = String(scheme.mapping().$ref ?? "#/").startsWith("#/");
  const fields = (isLocal ? scheme.followed() : scheme).mapping();
  const { type: kind, in: where, name } = fields;
  if (
    kind === "apiKey" &&
    (where === "header" || where === "query" || where === "cookie") &&
    typeof name === "string"
  ) {
    return { kind: "key", where, name: where === "header" ? name.toLowerCase() : name };
  }
  const isBasic = kind === "basic" || (kind === "http" && String(fields.scheme).toLowerCase() === "basic");
  return isBasic ? BASIC : BEARER;
}
