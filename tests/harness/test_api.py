"""The commands as functions."""

import subprocess
import sys

import pytest

from sdk_parity import api


def test_the_export_list():
    assert {name: getattr(api, name).__name__ for name in api.__all__ if name != "ABSENT"} == {
        name: name
        for name in (
            *("check", "record", "fuzz", "surface", "init", "SetupError", "accept", "Acceptance"),
            *("CheckResult", "CaseResult", "Verdict", "Difference", "RecordResult", "FuzzResult", "Survey"),
        )
    }


def test_the_package_imports_nothing():
    code = "import sys; old = set(sys.modules); import sdk_parity; print(set(sys.modules) - old)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'sdk_parity'}\n"


def test_init_leads_to_a_green_check(tmp_path):
    config = tmp_path / "parity" / "parity.toml"
    assert config in api.init(tmp_path)
    assert api.check(config).ok
    with pytest.raises(api.SetupError, match="already exist"):
        api.init(tmp_path)


def test_the_jobs_on_one_pair(project, capfd):
    project.toy()
    project.contract({"name": "echo", "args": [1]})
    config = project.folder / "parity.toml"
    assert not api.check(config).ok
    assert api.record(str(config)).ok
    assert api.check(config, sdks=["node"], names=["ec*"]).cases[0].verdicts == {"node": api.Verdict("pass")}
    assert not api.surface(config).ok
    assert api.fuzz(config).tried > 0
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("option", [{"names": "a*"}, {"timeout": 0}, {"shard": (0, 2)}])
def test_a_bad_option_is_named(option):
    with pytest.raises(api.SetupError, match=f"^{next(iter(option))} "):
        api.check(**option)
