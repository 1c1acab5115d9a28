/** Fetches the gateway's savings plan. */

import { type Call, replyObject } from "./call.js";
import type { JsonObject } from "./json.js";

export function planCall(): Call<JsonObject> {
  return { method: "GET", path: "/sdk/v1/cave-plan", parse: replyObject, auth: "api-key" };
}
