// The evolutionary tree: drawing, panning and zooming. A view is the point at the canvas's centre, and a scale.

const tree = $("tree");
const [west, east, north, south] = layOut(tree.clientWidth / tree.clientHeight);
let matches = null;

function view() {
  const scale = Math.min((tree.clientWidth - 70) / (east - west), (tree.clientHeight - 64) / (south - north), 2.5);
  return state.view ?? { x: (west + east) / 2, y: (north + south) / 2, scale };
}

// Chooses a program that was picked elsewhere on the page, and brings it into view.
function visit(id) {
  const { x, y } = byId.get(id);
  change({ id, view: { x, y, scale: Math.max(view().scale, 1.5) } });
  tree.scrollIntoView({ block: "start" });
}

chart(tree, (pen, width, height) => {
  const { x, y, scale } = view(), size = Math.min(scale, 1 + Math.sqrt(scale));
  const at = (node) => [width / 2 + (node.x - x) * scale, height / 2 + (node.y - y) * scale];
  const radius = (node) => node.lit ? Math.max(7 * size, 2.5) : branches(node) ? Math.max(5.5 * size, 1.2) : Math.max(3.8 * size, 0.7);
  const edge = (node) => {
    const [[x0, y0], [x1, y1]] = [at(node.parent), at(node)], from = node.parent.heading, to = node.heading;
    const pull = Math.abs((x1 - x0) * Math.cos(from) + (y1 - y0) * Math.sin(from)) / 2;
    const handles = [x0 + pull * Math.cos(from), y0 + pull * Math.sin(from), x1 - pull * Math.cos(to), y1 - pull * Math.sin(to)];
    pen.moveTo(x0, y0);
    branches(node) ? pen.bezierCurveTo(...handles, x1, y1) : pen.lineTo(x1, y1);
  };
  const inspirations = (node) => node.inspirations.forEach((id) => {
    const [[x0, y0], [x1, y1]] = [at(byId.get(id)), at(node)];
    pen.moveTo(x0, y0);
    pen.quadraticCurveTo((x0 + x1) / 2 + (y1 - y0) / 4, (y0 + y1) / 2 - (x1 - x0) / 4, x1, y1);
  });
  const spots = nodes.map((node) => [node, ...at(node)]).filter(([, a, b]) => a > -20 && b > -20 && a < width + 20 && b < height + 20);

  for (const [node] of spots) if (!branches(node) && scale > 0.5) stroke(pen, "#8b98a530", 1, () => edge(node));
  pen.globalAlpha = matches ? 0.15 : 0.55;
  for (const node of nodes) if (node.parent && branches(node)) stroke(pen, node.colour, Math.min(0.5 + size, 1.5), () => edge(node));
  pen.globalAlpha = 1;
  if (state.inspirations) for (const [node] of spots) stroke(pen, "#e58fd050", 1, () => inspirations(node));
  const line = [];
  for (let node = chosen(); node.parent && !node.lit; node = node.parent) line.push(node);
  stroke(pen, TEXT, 2, () => line.forEach(edge));
  for (const [colour, thickness] of [["#f5b94218", 14], ["#f5b94230", 7], [GOLD, 2.5]]) {
    stroke(pen, colour, thickness, () => ancestry.slice(1).forEach(edge));
  }
  stroke(pen, "#e58fd0", 1.5, () => inspirations(chosen()), [5, 4]);

  for (const [node, across, down] of spots) {
    pen.globalAlpha = matches && !matches.has(node) ? 0.12 : 1;
    dot(pen, across, down, radius(node) * (node.score === null ? 0.75 : 1), node.colour, node.score === null ? 1 : 0);
    if (node.lit) dot(pen, across, down, radius(node) + 1, GOLD, 1.5);
  }
  Object.assign(pen, { globalAlpha: 1, textAlign: "center", lineJoin: "round" });
  dot(pen, ...at(chosen()), radius(chosen()) + 5, TEXT, 2);
  const ends = best ? [[best.id, `best #${best.id}`], [ancestry[0].id, "start"]] : [];
  const labels = [...ends, ...run.milestones].map(([id, text]) => [byId.get(id), text, byId.get(id).reach * scale + 12]);
  if (scale > 3.5) for (const [node] of spots) labels.push([node, `#${node.id}`, radius(node) + 8]);
  const written = [];
  for (const [node, text, away] of labels) { // above, or else below, or not at all
    const [across, down] = at(node), half = pen.measureText(text).width / 2 + 3;
    const clear = (level) => written.every(([a, b, other]) => Math.abs(a - across) > half + other || Math.abs(b - level) > 13);
    const level = [down - away, down + away].find(clear);
    if (level === undefined) continue;
    written.push([across, level, half]);
    Object.assign(pen, { strokeStyle: "#0c1015", lineWidth: 5, fillStyle: node.lit ? GOLD : TEXT }).strokeText(text, across, level + 4);
    pen.fillText(text, across, level + 4);
  }
  return spots;
});

function zoom(event, factor) {
  event.preventDefault();
  const { x, y, scale } = view(), next = Math.min(Math.max(scale * factor, 1e-3), 12), shift = 1 / scale - 1 / next;
  const [across, down] = [event.offsetX - tree.clientWidth / 2, event.offsetY - tree.clientHeight / 2];
  change({ view: { x: x + across * shift, y: y + down * shift, scale: next } });
}

tree.addEventListener("wheel", (event) => zoom(event, Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002))), { passive: false });
tree.addEventListener("dblclick", (event) => zoom(event, 2));
tree.addEventListener("pointerdown", (event) => tree.setPointerCapture(event.pointerId));
tree.addEventListener("pointermove", ({ buttons, movementX, movementY }) => {
  const { x, y, scale } = view();
  if (buttons) change({ view: { x: x - movementX / scale, y: y - movementY / scale, scale } });
});
