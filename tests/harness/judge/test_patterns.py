from sdk_parity.judge.compare import Comparison
from sdk_parity.judge.patterns import TOO_SLOW
from sdk_parity.model.values import Matcher


def notes(pattern, text):
    comparison = Comparison()
    comparison.compare(Matcher("$regex", pattern), text, "/result")
    return [each.note for each in comparison.differences]


def test_a_pattern_that_backtracks_without_end_is_a_difference_that_says_so():
    assert notes(r"(a|aa)+", "a" * 80 + "!") == [TOO_SLOW]
    assert notes(r"(a|aa)+", "a" * 90 + "!") == [TOO_SLOW]
    assert notes(r"(a|aa)+", "aaa") == []
    assert notes(r"(a|aa)+", "b") == [""]
