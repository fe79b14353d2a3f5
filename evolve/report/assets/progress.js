// Draws the scores against iterations, minutes or tokens.

function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough), first = Math.ceil(low / step);
  return Array.from({ length: Math.min(Math.floor(high / step) - first + 1, 30) }, (_, index) => (first + index) * step || 0);
}

// Outliers far below both the start and the bulk would squash the chart, so they are drawn at its bottom edge.
function scoreRange() {
  const high = scores.at(-1) ?? 1, bulk = Math.min(scores[scores.length >> 2] ?? 0, ancestry[0]?.score ?? high);
  const low = Math.max(scores[0] ?? 0, bulk - 1.5 * (high - bulk));
  const margin = 0.06 * (high - low) || 0.01 * Math.abs(high) || 1;
  return [low - margin, high + margin];
}

chart($("progress"), (pen, width, height) => {
  const shown = nodes.filter((node) => node.status !== "waiting"), [low, high] = scoreRange();
  const levels = scores.length ? ticks(low, high, 6).map((level) => [level, figure(level, 15)]) : [];
  const left = 14 + Math.max(0, ...levels.map(([, label]) => pen.measureText(label).width));
  const [right, top, floor] = [width - 16, 26, height - 42];
  const end = shown.reduce((most, node) => Math.max(most, node[state.axis]), 0) || 1;
  const x = (value) => left + 8 + (right - left - 8) * value / end;
  const y = (score) => floor - (floor - top) * Math.max(score - low, 0) / (high - low);
  const rule = (colour, x0, y0, x1, y1, dashes) => stroke(pen, colour, 1, () => (pen.moveTo(x0, y0), pen.lineTo(x1, y1)), dashes);

  Object.assign(pen, { fillStyle: DIM, textAlign: "right", textBaseline: "middle" });
  for (const [level, label] of levels) {
    rule(LINE, left, y(level), right, y(level));
    pen.fillText(label, left - 10, y(level));
  }
  pen.textAlign = "center";
  for (const value of ticks(0, end, state.axis === "order" ? Math.min(end, width / 130) : width / 130)) {
    pen.fillText(figure(value), x(value), height - 8);
  }
  const spots = shown.filter((node) => node.order < shownCount()).map((node) => [node, x(node[state.axis]), node.score === null ? floor + 14 : y(node.score)]);
  pen.globalAlpha = 0.8;
  for (const [node, across, down] of spots) {
    if (node.score === null) rule(BAD, across, down - 4, across, down + 4);
    else dot(pen, across, down, shown.length > 2000 ? 1.5 : 3, node.colour);
  }
  pen.globalAlpha = 1;

  const records = [];
  for (const spot of spots) if (spot[0].score !== null && !(spot[0].score <= records.at(-1)?.[0].score)) records.push(spot);
  stroke(pen, GOLD, 2, () => records.forEach(([, across, down], index) => {
    pen.lineTo(across, down);
    pen.lineTo(records[index + 1]?.[1] ?? (shownCount() < nodes.length ? spots.at(-1)[1] : right), down);
  }));
  for (const [, across, down] of records) dot(pen, across, down, 3.5, GOLD);
  let free = 0;
  for (const [id, text] of milestones()) {
    const node = byId.get(id), across = x(node[state.axis]), length = pen.measureText(text).width;
    const start = Math.min(Math.max(across - length / 2, free), width - length);
    dot(pen, across, y(node.score), 7, GOLD, 1.5);
    if (start < free) continue;
    rule(DIM, start + length / 2, 18, across, top + 6, [3, 3]);
    rule(DIM, across, top + 6, across, y(node.score), [3, 3]);
    Object.assign(pen, { fillStyle: TEXT, textAlign: "left" }).fillText(text, start, 8);
    free = start + length + 16;
  }
  for (const [node, across, down] of spots) if (node === chosen()) dot(pen, across, down, 8, TEXT, 1.5);
  return spots;
});
