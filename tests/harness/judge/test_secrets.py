"""A credential that is not one of the contract's fakes is in no report."""

import base64
import json
import re

import pytest

from sdk_parity.judge.secrets import Secrets, is_credential

PYTHON = """
import base64, httpx

def leak(key, input):
    print("sending", key + "-python", "and password=hunter2-printed")
    basic = base64.b64encode(b"user:" + key.encode()).decode()
    headers = {"authorization": f"Bearer {key}-python", "cookie": f"sid={key}-jar", "proxy-authorization": f"Basic {basic}"}
    httpx.post("http://api.test/v1/a", params={"api_key": key}, headers=headers, json={"auth": {"client_secret": "abc"}})
    raise ValueError(f"rejected {key}-python")

client = lambda config: "REAL" + "KEY123"
handlers = {"leak": leak, "fake": lambda *_: {"api_key": "Bearer fake-key", "max_tokens": "many"}}
"""
NODE = """
export const client = () => "REAL" + "KEY123";
export const handlers = {
  async leak(key) {
    await fetch("http://api.test/v1/a", { method: "POST", headers: { authorization: `Bearer ${key}-node` } });
    return { accessToken: `${key}-result` };
  },
  fake: () => null,
};
"""


def test_secrets_are_masked_everywhere_and_still_differ(project, transport):
    project.sdks(python=PYTHON, node=NODE, settings=transport)
    wire = {"method": "POST", "path": "/a", "headers": {"authorization": "Bearer fake-key"}}
    project.contract(
        {"name": "leak", "response": {}, "expect": {"wire": wire}}, {"name": "fake", "expect": {}}
    )
    run = project.check("-v")
    everything = run.out + run.err + json.dumps(run.report)
    for secret in ("REALKEY123", "hunter2", '"abc"', "dXNlcjpSRUFMS0VZMTIz"):
        assert secret not in everything
    assert len(set(re.findall(r"^    \w+ +Bearer (<secret:\w+>)", run.out, re.MULTILINE))) == 2
    assert '{"api_key": "Bearer fake-key", "max_tokens": "many"}' in run.out


def test_the_output_of_an_adapter_that_does_not_load_is_masked(project):
    project.sdks(
        python="import os\nraise ValueError(os.environ['ACME_TOKEN'])",
        settings="env = { ACME_TOKEN = 'REALKEY123' }",
    )
    project.contract({"name": "a"})
    assert "ValueError: <secret:" in project.check().err


@pytest.mark.parametrize(
    "name", ["Authorization", "x-api-key", "apiKey", "X-Auth-Token", "client_secret", "password"]
)
def test_names_of_credentials(name):
    assert is_credential(name)


@pytest.mark.parametrize(
    "name", ["max_tokens", "idempotency-key", "next_page_token", "token_basis", "key", "author"]
)
def test_names_of_other_things(name):
    assert not is_credential(name)


HIDDEN = """
import base64, os, httpx

KEY = "REAL" + "KEY123" + "abcdefgh"
http = httpx.Client(base_url="http://api.test/v1")
def post(**options): http.post("/a", **options)
def dotenv(file, line): return open(file).readlines()[line].split("=")[1].split()[0].strip('"')
def fail(message): post(); raise ValueError(message)

client, handlers = dict, {"run": lambda _, input, code: eval(code)}
"""
PLACES = [
    "post(files={'api_key': (None, KEY, 'text/plain')})",
    "post(files={'credentials': ('c.json', KEY.encode())})",
    "post(files={'private_key': ('k.der', b'\\xff' + KEY.encode())})",
    "post(json={'api_keys': {'acme': KEY}})",
    "post(json={'auth': {'user': 'ann', 'pass': KEY}})",
    "post(json={'secrets': [{'name': 'db', 'value': KEY}]})",
    "post(json={'password_confirmation': KEY})",
    "post(json={'secretValue': KEY})",
    "post(json={'key': 'sk_live_' + KEY})",
    "post(params={'key': KEY})",
    "post(params={'key': KEY}) or {KEY: 1}",
    "post(content=f'<a><w:Password Type=\"text\">{KEY}</w:Password></a>')",
    "post(content=b'\\xffpassword=' + KEY.encode())",
    "post(headers={'x-a': os.environ['ACME_API_KEY']})",
    "post(headers={'x-a': base64.b64encode(os.environ['ACME_API_KEY'].encode())})",
    "post() or f'https://bob:{KEY}@api.test/'",
    "fail(f'cannot reach https://api.test/a?b=1&key={KEY}')",
    "fail(f'Incorrect API key provided: {KEY}.')",
    "post() or print('api key:', KEY)",
    "post() or print({'api_keys': {'acme': KEY}, 'secrets': [KEY + '2']})",
    "post(headers={'x-acme': 'sk-live-' + KEY})",
    "post(headers={'x-rapidapi-key': KEY + '9f8e7d6c'})",
    "post(headers={'x-acme': KEY + 'q7Zp2Lx9Vb4Nm8Rt'})",
    "post(json={'note': f'use acme_live_{KEY} here'})",
    "post(json={'ghp_' + KEY: 1})",
    "http.post('/bot/sk_' + KEY) and None",
    "post(json={'who': dotenv('.env', 0)})",
    "post(params={'who': dotenv('.env', 1)})",
    "http.post('/bot' + dotenv('.env.local', 0)) and None",
]
# What the SDK makes up here is in no contract, and is no credential.
ORDINARY = [
    "post(json={'key': 'photos/' + 'a1' * 12, 'pass': 'first'.upper()})",
    "post(params={'key': 'created' + '_at'})",
    "post(json={'auth': {'type': 'pass' + 'word', 'user': 'ann' * 2}})",
    "post() or 'missing api key: ' + 'provide' + ' one'",
    "post(headers={'x-sum': 'a1' * 32, 'idempotency-key': 'a1Bc' * 10}, json={'pk_customer_order_lines': 1})",
    "post(json={'model': dotenv('.env', 2)})",
    "post() or 1",
]


def twins(project, codes, **more):
    project.write("adapter.py", HIDDEN)
    project.write(
        ".env", 'export PASSWORD="REALKEY123!"\nACME=REALKEY123x9y8z7w6 # live\nMODEL=large-3-5-20300102'
    )
    project.write(".env.local", "BOT_TOKEN=42:REALKEY123")
    env = 'env = { ACME_API_KEY = "REALKEY123-env", CACHE_KEY = "result" }'
    project.write("parity.toml", "".join(f'[sdk.{name}]\nadapter = "adapter.py"\n{env}\n' for name in "ab"))
    calls = ({"name": str(n), "call": "run", "args": [code], "response": 1} for n, code in enumerate(codes))
    return project.contract(*(call | more for call in calls))


def readable(text):
    """With whatever base64 in it stands for."""
    runs = re.findall(r"[A-Za-z0-9+/]{12,}", text)
    return text + "".join(base64.b64decode(run[: len(run) // 4 * 4]).decode("latin-1") for run in runs)


def test_a_secret_in_any_of_its_places_is_neither_shown_nor_recorded(project):
    twins(project, PLACES, expect={"wire": {"method": "PUT", "path": "/a"}})
    run = project.check("-v", "--junit", "junit.xml", "--html", "report.html")
    reports = [
        (project.folder / name).read_text("utf-8") for name in ("junit.xml", "report.html", "report.json")
    ]
    assert (run.code, len(run.statuses)) == (1, len(PLACES))
    assert "REALKEY123" not in readable("\n".join([run.out, *reports]))
    path = twins(project, PLACES)
    run = project.parity("record")
    assert [run.code, project.check().code] == [0, 0], run.out
    assert "REALKEY123" not in readable(run.out + path.read_text())


def test_ordinary_data_is_recorded_as_it_is_beside_a_key_in_the_environment(project):
    path = twins(project, ORDINARY)
    run = project.parity("record")
    assert run.code == 0, run.out
    assert "$agree" not in path.read_text()


def test_cookies_that_the_contract_sets_are_fakes(project):
    replies = [{"headers": {"set-cookie": ["a=1", "sid=YQ==; Path=/; HttpOnly"]}, "repeat": 2}]
    twins(project, [])
    project.contract(
        {"name": "a", "call": "run", "args": ["post() or post()"], "replies": replies, "expect": {}}
    )
    out = project.check("-v").out
    assert "a=1; sid=YQ==" in out
    assert "<secret:" not in out


def test_a_word_cut_from_the_contract_s_text_is_no_secret():
    secrets = Secrets({"link": "<http://api.test/a?scroll_token=q7Zp2Lx9Vb4Nm8Rt%3D>; rel=next"})
    assert secrets.find({"query": {"scroll_token": "q7Zp2Lx9Vb4Nm8Rt="}}) == set()
    assert secrets.find({"query": {"scroll_token": "w3Yk5Jd1Hs6Gc0Fa="}}) == {"w3Yk5Jd1Hs6Gc0Fa="}


def test_a_new_id_under_a_name_like_a_key_s_keeps_its_shape(project):
    path = twins(project, ["post(headers={'x-request-key': str(__import__('uuid').uuid4())})"])
    assert project.parity("record").code == 0
    assert "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}" in path.read_text()
