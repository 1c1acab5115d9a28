"""One slip is one cause wherever it shows, and two slips are two."""

import itertools

import pytest

from sdk_parity.judge.causes import accepted_of, cause_id, causes_of
from sdk_parity.judge.verdicts import NOT_RECORDED
from sdk_parity.model.case import Case, Reply, Scope
from sdk_parity.model.values import ABSENT, Date, Matcher
from sdk_parity.model.verdict import CaseResult, Difference, Verdict

SCOPE = Scope("fixtures.json", (), lambda position: 1, {}, (), frozenset())
NOON = "2025-01-01T12:00:00Z"
GET = {"method": "GET"}

# For each slip: its summary, and the differences that it makes in each of several cases.
SLIPS = {
    "leaves / unescaped in a path": [
        [("/wire/0/path", "/app/a%2Fb", "/app/a/b")],
        [("/wire/2/path", "/u/x%3Fy/keys", "/u/x"), ("/wire/2/query/y~1keys", ABSENT, "")],
    ],
    "sends + for a space in a path": [[("/wire/0/path", "/app/a%20b", "/app/a+b")]],
    "has /v2 for /v1 in a path": [
        [("/wire/0/path", "/v1/a", "/v2/a")],
        [("/wire/1/path", "/v1/b/c", "/v2/b/c")],
    ],
    "has /user for /users in a path": [[("/wire/0/path", "/v1/users", "/v1/user")]],
    "adds a slash to a path": [[("/wire/0/path", "/a", "/a/")], [("/wire/0/path", "/b/c", "/b/c/")]],
    "leaves out the header x-tenant": [
        [("/wire/0/headers/x-tenant", "a", ABSENT)],
        [("/wire/1/headers/x-tenant", "b", ABSENT)],
    ],
    "leaves out the header x-version": [[("/wire/0/headers/x-version", "a", ABSENT)]],
    "has another value for the header x-version": [[("/wire/0/headers/x-version", "1", "2")]],
    "has null for absent fields in the result": [
        [("/result/a", ABSENT, None)],
        [("/result/0/b", ABSENT, None)],
    ],
    "has strings for dates in the result": [
        [("/result/created", Date.parse(NOON), NOON)],
        [("/result/data/0/updated", Date.parse(NOON), NOON)],
    ],
    "spells the same instant another way in the query": [[("/wire/0/query/at", NOON, NOON[:-1] + ".000Z")]],
    "has a time with no zone in the query": [[("/wire/0/query/at", NOON, NOON[:-1])]],
    "has another instant for the query field at": [[("/wire/0/query/at", NOON, NOON.replace("12", "13"))]],
    "spells booleans another way in the query": [
        [("/wire/0/query/a", "true", "True")],
        [("/wire/0/query/b", "false", "False")],
    ],
    "spells keys without underscores in the body": [
        [("/wire/0/body/a_b", 1, ABSENT), ("/wire/0/body/aB", ABSENT, 1)],
        [("/wire/0/body/x/c_d", 2, ABSENT), ("/wire/0/body/x/cD", ABSENT, 2)],
    ],
    "gives up sooner after a 5xx": [
        [("/wire/1", GET, ABSENT), ("/error", ABSENT, {"type": "ApiError", "message": "503"})],
        [("/wire/1", GET, ABSENT), ("/wire/2", GET, ABSENT)],
    ],
    "raises TypeError": [
        [("/wire/0", GET, ABSENT), ("/error", ABSENT, {"type": "TypeError", "message": "no"})]
    ],
}


def result(name, **verdicts):
    replies = (Reply(503, repeat=2), Reply())
    return CaseResult(Case(name, SCOPE, 0, name, {}, [], None, False, replies, None, {}), verdicts)


def failing(differences):
    return Verdict("fail", "", tuple(Difference(*each) for each in differences))


def results_of(slip):
    return [
        result(f"{slip} {n}", python=Verdict("pass"), node=failing(each))
        for n, each in enumerate(SLIPS[slip])
    ]


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_one_cause_with_an_id_that_needs_no_other_case(slip):
    results = results_of(slip)
    (cause,) = causes_of(results)
    assert (cause.summary, cause.sdks, len(cause.cases)) == (f"node {slip}", ("node",), len(results))
    for each in results:
        assert {cause_id(each, "node", one) for one in each.verdicts["node"].differences} == {cause.id}


def test_no_two_slips_are_one_cause():
    assert len(causes_of(itertools.chain(*map(results_of, SLIPS)))) == len(SLIPS)


def test_stored_ids_keep_their_spelling():
    assert causes_of(results_of("leaves / unescaped in a path"))[0].id == "path-escaping-f04384"


def test_the_same_slip_in_another_sdk_is_another_cause():
    slip, fine = failing([("/result/a", 1, 2)]), Verdict("pass")
    causes = causes_of([result("a", python=slip, node=fine), result("b", python=fine, node=slip)])
    assert [each.sdks for each in causes] == [("python",), ("node",)]


def test_sdks_that_only_have_to_agree_share_one_cause():
    python, node = (failing([("/result/a", Matcher("$agree", True), value)]) for value in (1, "1"))
    (cause,) = causes_of([result("a", python=python, node=node)])
    assert cause.summary == "python and node disagree: node has a string for a number in the result"


def test_a_verdict_with_only_a_message_is_a_cause():
    crash, new = Verdict("error", "crashed: the runner exited"), Verdict("fail", NOT_RECORDED)
    stale = failing([("/result/a", 1, 2)])._replace(message='"known" matches nothing', stale=("/result/b",))
    results = [
        result(name, node=verdict)
        for name, verdict in zip("abcde", (crash, crash, new, new, stale), strict=True)
    ]
    assert [(each.id[:-7], each.cases) for each in causes_of(results)] == [
        ("crash", ("a", "b")),
        ("not-recorded", ("c", "d")),
        ("stale-known", ("e",)),
        ("wrong-a", ("e",)),
    ]


def test_a_cause_keeps_its_id_once_it_is_accepted():
    difference = Difference("/result/a", 1, 2, reason="old")
    (red,) = causes_of([result("a", node=Verdict("fail", "", (difference,)))])
    (accepted,) = accepted_of([result("a", node=Verdict("known", "old", (), (difference,)))])
    assert (accepted.id, accepted.reason) == (red.id, "old")
