"""What `parity fuzz` tries beyond other values. A method `x_in_python` or `x_in_node` has its fault there."""

import pytest

PYTHON = """
import gzip, json, os, time, urllib.request, zlib
import httpx

SHARED, SPOILED = {}, {}

class Failed(Exception): pass

class Sdk:
    def __init__(self, config):
        self.url = config["base_url"].rstrip("/") + "/a"
    def send(self, timeout=9, **options):
        try: return httpx.post(self.url, timeout=timeout, **options)
        except httpx.HTTPError: raise Failed from None
    def claim(self, codings, unpack):
        request = urllib.request.Request(self.url, headers={"accept-encoding": codings})
        try:
            with urllib.request.urlopen(request, timeout=9) as reply:
                return unpack.get(reply.headers["content-encoding"], bytes)(reply.read()) == b"hi"
        except Exception: return False
    def poll(self, ends):
        for _ in range(2):
            try: state = self.send().json()["job"]["outcome"]
            except Exception: return
            if state in ends: return
            time.sleep(1)

    def coding_in_python(self): return self.claim("gzip, deflate", {"gzip": gzip.decompress})
    def coding_in_node(self): return self.claim("gzip", {"gzip": gzip.decompress})
    def coding_not_asked(self): return self.claim("identity, deflate;q=0", {})
    def download_in_python(self): return self.send().text.encode()
    def download_in_node(self): return self.send().content
    def upload_in_python(self, file): return "lost" if os.path.isabs(getattr(file, "name", "")) else "kept"
    def upload_in_node(self, file): return "kept"
    def status_in_python(self): self.poll(["DONE"])
    def status_in_node(self): self.poll(["DONE", "CANCELED"])
    def time_out_in_python(self): self.send(timeout=None)
    def time_out_in_node(self): self.send()
    def time_out_unset(self): self.send(timeout=5)
    def fill(self):
        SHARED["v"] = "2"
        self.send(headers=SHARED)
    def leak_in_python(self): self.send(headers=SHARED)
    def spoiled_in_node(self): self.send()
    def spoil(self): self.send()
    def large(self, text, table, options): return options.get("n") or None

client = Sdk
"""
NODE = """
import http from "node:http";
import zlib from "node:zlib";
import { buffer } from "node:stream/consumers";

class Failed extends Error {}
const spoiled = {};

export function client(config) {
  const url = `${config.base_url.replace(/\\/+$/, "")}/a`;
  const send = (headers, signal = AbortSignal.timeout(9000)) =>
    fetch(url, { method: "POST", headers, signal, redirect: "manual" })
      .then((reply) => reply.arrayBuffer()).then(Buffer.from).catch(() => { throw new Failed(); });
  const call = async (...args) => void (await send(...args));
  const claim = (codings, unpack) =>
    new Promise((done, fail) => {
      http.get(url, { headers: { "accept-encoding": codings }, signal: AbortSignal.timeout(9000) }, done).on("error", fail);
    })
      .then(async (reply) => String((unpack[reply.headers["content-encoding"]] ?? String)(await buffer(reply))) === "hi")
      .catch(() => false);
  async function poll(ends) {
    for (const _ of "12") {
      const state = await send().then((body) => JSON.parse(body).job.outcome).catch(() => undefined);
      if (state === undefined || ends.includes(state)) return;
      await new Promise((wake) => setTimeout(wake, 1000));
    }
  }
  return {
    codingInPython: () => claim("gzip, deflate", { gzip: zlib.gunzipSync, deflate: zlib.inflateSync }),
    codingInNode: () => claim("gzip", {}),
    codingNotAsked: () => claim("gzip", { gzip: zlib.gunzipSync }),
    downloadInPython: () => send(),
    downloadInNode: async () => Buffer.from(String(await send())),
    uploadInPython: () => "kept",
    uploadInNode: (file) => (file instanceof Blob ? "kept" : "lost"),
    statusInPython: () => poll(["DONE", "EXPIRED"]),
    statusInNode: () => poll(["DONE"]),
    timeOutInPython: () => call(),
    timeOutInNode: () => call({}, AbortSignal.timeout(60_000)),
    timeOutUnset: () => call({}, null),
    fill: () => call({ v: "2" }),
    leakInPython: () => call({ v: "2" }),
    spoiledInNode: () => call(spoiled),
    spoil: () => call().then(() => void (spoiled.left = "over")),
    large: (_text, _table, options) => options.n ?? null,
  };
}
"""
HI = {"replies": [{"text": "hi"}]}
FILE = {"args": [{"$file": {"name": "a.csv", "text": "hi"}}]}
JOB = {"replies": [{"body": {"job": {"outcome": word}}} for word in ("RUNNING", "DONE")]}
LARGE = {"args": ["x" * 20_000, {f"key{n}": "value" for n in range(500)}, {"n": 1}]}
# Each case, with the change that shows its drift and the place where it shows.
DRIFTING = [
    ({"name": "coding_in_python", **HI}, "compressed with deflate", "/result"),
    ({"name": "coding_in_node", **HI}, "compressed with gzip", "/result"),
    ({"name": "download_in_python", **HI}, "a body that is not UTF-8", "/result"),
    ({"name": "download_in_node", "response": {}}, "a body that is not UTF-8", "/result"),
    ({"name": "upload_in_python", **FILE}, "as a stream", "/result"),
    ({"name": "upload_in_node", **FILE}, "as a stream", "/result"),
    ({"name": "status_in_python", **JOB}, '"EXPIRED"', "/wire/1"),
    ({"name": "status_in_node", **JOB}, '"CANCELED"', "/wire/1"),
    ({"name": "time_out_in_python", **HI}, "a reply that hangs", "/error"),
    ({"name": "time_out_in_node", **HI}, "a reply that hangs", "/wire/0/timeout_ms"),
    ({"name": "large", **LARGE}, "0", "/result"),
]


def fuzz(project, *cases, **top):
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*cases, **top)
    run = project.parity("fuzz", "-v", "--json", "out.json", "--save", "found.json", report="out.json")
    assert run.report, run.err
    return run


def found(run, name):
    findings = [each for each in run.report["findings"] if name in each["calls"]]
    return [(", ".join(one["value"] for one in each["changes"]), each["at"]) for each in findings]


@pytest.fixture(scope="module")
def tried(new_project):
    return new_project()


@pytest.fixture(scope="module")
def run(tried):
    healthy = [{"name": name, **HI} for name in ("coding_not_asked", "time_out_unset")]
    return fuzz(tried, *(row[0] for row in DRIFTING), *healthy, ignore_headers=["accept-encoding"])


@pytest.mark.parametrize(("case", "change", "at"), DRIFTING, ids=[row[0]["name"] for row in DRIFTING])
def test_the_drift_is_found(run, case, change, at):
    assert (change, at) in found(run, case["name"])


def test_an_sdk_is_not_held_to_a_coding_that_it_does_not_ask_for(run):
    assert [each for each in found(run, "coding_not_asked") if "compressed" in each[0]] == []


def test_time_outs_that_no_sdk_has_set_are_a_warning(run):
    assert found(run, "time_out_unset") == []
    assert [each["call"] for each in run.report["warnings"] if "time-out" in each["message"]] == [
        "time_out_unset"
    ]


def test_the_report_says_time_out(run):
    assert "likely: time-outs\n  with replies: a reply that hangs\n" in run.out


def test_what_is_saved_drifts_by_itself(run, tried):
    again = tried.parity(
        "fuzz", "--fixtures", "found.json", "-k", "*_in_node_*", "--json", "2.json", report="2.json"
    )
    unchanged = {call for each in again.report["findings"] if not each["changes"] for call in each["calls"]}
    assert unchanged == {row[0]["name"] for row in DRIFTING if row[0]["name"].endswith("node")}


def test_state_that_leaks_from_case_to_case_is_found_and_no_other_change_is_blamed(project):
    names = ("fill", "leak_in_python", "spoiled_in_node", "spoil")
    run = fuzz(project, *({"name": name, **HI} for name in names), {"name": "again", "call": "fill", **HI})
    assert [(each["call"], each["kind"], each["at"]) for each in run.report["findings"]] == [
        ("leak_in_python", "leaked state", "/wire/0/headers/v"),
        ("spoiled_in_node", "leaked state", "/wire/0/headers/left"),
    ]
