import pytest

from sdk_parity.fuzz.ids import exchanges_without_ids
from sdk_parity.model.values import written

FIRST = {"wire": [{"path": "/a1"}], "error": {"type": "Refused"}}


def test_what_another_turn_changes_is_an_id():
    shown = exchanges_without_ids({"node": FIRST}, {"node": FIRST | {"wire": [{"path": "/b2"}]}})
    assert written(shown) == {"node": FIRST | {"wire": [{"path": {"$any": True}}]}}


@pytest.mark.parametrize(
    "second",
    [FIRST | {"wire": []}, FIRST | {"error": {"type": "Lost"}}, {"wire": FIRST["wire"], "result": 1}],
    ids=["fewer requests", "another error", "no error"],
)
def test_an_exchange_keeps_its_requests_and_its_ending(second):
    assert exchanges_without_ids({"node": FIRST}, {"node": second}) == {"node": FIRST}
