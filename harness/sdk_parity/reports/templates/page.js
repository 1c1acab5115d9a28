// Draws the cards of html_causes.py and the rows of html_rows.py. Text enters the page only as text nodes.
// Rows are drawn a batch at a time and their details on opening, so a large run stays quick.
// The address holds the filters and the chosen row, so that each view has a link and Back restores it.
const BATCH = 200;
const FEW_CAUSES = 6;
const UNFOLDED_LINES = 16;
const CONTEXT_LINES = 2;
const FILTERS = ["q", "status", "cause"];

const byId = (id) => document.getElementById(id);
const { sdks, subject, rows, causes, accepted } = JSON.parse(byId("data").textContent);
const searchable = new Map();
let matching = [];

function element(tag, className, children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) if (child) node.append(child);
  return node;
}

/** The text, with the stretch marked in which it parts from the other. */
function parted(text, other) {
  if (other === undefined) return element("code", "", [text]);
  const [one, two] = [[...text], [...other]];
  const shorter = Math.min(one.length, two.length);
  let start = 0;
  while (start < shorter && one[start] === two[start]) start++;
  let tail = 0;
  while (start + tail < shorter && one.at(-1 - tail) === two.at(-1 - tail)) tail++;
  const end = one.length - tail;
  const cut = (from, to) => one.slice(from, to).join("");
  return element("code", "", [cut(0, start), element("mark", "", [cut(start, end)]), cut(end)]);
}

function address(state) {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
}

function link(words, state) {
  return Object.assign(element("a", "", [words]), { href: address(state) });
}

const sdkLabel = (name) => element("span", "sdk", [`${name} `]);

function placeRow({ label, at, expected, values }) {
  const compared = values.filter(({ status }) => at && status !== "pass" && status !== "none");
  const differs = values.some(({ status }) => status === "fail" || status === "known");
  const other = (text) => expected ?? compared.find((value) => differs && value.text !== text)?.text;
  return element("tr", "", [
    element("th", "", [label, element("small", "", [at])]),
    element("td", "expected", [sdkLabel("expected"), expected && parted(expected, compared[0].text)]),
    ...values.map((value, index) =>
      element("td", value.status, [
        sdkLabel(sdks[index]),
        compared.includes(value) ? parted(value.text, other(value.text)) : value.text,
        value.note && element("small", "", [value.note]),
      ]),
    ),
  ]);
}

function differences(places) {
  const head = ["Place", "expected", ...sdks].map((title) => element("th", "", [title]));
  const table = element("table", "", [
    element("thead", "", [element("tr", "", head)]),
    element("tbody", "", places.map(placeRow)),
  ]);
  if (!places.some((place) => "expected" in place)) for (const row of table.rows) row.deleteCell(1);
  return table;
}

/** A button that stands for the lines until it is pressed. */
function fold(lines) {
  if (lines.length < 3) return lines.map((line) => `${line}\n`).join("");
  const button = element("button", "", [`⋯ ${lines.length} lines`]);
  button.addEventListener("click", () => {
    button.parentElement.focus({ preventScroll: true });
    button.replaceWith(lines.join("\n"));
  });
  const nodes = document.createDocumentFragment();
  nodes.append(button, "\n");
  return nodes;
}

/** Lines far from any that differs are folded, so that those that do are in sight. */
function pane({ title, text, marked, leading }) {
  const lines = text.split("\n");
  const marks = new Set(marked);
  const kept = new Set(leading);
  // A pane that lacks what differs shows where it would be.
  for (const number of marked.length ? marked : leading.slice(-1).map((last) => last + CONTEXT_LINES)) {
    for (let near = number - CONTEXT_LINES; near <= number + CONTEXT_LINES; near++) kept.add(near);
  }
  const whole = kept.size === 0 || lines.length <= UNFOLDED_LINES;
  const pre = Object.assign(element("pre", "", []), { tabIndex: 0 });
  const folded = [];
  for (const [number, line] of lines.entries()) {
    if (whole || kept.has(number)) {
      pre.append(fold(folded.splice(0)), marks.has(number) ? element("mark", "", [line]) : line, "\n");
    } else folded.push(line);
  }
  pre.append(fold(folded));
  return element("section", "", [element("h3", "", [title]), pre]);
}

/** Long lines can push a mark out of its pane even so. */
function revealMarks(node) {
  for (const pre of node.querySelectorAll("pre")) {
    const top = pre.querySelector("mark")?.offsetTop ?? 0;
    if (top > pre.clientHeight * 0.8) pre.scrollTop = top - pre.clientHeight / 3;
  }
}

const remarks = (notes) => notes?.length > 0 && element("p", "notes", [notes.join("\n")]);

function actions(anchor, command) {
  return element("p", "actions", [anchor, command && element("code", "", [command])]);
}

function drawnCard(card, open) {
  const reasons = card.reasons.map((reason) => element("span", "reason", [reason]));
  const title = element("span", card.status, [card.title, " ", ...reasons]);
  const size = element("span", "size", [card.size, " ", element("small", "", [card.id])]);
  const { example } = card;
  const words = `Show ${card.rows} ${subject}${card.rows === 1 ? "" : "s"}`;
  const detail = element("div", "detail", [
    example && element("p", "", ["e.g. ", link(example.name, { row: example.key }), ` ${example.where}`]),
    remarks(example?.notes),
    example?.places.length > 0 && differences(example.places),
    actions(example && link(words, { cause: card.key }), card.command),
  ]);
  return Object.assign(element("details", "", [element("summary", "line", [title, size]), detail]), { open });
}

function rowDetail(row) {
  return element("div", "detail", [
    remarks(row.notes),
    row.places.length > 0 && differences(row.places),
    row.panes.length > 0 && element("div", "panes", row.panes.map(pane)),
    actions(link("Link to this row", { row: row.key }), row.command),
  ]);
}

function drawnRow(row) {
  const labels = [row.where, ...row.causes.map((key) => `[${key}]`)].join(" ");
  const name = element("span", "", [row.name, " ", element("small", "", [labels])]);
  const cells = row.cells.map(([status, words], index) =>
    element("span", `cell ${status}`, words ? [sdkLabel(sdks[index]), words] : []),
  );
  const summary = element("summary", "line", [name, ...cells]);
  const node = element("details", "", [summary]);
  summary.addEventListener("click", () => {
    fill(node, row);
    history.replaceState(null, "", address({ ...filters(), row: node.open ? "" : row.key }));
  });
  node.addEventListener("toggle", () => {
    fill(node, row);
    revealMarks(node);
  });
  return node;
}

function fill(node, row) {
  if (node.childElementCount === 1) node.append(rowDetail(row));
}

function openRow(index) {
  while (byId("rows").childElementCount <= index) drawMore();
  const node = byId("rows").children[index];
  fill(node, matching[index]);
  node.open = true;
  return node;
}

function drawMore() {
  const start = byId("rows").childElementCount;
  byId("rows").append(...matching.slice(start, start + BATCH).map(drawnRow));
  const shown = byId("rows").childElementCount;
  byId("count").textContent = matching.length ? `${shown} of ${matching.length} shown` : "Nothing matches";
  byId("more").hidden = shown === matching.length;
}

function textOf(row) {
  if (!searchable.has(row)) {
    const places = row.places.flatMap(({ label, at, expected, values }) => [
      ...[label, at, expected],
      ...values.flatMap(({ text, note }) => [text, note]),
    ]);
    const texts = [row.name, row.where, ...row.causes, ...row.notes, ...places];
    texts.push(...row.cells.map(([, words]) => words), ...row.panes.map(({ text }) => text));
    searchable.set(row, texts.join("\n").toLowerCase());
  }
  return searchable.get(row);
}

/** Every row has every SDK, so an SDK's name finds the rows in which that SDK stands out. */
function has(row, word) {
  const named = (name, index) => name.toLowerCase().includes(word) && standsOut(row.cells[index]);
  if (sdks.some(named)) return true;
  const isSdk = sdks.some((name) => name.toLowerCase() === word);
  return (isSdk ? row.name.toLowerCase() : textOf(row)).includes(word);
}

const standsOut = ([status]) => status !== "pass" && status !== "none";
const filters = () => Object.fromEntries(FILTERS.map((id) => [id, byId(id).value]));

function drawList() {
  const { q, status, cause } = filters();
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  matching = rows.filter(
    (row) =>
      (!status || row.status === status) &&
      (!cause || row.causes.includes(cause)) &&
      words.every((word) => has(row, word)),
  );
  byId("rows").replaceChildren();
  drawMore();
  if (matching.length === 1) openRow(0);
}

/** Shows what the address says. A link from another run may name a status or a cause that this one lacks. */
function follow() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const id of FILTERS) {
    byId(id).value = state.get(id) ?? "";
    byId(id).value ||= "";
  }
  drawList();
  const index = matching.findIndex((row) => row.key === state.get("row"));
  if (index >= 0) {
    const node = openRow(index);
    node.scrollIntoView();
    node.firstChild.focus({ preventScroll: true });
  } else if (Object.values(filters()).some(Boolean)) byId("list").scrollIntoView();
}

/** All the keys of one search are one step for Back. */
function filterChanged({ target }) {
  const typing = target.id === "q";
  const step = typing && history.state?.typing ? "replaceState" : "pushState";
  history[step]({ typing }, "", address(filters()));
  drawList();
}

/** The browser does nothing for a link to the address that it is at already. */
function followAgain({ target }) {
  if (target.closest("a")?.href === location.href) follow();
}

byId("causes")?.append(
  ...causes.map((card, index) => drawnCard(card, index === 0 || causes.length <= FEW_CAUSES)),
);
byId("accepted")?.append(...accepted.map((card) => drawnCard(card, false)));
for (const id of FILTERS) byId(id).addEventListener("input", filterChanged);
byId("more").addEventListener("click", drawMore);
addEventListener("hashchange", follow);
addEventListener("click", followAgain);
document.querySelector("main").hidden = false;

// What the browser scrolls to, such as the focused row, must come out below the sticky header.
function clearHeader() {
  document.documentElement.style.scrollPaddingTop = `${byId("head").offsetHeight + 4}px`;
}
new ResizeObserver(clearHeader).observe(byId("head"));
clearHeader();
follow();
