"""What an SDK can see of a reply is the same from a mock as from the socket."""

import pytest

PYTHON = """
import httpx
client = lambda config: httpx.Client(base_url=config["base_url"])
handlers = {"read": lambda http, input: [http.get("/a").text, http.get("/a").url.path, dict(http.cookies)]}
"""
NODE = """
const fails = (promise) => promise.then(() => "resolved", (error) => error.name);
export const client = (config) => () => fetch(config.base_url + "/a");
export const handlers = {
  async read(get) {
    const [first, second] = [await get(), await get()];
    const copy = second.clone();
    const before = [first instanceof Response, first.url, first.statusText, first.bodyUsed];
    const once = [await first.json(), first.bodyUsed, await fails(first.text()), await fails(first.blob())];
    const streamed = await new Response(second.body).text();
    return [...before, ...once, streamed, second.bodyUsed, (await copy.arrayBuffer()).byteLength, copy.url];
  },
};
"""
GET = {"method": "GET", "path": "/a"}
URL = "http://api.test/v1/a"


def test_a_fetch_response(project, transport):
    project.sdks(node=NODE, settings=transport)
    result = [True, URL, "OK", False, ["é"], True, "TypeError", "TypeError", '["é"]', True, 9, URL]
    replies = [{"text": '\ufeff["é"]', "repeat": 2}]
    project.contract({"name": "read", "replies": replies, "expect": {"wire": [GET, GET], "result": result}})
    run = project.check()
    assert run.code == 0, run.out


def test_httpx_keeps_cookies(project, transport):
    project.sdks(python=PYTHON, settings=transport)
    replies = [{"text": "é", "headers": {"Set-Cookie": "a=b"}}, {}]
    expect = {"wire": [GET, GET | {"headers": {"cookie": "a=b"}}], "result": ["é", "/v1/a", {"a": "b"}]}
    project.contract({"name": "read", "replies": replies, "expect": expect})
    run = project.check()
    assert run.code == 0, run.out


FAULTY_PYTHON = """
import httpx
URL = "http://api.test/v1/a"

def leak(*_):
    http = httpx.Client(limits=httpx.Limits(max_connections=1), timeout=httpx.Timeout(5, pool=0.05))
    http.send(http.build_request("GET", URL), stream=True)
    return http.get(URL).json()

client = dict
handlers = {"leak": leak, "no time": lambda *_: httpx.get(URL, timeout=0).json()}
"""
FAULTY_NODE = """
const URL = "http://api.test/v1/a";
const DISPATCHER = Symbol.for("undici.globalDispatcher.1");
async function aborted() {
  const controller = new AbortController();
  const reply = await fetch(URL, { signal: controller.signal });
  controller.abort();
  return reply;
}
export const client = () => ({});
export const handlers = {
  "abort, then read": async () => (await aborted()).json(),
  "abort, then stream": async () => new Response((await aborted()).body).json(),
  "change a header": async () => (await fetch(URL)).headers.set("a", "b") ?? 1,
  async dispatcher() {
    const slots = [DISPATCHER, Symbol.for("undici.globalDispatcher.2")].filter((name) => globalThis[name]);
    const own = slots.map((name) => globalThis[name]);
    for (const name of slots) globalThis[name] = { dispatch() { throw new Error("blocked"); } };
    try {
      return await (await fetch(URL)).json();
    } finally {
      slots.forEach((name, at) => { globalThis[name] = own[at]; });
    }
  },
};
"""


@pytest.mark.parametrize(
    ("sdk", "names"),
    [
        ({"python": FAULTY_PYTHON}, ["leak", "no time"]),
        ({"node": FAULTY_NODE}, ["abort, then read", "abort, then stream", "change a header", "dispatcher"]),
    ],
    ids=["python", "node"],
)
def test_what_the_real_library_would_refuse_is_red(project, transport, sdk, names):
    project.sdks(**sdk, settings=transport)
    counts = {name: 2 if name == "leak" else 1 for name in names}
    project.contract(
        *(
            {
                "name": name,
                "replies": [{"body": 1, "repeat": count}],
                "expect": {"wire": [GET] * count, "result": 1},
            }
            for name, count in counts.items()
        )
    )
    run = project.check()
    assert [name for name in names if "/error" in run.places(name, *sdk)] == names, run.out
