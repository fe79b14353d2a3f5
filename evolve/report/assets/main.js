// The controls, and the first drawing.

const RELOAD_MS = 10_000;

async function find() {
  const query = state.search.trim(), found = query ? await search(query) : null;
  if (query !== state.search.trim()) return;
  matches = found && new Set(found);
  $("found").textContent = found ? `${figure(found.length)} found${found.length ? "; Enter visits each" : ""}` : "";
  change({});
}

const kinds = [...new Set(nodes.flatMap((node) => Object.keys(node.draws)))].sort();
for (const kind of ["", ...kinds]) $("colouring").append(Object.assign(make("option", "", `Colour by ${kind || "score"}`), { value: kind }));
$("colouring").value = state.colouring;
$("colouring").onchange = ({ target }) => change({ colouring: target.value });
$("search").value = state.search;
$("search").oninput = ({ target }) => change({ search: target.value });
$("search").onkeydown = ({ key }) => {
  const found = [...matches ?? []], next = found.find((node) => node.id > chosen().id) ?? found[0];
  if (key === "Enter" && next) change({ id: next.id, view: { ...view(), x: next.x, y: next.y } });
};
$("inspirations").onclick = () => change({ inspirations: !state.inspirations });
$("fit").onclick = () => change({ view: undefined });
$("to-best").hidden = !best;
$("to-best").onclick = () => change({ id: best.id, view: { x: best.x, y: best.y, scale: 2 } });
for (const [group, key] of [["axes", "axis"], ["tabs", "tab"]]) {
  for (const button of $(group).children) {
    button.onclick = () => change({ [key]: button.value });
    listeners.push(() => button.setAttribute("aria-pressed", state[key] === button.value));
  }
}
addEventListener("click", (event) => {
  if (!event.target.dataset.program) return;
  event.preventDefault();
  visit(Number(event.target.dataset.program));
});
listeners.push((changes) => {
  $("inspirations").setAttribute("aria-pressed", state.inspirations);
  if ("colouring" in changes) $("legend").replaceChildren(...paint(state.colouring));
  if ("id" in changes || "tab" in changes) showDetails();
  if ("search" in changes) find();
});
change({ ...state });
if (best) showOrigins();

if (run.live) {
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (document.querySelector("#details:hover, section:hover:not(:has(canvas))")) return wait(); // it is being read
      history.replaceState(state, "");
      location.reload();
    }, RELOAD_MS);
  };
  for (const type of ["pointermove", "keydown", "wheel"]) addEventListener(type, wait);
  wait();
}
