"""Opens the pages that `--html` writes in Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile

import pytest

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--allow-file-access-from-files",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

# The report runs untouched in a frame, under its own policy, and this page uses it as a reader would.
READER = """<!doctype html><meta charset="utf-8"><iframe src="report.html" width="1200"></iframe><pre></pre><script>
onload = async () => {
  const page = frames[0].document;
  const texts = (selector, within = page) => [...within.querySelectorAll(selector)].map((node) => node.textContent);
  const rows = () => [...page.querySelectorAll("summary")].map((row) => [row.firstChild.firstChild.data, ...texts(".cell", row)]);
  const set = (id, value, event) => {
    page.getElementById(id).value = value;
    page.getElementById(id).dispatchEvent(new Event(event));
    return rows();
  };
  const open = (node) => node.open || new Promise((done) => { node.addEventListener("toggle", done); node.firstChild.click(); });
  const seen = {};
  try { STEPS } catch (error) { seen.error = String(error); }
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""

MARKUP = "</script></noscript><script>document.title='ran'</script><img src=x><!--"
AWKWARD = MARKUP + "\0\x1b[31m\u202e"
SHOWN = MARKUP + r"\u0000\u001b[31m\u202e"

PYTHON = """
    import httpx

    class Client:
        def __init__(self, config): self._url = config["base_url"]
        def send(self, text): httpx.post(self._url + "/notes", json={"text": text})
        def say(self, text):
            print(text)
            return text + "\\ud800"
        def only_python(self): pass

    def client(config): return Client(config)
"""
NODE = """
    class Client {
      #url;
      constructor(config) { this.#url = config.base_url; }
      async send(text) {
        const body = JSON.stringify({ text: text === "" || text === "lost" ? "none" : text });
        await fetch(`${this.#url}/notes`, { method: "POST", headers: { "content-type": "application/json" }, body });
      }
      say(text) { return text; }
    }
    export const client = (config) => new Client(config);
"""


@pytest.fixture(scope="module")
def read():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")

    def read(project, steps):
        reader = project.write("reader.html", READER.replace("STEPS", steps))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            command = [chromium, *FLAGS, f"--user-data-dir={profile}", "--virtual-time-budget=10000"]
            done = subprocess.run(
                [*command, "--dump-dom", reader.as_uri()], capture_output=True, encoding="utf-8", timeout=120
            )
        found = re.search("<pre>(.+?)</pre>", done.stdout)
        assert found, done.stderr
        seen = json.loads(html.unescape(found[1]))
        assert "error" not in seen, seen["error"]
        return seen

    return read


def send(name, text):
    request = {
        "method": "POST",
        "path": "/notes",
        "headers": {"content-type": "application/json"},
        "body": {"text": text},
    }
    return {"name": name, "call": "send", "args": [text], "response": {}, "expect": {"wire": [request]}}


def pair(project, *operations):
    project.sdks(python=PYTHON, node=NODE)
    project.contract(*operations)
    return project


@pytest.fixture(scope="module")
def red(new_project, read):
    awkward = {
        "name": "<img src=x>",
        "call": "say",
        "args": [AWKWARD],
        "expect": {"wire": [], "result": AWKWARD},
    }
    project = pair(new_project(), send("agrees", "hello"), send("drifts", "lost"), awkward)
    run = project.parity("check", "--html", "report.html")
    assert run.code == 1, run.err
    steps = """
        Object.assign(seen, { heading: texts("h1"), rows: rows(), before: texts("details:last-child pre") });
        await open(page.querySelector("details:last-child"));
        seen.after = texts("details:last-child pre");
        seen.table = texts("details:first-child tr > *");
        seen.panes = texts("details:first-child h2");
        seen.marked = texts("details:first-child td mark");
        seen.awkward = texts("details:nth-child(2) :is(td, pre)");
        seen.text = page.querySelector("main").textContent;
        seen.elements = page.querySelectorAll("img, script").length;
        seen.layout = frames[0].getComputedStyle(page.querySelector("summary")).display;
        const script = page.createElement("script");
        script.textContent = "document.title = 'ran'";
        page.body.append(script);
        seen.title = page.title;
        seen.policy = page.querySelector("[http-equiv]").content;
        seen.filtered = ["AGREES", "body.text", "no such", ""].map((text) => set("filter", text, "input").map(([name]) => name));
        seen.passing = set("status", "pass", "change");
    """
    return read(project, steps) | {"out": run.out}


def test_the_matrix_has_failures_first_under_the_terminals_summary(red):
    assert red["heading"] == red["out"].splitlines()[-1:]
    assert red["rows"] == [
        ["drifts", "✓ pass", "✗ fail"],
        ["<img src=x>", "✗ fail", "✓ pass"],
        ["agrees", "✓ pass", "✓ pass"],
    ]


def test_a_failure_shows_its_values_side_by_side(red):
    assert red["table"][:4] == ["Place", "expected", "python", "node"]
    assert red["table"][5:] == ['"lost"', "✓", '"none"']
    assert red["marked"] == ["lost", "none"]
    assert red["panes"] == ["python", "node"]


def test_a_row_opens_to_its_requests(red):
    assert red["before"] == []
    assert '"/notes"' in red["after"][0] and '"hello"' in red["after"][0]


def test_the_filters_narrow_the_rows(red):
    assert red["filtered"] == [["agrees"], ["drifts"], [], ["drifts", "<img src=x>", "agrees"]]
    assert red["passing"] == [["agrees", "✓ pass", "✓ pass"]]


def test_markup_and_control_characters_stay_text(red):
    assert red["awkward"][:2] == [f'"{SHOWN}"', f'"{SHOWN}\\ud800"']
    assert red["awkward"][-1].strip() == SHOWN
    assert red["text"].replace("\n", "").isprintable()
    assert red["elements"] == 2


def test_the_policy_allows_only_the_pages_own_style_and_script(red):
    assert red["policy"].startswith("default-src 'none';")
    assert (red["layout"], red["title"]) == ("flex", "✗ parity check")


def test_a_long_run_is_drawn_in_batches_and_filtered_whole(project, read):
    pair(project, *(send(f"case-{n:03}", "hello") for n in range(250)), send("last", "lost"))
    assert project.parity("check", "--html", "report.html").code == 1
    steps = """
        seen.first = rows();
        seen.found = set("filter", "case-249", "input");
        set("filter", "", "input");
        page.getElementById("more").click();
        seen.all = [rows().length, page.getElementById("more").hidden];
    """
    seen = read(project, steps)
    assert (len(seen["first"]), seen["first"][0][0]) == (200, "last")
    assert seen["found"] == [["case-249", "✓ pass", "✓ pass"]]
    assert seen["all"] == [251, True]


def test_fuzz_shows_each_sdks_value(project, read):
    run = pair(project, send("agrees", "hello")).parity("fuzz", "--html", "report.html")
    assert run.code == 1, run.err
    seen = read(project, 'seen.rows = rows(); seen.values = texts("td"); seen.heading = texts("h1");')
    assert seen["heading"] == run.out.splitlines()[-1:]
    assert seen["rows"][0] == ["send", "✗ differs", "✗ differs"]
    assert seen["values"][:2] == ['""', '"none"']


def test_surface_shows_which_sdk_lacks_a_method(project, read):
    run = pair(project, send("agrees", "hello")).parity("surface", "--html", "report.html")
    assert run.code == 1, run.err
    seen = read(project, 'seen.rows = rows(); seen.heading = texts("h1");')
    assert seen["heading"] == run.out.splitlines()[-1:]
    assert ["only_python", "✓ present", "✗ missing"] in seen["rows"]
    assert ["say", "✗ unreached", "✗ unreached"] in seen["rows"]


@pytest.mark.parametrize("command", ["fuzz", "surface"])
def test_a_run_that_cannot_start_leaves_no_earlier_page(project, command):
    page = project.write("report.html", '<!doctype html><p class="command">parity check</p> green')
    assert project.parity(command, "--html", "report.html").code == 2
    assert page.read_text("utf-8") == ""
