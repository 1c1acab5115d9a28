import sys

import pytest

PYTHON = """
    import contextlib, dataclasses, functools, os
    import httpx

    @dataclasses.dataclass
    class Receipt:
        id: str
        def to_dict(self): return {"id": self.id}

    class Files:
        def get(self): return Receipt("r")
        def drop(self): pass

    @dataclasses.dataclass
    class Job:
        files: Files
        def cancel(self): pass

    class Session:
        def send(self): pass

    class Events:
        def __iter__(self): return iter([1])
        def close(self): pass

    class Users:
        def __init__(self, client): self.client = client
        def list_urls(self, limit=None, *, after=None, order=None): return []
        def only_python(self): pass

    LAZY = {"archive": Session}

    class Client:
        def __init__(self):
            self.http = httpx.Client()
            self.sleep = os.getcwd
        @functools.cached_property
        def users(self): return Users(self)
        def __getattr__(self, name):
            if name not in LAZY: raise AttributeError(name)
            return LAZY[name]()
        @property
        def again(self): return Client()
        @property
        def broken(self): raise RuntimeError
        async def start(self): return Job(Files())
        @contextlib.contextmanager
        def session(self): yield Session()
        def with_options(self): return Client()
        def events(self): return Events()
        def owns(self, job): assert type(job["job"]) is Job
        def plan(self): pass
        def lopsided(self): pass

    class Engine:
        def plan(self): pass
        def run(self): pass

    def client(config): return Engine() if "engine" in config else Client()

    async def job(client, input):
        job = await client.start()
        assert isinstance(job, Job) and dataclasses.asdict(job.files.get()) == {"id": "r"}
        client.owns({"job": job})
        client.lopsided()

    def session(client, input):
        with client.session() as session:
            session.send()

    handlers = {
        "job": job,
        "in_session": session,
        "copy": lambda client, input: client.with_options().users.client.plan(),
        "spare": lambda client, input: None,
    }
"""
NODE = """
    import assert from "node:assert";
    import { EventEmitter } from "node:events";

    class Job {
      #id = 1;
      files = Object.freeze({ get: () => ({ id: "r" }), drop() {} });
      cancel() {}
      static _check(job) { return job.#id; }
    }
    class Users {
      constructor(client) { this.client = client; }
      listURLs() { return []; }
    }
    class Client extends EventEmitter {
      #users;
      fetch = fetch;
      archive = { send() {} };
      url = new URL("http://api.test");
      Failure = class extends Error {};
      get users() { return (this.#users ??= new Users(this)); }
      get again() { return new Client(); }
      get broken() { throw new Error(); }
      async start() { this.#users; return new Job(); }
      session(use) { return use({ send() {} }); }
      withOptions() { return new Client(); }
      events() { return { async *[Symbol.asyncIterator]() { yield 1; }, abort() {} }; }
      owns({ job }) { Job._check(job); }
      plan() {}
      lopsided() {}
      onlyNode() {}
    }
    class Engine { plan() {} run() {} }

    export const client = (config) => (config.engine ? new Engine() : new Client());
    export const handlers = {
      async job(client) {
        const job = await client.start();
        assert(job instanceof Job);
        assert.deepEqual(structuredClone(job.files.get()), { id: "r" });
        client.owns({ job });
      },
      in_session: (client) => client.session((session) => session.send()),
      copy: (client) => client.withOptions().users.client.plan(),
    };
"""
CASES = [
    {"name": "job"},
    {"name": "in_session"},
    {"name": "copy"},
    {"name": "events"},
    {"name": "users.list_urls", "args": [5]},
    {"name": "ordered", "call": "users.list_urls", "input": {"order": "asc"}},
    {"name": "run", "config": {"engine": True}},
]
INTENDED = """
[surface.uneven]
"*.onlyPython" = "Python has more."
only_node = "Node has more."
[surface.unreached]
"start.*" = "Not yet."
"archive.send" = "Not yet."
plan = "Not yet."
lopsided = "Not yet."
"""
SMALL = {
    "python": """
        import os
        class Client:
            def ping(self, how=None):
                if how == "exit": os._exit(3)
                if how == "raise": raise ValueError("no")
        def client(config): return Client()
    """,
    "node": "export const client = () => ({ ping() {} });",
}
COMMAND = """
    import json, os, socket, sys
    channel = socket.create_connection(("127.0.0.1", int(os.environ["PARITY_CHANNEL_PORT"]))).makefile("rw")
    def send(**message): print(json.dumps(message), file=channel, flush=True)
    send(type="hello", protocol=2, token=os.environ["PARITY_TOKEN"])
    send(type="ready")
    surface = {"client": "Client", "methods": ["Ping", "Pong"], "calls": [{"path": "Ping"}]}
    for run in map(json.loads, channel):
        send(type="observed", id=run["id"], **({"surface": surface} if sys.argv[1] == "lists" else {}))
"""


def surface(project, *args):
    return project.parity("surface", "--json", "report.json", *args, report="report.json")


def survey(project, top=""):
    project.sdks(python=PYTHON, node=NODE, top=top)
    project.contract(*(case | {"expect": {}} for case in CASES))
    return surface(project)


@pytest.fixture(scope="module")
def run(new_project):
    return survey(new_project())


def test_only_real_methods_are_uneven(run):
    assert (run.code, run.report["ok"], run.report["errors"]) == (1, False, [])
    assert run.report["only_in"] == {"python": ["users.only_python"], "node": ["only_node"]}
    assert "users.only_python (Client)  in python; not in node" in run.out


def test_calls_count_through_handlers_handles_and_copies(run):
    assert run.report["unreached"] == [
        "archive.send",
        "lopsided",
        "only_node",
        "plan",
        "start.cancel",
        "start.files.drop",
        "users.only_python",
    ]


def test_a_method_is_reached_for_each_sdk_and_each_kind_of_client(project):
    survey(project)
    rows = [line.split() for line in project.parity("surface", "-v").out.splitlines()]
    assert ["lopsided", "(Client)", "unreached", "in", "node"] in rows
    assert [row[1] for row in rows if row[:1] == ["plan"]] == ["(Engine)"]


def test_hints(run):
    assert run.report["unused_handlers"] == {"python": ["spare"], "node": []}
    assert run.report["unpassed_parameters"] == {"users.list_urls": ["after"]}


def test_intended_gaps_are_green(project):
    run = survey(project, INTENDED)
    assert (run.code, run.report["only_in"], run.report["unreached"]) == (0, {"python": [], "node": []}, [])
    assert run.out.endswith("✓ 17 methods in python, node: 7 with an intended gap\n")


def test_a_stale_gap_fails(project):
    project.sdks(**SMALL, top='[surface.unreached]\nping = "Not yet."')
    project.contract({"name": "ping"})
    run = surface(project)
    assert (run.code, run.report["stale"]) == (1, [{"kind": "unreached", "glob": "ping"}])
    assert "ping  [surface.unreached]  parity.toml:2" in run.out


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ('[surface.uneven]\nping = " "', 'parity.toml:2: "ping" needs a reason'),
        ('[surface.uneven]\nusers.list = "Why."', "parity.toml:2: a path with dots needs quotes"),
        ("[surface.unreachd]", 'Did you mean "unreached"?'),
    ],
)
def test_a_bad_gap_is_refused(project, table, message):
    project.sdks(**SMALL, top=table)
    run = surface(project)
    assert run.code == 2
    assert message in run.err


def test_a_case_that_is_cut_short_is_red(project):
    project.sdks(**SMALL)
    project.contract(
        {"name": "exits", "call": "ping", "args": ["exit"]},
        {"name": "raises", "call": "ping", "args": ["raise"], "expect": {}},
        {"name": "absent"},
        {"name": "ping"},
    )
    run = surface(project)
    assert (run.code, run.report["unreached"]) == (1, [])
    errors = [(each["case"], each["sdk"]) for each in run.report["errors"]]
    assert errors == [("exits", "python"), ("raises", "python"), ("absent", "python"), ("absent", "node")]


def test_a_call_that_the_signature_refuses_reaches_nothing(project):
    project.sdks(**SMALL)
    project.contract({"name": "ping", "input": {"unknown": 1}})
    assert surface(project).report["unreached"] == ["ping"]


def test_one_sdk_is_not_enough(project):
    project.sdks(**SMALL)
    project.contract({"name": "ping"})
    run = surface(project, "--sdk", "node")
    assert (run.code, run.report) == (2, None)
    assert "only node is selected" in run.err


def test_a_command_runner_takes_part_only_if_it_lists_methods(project):
    project.write("runner.py", COMMAND)
    project.contract({"name": "ping"})
    runs = {}
    for mode in ("lists", "silent"):
        project.sdks(**SMALL, top=f"[sdk.other]\ncommand = ['{sys.executable}', 'runner.py', '{mode}']")
        runs[mode] = surface(project)
    assert runs["lists"].report["only_in"] == {"other": ["pong"], "python": [], "node": []}
    assert runs["silent"].code == 2
    assert "the SDK other cannot list its methods" in runs["silent"].err


def test_static_methods_are_compared_and_reached_through_the_class(project):
    project.sdks(
        python="""
            class Client:
                @classmethod
                def from_env(cls): return cls()
                @staticmethod
                def verify(): return True
            def client(config): return Client()
            handlers = {"verify": lambda client, input: client.verify()}
        """,
        node="""
            import assert from "node:assert";
            import { EventEmitter } from "node:events";
            class Client extends EventEmitter {
              static #answer = true;
              static Failure = class extends Error {};
              static fromEnv() { return new Client(); }
              static verify() { return this.#answer; }
              static sign() {}
            }
            export const client = () => new Client();
            export const handlers = {
              verify(client) {
                assert(new client.constructor() instanceof client.constructor);
                return client.constructor.verify();
              },
            };
        """,
    )
    project.contract({"name": "verify", "expect": {"result": True}})
    report = surface(project).report
    assert (report["only_in"], report["errors"]) == ({"python": [], "node": ["sign"]}, [])
    assert report["unreached"] == ["from_env", "sign"]


def test_a_pydantic_model_with_methods_is_a_handle(project):
    project.sdks(
        python="""
            import pydantic
            class Job(pydantic.BaseModel):
                id: str
                @pydantic.field_validator("id")
                @classmethod
                def check_id(cls, id): return id
                @property
                def done(self): return False
                def model_dump(self): return {}
                def to_dict(self): return {}
                def cancel(self): return self.id
                def wait(self): pass
            class Client:
                def start(self): return Job(id="j")
            def client(config): return Client()
            handlers = {"cancel": lambda client, input: client.start().cancel()}
        """,
        node="""
            export const client = () => ({ start: () => ({ id: "j", cancel: () => "j" }) });
            export const handlers = { cancel: (client) => client.start().cancel() };
        """,
    )
    project.contract({"name": "cancel", "expect": {"result": "j"}})
    report = surface(project).report
    assert (report["only_in"], report["errors"]) == ({"python": ["start.wait"], "node": []}, [])
    assert report["unreached"] == ["start.wait"]


def test_a_response_that_is_handed_on_has_no_methods(project, transport):
    project.sdks(
        python="""
            import httpx, types
            def client(config): return types.SimpleNamespace(raw=lambda: httpx.get(config["base_url"]))
        """,
        node="export const client = (config) => ({ raw: () => fetch(config.base_url) });",
        settings=transport,
    )
    project.contract({"name": "raw", "response": {}})
    assert surface(project).out == "✓ 1 method in python, node: all shared and reached\n"


def test_a_web_of_resources_is_listed_in_full(project):
    project.sdks(
        python="""
            from types import SimpleNamespace
            def client(config):
                parts = {f"r{n}": SimpleNamespace(**{f"m{n}": lambda: None}) for n in range(12)}
                for part in parts.values(): vars(part).update(parts)
                return SimpleNamespace(**parts)
        """,
        node="""
            export function client() {
              const parts = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`r${n}`, { [`m${n}`]() {} }]));
              for (const part of Object.values(parts)) Object.assign(part, parts);
              return parts;
            }
        """,
    )
    project.contract({"name": "r0.m0"})
    run = surface(project)
    assert run.report["only_in"] == {"python": [], "node": []}
    assert len(run.report["unreached"]) == 12 * 12 - 1
