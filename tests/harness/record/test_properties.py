"""For generated cases: what `record` writes, `check` passes, and a changed argument fails."""

import json

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

SDK = """
import httpx

def send(config, kind, value):
    httpx.post(config["base_url"] + "/a", **{kind: value})
    return value

client = dict
handlers = {"send": lambda config, input, kind, value: send(config, kind, value)}
"""
WORDS = ["$any", "$literal", "$include", "$bytes", "$contains", "$regex", "userId", "user_id", "a/b", "0", ""]
TEXT = st.sampled_from(WORDS) | st.text(max_size=6)
LEAVES = st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | st.floats(-1e30, 1e30) | TEXT
VALUES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=2), max_leaves=6
)
FIELDS = st.dictionaries(TEXT, TEXT | st.lists(TEXT, min_size=2, max_size=2), min_size=1, max_size=2)
CALLS = (
    st.tuples(st.just("json"), VALUES)
    | st.tuples(st.sampled_from(["data", "params"]), FIELDS)
    | st.tuples(st.just("content"), TEXT | VALUES.map(json.dumps))
    | st.tuples(st.just("files"), st.dictionaries(TEXT, TEXT, min_size=1, max_size=2))
)


def generated():
    calls = []

    @settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=300,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(CALLS)
    def collect(call):
        calls.append(call)

    collect()
    return calls


def test_check_passes_what_record_wrote_and_nothing_else(project):
    project.write("adapter.py", SDK)
    project.write("parity.toml", '[sdk.a]\nadapter = "adapter.py"\n[sdk.b]\nadapter = "adapter.py"\n')
    cases = [
        {"name": str(index), "call": "send", "args": [kind, {"$literal": value}], "response": 1}
        for index, (kind, value) in enumerate(generated())
    ]
    path = project.contract(*cases)
    run = project.parity("record")
    assert run.code == 0, run.out[-3000:] + run.err
    recorded = json.loads(path.read_bytes())["operations"]
    assert [{key: case[key] for key in case if key != "expect"} for case in recorded] == cases
    changed = [
        case | {"name": f"changed {case['name']}", "args": ["json", "other value"]} for case in recorded
    ]
    project.contract(*recorded, *changed)
    run = project.check("--sdk", "a")
    assert [each["a"] for each in run.statuses.values()] == ["pass"] * len(cases) + ["fail"] * len(cases)
    for case in changed:
        assert {at.split("/")[1] for at in run.places(case["name"], "a")} == {"wire", "result"}
