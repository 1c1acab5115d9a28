"""The Node runner tells who raised an error, for an SDK that is installed beside its libraries."""

import pytest

from sdk_parity.model.dump import Response, Skipped
from sdk_parity.model.observation import Origin

from .node_cases import observe

LIBRARY = """
class WireError extends Error {}
export const fail = () => { throw new WireError("no"); };
export const refuse = () => { throw new TypeError("no"); };
"""
CORE = "export class AcmeError extends Error {}"
SDK = """
import { AcmeError } from "@acme/core";
import { fail, refuse } from "wire";

class NotFound extends AcmeError {
  status = 404;
  _hidden = 1;
  get code() { return "gone"; }
  get broken() { throw new Error("no"); }
}
export class Client {
  async own() {
    const response = await fetch("https://api.test/a");
    throw Object.assign(new NotFound("gone"), { response, inner: new Error(), events: [1].values() });
  }
  deliberate() { throw new TypeError("limit must be a number"); }
  withoutNew() { throw RangeError("too many"); }
  text() { throw "no"; }
  property(options) { return options.limit; }
  name() { return limit; }
  builtIn() { return Object.keys(undefined); }
  parser() { return JSON.parse("<"); }
  encoder() { return JSON.stringify(1n); }
  platform() { return new URL("no"); }
  argument() { return Buffer.from(undefined); }
  network() { return fetch("https://api.test/a"); }
  library() { fail(); }
  libraryBuiltIn() { refuse(); }
  sameClass() { try { null.a; } catch (error) { return error instanceof TypeError && error.constructor === TypeError; } }
}
"""
ADAPTER = """
import { Client } from "@acme/sdk";
export const client = () => new Client();
"""
ORIGINS = {
    **dict.fromkeys(["own", "deliberate", "withoutNew", "text"], Origin.SDK),
    **dict.fromkeys(["property", "name", "builtIn"], Origin.LANGUAGE),
    **dict.fromkeys(["parser", "encoder", "platform", "argument", "network"], Origin.LIBRARY),
    **dict.fromkeys(["library", "libraryBuiltIn"], Origin.LIBRARY),
}


@pytest.fixture(scope="module")
def seen(new_project, transport):
    project = new_project()
    for name, source in {"wire": LIBRARY, "@acme/core": CORE, "@acme/sdk": SDK}.items():
        project.write(f"node_modules/{name}/package.json", '{"type": "module", "main": "index.js"}')
        project.write(f"node_modules/{name}/index.js", source)
    cases = {name: {} for name in [*ORIGINS, "sameClass"]}
    cases |= {"own": {"replies": [{"status": 404}]}, "network": {"replies": [{"fault": "reset"}]}}
    return observe(project, ADAPTER, cases, transport)


def test_origins(seen):
    assert {name: seen[name].error.origin for name in ORIGINS} == ORIGINS


def test_only_the_sdks_classes_are_its_own(seen):
    own = {name: seen[name].error.types[: seen[name].error.own] for name in ORIGINS if seen[name].error.own}
    assert own == {"own": ["NotFound", "AcmeError"]}


def test_fields_are_not_read_further(seen):
    assert seen["own"].error.fields == {
        "status": 404,
        "code": "gone",
        "response": Response(404),
        "inner": Skipped.MACHINERY,
        "events": Skipped.MACHINERY,
    }


def test_an_error_keeps_its_place_and_class(seen):
    assert seen["deliberate"].error.where == "index.js:16"
    assert seen["sameClass"].outcomes[0].result is True
