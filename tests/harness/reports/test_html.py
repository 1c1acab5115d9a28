"""Uses the pages that `--html` writes in Chromium, from `file://`, on a desktop and on a phone."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

MARKUP = "</script></noscript><script>document.title='ran'</script><img src=x><!--"
AWKWARD = MARKUP + "\0\x1b[31m\u202e"
SHOWN = MARKUP + r"\u0000\u001b[31m\u202e"

PYTHON = """
    import uuid
    import httpx

    class Client:
        def __init__(self, config): self._url = config["base_url"]
        def send(self, note):
            httpx.post(self._url + "/notes", json=note, headers={"x-request-id": str(uuid.uuid4())})
        def fetch(self, id): httpx.get(self._url + "/notes/" + id)
        def remove(self, id): httpx.delete(self._url + "/notes/" + id)
        def say(self, text):
            print(text)
            return text + "\\ud800"
        def ping(self): httpx.get(self._url + "/ping")
        def idle(self): pass
        def only_python(self): pass
        def legacy(self): pass

    def client(config): return Client(config)
"""
NODE = """
    class Client {
      #url;
      constructor(config) { this.#url = config.base_url; }
      async send(note) {
        const body = JSON.stringify(note.text === "lost" ? { ...note, text: "none" } : note);
        const headers = { "content-type": "application/json", "x-request-id": crypto.randomUUID() };
        await fetch(`${this.#url}/notes`, { method: "POST", headers, body });
      }
      async fetch(id) { await fetch(`${this.#url}/note/${id}`); }
      async remove(id) { await fetch(`${this.#url}/notes/${id}`, { method: "POST" }); }
      say(text) { return text; }
      async ping() { await fetch(`${this.#url}/ping`); }
      idle() {}
    }
    export const client = (config) => new Client(config);
"""

# On a 503 Python tries once more with the same key, and Node twice more with new ones.
RETRYING_PYTHON = """
    import uuid
    import httpx

    class Client:
        def __init__(self, config): self._url = config["base_url"]
        def pay(self):
            headers = {"idempotency-key": str(uuid.uuid4())}
            for _ in range(2):
                if httpx.get(self._url + "/pay", headers=headers).status_code != 503: break

    def client(config): return Client(config)
"""
RETRYING_NODE = """
    export const client = (config) => ({
      async pay() {
        for (let tries = 0; tries < 3; tries++) {
          const headers = { "idempotency-key": crypto.randomUUID() };
          if ((await fetch(`${config.base_url}/pay`, { headers })).status !== 503) break;
        }
      },
    });
"""
UUID = r"[0-9a-f]{8}-[0-9a-f-]{27}"


def send(name, text, **more):
    note = {f"field_{number:02}": "the same in every SDK" for number in range(60)} | {"text": text}
    headers = {"content-type": "application/json", "x-request-id": {"$any": True}}
    request = {"method": "POST", "path": "/notes", "headers": headers, "body": note}
    return {
        "name": name,
        "call": "send",
        "args": [note],
        "response": {},
        "expect": {"wire": [request]},
    } | more


def by_id(call, method, number):
    wire = [{"method": method, "path": f"/notes/n{number}"}]
    return {
        "name": f"{call}_{number}",
        "call": call,
        "args": [f"n{number}"],
        "response": {},
        "expect": {"wire": wire},
    }


def ping(name):
    return {
        "name": name,
        "call": "ping",
        "response": {},
        "expect": {"wire": [{"method": "GET", "path": "/ping"}]},
    }


def written(project, name, *args, code=1):
    run = project.parity(*args, "--html", name)
    assert run.code == code, run.out + run.err
    return project.folder / name


@pytest.fixture(scope="module")
def notes(new_project):
    """Three slips of Node's in 14 operations, one accepted drift, one skipped case, and 230 that pass."""
    project = new_project()
    project.sdks(python=PYTHON, node=NODE, top='[surface.uneven]\nlegacy = "Kept for old programs."')
    known = {"node": {"at": {"/wire/0/body/text": "none"}, "reason": "The fix waits for 2.0."}}
    project.contract(
        *(ping(f"ping_{number:03}") for number in range(230)),
        *(send(f"send_{number}", "lost") for number in range(4)),
        *(by_id("fetch", "GET", number) for number in range(5)),
        *(by_id("remove", "DELETE", number) for number in range(5)),
        send("old_send", "lost", known=known),
        {"name": "old_call", "call": "legacy", "expect": {"wire": []}},
    )
    return project


@pytest.fixture(scope="module")
def check(notes):
    return written(notes, "check.html", "check", "--config", "parity.toml")


@pytest.fixture(scope="module")
def partial(notes):
    return written(notes, "partial.html", "check", "-k", "ping_00*", code=0)


@pytest.fixture(scope="module")
def surface(notes):
    return written(notes, "surface.html", "surface", "--config", "parity.toml")


@pytest.fixture(scope="module")
def fuzz(new_project):
    project = new_project()
    project.sdks(python=RETRYING_PYTHON, node=RETRYING_NODE)
    project.contract({"name": "pay", "call": "pay", "response": {}})
    assert project.parity("record").code == 0
    return written(project, "fuzz.html", "fuzz", "--config", "parity.toml")


@pytest.fixture(scope="module")
def accepted_fuzz(new_project):
    project = new_project()
    project.sdks(python=RETRYING_PYTHON, node=RETRYING_NODE)
    project.contract({"name": "pay", "call": "pay", "response": {}})
    assert project.parity("accept", "check", "fuzz", "--reason", "Node retries its own way.").code == 0
    config = (project.folder / "parity.toml").read_text("utf-8")
    project.write("parity.toml", config.replace("[fuzz.accepted]", '[fuzz.accepted]\nlong-gone = "Fixed."'))
    return written(project, "fuzz.html", "fuzz")


@pytest.fixture(scope="module")
def awkward(new_project):
    project = new_project()
    project.sdks(python=PYTHON, node=NODE)
    known = {"node": {"at": {"/wire/0/body/text": "none"}, "reason": AWKWARD}}
    project.contract(
        {
            "name": "<img src=x>&q=#",
            "call": "say",
            "args": [AWKWARD],
            "expect": {"wire": [], "result": AWKWARD},
        },
        send("old_send", "lost", known=known),
    )
    return written(project, "awkward.html", "check")


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module", params=[(1200, 800), (390, 800)], ids=["desktop", "phone"])
def tab(request, browser):
    width, height = request.param
    tab = browser.new_page(viewport={"width": width, "height": height}, offline=True)
    yield tab
    tab.close()


@pytest.fixture
def visit(tab):
    errors = []

    def note(error):
        errors.append(error)

    def visit(file, fragment=""):
        tab.goto("about:blank")
        tab.goto(file.as_uri() + fragment)
        return tab

    tab.on("pageerror", note)
    yield visit
    tab.remove_listener("pageerror", note)
    assert errors == []


def names(page):
    return page.locator("#rows summary > :first-child").evaluate_all(
        "all => all.map((each) => each.firstChild.data)"
    )


def row(page, name):
    return page.locator("#rows > details").nth(names(page).index(name))


def opened(page, name):
    found = row(page, name)
    if found.get_attribute("open") is None:
        found.locator("summary").click()
    return found


def cells(page, name):
    return row(page, name).locator(".cell").all_text_contents()


def in_sight(locator):
    """Whether a reader sees it: it is within the window's width, and nothing clips or covers its first line."""
    return locator.evaluate("""(node) => {
      const box = node.getClientRects()[0];
      const top = document.elementFromPoint(box.left + box.width / 2, box.top + Math.min(box.height / 2, 8));
      return box.right <= innerWidth && node.contains(top);
    }""")


def test_three_slips_lead_the_page_as_three_causes(visit, check):
    page = visit(check)
    causes = page.locator("#causes > details")
    assert sorted(text.split()[0] for text in causes.locator(".size").all_inner_texts()) == ["4", "5", "5"]
    assert in_sight(causes.first.locator("summary"))
    assert causes.last.bounding_box()["y"] < page.locator("#rows").bounding_box()["y"]
    cause = causes.filter(has_text="4 operations")
    assert cause.locator("td code").all_inner_texts() == ['"lost"', '"none"']
    assert cause.locator("td mark").all_inner_texts() == ["lost", "none"]
    cause.get_by_role("link", name="Show 4 operations").click()
    expect(page.locator("#count")).to_have_text("4 of 4 shown")
    assert names(page) == ["send_0", "send_1", "send_2", "send_3"]
    assert in_sight(row(page, "send_0").locator("summary"))


def test_the_headline_names_the_sdk_that_failed(visit, check):
    page = visit(check)
    assert page.locator("h1").inner_text() == "✗ node failed: 3 causes"
    assert "246 operations" in page.locator("header").inner_text()
    assert page.locator("#partial").count() == 0


def test_a_partial_run_says_so(visit, partial):
    page = visit(partial)
    assert page.locator("h1").inner_text() == "✓ python, node passed"
    assert in_sight(page.locator("#partial")) and "partial" in page.locator("#partial").inner_text()


def test_accepted_drift_is_listed_with_its_reason(visit, check):
    page = visit(check)
    expect(page.locator("#accepted .reason")).to_have_text(["The fix waits for 2.0."], use_inner_text=True)
    page.locator("#accepted summary").click()
    page.locator("#accepted").get_by_role("link", name="Show 1 operation").click()
    expect(page.locator("#count")).to_have_text("1 of 1 shown")
    assert cells(page, "old_send") == ["python ✓ pass", "node ~ known"]


def test_a_skipped_verdict_shows_with_its_reason(visit, check):
    page = visit(check, "#status=skipped")
    assert cells(page, "old_call") == ["python ✓ pass", "node ○ skipped"]
    assert "Kept for old programs." in row(page, "old_call").inner_text()


def test_the_rerun_commands_show_and_keep_the_configuration(visit, check, surface, fuzz):
    page = visit(check)
    assert (
        opened(page, "send_0").locator(".actions code").inner_text()
        == "parity check --config parity.toml -k send_0"
    )
    for command, file in {"check": check, "surface": surface, "fuzz": fuzz}.items():
        cause = visit(file).locator("#causes > details").first
        cause_id = cause.locator(".size small").inner_text()
        expect(cause.get_by_text(f"parity {command} --config parity.toml --cause {cause_id}")).to_be_visible()


def test_without_scripts_the_page_has_the_terminals_report(browser, check):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(check.as_uri())
        assert "parity check --config parity.toml --cause " in page.locator("body").inner_text()


def test_a_row_has_a_link_even_past_the_first_batch(visit, check):
    page = visit(check)
    assert len(names(page)) == 200
    page.get_by_role("button", name="Show more").click()
    assert len(names(page)) == 246
    fragment = opened(page, "ping_220").get_by_role("link").get_attribute("href")
    assert page.url.endswith(fragment)
    linked = row(visit(check, fragment), "ping_220")
    assert in_sight(linked.locator("summary")) and '"/ping"' in linked.inner_text()


def test_a_filter_has_a_link(visit, check):
    page = visit(check)
    page.get_by_label("Search").fill("send")
    page.get_by_label("Status").select_option("known")
    page = visit(check, "#" + page.url.partition("#")[2])
    assert names(page) == ["old_send"]
    assert [page.get_by_label(each).input_value() for each in ("Search", "Status")] == ["send", "known"]


def test_after_back_the_controls_agree_with_the_list(visit, check, partial):
    page = visit(check)

    def shows(search, status, count):
        expect(page.locator("#rows > details")).to_have_count(count)
        expect(page.get_by_label("Search")).to_have_value(search)
        expect(page.get_by_label("Status")).to_have_value(status)

    page.get_by_label("Search").press_sequentially("send_")
    page.get_by_label("Status").select_option("pass")
    shows("send_", "pass", 0)
    page.go_back()
    shows("send_", "", 4)
    page.goto(partial.as_uri())
    page.go_back()
    shows("send_", "", 4)
    page.go_back()
    shows("", "", 200)


def test_the_differing_line_is_in_sight_and_no_id_is_marked(visit, check):
    panes = row(visit(check, "#row=send_0"), "send_0").locator("pre")
    assert [text.strip() for text in panes.locator("mark").all_inner_texts()] == [
        '"text": "lost"',
        '"text": "none"',
    ]
    assert in_sight(panes.first.locator("mark"))
    assert panes.evaluate_all("all => all.map((pre) => pre.scrollHeight <= pre.clientHeight)") == [True, True]
    while panes.first.get_by_role("button").count():
        panes.first.get_by_role("button").first.click()
    assert "x-request-id" in panes.first.inner_text() and "field_30" in panes.first.inner_text()
    assert panes.first.locator("mark").count() == 1


@pytest.mark.parametrize(
    ("search", "found"),
    [
        ("node remove", [f"remove_{number}" for number in range(5)]),
        ("NODE old", ["old_send", "old_call"]),
        ("node ping", []),
        ("/note/n3", ["fetch_3"]),
        ("body.text old", ["old_send"]),
        ("ping_229", ["ping_229"]),
    ],
)
def test_search_finds_sdks_places_and_values(visit, check, search, found):
    page = visit(check)
    page.get_by_label("Search").fill(search)
    assert names(page) == found


def test_the_failing_sdk_is_on_screen(visit, check, surface, fuzz):
    for file in (check, surface, fuzz):
        page = visit(file)
        first = opened(page, names(page)[0])
        first.evaluate("(node) => node.scrollIntoView()")
        assert all(map(in_sight, first.locator(".cell.fail, td.fail").all()))
        assert first.locator(".cell.fail").count()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        title = (
            page.locator("#head .cell") if page.locator("#head").is_visible() else first.locator(".cell .sdk")
        )
        assert in_sight(title.last) and title.last.inner_text().strip() == "node"


def test_focus_never_hides_under_the_header(visit, check):
    page = visit(check, "#row=ping_060")
    for _ in range(4):
        page.keyboard.press("Shift+Tab")
        assert in_sight(page.locator("summary:focus"))


def test_a_rows_accessible_text_names_each_sdk(visit, check):
    session = (page := visit(check, "#q=fetch_")).context.new_cdp_session(page)
    nodes = session.send("Accessibility.getFullAXTree")["nodes"]
    spoken = [each["name"]["value"] for each in nodes if each["role"]["value"] == "DisclosureTriangle"]
    assert " ".join(spoken[-1].split()).endswith("python ✓ pass node ✗ fail")
    assert spoken[-1].startswith("fetch_4 ")


def test_surface_lists_every_method_and_says_what_each_sdk_has(visit, surface):
    page = visit(surface)
    assert {name: cells(page, name) for name in names(page)} == {
        "only_python": ["python present", "node ✗ missing"],
        "idle": ["python ✗ unreached", "node ✗ unreached"],
        "say": ["python ✗ unreached", "node ✗ unreached"],
        "legacy": ["python ✓ reached", "node ~ missing"],
        **{name: ["python ✓ reached", "node ✓ reached"] for name in ("fetch", "ping", "remove", "send")},
    }
    assert page.locator("#causes > details").count() == 2
    assert "8 methods" in page.locator("header").inner_text()
    assert "–" not in page.locator("main").inner_text()
    assert page.locator("#accepted .reason").all_inner_texts() == ["Kept for old programs."]
    page.locator("#causes > details").filter(has_text="only_python").first.get_by_role(
        "link", name="Show"
    ).click()
    expect(page.locator("#cause")).not_to_have_value("")
    assert "only_python" in names(page) and "ping" not in names(page)


def test_fuzz_shows_the_keys_that_differ(visit, fuzz):
    page = visit(fuzz, "#q=/wire/1/headers/idempotency-key")
    python, node = (re.findall(UUID, each.inner_text()) for each in unfolded(page))
    assert (len(set(python)), len(python), len(set(node))) == (1, 2, len(node))
    shown = page.locator("#causes > details").filter(has_text="/wire/1/headers/idempotency-key").inner_text()
    assert re.findall(UUID, shown) == [python[0], node[0], python[1], node[1]]
    assert "$any" not in page.locator("main").text_content()


def test_fuzz_shows_extra_requests(visit, fuzz):
    page = visit(fuzz, "#q=3+requests+sent")
    finding = opened(page, "pay")
    sent = finding.get_by_role("row").filter(has_text="requests sent").locator("td")
    assert sent.all_text_contents() == [
        "python 2 requestsGET /pay\nGET /pay",
        "node 3 requestsGET /pay\nGET /pay\nGET /pay",
    ]
    assert '"/pay"' in "".join(finding.locator("pre").last.locator("mark").all_inner_texts())


def test_fuzz_lists_accepted_causes_and_those_that_are_gone(visit, accepted_fuzz):
    page = visit(accepted_fuzz)
    assert page.locator("h1").inner_text() == "✗ The run failed: 1 cause"
    assert "long-gone" in page.locator("#causes").inner_text()
    assert set(page.locator("#accepted .reason").all_inner_texts()) == {"Node retries its own way."}


def unfolded(page):
    finding = opened(page, "pay")
    while finding.get_by_role("button").count():
        finding.get_by_role("button").first.click()
    return finding.locator("pre").all()


def test_markup_and_control_characters_stay_text(visit, awkward):
    page = visit(awkward)
    page.locator("#causes").get_by_role("link", name="<img src=x>&q=#").click()
    linked = page.locator("#rows > [open]")
    expect(linked.locator("td code")).to_have_text([f'"{SHOWN}"', f'"{SHOWN}\\ud800"'])
    assert linked.locator("pre").last.inner_text().strip() == SHOWN
    assert page.locator("#accepted .reason").inner_text() == SHOWN
    assert page.locator("main").text_content().replace("\n", "").isprintable()
    assert page.locator("img, script").count() == 2


def test_the_policy_allows_only_the_pages_own_style_and_script(visit, awkward):
    page = visit(awkward)
    page.evaluate(
        """document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }))"""
    )
    assert page.title() == "✗ parity check"
    assert page.locator("[http-equiv]").get_attribute("content").startswith("default-src 'none';")
    expect(page.locator("summary").first).to_have_css("display", "flex")


@pytest.mark.parametrize("command", ["fuzz", "surface"])
def test_a_run_that_cannot_start_leaves_no_earlier_page(project, command):
    page = project.write("report.html", '<!doctype html><p class="command">parity check</p> green')
    assert project.parity(command, "--html", "report.html").code == 2
    assert page.read_text("utf-8") == ""
