// The controls, the first drawing, and a live page's new data.

// Lays out the programs that were just loaded.
function arrange() {
  bounds = layOut(tree.clientWidth / tree.clientHeight);
  const kinds = [...new Set(nodes.flatMap((node) => Object.keys(node.draws)))].sort();
  const options = ["", ...kinds].map((kind) => Object.assign(make("option", "", `Colour by ${kind || "score"}`), { value: kind }));
  if (options.length !== $("colouring").length) $("colouring").replaceChildren(...options);
  $("axes").querySelector("[value=tokens]").hidden = !nodes.at(-1).tokens;
  $("to-best").hidden = !best;
  $("time").max = nodes.length;
}

$("colouring").onchange = ({ target }) => change({ colouring: target.value });
$("search").oninput = ({ target }) => change({ search: target.value });
$("search").onkeydown = ({ key, shiftKey }) => void (key === "Enter" && visitNextMatch(shiftKey ? -1 : 1));
$("inspirations").onclick = () => change({ inspirations: state.inspirations ? "" : "on" });
$("zoom-in").onclick = () => zoom(1.5);
$("zoom-out").onclick = () => zoom(1 / 1.5);
$("fit").onclick = () => change({ view: "" });
$("to-best").onclick = () => visit(best, closeUpOf(best));
$("to-parent").onclick = () => visit(chosen().parent);
$("to-child").onclick = () => visit(nextInLine(chosen()));
$("grow").onclick = () => growing ? pauseGrowth() : playGrowth();
$("time").oninput = ({ target }) => (pauseGrowth(), showUpTo(target.valueAsNumber));
for (const [group, key] of [["axes", "axis"], ["tabs", "tab"]]) {
  for (const button of $(group).children) {
    button.onclick = () => change({ [key]: button.value });
    listeners.push(() => (button.ariaPressed = state[key] === button.value));
  }
}
addEventListener("click", (event) => {
  const target = event.target.closest("[data-program]"), node = byId.get(Number(target?.dataset.program));
  if (!node || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  target.closest("#tree-section") ? visit(node) : visitFromAfar(node);
});

listeners.unshift((changes) => {
  if ("colouring" in changes) $("legend").replaceChildren(...paint(state.colouring));
});
listeners.push((changes) => {
  const node = chosen(), minutes = nodes.slice(0, shownCount()).findLast((each) => each.minutes)?.minutes ?? 0;
  [$("colouring").value, $("time").value, $("inspirations").ariaPressed] = [state.colouring, shownCount(), Boolean(state.inspirations)];
  if ($("search").value !== state.search) $("search").value = state.search;
  $("moment").textContent = `${figure(shownCount())} of ${figure(nodes.length)}, minute ${minutes.toFixed(1)}`;
  [$("to-parent").disabled, $("to-child").disabled] = [!node.parent, !node.children.length];
  $("to-child").textContent = node.lit && node !== best ? "Next towards the best" : "Best child";
  if ("program" in changes || "tab" in changes) showDetails();
  if ("program" in changes || "matches" in changes) countMatches();
  if ("search" in changes) find();
});

// The page follows each new best, unless the reader is in the middle of the present one.
$("tree-section").addEventListener("refresh", async (event) => {
  event.preventDefault();
  const isBeingRead = $("details").matches(":focus-within") || $("facts").scrollTop || $("text").scrollTop;
  if (isBeingRead) change({ program: String(chosen().id) }, false);
  load(event.detail);
  matches &&= new Map([...matches].map(([node, tab]) => [byId.get(node.id), tab]));
  arrange();
  announce({ colouring: state.colouring, tab: state.tab, search: state.search, matches });
  await null; // by then the page has any section that is new
  if (best) showOrigins();
});

addEventListener("address", readAddress);
arrange();
readAddress();
if (best) showOrigins();
if (state.program && !address.get("section") && performance.getEntriesByType("navigation")[0]?.type === "navigate") showTheChosen();
