"""Drift that lies next to something excused, and look-alikes of drift that are none."""

import pytest

PYTHON = """
import json, uuid
import httpx

class ApiError(Exception):
    def __init__(self, code): self.code = code

class Sdk:
    def __init__(self, config):
        self.url = config["base_url"].rstrip("/")
        self.http = httpx.Client(headers={"authorization": "Bearer " + config["api_key"]})
    def post(self, body, **headers):
        try: return self.http.post(self.url + "/a", json=body, headers=headers)
        except httpx.TransportError: return httpx.Response(499)
    def field(self, name, **headers):
        try: return self.post({}, **headers).json()[name]
        except Exception: return None
    def code(self):
        error = self.field("error")
        return error.get("code") if isinstance(error, dict) else None

    def short_text(self, text): self.post({"n": len(text)})
    def duration(self, seconds): self.post({"duration": seconds or 30})
    def dropped_key(self):
        if self.post({}, key=str(uuid.uuid4())).status_code == 503: self.post({})
    def random_default(self, id): self.post({"id": id or uuid.uuid4().hex})
    def middle(self, name=None, email=None): self.post({} if name is None else {"name": name})
    def no_options(self, *, reason=None): self.post({})
    def mode(self, mode, limit): self.post({"limit": (limit or 5) if mode == "slow" else limit})
    def empty_header(self, trace): self.post({}, **({"trace": trace} if trace else {}))
    def error_code(self):
        if self.code(): raise ApiError(None)
    def events(self):
        try: return [json.loads(line)["n"] or 1 for line in self.post({}).text.split("\\n") if line.strip()]
        except Exception: return None
    def cursor(self):
        if self.field("next_cursor"): self.post({"page": 2})
    def late(self, n): pass
    def late_in_one(self, n):
        if n == 0: self.post({})
    def handled(self, fields): return sorted(fields, key=str.lower)

    def frozen_id(self, id): self.post({"id": id or "fixed"})

    def let_through(self): self.http.get(self.url + "/a")
    def token(self):
        if isinstance(token := self.field("token"), str): self.post({}, token=token)
    def plain_error(self):
        if code := self.code(): raise ApiError(code)
    def offline(self, fast=False): return 1
    def takes(self, **options):
        if options.keys() - {"fast"}: raise TypeError("got an unexpected keyword argument")

    def suffix(self, id): self.http.get(f"{self.url}/a/{id}.json")
    def inner(self, id):
        if id != "..": self.http.get(f"{self.url}/a/{id}/b")
    def tags(self, tags): self.http.get(self.url + "/a?" + "&".join("t=" + tag for tag in tags))
    def cut(self, id): self.http.get(f"{self.url}/a/{id}".split("?")[0])
    def second(self, id):
        self.post({})
        self.suffix(id)

client = Sdk
handlers = {
    "handled": lambda client, input: client.handled(input["fields"]),
    "checked_options": lambda client, input: client.takes(**input["options"]),
    "two_steps": lambda client, input: client.post({}) and [client.offline(**input["options"]) for _ in "1"][0],
}
"""
CODED = """
class FetchError extends Error { code = "ECONNRESET"; }
export default (...args) => fetch(...args).then(() => {}, () => { throw new FetchError("reset"); });
"""
NODE = """
import coded from "./node_modules/coded/index.mjs";
export function client(config) {
  const url = config.base_url.replace(/\\/+$/, "");
  const auth = { authorization: `Bearer ${config.api_key}` };
  const get = async (path) => void (await fetch(url + path, { headers: auth }));
  const post = (body, more) => {
    const headers = { ...auth, ...(body && { "content-type": "application/json" }), ...more };
    return fetch(`${url}/a`, { method: "POST", body: JSON.stringify(body), headers, redirect: "manual" })
      .catch(() => new Response("", { status: 499 }));
  };
  const send = async (...args) => void (await post(...args));
  const field = (name) => post({}).then((reply) => reply.json()).then((body) => body[name]).catch(() => null);
  const afterGrace = (work, waits = 30) => void (waits ? setTimeout(afterGrace, 10, work, waits - 1) : work());
  const raiseCode = async () => {
    const code = (await field("error"))?.code;
    if (code) throw Object.assign(new Error(), { code });
  };
  return {
    shortText: (text) => send({ n: text.length }),
    duration: (duration) => send({ duration }),
    async droppedKey() {
      const key = crypto.randomUUID();
      if ((await post({}, { key })).status === 503) await post({}, { key });
    },
    randomDefault: (id) => send({ id: id ?? crypto.randomUUID() }),
    middle: (name) => send({ name }),
    noOptions: (options) => send(options && {}),
    mode: (_, limit) => send({ limit }),
    emptyHeader: (trace) => send({}, { trace }),
    errorCode: raiseCode,
    events: () => post({}).then((reply) => reply.text())
      .then((text) => text.split("\\n").filter((line) => line.trim()).map((line) => JSON.parse(line).n)).catch(() => null),
    cursor: () => send({}),
    late(n) { if (n === 0) afterGrace(() => post({})); },
    lateInOne(n) { if (n === 0) afterGrace(() => post({})); },
    handled: (fields) => Object.keys(fields).sort(),

    frozenId: (id) => send({ id: id || crypto.randomUUID() }),

    letThrough: () => coded(`${url}/a`, { headers: auth, redirect: "manual" }),
    async token() {
      const token = await field("token");
      if (typeof token === "string") await post({}, { token });
    },
    plainError: raiseCode,
    offline: () => 1,

    suffix: (id) => get(`/a/${id}.json`),
    inner: (id) => (id === ".." ? undefined : get(`/a/${id}/b`)),
    tags: (tags) => get(`/a?${tags.map((tag) => `t=${tag}`).join("&")}`),
    cut: (id) => get(`/a/${id}`),
    second: (id) => post({}).then(() => get(`/a/${id}.json`)),
  };
}
export const handlers = {
  handled: (client, input) => client.handled(input.fields),
  checked_options: (_, input) => void Object.keys(input.options),
  two_steps: (client, input) => client.cursor().then(() => client.offline(input.options)),
};
"""
OK = {"response": {}}
# Each case, with the change that shows its drift and the place where it shows.
DRIFTING = [
    ({"name": "short_text", "args": ["a"], **OK}, '"😀"', "/wire/0/body/n"),
    ({"name": "duration", "args": [10], **OK}, "0", "/wire/0/body/duration"),
    ({"name": "dropped_key", **OK}, "status 503", "/wire/1/headers/key"),
    ({"name": "random_default", "args": ["id-12"], **OK}, '""', "/wire/0/body/id"),
    ({"name": "middle", "args": ["Ada", "x@y.test"], **OK}, "null", "/wire/0/body/name"),
    ({"name": "no_options", "input": {"reason": "why"}, **OK}, "left out", "/wire/0/headers/content-type"),
    ({"name": "mode", "args": ["slow", 3], **OK}, "0", "/wire/0/body/limit"),
    ({"name": "empty_header", "args": ["t-1"], **OK}, '""', "/wire/0/headers/trace"),
    ({"name": "error_code", **OK}, "status 400 with an error code", "/error/code"),
    ({"name": "events", "replies": [{"chunks": ['{"n":2}\n']}]}, "event 1, n: 0", "/result/0"),
    ({"name": "cursor", "response": {"next_cursor": None}}, '"cursor_2"', "/wire/1"),
    ({"name": "frozen_id", "args": ["id-12"], **OK}, '""', "/wire/0/body/id"),
    ({"name": "late", "args": [3]}, "0", "/wire/0"),
    ({"name": "late_in_one", "args": [3], **OK}, "0", "/wire/0/sent"),
    ({"name": "handled", "input": {"fields": {"x": 1}}}, "with the keys a_b, aB", "/result/0"),
]
HEALTHY = [
    {"name": "token", "replies": [{"body": {"token": "tok-1"}}, {}]},
    {"name": "let_through", **OK},
    {"name": "plain_error", **OK},
    {"name": "offline"},
    {"name": "two_steps", "input": {"options": {"fast": True}}, **OK},
    {"name": "checked_options", "input": {"options": {"fast": True}}},
]
UNENCODED = [
    ({"name": "suffix", "args": ["id7"], **OK}, "path segment"),
    ({"name": "inner", "args": ["id7"], **OK}, "path segment"),
    ({"name": "tags", "args": [["p7", "q7"]], **OK}, "query value"),
    ({"name": "cut", "args": ["id7"], **OK}, "path segment"),
    ({"name": "second", "args": ["id7"], "replies": [{}, {}]}, "path segment"),
]


@pytest.fixture(scope="module")
def run(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    project.write("parity.toml", (project.folder / "parity.toml").read_text() + 'input_keys = "camel"')
    project.write("node_modules/coded/index.mjs", CODED)
    lookalike = {"name": "fast", "call": "mode", "args": ["fast", 3], **OK}
    project.contract(lookalike, *HEALTHY, *(row[0] for row in (*DRIFTING, *UNENCODED)))
    return project.parity("fuzz", "-v", "--json", "out.json", report="out.json")


@pytest.mark.parametrize(("case", "change", "at"), DRIFTING, ids=[row[0]["name"] for row in DRIFTING])
def test_the_drift_is_found(run, case, change, at):
    findings = [each for each in run.report["findings"] if each["call"] == case["name"]]
    assert ([change], at) in [([one["value"] for one in each["changes"]], each["at"]) for each in findings]


@pytest.mark.parametrize("name", [case["name"] for case in HEALTHY])
def test_there_is_no_finding(run, name):
    assert [each for each in run.report["findings"] if name in each["calls"]] == []


@pytest.mark.parametrize(("case", "what"), UNENCODED, ids=[row[0]["name"] for row in UNENCODED])
def test_an_unencoded_argument_is_warned_of(run, case, what):
    messages = {each["message"] for each in run.report["warnings"] if each["call"] == case["name"]}
    assert messages == {f"the argument escapes its {what}"}


def test_a_warning_stands_beside_a_finding_for_the_same_value(run):
    for section in ("findings", "warnings"):
        values = [each["changes"][0]["value"] for each in run.report[section] if each["call"] == "cut"]
        assert '"a/b?c#d"' in values


def test_a_random_value_is_not_printed(run):
    assert '/wire/1/headers/key\n    python  (absent)\n    node    {"$any": true}\n' in run.out
