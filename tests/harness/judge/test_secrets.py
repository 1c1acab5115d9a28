"""A credential that is not one of the contract's fakes is in no report."""

import json
import re

import pytest

from sdk_parity.judge.secrets import is_credential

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
