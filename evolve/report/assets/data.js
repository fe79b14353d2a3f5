// The run's programs, what is chosen among them, and their texts. Text enters the page only through `make`.

const $ = (id) => document.getElementById(id);
const run = JSON.parse($("data").textContent);
const nodes = run.nodes.map(([id, parentId, status, score, seconds, tokens, inspirations, draws], order) => (
  { id, parentId, status, score, minutes: seconds / 60, tokens, inspirations, draws, order, children: [] }
));
const byId = new Map(nodes.map((node) => [node.id, node]));
for (const node of nodes) (node.parent = byId.get(node.parentId))?.children.push(node);
run.archived.forEach((id, place) => (byId.get(id).place = place));
const ancestry = run.ancestry.map((id) => byId.get(id));
for (const node of ancestry) node.lit = true;
const best = ancestry.at(-1);
const scores = nodes.map((node) => node.score).filter((score) => score !== null).sort((a, b) => a - b);

// This state survives a reload, so that a live page keeps its place.
const state = { axis: "order", colouring: "", tab: "diff", inspirations: false, search: "", ...history.state };
const listeners = [];
const chosen = () => byId.get(state.id) ?? best ?? nodes[0];

function change(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

function make(tag, className = "", ...children) {
  const spelled = (child) => typeof child !== "string" ? child : child.replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  const element = Object.assign(document.createElement(tag), { className });
  for (const child of children.flat()) element.append(spelled(child));
  return element;
}

function link(id) {
  const anchor = Object.assign(make("a", "", `#${id}`), { href: "#" });
  anchor.dataset.program = id;
  return anchor;
}

const figure = (value, digits = 6) => value.toLocaleString("en", {
  maximumSignificantDigits: digits,
  notation: value && Math.abs(Math.log10(Math.abs(value)) - 4) > 9 ? "scientific" : "standard",
});
const verdict = (node) => node.score === null ? node.status : figure(node.score, 7);

function gain(node) {
  if (node.score === null || (node.parent?.score ?? null) === null) return "";
  const gained = node.score - node.parent.score;
  return make("span", gained > 0 ? "good" : gained < 0 ? "bad" : "dim", `${gained < 0 ? "" : "+"}${figure(gained, 3)}`);
}

const packed = document.querySelectorAll(".chunk");
const unpacked = [];

function chunk(index) {
  const bytes = () => Uint8Array.from(atob(packed[index].textContent), (letter) => letter.charCodeAt(0));
  return unpacked[index] ??= new Response(new Blob([bytes()]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

async function texts(node) {
  const { lines, records } = await chunk(Math.floor(node.place / run.chunk));
  const record = records[node.place % run.chunk];
  const read = (indices) => indices.map((index) => lines[index]);
  return { ...record, source: read(record.source), read };
}

async function search(query) {
  if (/^#\d+$/.test(query)) return nodes.filter((node) => node.id === Number(query.slice(1)));
  const holds = (text) => text?.toLowerCase().includes(query.toLowerCase());
  const found = [];
  for (let index = 0; index < packed.length; index++) {
    const { lines, records } = await chunk(index);
    const hits = lines.map(holds);
    records.forEach(({ source, reasoning, message }, at) => {
      const node = byId.get(run.archived[index * run.chunk + at]);
      if (source.some((line) => hits[line]) || [reasoning, message, node.status, ...Object.values(node.draws)].some(holds)) found.push(node);
    });
  }
  return found.sort((a, b) => a.id - b.id);
}
