// The run's programs, what is chosen among them, and their texts. Text enters the page through `make`.

const $ = (id) => document.getElementById(id);
let run, nodes, byId, ancestry, best, scores, packed, unpacked;
let matches = null; // the programs that the search has found

// Reads the data in the tree's section: that of this page, or of a newer copy.
function load(section) {
  run = JSON.parse(section.querySelector("#data").textContent);
  nodes = run.nodes.map(([id, parentId, status, score, seconds, tokens, inspirations, draws], order) => (
    { id, parentId, status, score, minutes: seconds / 60, tokens, inspirations, draws: { __proto__: null, ...draws }, order, children: [] }
  ));
  byId = new Map(nodes.map((node) => [node.id, node]));
  for (const node of nodes) (node.parent = byId.get(node.parentId))?.children.push(node);
  run.archived.forEach((id, place) => (byId.get(id).place = place));
  ancestry = run.ancestry.map((id) => byId.get(id));
  for (const node of ancestry) node.lit = true;
  best = ancestry.at(-1);
  scores = nodes.map((node) => node.score).filter((score) => score !== null).sort((a, b) => a - b);
  [packed, unpacked] = [section.querySelectorAll(".chunk"), []];
}
load($("tree-section"));

const bestFirst = (a, b) => (b.score ?? -Number.MAX_VALUE) - (a.score ?? -Number.MAX_VALUE) || a.id - b.id;
const lineage = (node) => {
  const line = [];
  for (; node; node = node.parent) line.push(node);
  return line.reverse();
};

// The state is all text, and is kept in the address. A change to one of the STEPS can be taken back.
const USUAL = { program: "", tab: "diff", axis: "order", colouring: "", sort: "-score", inspirations: "", search: "", view: "", time: "" };
const CHOICES = { tab: ["diff", "code", "prompt"], axis: ["order", "minutes", "tokens"] };
const STEPS = ["program", "tab", "axis", "colouring", "sort"];
const state = {}, listeners = [];
const chosen = () => byId.get(Number(state.program)) ?? best ?? nodes[0];
const shownCount = () => Math.min(Math.max(Math.floor(state.time), 0) || Infinity, nodes.length);
const milestones = () => run.milestones.filter(([id]) => byId.get(id).order < shownCount());

function announce(changes) {
  Object.assign(state, changes);
  for (const listener of listeners) listener(changes);
}

function change(changes, isStep = STEPS.some((key) => key in changes)) {
  const written = Object.entries(changes).map(([key, value]) => [key, value === USUAL[key] ? undefined : value]);
  address.set({ ...Object.fromEntries(written), ...isStep && { section: undefined } }, isStep);
  announce(changes);
}

function readAddress() {
  const valid = (key, value) => value !== undefined && (CHOICES[key]?.includes(value) ?? true);
  const read = Object.keys(USUAL).map((key) => [key, valid(key, address.get(key)) ? address.get(key) : USUAL[key]]);
  announce(Object.fromEntries(read.filter(([key, value]) => value !== state[key])));
}

const spelled = (text) => text.replace(
  /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
  (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`,
);

function make(tag, className = "", ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  for (const child of children.flat()) element.append(typeof child === "string" ? spelled(child) : child);
  return element;
}

function link(id) {
  const anchor = Object.assign(make("a", "", `#${id}`), { href: `#program=${id}` });
  anchor.dataset.program = id;
  return anchor;
}

const figure = (value, digits = 6) => value.toLocaleString("en", {
  maximumSignificantDigits: digits,
  notation: value && Math.abs(Math.log10(Math.abs(value)) - 4) > 9 ? "scientific" : "standard",
});
const verdict = (node) => node.score === null ? node.status : figure(node.score, 7);

const gainOf = (node) => node.score === null || (node.parent?.score ?? null) === null ? null : node.score - node.parent.score;

function gain(node) {
  const gained = gainOf(node);
  if (gained === null) return "";
  const isNegligible = Math.abs(gained) < 1e-14 * Math.abs(node.score); // a duel's winner gets the next score up
  return make("span", gained > 0 ? "good" : gained < 0 ? "bad" : "dim", `${gained < 0 ? "−" : "+"}${figure(isNegligible ? 0 : Math.abs(gained), 3)}`);
}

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
