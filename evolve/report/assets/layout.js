// Places each program in the tree. Most have no children, and those form a spiral around their parent.
// The rest stand in a column for each generation, as nearly level with their parents as space allows.

const SEED = 6.2, GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5)), GAP = 9;
const orbit = (place) => SEED * Math.sqrt(place + 4);
const branches = (node) => node.children.length || node.lit || !node.parent;

// Finds the heights nearest to the parents' that keep the order with no overlap, by pooling adjacent violators.
function spread(column) {
  const pools = [];
  let edge = 0;
  for (const node of column) {
    node.y = edge + node.reach;
    edge += 2 * node.reach + GAP;
    let pool = { shift: (node.parent?.y ?? 0) - node.y, size: 1 };
    while (pools.at(-1)?.shift > pool.shift) {
      const { shift, size } = pools.pop();
      pool = { shift: (shift * size + pool.shift * pool.size) / (size + pool.size), size: size + pool.size };
    }
    pools.push(pool);
  }
  let at = 0;
  for (const { shift, size } of pools) for (const node of column.slice(at, at += size)) node.y += shift;
  const drift = (column[0].y + column.at(-1).y) / 2;
  for (const node of column) node.y -= drift / 2;
}

// The largest family goes in the middle, which keeps the trunk straight.
function centred(siblings) {
  const sorted = siblings.sort((a, b) => b.family - a.family);
  const side = (parity) => sorted.filter((_, index) => (index + sorted[0].id) % 2 === parity);
  return [...side(0).reverse(), ...side(1)];
}

// A long thin tree winds back and forth, in rows joined by half circles.
function fold(node, rows, length, radius) {
  const straight = (length - (rows - 1) * Math.PI * radius) / rows, lap = straight + Math.PI * radius;
  const row = Math.floor(node.x / lap), along = node.x % lap, turn = Math.max(along - straight, 0) / radius;
  const across = Math.min(along, straight) + radius * Math.sin(turn), aside = node.y;
  node.heading = row % 2 ? Math.PI - turn : turn;
  node.x = (row % 2 ? straight - across : across) - aside * Math.sin(node.heading);
  node.y = radius * (2 * row + 1 - Math.cos(turn)) + aside * Math.cos(node.heading);
}

// Returns the bounds. `aspect` is the width over the height that it stretches towards.
function layOut(aspect) {
  for (const node of [...nodes].sort((a, b) => b.id - a.id)) {
    node.family = node.children.reduce((sum, child) => sum + child.family, 1);
    node.leaves = node.children.filter((child) => !branches(child)).sort(bestFirst);
    node.reach = node.leaves.length ? orbit(node.leaves.length) + 4 : 8;
  }
  const trunk = nodes.filter(branches);
  let edge = 0;
  for (let column = centred(trunk.filter((node) => !node.parent)); column.length;) {
    const reach = column.reduce((most, node) => Math.max(most, node.reach), 0);
    spread(column);
    for (const node of column) [node.x, node.heading] = [edge + reach, 0];
    edge += 2 * reach + 2 * GAP;
    column = column.flatMap((node) => centred(node.children.filter(branches)));
  }
  const extent = (axis) => trunk.reduce(
    ([low, high], node) => [Math.min(low, node[axis] - node.reach), Math.max(high, node[axis] + node.reach)], [Infinity, -Infinity],
  );
  const [top, bottom] = extent("y"), excess = edge / (bottom - top) / aspect;
  const pitch = bottom - top + 4 * GAP, rows = Math.floor(Math.sqrt(edge / pitch / aspect) + 0.3);
  for (const node of trunk) {
    if (rows > 1) fold(Object.assign(node, { y: node.y - (top + bottom) / 2 }), rows, edge, pitch / 2);
    else if (excess > 1) node.y *= excess;
    else node.x /= excess;
    node.leaves.forEach((leaf, place) => {
      const angle = node.id + place * GOLDEN_ANGLE;
      [leaf.x, leaf.y] = [node.x + orbit(place) * Math.cos(angle), node.y + orbit(place) * Math.sin(angle)];
    });
  }
  return [...extent("x"), ...extent("y")];
}
