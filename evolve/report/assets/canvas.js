// What the two charts share: colours, a canvas that follows its box, and pointing at a program.

const theme = getComputedStyle(document.documentElement);
const [GOLD, BAD, DIM, LINE, TEXT] = ["gold", "bad", "dim", "line", "text"].map((name) => theme.getPropertyValue(`--${name}`));
const RAMP = Array.from({ length: 32 }, (_, step) => `oklch(${0.48 + step * 0.0135} 0.16 ${300 - step * 5.6})`);
const hue = (index) => `oklch(0.76 0.14 ${(240 + index * 137.5) % 360})`;
const keyed = (colour, text) => make("span", "", Object.assign(make("i", "key"), { style: `--colour: ${colour}` }), text);

// Scores are coloured by rank, so that one outlier does not flatten the rest. Returns the legend.
function paint(kind) {
  const ranks = new Map(scores.map((score, rank) => [score, rank]));
  const choices = [...new Set(nodes.map((node) => node.draws[kind]).filter(Boolean))].sort();
  for (const node of nodes) {
    if (kind) node.colour = node.draws[kind] ? hue(choices.indexOf(node.draws[kind])) : DIM;
    else if (node.score === null) node.colour = node.status === "waiting" ? DIM : BAD;
    else node.colour = RAMP[Math.floor(RAMP.length * (ranks.get(node.score) + 0.5) / scores.length)];
  }
  if (kind) return choices.slice(0, 12).map((choice, index) => keyed(hue(index), choice.slice(0, 40)));
  const ramp = Object.assign(make("i", "ramp"), { style: `background: linear-gradient(90deg, ${RAMP})` });
  return [...scores.length ? [figure(scores[0], 4), ramp, figure(scores.at(-1), 4)] : [], keyed(BAD, "failed")];
}

// Returns a function that redraws. `draw(pen, width, height)` must return a [node, x, y] for each program it shows.
function chart(canvas, draw) {
  let spots = [], waiting = false, pressed, hovered;
  const redraw = () => {
    waiting ||= requestAnimationFrame(() => {
      const { clientWidth, clientHeight } = canvas, pen = canvas.getContext("2d");
      Object.assign(canvas, { width: clientWidth * devicePixelRatio, height: clientHeight * devicePixelRatio });
      pen.scale(devicePixelRatio, devicePixelRatio);
      pen.font = `12px ${getComputedStyle(canvas).fontFamily}`;
      [spots, waiting] = [draw(pen, clientWidth, clientHeight), false];
      canvas.dataset.shown = spots.length;
    });
  };
  const pointedAt = ({ offsetX, offsetY }) => {
    let nearest, least = 14;
    for (const [node, x, y] of spots) {
      const distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < least) [nearest, least] = [node, distance];
    }
    return nearest;
  };
  canvas.addEventListener("pointerdown", (event) => (pressed = event));
  canvas.addEventListener("pointerleave", () => ([hovered, $("tip").hidden] = [undefined, true]));
  canvas.addEventListener("click", (event) => {
    const node = pressed && Math.hypot(event.x - pressed.x, event.y - pressed.y) < 5 && pointedAt(event);
    if (node) canvas.id === "tree" ? change({ program: String(node.id) }) : visitFromAfar(node);
  });
  canvas.addEventListener("pointermove", async (event) => {
    const node = hovered = event.buttons || event.pointerType === "touch" ? undefined : pointedAt(event), tip = $("tip");
    canvas.style.cursor = node ? "pointer" : "";
    const { reasoning = "", message = "" } = node ? await texts(node) : {};
    if (node !== hovered || (tip.hidden = !node)) return;
    const words = (node.score === null ? message : reasoning).slice(0, 220);
    tip.replaceChildren(make("b", "", `#${node.id}  ${verdict(node)} `), gain(node), make("div", "dim", words));
    tip.style = `left: ${Math.max(Math.min(event.x + 14, innerWidth - 400), 0)}px; top: ${event.y + 16}px`;
  });
  new ResizeObserver(redraw).observe(canvas);
  listeners.push(redraw);
  return redraw;
}

function dot(pen, x, y, radius, colour, outline = 0) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 7);
  Object.assign(pen, outline ? { strokeStyle: colour, lineWidth: outline } : { fillStyle: colour });
  outline ? pen.stroke() : pen.fill();
}

function stroke(pen, colour, lineWidth, trace, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth }).setLineDash(dashes);
  pen.beginPath();
  trace();
  pen.stroke();
  pen.setLineDash([]);
}
