/** Places in a description, and the local `$ref`s between them. */

import { unescape as unquote } from "node:querystring";
import { DescriptionError } from "./errors.js";
import {
  byCodePoint,
  isObject,
  isPointer,
  joinPointer,
  MISSING,
  type Missing,
  resolvePointer,
  type Value,
  type ValueObject,
} from "./values.js";

/** A value of the description. `at` is its location, as in `#/paths/~1items`. */
export class Place {
  constructor(
    readonly document: Value,
    readonly at: string,
    readonly value: Value | Missing,
  ) {}

  /** The description's version up to its second digit: 2.0, 3.0 or 3.1. */
  get version(): string {
    return String((this.document as ValueObject).openapi ?? "2.0").slice(0, 3);
  }

  get root(): Place {
    return new Place(this.document, "#", this.document);
  }

  child(key: string): Place {
    const members = this.mapping();
    const value = Object.hasOwn(members, key) ? (members[key] as Value) : MISSING;
    return new Place(this.document, joinPointer(this.at, key), value);
  }

  /** An object that is left out is empty. */
  mapping(): ValueObject {
    if (this.value === MISSING) return {};
    if (!isObject(this.value)) throw this.refusal("must be an object");
    return this.value;
  }

  entries(): [string, Place][] {
    return Object.keys(this.mapping())
      .sort(byCodePoint)
      .map((key) => [key, this.child(key)]);
  }

  items(): Place[] {
    if (this.value === MISSING) return [];
    if (!Array.isArray(this.value)) throw this.refusal("must be a list");
    return this.value.map((item, index) => new Place(this.document, `${this.at}/${index}`, item));
  }

  /** Where this object's `$ref` points. */
  target(): Place {
    const reference = this.child("$ref");
    if (typeof reference.value !== "string" || !reference.value.startsWith("#/")) {
      throw reference.refusal('is not supported: a $ref must start with "#/". Bundle the description');
    }
    const at = unquote(reference.value);
    const value = isPointer(at.slice(1)) ? resolvePointer(this.document, at.slice(1)) : MISSING;
    if (value === MISSING) throw reference.refusal("points to nothing");
    return new Place(this.document, at, value);
  }

  followed(): Place {
    let place: Place = this;
    const seen = new Set<string>();
    while (isObject(place.value) && "$ref" in place.value) {
      if (seen.has(place.at)) throw place.refusal("refers to itself without end");
      seen.add(place.at);
      place = place.target();
    }
    return place;
  }

  refusal(problem: string): DescriptionError {
    return new DescriptionError(`In the description, ${this.at} ${problem}.`);
  }
}
