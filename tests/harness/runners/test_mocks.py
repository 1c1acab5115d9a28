"""What an SDK can see of a reply is the same from a mock as from the socket."""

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
