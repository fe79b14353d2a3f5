// Draws the evolutionary tree. A view is the point at the canvas's centre, and a scale.

const tree = $("tree");
let bounds;

function wholeTree() {
  const [west, east, north, south] = bounds;
  const scale = Math.min((tree.clientWidth - 70) / (east - west), (tree.clientHeight - 64) / (south - north), 2.5);
  return { x: (west + east) / 2, y: (north + south) / 2, scale };
}

// The address gives a view from the nearest program, since the layout shifts as the tree grows and with the screen.
function view() {
  const [id, across, down, scale] = state.view.split("_").map(Number), near = byId.get(id);
  return near && scale > 0 && isFinite(across + down + scale) ? { x: near.x + across, y: near.y + down, scale } : wholeTree();
}

function viewText({ x, y, scale }) {
  const distance = (node) => Math.hypot(node.x - x, node.y - y), near = nodes.reduce((a, b) => distance(b) < distance(a) ? b : a);
  return [near.id, (x - near.x).toFixed(1), (y - near.y).toFixed(1), scale.toPrecision(4)].join("_");
}

chart(tree, (pen, width, height) => {
  const { x, y, scale } = view(), size = Math.min(scale, 1 + Math.sqrt(scale));
  const grown = nodes.slice(0, shownCount()), exists = (node) => node.order < grown.length;
  const leader = grown.length < nodes.length ? grown.reduce((a, b) => bestFirst(a, b) > 0 ? b : a) : best;
  const golden = lineage(leader?.score === null ? undefined : leader), lit = new Set(golden);
  const at = (node) => [width / 2 + (node.x - x) * scale, height / 2 + (node.y - y) * scale];
  const radius = (node) => lit.has(node) ? Math.max(7 * size, 2.5) : branches(node) ? Math.max(5.5 * size, 1.2) : Math.max(3.8 * size, 0.7);
  const edge = (node) => {
    const [[x0, y0], [x1, y1]] = [at(node.parent), at(node)], from = node.parent.heading ?? 0, to = node.heading;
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
  const spots = grown.map((node) => [node, ...at(node)]).filter(([, a, b]) => a > -20 && b > -20 && a < width + 20 && b < height + 20);

  for (const [node] of spots) if (!branches(node) && scale > 0.5) stroke(pen, "#8b98a530", 1, () => edge(node));
  pen.globalAlpha = matches ? 0.15 : 0.55;
  for (const node of grown) if (node.parent && branches(node)) stroke(pen, node.colour, Math.min(0.5 + size, 1.5), () => edge(node));
  pen.globalAlpha = 1;
  if (state.inspirations) for (const [node] of spots) stroke(pen, "#e58fd050", 1, () => inspirations(node));
  const marked = exists(chosen()) ? chosen() : undefined;
  stroke(pen, TEXT, 2, () => lineage(marked).filter((node) => node.parent && !lit.has(node)).forEach(edge));
  for (const [colour, thickness] of [["#f5b94218", 14], ["#f5b94230", 7], [GOLD, 2.5]]) {
    stroke(pen, colour, thickness, () => golden.slice(1).forEach(edge));
  }
  if (marked) stroke(pen, "#e58fd0", 1.5, () => inspirations(marked), [5, 4]);

  for (const [node, across, down] of spots) {
    pen.globalAlpha = matches && !matches.has(node) ? 0.12 : 1;
    dot(pen, across, down, radius(node) * (node.score === null ? 0.75 : 1), node.colour, node.score === null ? 1 : 0);
    if (lit.has(node)) dot(pen, across, down, radius(node) + 1, GOLD, 1.5);
  }
  Object.assign(pen, { globalAlpha: 1, textAlign: "center", lineJoin: "round" });
  if (marked) dot(pen, ...at(marked), radius(marked) + 5, TEXT, 2);
  const ends = golden.length ? [[leader.id, `best #${leader.id}`], [golden[0].id, "start"]] : [];
  const labels = [...ends, ...milestones()].map(([id, text]) => [byId.get(id), text, byId.get(id).reach * scale + 12]);
  if (scale > 3.5) for (const [node] of spots) labels.push([node, `#${node.id}`, radius(node) + 8]);
  const written = [];
  for (const [node, text, away] of labels) { // above, or else below, or not at all
    const [centre, down] = at(node), half = pen.measureText(text).width / 2 + 3;
    if (centre < 0 || centre > width) continue;
    const across = Math.min(Math.max(centre, half), width - half);
    const clear = (level) => written.every(([a, b, other]) => Math.abs(a - across) > half + other || Math.abs(b - level) > 13);
    const level = [down - away, down + away].find(clear);
    if (level === undefined) continue;
    written.push([across, level, half]);
    Object.assign(pen, { strokeStyle: "#0c1015", lineWidth: 5, fillStyle: lit.has(node) ? GOLD : TEXT }).strokeText(text, across, level + 4);
    pen.fillText(text, across, level + 4);
  }
  return spots;
});
