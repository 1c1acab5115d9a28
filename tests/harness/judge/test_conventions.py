"""A convention relaxes a spelling, and never a value."""

import pytest

from sdk_parity.judge.conventions import conventional, is_idiom
from sdk_parity.model.observation import Origin, Raised
from sdk_parity.model.sdk import PLAIN, Conventions
from sdk_parity.model.values import ABSENT, Date
from sdk_parity.model.verdict import Difference

ALL = Conventions(True, True, True, {"alt": "json"}, "code", {"AcmeException": "ApiError"})
NOON = "2030-01-02T12:00:00+00:00"


@pytest.mark.parametrize(
    ("at", "expected", "actual", "is_excused"),
    [
        ("/result/at", Date.parse(NOON), "2030-01-02T13:00:00+01:00", True),
        ("/result/at", Date.parse(NOON), "2030-01-02T12:00:01Z", False),
        ("/result/at", NOON, "2030-01-02T12:00:00Z", False),
        ("/wire/0/query/at", NOON, "2030-01-02T12:00:00.000Z", True),
        ("/wire/0/query/at", NOON, "2030-01-02T12:00:00", False),
        ("/wire/0/body/at", "2030-01-02", "2030-01-02T00:00:00Z", False),
        ("/result/count", ABSENT, 0, True),
        ("/result/count", None, False, True),
        ("/result/count", 1, 0, False),
        ("/wire/0/body/count", ABSENT, 0, False),
        ("/wire/0/query/alt", ABSENT, "json", True),
        ("/wire/0/query/alt", ABSENT, "media", False),
    ],
)
def test_idiom(at, expected, actual, is_excused):
    assert is_idiom(ALL, Difference(at, expected, actual)) is is_excused
    assert not is_idiom(PLAIN, Difference(at, expected, actual))


def test_an_error_gets_the_names_of_the_contract():
    error = conventional(Raised(["AcmeException", "Error"], 1, Origin.SDK, "no", {"code": 404}, ""), ALL)
    assert (error.types, error.fields) == (["ApiError", "Error"], {"status": 404})
