import assert from "node:assert/strict";
import { test } from "node:test";
import * as sdk from "cave-sdk";

test("the export list", () => {
  assert.deepEqual(Object.keys(sdk), [
    "BadResponseError",
    "Cave",
    "CaveError",
    "ConnectionFailedError",
    "GatewayError",
    "HTTPError",
    "InvalidArgumentError",
    "JobsUnavailableError",
    "RetryLoopBreaker",
    "RetryLoopError",
    "StabilityError",
    "TimedOutError",
  ]);
});

test("private modules cannot be imported", async () => {
  await assert.rejects(import("cave-sdk/dist/sender.js"), { code: "ERR_PACKAGE_PATH_NOT_EXPORTED" });
});

test("the engine's export list", async () => {
  assert.deepEqual(Object.keys(await import("cave-sdk/behavior")), [
    "BehaviorEngine",
    "BehaviorInputError",
    "DescriptionError",
    "GrantError",
    "ModelError",
  ]);
});
