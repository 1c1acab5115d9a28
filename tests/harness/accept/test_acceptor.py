"""`parity accept` makes today's drift green, and no other."""

import json

import pytest

PYTHON = """
import datetime, os, random, time, uuid
import httpx

class ApiError(Exception): pass

def send(path="/a", **options):
    headers = {"user-agent": "acme-python", "acme-version": "2", **options.pop("headers", {})}
    return httpx.get("http://api.test/v1" + path, headers=headers, **options)

class Sdk:
    def path(self): send("/a%2Fb")
    def date(self): return {"at": datetime.datetime(2030, 1, 2, tzinfo=datetime.UTC), "note": None}
    def since(self, start): send(params={"start": start.isoformat()})
    def status(self):
        error = ApiError("no")
        error.status_code = send().status_code
        raise error
    def version(self): send(headers={"acme-version": "3"})
    def retry(self): send(headers={"idempotency-key": str(uuid.uuid4())})
    def pause(self): send() and time.sleep(2)
    def jitter(self): send() and (time.sleep(random.random()) or send()) and None
    def broken(self): return send().json()["missing"]
    def only_here(self): send()
    def crash(self): os._exit(3)

client = lambda config: Sdk()
"""
NODE = """
class ApiError extends Error {}
const { PATH_SENT = "/a/b", DAY = "02", VERSION = "2" } = process.env;
const send = async (path = "/a", headers = {}) =>
  (await fetch(`http://api.test/v1${path}`, { headers: { "user-agent": "acme-node", "acme-version": "2", ...headers } })).status;
const keyed = (key) => send("/a", { "idempotency-key": key });

export const client = () => ({
  path: async () => void (await send(PATH_SENT)),
  date: () => ({ at: `2030-01-${DAY}T00:00:00.000Z` }),
  since: async (start) => void (await send(`/a?${new URLSearchParams({ start: start.toISOString() })}`)),
  async status() { throw Object.assign(new ApiError("no"), { code: await send() }); },
  version: async () => void (await send("/a", { "acme-version": VERSION })),
  async retry() { await keyed(crypto.randomUUID()); await keyed(crypto.randomUUID()); },
  pause: async () => void (await send()),
  async jitter() { await send(); await new Promise((resolve) => setTimeout(resolve, 500)); await send(); },
  broken: send,
  crash() {},
});
"""
ANSWERED = {"replies": [{"body": {}, "repeat": True}]}
OPERATIONS = [
    *({"name": name, **ANSWERED} for name in ("path", "version", "retry", "pause", "jitter", "broken")),
    {"name": "date"},
    {"name": "since", "args": [{"$date": "2030-01-02T03:04:05Z"}], **ANSWERED},
    {"name": "status", "replies": [{"status": 404}]},
]
FILES = ("fixtures.json", "parity.toml")


def operations(project):
    return {each["name"]: each for each in json.loads((project.folder / FILES[0]).read_bytes())["operations"]}


def contents(project):
    return [(project.folder / name).read_bytes() for name in FILES]


def set_variables(project, **variables):
    """Of the Node SDK, whose table is the last."""
    lines = "".join(f'env.{name} = "{value}"\n' for name, value in variables.items())
    config = project.folder / "parity.toml"
    config.write_text(config.read_text() + lines)


@pytest.fixture(scope="module")
def first(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE, top="# Our gate.")
    project.contract(*OPERATIONS)
    run = project.parity("accept", "check")
    assert run.code == 0, run.out + run.err
    return run, contents(project)


@pytest.fixture
def accepted(project, first):
    project.sdks(python=PYTHON, node=NODE)
    for name, content in zip(FILES, first[1], strict=True):
        (project.folder / name).write_bytes(content)
    return project


def test_it_is_green_and_a_second_accept_changes_nothing(accepted):
    before = contents(accepted)
    assert [accepted.check().code, accepted.parity("accept", "check").code] == [0, 0]
    assert contents(accepted) == before


def test_an_idiom_gets_one_line_and_no_pin(accepted, first):
    settings = (accepted.folder / "parity.toml").read_text()
    assert settings.startswith("# Our gate.")
    for line in (
        "dates_as_strings = true",
        "absent_is_null = true",
        "own_instant_format = true",
        'error_status = "code"',
    ):
        assert line in settings.partition("[sdk.node]")[2]
        assert f"[sdk.node] {line}" in first[0].out
    assert json.loads(first[1][0])["ignore_headers"] == ["user-agent"]
    assert not {name for name, each in operations(accepted).items() if "known" in each} & {
        "date",
        "since",
        "status",
    }


def test_the_first_sdk_gives_the_expectation_and_the_other_is_pinned(accepted):
    written = operations(accepted)
    assert written["path"]["expect"]["wire"]["path"] == "/a%2Fb"
    assert written["path"]["known"]["node"]["at"] == {"/wire/0/path": "/a/b"}
    assert written["version"]["known"]["node"]["at"] == {"/wire/0/headers/acme-version": "2"}
    assert written["pause"]["expect"]["also"] == {"/waits_ms/last": 2000}
    assert written["jitter"]["known"]["node"]["at"] == {"/waits_ms/0": 500}
    assert "$regex" in written["retry"]["known"]["node"]["at"]["/wire/1"]["headers"]["idempotency-key"]


def test_a_breakdown_is_never_the_expectation(accepted):
    broken = operations(accepted)["broken"]
    assert (broken["expect"]["result"], broken["known"]["python"]["at"]) == (
        200,
        {"/error": {"type": "KeyError"}},
    )


@pytest.mark.parametrize(
    ("variables", "case"),
    [({"PATH_SENT": "/admin"}, "path"), ({"DAY": "03"}, "date"), ({"VERSION": "3"}, "version")],
    ids=["another value at an accepted place", "another instant", "a fixed cause that is still listed"],
)
def test_what_was_not_accepted_is_red(accepted, variables, case):
    set_variables(accepted, **variables)
    assert [name for name, each in accepted.check().statuses.items() if "fail" in each.values()] == [case]


def test_prune_only_removes(accepted):
    set_variables(accepted, VERSION="3", PATH_SENT="/admin")
    before = operations(accepted)
    assert accepted.parity("accept", "check", "--prune").code == 0
    del before["version"]["known"]
    assert operations(accepted) == before


def test_one_cause_with_its_reason_against_a_reference(project):
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*OPERATIONS[:2], ignore_headers=["user-agent"])
    project.parity("accept", "check", "--reference", "node")
    assert operations(project)["path"]["known"]["python"]["at"] == {"/wire/0/path": "/a%2Fb"}
    project.contract(
        *({key: v for key, v in each.items() if key != "known"} for each in operations(project).values()),
        ignore_headers=["user-agent"],
    )
    (cause,) = [each["id"] for each in project.check().report["causes"] if each["cases"] == ["path"]]
    assert project.parity("accept", "check", "--cause", cause, "--reason", "Until 3.0.").code == 0
    assert operations(project)["path"]["known"]["python"]["reason"] == "Until 3.0."
    assert "known" not in operations(project)["version"]
    assert project.parity("accept", "check", "--cause", "no-such").code == 2


def test_a_crash_and_a_missing_method_are_not_accepted(project):
    project.sdks(python=PYTHON, node=NODE)
    project.contract({"name": "crash"}, {"name": "only_here", **ANSWERED})
    before = contents(project)
    run = project.parity("accept", "check")
    assert (run.code, run.out.count("not accepted: it did not run"), contents(project)) == (1, 2, before)


def test_an_intended_gap_leaves_a_case_out_for_that_sdk_alone(project):
    project.sdks(python=PYTHON, node=NODE)
    project.contract({"name": "only_here", **ANSWERED})
    assert project.parity("accept", "surface", "check").code == 0
    assert project.check().statuses == {"only_here": {"python": "pass", "node": "skipped"}}
    assert project.parity("surface").code == 0


def test_a_list_of_places_is_pinned_and_keeps_its_reason(accepted):
    written = operations(accepted)["path"]
    listed = {"no*": {"at": ["/wire/0"], "reason": "Reported."}}
    accepted.contract(written | {"known": listed}, ignore_headers=["user-agent"])
    assert [accepted.check().code, accepted.parity("accept", "check").code, accepted.check().code] == [
        1,
        0,
        0,
    ]
    assert operations(accepted)["path"]["known"] == {
        "no*": {"at": {"/wire/0/path": "/a/b"}, "reason": "Reported."}
    }


def test_settings_keep_their_line_ends_and_mark(project):
    project.sdks(python=PYTHON, node=NODE)
    project.contract({"name": "date"})
    config = project.folder / "parity.toml"
    before = "\ufeff" + config.read_text().replace("\n", "\r\n")
    config.write_bytes(before.encode())
    assert project.parity("accept", "check").code == 0
    after = config.read_bytes().decode()
    assert after.startswith(before.rstrip()) and "\n" not in after.replace("\r\n", "")
