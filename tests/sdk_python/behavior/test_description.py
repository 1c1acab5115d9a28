"""The TypeScript SDK's tests read the same probes, so passing both means that the two agree."""

import json
from pathlib import Path

import pytest

from cave_sdk.behavior._description import Description, Violation
from cave_sdk.behavior._documents import parse_document
from cave_sdk.behavior._errors import BehaviorInputError, DescriptionError
from cave_sdk.behavior._values import MISSING, same

PROBES = json.loads(Path(__file__).with_name("awkward.json").read_text())
AT = "#/components/schemas/S"


def operation(schema, openapi="3.1.0"):
    body = {"required": True, "content": {"application/json": {"schema": {"$ref": AT}}}}
    paths = {"/": {"post": {"operationId": "x", "requestBody": body, "responses": {"200": body}}}}
    return Description(
        {"openapi": openapi, "components": {"schemas": {"S": schema}}, "paths": paths}
    ).operation("x")


@pytest.mark.parametrize("probe", PROBES["schemas"], ids=lambda probe: probe["name"])
def test_awkward_schema(probe):
    subject = operation(probe["schema"], probe["openapi"])
    for text in probe["valid"]:
        assert subject.check(200, "application/json", text.encode()).violation is None
    for text, place in probe["invalid"].items():
        assert subject.check(200, "application/json", text.encode()).violation == Violation(
            "schema", AT + place
        )
    for text in probe.get("not_json", []):
        assert subject.check(200, "application/json", text.encode()).violation.kind == "json"
    assert [subject.build({}, MISSING, False, seed).body.decode() for seed in range(3)] == probe["generated"]


@pytest.mark.parametrize("probe", PROBES["refused"])
def test_refused_schema(probe):
    with pytest.raises(BehaviorInputError) as caught:
        operation(probe["schema"]).build({}, MISSING, False, 0)
    assert str(caught.value) == probe["message"]


@pytest.mark.parametrize("probe", PROBES["documents"])
def test_document(probe):
    assert same(parse_document(probe["text"].encode(), "description", yaml=True), probe["value"])


@pytest.mark.parametrize("probe", PROBES["unreadable"])
def test_unreadable_document(probe):
    with pytest.raises(DescriptionError) as caught:
        Description(probe["text"])
    assert str(caught.value) == probe["message"]
