// A call for `parity surface`: it reports the client's methods, and those that the case called.
import { perform } from "./call.mjs";
import { listMethods, Place } from "./members.mjs";
import { asProblem } from "./run.mjs";
import { real, Tracker } from "./tracking.mjs";

/** A client is listed once for each config, which may decide what it has. */
const listed = new Set();

/**
 * Listed after the call, so that reading a lazy property cannot change what the case does.
 * @param {Place} client
 * @param {Tracker} tracker
 * @param {unknown} config
 */
function surface(client, tracker, config) {
  const name = String(Object.getPrototypeOf(client.value)?.constructor?.name ?? "Object");
  const key = JSON.stringify([name, config]);
  const places = listed.has(key) ? tracker.handles : [...tracker.handles, client];
  listed.add(key);
  const methods = [...new Set(places.flatMap(listMethods))];
  return { client: name, methods, calls: [...tracker.calls].map((path) => ({ path })) };
}

/** @type {typeof perform} */
export async function performTracked(adapter, message) {
  const tracker = new Tracker();
  /** @type {Place | undefined} */
  let client;
  const track = (/** @type {unknown} */ built) => {
    client = new Place(Object(built));
    return tracker.track(client);
  };
  const tracking = { track, real: (/** @type {unknown} */ value) => real(value, 0) };
  const seen = await perform(adapter, message, tracking).catch(asProblem);
  return { ...seen, surface: client ? surface(client, tracker, message.config) : { methods: [], calls: [] } };
}
