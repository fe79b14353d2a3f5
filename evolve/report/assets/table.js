// The table of programs. It holds only the rows that are in view, since a run may have tens of thousands.

const ROW_PX = 28, SPARE_ROWS = 8;
const COLUMNS = {
  id: [(node) => node.id, (node) => [keyed(node.colour, ""), link(node.id)]],
  score: [(node) => node.score, (node) => make("span", node.score === null ? "bad" : "", verdict(node))],
  gain: [gainOf, gain],
  children: [(node) => node.children.length, (node) => String(node.children.length || "")],
  minute: [(node) => node.minutes, (node) => node.minutes.toFixed(1)],
};
const programs = $("programs");
let listed = [];

function sortTable() {
  const name = state.sort.replace("-", ""), column = Object.hasOwn(COLUMNS, name) ? name : "score";
  const [valueOf] = COLUMNS[column], sign = state.sort.startsWith("-") ? -1 : 1;
  const order = (a, b) => (valueOf(a) === null) - (valueOf(b) === null) || sign * (valueOf(a) - valueOf(b)) || (b === best) - (a === best) || a.id - b.id;
  listed = [...matches?.keys() ?? nodes].sort(order);
  for (const heading of programs.querySelectorAll("th")) {
    heading.ariaSort = heading.textContent !== column ? "none" : sign > 0 ? "ascending" : "descending";
  }
}

function drawTable() {
  const first = Math.max(Math.min(Math.floor(programs.scrollTop / ROW_PX), listed.length) - SPARE_ROWS, 0);
  const shown = listed.slice(first, first + Math.ceil(programs.clientHeight / ROW_PX) + 2 * SPARE_ROWS);
  const gap = (rows) => rows ? [Object.assign(make("tr"), { style: `height: ${rows * ROW_PX}px` })] : [];
  const rows = shown.map((node) => {
    const row = make("tr", "", Object.values(COLUMNS).map(([, cell]) => make("td", "", cell(node))));
    [row.dataset.program, row.ariaSelected, row.querySelector("a").tabIndex] = [node.id, node === chosen(), -1];
    return row;
  });
  programs.querySelector("tbody").replaceChildren(...gap(first), ...rows, ...gap(listed.length - first - shown.length));
}

function scrollTableToChosen() {
  const top = listed.indexOf(chosen()) * ROW_PX;
  if (top >= 0) programs.scrollTop = Math.max(Math.min(programs.scrollTop, top), top + 2 * ROW_PX - programs.clientHeight);
}

for (const name of Object.keys(COLUMNS)) {
  const button = make("button", "", name), first = name === "id" || name === "minute" ? name : `-${name}`;
  button.onclick = () => change({ sort: state.sort !== first ? first : first === name ? `-${name}` : name });
  programs.querySelector("thead tr").append(make("th", "", button));
}
programs.onscroll = drawTable;
programs.onkeydown = (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key];
  if (!step || !listed.length) return;
  event.preventDefault();
  visit(listed[Math.min(Math.max(listed.indexOf(chosen()) + step, 0), listed.length - 1)], {}, !event.repeat);
};
listeners.push((changes) => {
  const isReordered = "sort" in changes || "matches" in changes;
  if (isReordered) sortTable();
  if (!isReordered && !("program" in changes || "colouring" in changes)) return;
  drawTable();
  if ("program" in changes) scrollTableToChosen();
  else if (!("matches" in changes)) programs.scrollTop = 0;
});
