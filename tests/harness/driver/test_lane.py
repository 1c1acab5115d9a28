"""A runner that dies or spins costs one case."""

import os
import shutil
import subprocess

import pytest

PYTHON = """
import os

def spin(client, input):
    while True:
        pass

def crash(client, input):
    print("last words")
    os._exit(3)

handlers = {"spin": spin, "crash": crash, "fine": lambda client, input: 1}
client = lambda config: None
"""
NODE = """
export const handlers = {
  spin() { for (;;); },
  crash() { console.log("last words"); process.exit(3); },
  fine: () => 1,
};
export const client = () => ({});
"""


def case(name, call):
    return {"name": name, "call": call, "expect": {"result": 1}}


def test_a_crash_or_a_spin_costs_one_case(project, transport):
    project.sdks(python=PYTHON, node=NODE, settings=transport)
    calls = ["fine", "crash", "fine", "spin", "fine", "crash"]
    project.contract(*(case(str(index), call) for index, call in enumerate(calls)))
    run = project.check("--timeout", "1")
    assert run.code == 1
    for sdk in ("python", "node"):
        assert [each[sdk] for each in run.statuses.values()] == ["pass", "error"] * 3
        assert run.verdict("1", sdk)["message"] == "crashed: the runner exited with code 3"
        assert run.verdict("1", sdk)["output"] == "last words\n"
        assert run.verdict("3", sdk)["message"] == "timed out: no answer within 1 s"


@pytest.mark.parametrize(
    ("sources", "cause"),
    [
        ({"python": "import no_such_sdk"}, "No module named 'no_such_sdk'"),
        ({"python": "def client(:"}, "SyntaxError"),
        ({"python": "x = 1"}, "client(config)"),
        ({"node": "import 'no-such-sdk';"}, "no-such-sdk"),
        ({"node": "export const x = 1;"}, "client(config)"),
        ({"node": "process.exit(4);"}, "exited with code 4"),
    ],
)
def test_an_adapter_that_does_not_load_ends_the_run(project, sources, cause):
    project.sdks(**sources)
    project.contract(case("one", "fine"))
    run = project.check()
    assert run.code == 2
    assert cause in run.err
    assert "Traceback" not in run.err


def test_a_missing_node_is_named(project):
    project.sdks(node=NODE)
    project.contract(case("one", "fine"))
    run = project.check(env={"PATH": str(project.folder)})
    assert (run.code, run.err) == (
        2,
        "error: [sdk.node] needs Node.js 20 or newer, and `node` is not on PATH.\n",
    )


def test_the_build_runs_first_and_a_failed_one_ends_the_run(project):
    project.sdks(node="export * from './built.mjs';", settings='build = ["node", "build.cjs"]')
    project.write("source.mjs", NODE)
    project.write("build.cjs", "require('fs').copyFileSync('source.mjs', 'built.mjs');")
    project.contract(case("one", "fine"))
    assert project.check().code == 0
    project.write("source.mjs", NODE.replace("() => 1", "() => 2"))
    assert project.check().code == 1
    (project.folder / "source.mjs").unlink()
    run = project.check()
    assert run.code == 2
    assert "the build of node exited with code 1" in run.err


def test_a_quick_edit_of_the_same_size_is_not_run_from_stale_bytecode(project):
    project.sdks(python="from sdk import *")
    project.contract(case("one", "fine"))
    source = project.write("sdk.py", PYTHON)
    future = source.stat().st_mtime + 60
    os.utime(source, (future, future))
    assert project.check().code == 0
    project.write("sdk.py", PYTHON.replace("input: 1", "input: 2"))
    os.utime(source, (future, future))
    assert project.check().code == 1


def test_an_sdk_inherits_no_keys_and_sees_an_empty_home(project):
    project.sdks(
        python="""
        import os
        names = ("ACME_API_KEY", "HTTP_PROXY", "GIVEN")
        client = lambda config: None
        handlers = {"env": lambda *_: [*map(os.environ.get, names), os.listdir(os.path.expanduser("~"))]}
        """,
        settings='env = { GIVEN = "yes" }',
    )
    project.contract({"name": "env", "expect": {"result": [None, None, "yes", []]}})
    assert project.check(env={"ACME_API_KEY": "real", "HTTP_PROXY": "http://proxy.test"}).code == 0


def test_a_typescript_adapter_without_tsx_runs_where_node_strips_types(project):
    project.write("parity.toml", '[sdk.ts]\nadapter = "adapter.ts"')
    project.write("sdk.ts", "export class Sdk { fine(): number { return 1; } }")
    project.write(
        "adapter.ts", "import { Sdk } from './sdk.ts';\nexport const client = (): Sdk => new Sdk();"
    )
    project.contract(case("one", "fine"))
    run = project.check()
    if subprocess.run(["node", "sdk.ts"], cwd=project.folder, capture_output=True).returncode == 0:
        assert run.code == 0
    else:
        assert run.code == 2
        assert "cannot run TypeScript. Run `npm install --save-dev tsx`." in run.err


def test_a_typescript_adapter_runs_through_the_projects_tsx(project, request):
    (project.folder / "node_modules").symlink_to(request.config.rootpath / "node_modules")
    assert shutil.which("tsx", path=project.folder / "node_modules" / ".bin"), "run `npm ci` first"
    project.write("parity.toml", '[sdk.ts]\nadapter = "adapter.ts"')
    project.write("sdk.ts", "enum N { One = 1 }\nexport class Sdk { fine(): number { return N.One; } }")
    project.write("adapter.ts", "import { Sdk } from './sdk';\nexport const client = (): Sdk => new Sdk();")
    project.contract(case("one", "fine"))
    assert project.check().code == 0
    project.write("package.json", '{"type": "module"}')
    assert project.check().code == 0
