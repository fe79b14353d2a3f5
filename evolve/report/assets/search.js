// Searches the programs, and marks what was found in the chosen one.

const MOST_MARKS = 500;
const query = () => state.search.trim().toLowerCase();

// Maps each program that matches to the tab that shows the match, or to nothing if it is among the facts.
async function search(words) {
  if (/^#\d+$/.test(words)) return new Map(nodes.filter((node) => node.id === Number(words.slice(1))).map((node) => [node]));
  const holds = (text) => text?.toLowerCase().includes(words);
  const found = [], loaded = run;
  for (let index = 0; index < packed.length; index++) {
    const { lines, records } = await chunk(index), hits = lines.map(holds);
    if (run !== loaded) break;
    const inLines = (indices) => indices.some((line) => hits[line]);
    records.forEach(({ source, reasoning, message, feedback, trials = [], exchanges = [] }, at) => {
      const node = byId.get(run.archived[index * run.chunk + at]);
      if ([reasoning, message, feedback, ...trials.flat(), node.status, ...Object.values(node.draws)].some(holds)) found.push([node]);
      else if (inLines(source)) found.push([node, "code"]);
      else if (exchanges.some(([, , , reply]) => inLines(reply))) found.push([node, "prompt"]);
    });
  }
  return new Map(found.sort(([a], [b]) => a.id - b.id));
}

async function find() {
  const words = query(), loaded = run, found = words ? await search(words) : null;
  if (words !== query() || run !== loaded) return;
  matches = found;
  announce({ matches });
  markMatches();
}

function visitNextMatch(step) {
  const found = [...matches?.keys() ?? []], later = (node) => (node.id - chosen().id) * step > 0;
  const next = (step > 0 ? found : found.reverse()).find(later) ?? found[0];
  if (next) visit(next, { tab: matches.get(next) ?? state.tab });
}

function countMatches() {
  const place = [...matches?.keys() ?? []].indexOf(chosen()) + 1;
  const advice = place ? `; this is number ${figure(place)}` : matches?.size ? "; Enter visits each" : "";
  $("found").textContent = matches ? `${figure(matches.size)} found${advice}` : "";
}

function textNodes(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), found = [];
  while (walker.nextNode()) found.push(walker.currentNode);
  return found;
}

// A match may run over several of the elements that colour the code.
function matchesIn(pane) {
  const pieces = textNodes(pane), ranges = [];
  const pattern = new RegExp(query().replace(/[^\w ]/g, (sign) => sign < "\x7f" ? `\\${sign}` : sign), "gi");
  let piece = 0, passed = 0;
  const locate = (offset) => {
    while (passed + pieces[piece].length < offset) passed += pieces[piece++].length;
    return [pieces[piece], offset - passed];
  };
  for (const { 0: text, index } of pieces.map((each) => each.data).join("").matchAll(pattern)) {
    const range = new Range();
    range.setStart(...locate(index));
    range.setEnd(...locate(index + text.length));
    if (ranges.push(range) === MOST_MARKS) break;
  }
  return ranges;
}

function markMatches(scrollToFirst) {
  const ranges = [$("facts"), $("text")].flatMap((pane) => {
    const found = query() && !/^#\d+$/.test(query()) ? matchesIn(pane) : [];
    const below = found[0]?.getBoundingClientRect().bottom - pane.getBoundingClientRect().top;
    if (scrollToFirst && below > pane.clientHeight) pane.scrollTop += below - pane.clientHeight / 2;
    return found;
  });
  CSS.highlights?.set("found", new Highlight(...ranges));
}
