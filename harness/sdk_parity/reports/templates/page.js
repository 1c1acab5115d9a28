// Draws the rows of html_rows.py. Text enters the page only as text nodes, never as markup.
// Rows are drawn a batch at a time and their details on opening, so a large run stays quick.
const BATCH = 200;
const OPEN_AT_FIRST = 3;

const byId = (id) => document.getElementById(id);
const { sdks, rows } = JSON.parse(byId("data").textContent);
const searchable = rows.map((row) =>
  [row.name, row.where, ...row.notes, ...row.places.flatMap((place) => [place.label, place.at])]
    .join("\n")
    .toLowerCase(),
);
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

function placeRow({ label, at, expected, values }) {
  const differing = values.filter(({ status }) => status === "fail" || status === "known");
  const other = (text) => expected ?? differing.find((value) => value.text !== text)?.text;
  return element("tr", "", [
    element("th", "", [label, element("small", "", [at])]),
    expected !== undefined && element("td", "expected", [parted(expected, differing[0].text)]),
    ...values.map((value) =>
      element("td", value.status, [
        differing.includes(value) ? parted(value.text, other(value.text)) : value.text,
        value.note && element("small", "", [value.note]),
      ]),
    ),
  ]);
}

function differences(places) {
  const titles = ["Place", ...("expected" in places[0] ? ["expected"] : []), ...sdks];
  const head = titles.map((title) => element("th", "", [title]));
  return element("table", "", [
    element("thead", "", [element("tr", "", head)]),
    element("tbody", "", places.map(placeRow)),
  ]);
}

/** With `compare`, a line that another pane lacks is marked. */
function panes(list, compare) {
  const bare = (line) => line.replace(/,$/, "");
  const known = compare ? list.map(([, text]) => new Set(text.split("\n").map(bare))) : [];
  const shown = (line) =>
    known.every((lines) => lines.has(bare(line))) ? line : element("mark", "", [line]);
  const sections = list.map(([title, text]) => {
    const lines = text.split("\n").flatMap((line) => [shown(line), "\n"]);
    return element("section", "", [element("h2", "", [title]), element("pre", "", lines)]);
  });
  return element("div", "panes", sections);
}

function detail(row) {
  return element("div", "detail", [
    ...row.notes.map((note) => element("p", "", [note])),
    row.places.length > 0 && differences(row.places),
    row.exchanges.length > 0 && panes(row.exchanges, row.status !== "pass"),
    row.outputs.length > 0 && panes(row.outputs, false),
  ]);
}

function drawn(row, open) {
  const name = element("span", "", [row.name, element("small", "", [row.where])]);
  const cells = row.cells.map(([status, words]) => element("span", `cell ${status}`, [words]));
  const node = element("details", "", [element("summary", "line", [name, ...cells])]);
  if (open) node.append(detail(row));
  else node.addEventListener("toggle", () => node.append(detail(row)), { once: true });
  node.open = open;
  return node;
}

function drawMore() {
  const start = byId("rows").childElementCount;
  const batch = matching.slice(start, start + BATCH);
  const opens = (row, index) =>
    matching.length === 1 || (start + index < OPEN_AT_FIRST && ["fail", "error"].includes(row.status));
  byId("rows").append(...batch.map((row, index) => drawn(row, opens(row, index))));
  const shown = start + batch.length;
  byId("count").textContent = matching.length ? `${shown} of ${matching.length} shown` : "Nothing matches";
  byId("more").hidden = shown === matching.length;
}

function filter() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const status = byId("status").value;
  matching = rows.filter(
    (row, index) =>
      (!status || row.status === status) && words.every((word) => searchable[index].includes(word)),
  );
  byId("rows").replaceChildren();
  drawMore();
}

byId("filter").addEventListener("input", filter);
byId("status").addEventListener("change", filter);
byId("more").addEventListener("click", drawMore);
filter();
document.querySelector("main").hidden = rows.length === 0;
