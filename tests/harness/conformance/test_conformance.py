"""Every runner passes one contract.

A language joins with a folder: the twin of python/sdk.py, and a parity.toml whose SDK has the folder's name.
Its lacks.toml may name cases that the language cannot express, each with the reason.
A case with no `expect` is one that no contract can accept, so what the runner saw in it is checked here.
"""

import json
import os
import shutil
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

from sdk_parity.contract.config import load_config
from sdk_parity.gate import open_gate
from sdk_parity.model.dump import Instance

HERE = Path(__file__).parent
FOLDERS = sorted(path.parent for path in HERE.glob("*/parity.toml"))
OPERATIONS = json.loads((HERE / "fixtures.json").read_text("utf-8"))["operations"]
ORIGINS = {
    "an_error_of_the_sdk": ("sdk", 2),
    "a_built_in_error_on_purpose": ("sdk", 0),
    "an_error_of_a_library": ("library", 0),
    "a_breakdown": ("language", 0),
    "refused_arguments": ("signature", 0),
}
PROBLEMS = {
    "a_missing_method": (
        "missing",
        'no handler and no public method "notes.crate"; the nearest to "crate" is "create"',
    ),
    "a_private_method": ("missing", 'no handler and no public method "_secret"'),
    "no_time_out": ("hang", "waits for ever on a reply that never comes"),
}


class Run(NamedTuple):
    verdicts: dict
    seen: dict
    lacks: dict
    rolls: list

    def observation(self, name):
        if name in self.lacks:
            pytest.skip(self.lacks[name])
        return self.seen[name]


@pytest.fixture(scope="module", params=FOLDERS, ids=lambda folder: folder.name)
def run(request):
    folder, sdk = request.param, request.param.name
    (settings,) = load_config(folder / "parity.toml").sdks
    program = (settings.launcher or settings.language.interpreter)[0]
    if shutil.which(program) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"`{program}` is not on PATH")
    lacks = tomllib.loads(path.read_text("utf-8")) if (path := folder / "lacks.toml").exists() else {}
    with open_gate(folder / "parity.toml") as gate:
        cases = {case.name: case for case in gate.contract.cases}
        results = gate.verdicts([case for case in cases.values() if case.expect], exchanges=True)
        seen = {case.name: observed[sdk] for case, observed in gate.pool.run(cases.values())}
        roll = cases["a_random_number"]
        turns = [roll, roll, roll._replace(turn=1), roll._replace(draw=0), roll._replace(draw=1, rounds=2)]
        rolls = [[each.result for each in observed[sdk].outcomes] for _, observed in gate.pool.run(turns)]
        assert gate.pool.finish() == set()
    return Run({each.case.name: each.verdicts[sdk] for each in results}, seen, lacks, rolls)


@pytest.mark.parametrize("name", [each["name"] for each in OPERATIONS if "expect" in each])
def test_the_contract_holds(run, name):
    run.observation(name)
    verdict = run.verdicts[name]
    assert (verdict.status, list(verdict.differences)) == ("pass", []), verdict


def test_each_case_with_no_expectation_is_checked_here():
    assert {each["name"] for each in OPERATIONS if "expect" not in each} <= {*ORIGINS, *PROBLEMS}


@pytest.mark.parametrize("name", ORIGINS)
def test_an_error_has_its_origin_and_its_own_classes(run, name):
    error = run.observation(name).error
    assert (error.origin, error.own) == ORIGINS[name]


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_call_that_cannot_be_made_or_ended_is_a_problem(run, name):
    assert run.observation(name).problem == PROBLEMS[name]


def test_a_stream_is_told_from_a_list(run):
    stream = run.observation("a_stream").outcomes[0].result
    assert isinstance(stream, Instance)
    assert stream.stream
    assert run.observation("another_spelling").outcomes[0].result == ["a"]


def test_random_numbers_are_the_harnesss_choice(run):
    first, again, other_turn, lowest, highest = run.rolls
    assert first == again != other_turn
    assert (lowest, highest) == ([0], [999_999, 999_999])
    assert run.observation("a_random_number").drew
    assert not run.observation("a_new_id").drew


def test_each_request_knows_its_reply(run):
    assert [each.reply for each in run.observation("waits").requests] == [0, 1, 2]
    assert [each.reply for each in run.observation("replies_by_request").requests] == [1, 0]
