import json
import sys

SDK = "client, handlers = dict, {'a': lambda client, input: 1}"


def building(project, code, settings="", env=None):
    project.sdks(python=SDK, settings=f"build = {json.dumps([sys.executable, '-uc', code])}\n{settings}")
    project.contract({"name": "a", "expect": {"result": 1}})
    return project.check(env=env)


def test_a_build_that_never_ends_is_named_and_then_stopped(project):
    run = building(project, "import time; print('watch' + 'ing'); time.sleep(600)", "build_timeout = 5.1")
    waiting, error, output = run.err.strip().splitlines()
    assert run.code == 2
    assert waiting == f"waiting for the build of python ({sys.executable}), for up to 5.1 s"
    assert error.startswith("error: the build of python did not end within 5.1 s.")
    assert output.strip() == "watching"


def test_a_failed_build_shows_no_secret_that_it_inherited(project):
    secrets = {
        "NPM_TOKEN": "hunter2hunter2",
        "DEPLOY": "9f8e7d6c5b4a39281f0e",
        "DB": "pg://u:opensesame@db.test",
    }
    code = "import os; print(*map(os.getenv, ['NPM_TOKEN', 'DEPLOY', 'DB', 'STAGE'])); exit(1)"
    run = building(project, code, env=secrets | {"STAGE": "production"})
    assert run.code == 2
    assert run.err.count("<secret:") == 3
    assert not any(word in run.err for word in ("hunter2", "9f8e7d", "opensesame"))
    assert "@db.test production" in run.err
