import pytest

SDK = "client = lambda config: None\nhandlers = {'a': lambda client, input: 1}"
TABLE = '[sdk.python]\nadapter = "adapter.py"\n'


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (TABLE + 'transprt = "mock"', '3: unknown key "transprt". Did you mean "transport"?'),
        (TABLE + 'transport = "tcp"', '3: "transport" must be "mock" or "socket", not "tcp".'),
        (
            TABLE + "min_operations = 3",
            '3: unknown key "min_operations". It belongs above the first [table].',
        ),
        ("min_operations = 0\n" + TABLE, '1: "min_operations" must be a whole number from 1 up, not 0.'),
        (TABLE + 'isolate = "yes"', '3: "isolate" must be true or false, not "yes".'),
        (TABLE + 'mode = "both"', '3: "mode" must be "sync" or "async" or "mixed", not "both".'),
        (
            TABLE + 'build = "make"',
            '3: "build" must be a list of words, such as ["npm", "test"], not "make".',
        ),
        (TABLE + 'build = ["a\\u0000"]', '3: item 1 of "build" must be a string'),
        (TABLE + "build_timeout = nan", '3: "build_timeout" must be a number of seconds'),
        (TABLE + "[sdk.python.env]\nDAY = 2030-01-02", '4: "DAY" must be a string'),
        (TABLE + "[surface.unevn]", '3: unknown key "unevn". Did you mean "uneven"?'),
        (TABLE + '[sdk.other]\nadapter = "gone.py"', "4: the adapter gone.py does not exist."),
        (TABLE + "[sdk.other]", '3: [sdk.other] needs either "adapter" or "command".'),
        ('fixtures = ["cases/*.json"]\n' + TABLE, '1: no file matches "cases/*.json".'),
        (TABLE + "oops", "3: not valid TOML"),
    ],
)
def test_a_fault_is_named_with_its_line(project, text, error):
    project.sdks(python=SDK)
    project.write("parity.toml", text)
    run = project.check()
    assert run.code == 2
    assert run.err.startswith(f"error: parity.toml:{error}")


def test_it_is_found_in_a_parity_folder_above(project):
    project.write("parity/parity.toml", TABLE)
    project.write("parity/adapter.py", SDK)
    project.contract({"name": "a", "expect": {"result": 1}}, file="parity/fixtures.json")
    project.folder = project.write("src/deep/file", "").parent
    assert project.check().code == 0
