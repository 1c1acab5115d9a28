"""The matcher for an id."""

from sdk_parity.judge.compare import accepts
from sdk_parity.record.patterns import text_matcher


def test_base64_is_one_shape_though_one_sdk_shows_none_of_its_signs():
    matcher = text_matcher([["aB3dEw==", "Zy9xWg=="], ["a+3dEw==", "Zy9x/g=="]], "n", header=False)
    assert accepts(matcher, "Q/+dEA==")
    assert not accepts(matcher, "undefined")
