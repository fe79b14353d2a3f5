// Moving through the tree: by links, the mouse, fingers and keys, and through time.

const GROWTH_MS = 10_000;

// Chooses a program, and brings it to the middle of the tree unless all of the tree is in view.
function visit(node, others = {}, isStep = true) {
  const moved = state.view && { view: viewText({ ...view(), x: node.x, y: node.y }) };
  change({ program: String(node.id), ...node.order >= shownCount() && { time: "" }, ...moved, ...others }, isStep);
}

const closeUpOf = (node) => ({ view: viewText({ x: node.x, y: node.y, scale: Math.max(view().scale, 2) }) });

function visitFromAfar(node) {
  visit(node);
  showTheChosen();
  $("facts").focus({ preventScroll: true });
}

// The tree comes into view too, if the screen has room for both.
function showTheChosen() {
  const hasRoom = $("facts").getBoundingClientRect().top - tree.getBoundingClientRect().top < innerHeight - 150;
  (hasRoom ? tree : $("steps")).scrollIntoView();
}

const nextInLine = (node) => node.children.find((child) => child.lit) ?? node.children.toSorted(bestFirst)[0];

// The point at `across` and `down` from the canvas's centre stays where it is.
function zoom(factor, across = 0, down = 0) {
  const { x, y, scale } = view(), next = Math.min(Math.max(scale * factor, wholeTree().scale / 1.5), 12), shift = 1 / scale - 1 / next;
  change({ view: viewText({ x: x + across * shift, y: y + down * shift, scale: next }) });
}

const fromCentre = ({ offsetX, offsetY }) => [offsetX - tree.clientWidth / 2, offsetY - tree.clientHeight / 2];
const pointers = new Map();

tree.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return; // the wheel alone scrolls the page
  event.preventDefault();
  zoom(Math.exp(-0.01 * Math.min(Math.max(event.deltaY, -40), 40)), ...fromCentre(event));
}, { passive: false });
tree.addEventListener("dblclick", (event) => zoom(2, ...fromCentre(event)));
tree.addEventListener("pointerdown", (event) => {
  tree.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, fromCentre(event));
});
for (const type of ["pointerup", "pointercancel"]) tree.addEventListener(type, (event) => pointers.delete(event.pointerId));
tree.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), { passive: false });
tree.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId), now = fromCentre(event), { x, y, scale } = view();
  if (!before) return;
  const other = [...pointers.values()].find((place) => place !== before);
  const apart = ([across, down]) => Math.hypot(across - other[0], down - other[1]) || 1;
  pointers.set(event.pointerId, now);
  if (other) zoom(apart(now) / apart(before), ...other);
  else change({ view: viewText({ x: x - (now[0] - before[0]) / scale, y: y - (now[1] - before[1]) / scale, scale }) });
});
tree.onkeydown = (event) => {
  const node = chosen(), siblings = (node.parent?.children ?? nodes.filter((each) => !each.parent)).toSorted(bestFirst);
  const go = (next) => () => next && visit(next, {}, !event.repeat), place = siblings.indexOf(node);
  const action = {
    ArrowLeft: go(node.parent), ArrowRight: go(nextInLine(node)), ArrowUp: go(siblings[place - 1]), ArrowDown: go(siblings[place + 1]),
    "+": () => zoom(1.5), "=": () => zoom(1.5), "-": () => zoom(1 / 1.5), 0: () => change({ view: "" }),
  }[event.key];
  if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
};

let growing;

function pauseGrowth() {
  growing = cancelAnimationFrame(growing);
  $("grow").textContent = "Play its growth";
}

const showUpTo = (count) => change({ time: count < nodes.length ? String(count) : "" });

function playGrowth() {
  const first = shownCount() % nodes.length, began = performance.now(), msEach = Math.min(GROWTH_MS / nodes.length, 400);
  const step = () => {
    showUpTo(first + 1 + Math.floor((performance.now() - began) / msEach));
    state.time ? (growing = requestAnimationFrame(step)) : pauseGrowth();
  };
  $("grow").textContent = "Pause";
  step();
}
