// Steps through stored games. Every position comes with the page, so the rules are not written again here.
{
  const root = document.getElementById("replay"), all = (selector) => [...root.querySelectorAll(selector)];
  const [picker, slider, text, graph, list] = ["select", "[type=range]", "[type=text]", ".graph", ".moves"].map((selector) => all(selector)[0]);
  const [back, play, next, copy] = all("button"), COLOURS = ["Black", "White"];
  const GRAPH = { left: 52, width: 246, middle: 42, reach: 40, whole: 300 };
  const gamesIn = (element) => JSON.parse(element.querySelector("script").textContent);
  let games = gamesIn(root), game, timer;

  const pointOf = (ply) => [
    GRAPH.left + GRAPH.width * ply / (game.moves.length || 1),
    GRAPH.middle - GRAPH.reach * Math.tanh(game.leads[ply] / graph.dataset.large),
  ];

  function describe(ply) {
    const [, , , , turn, followsAPass] = game.boards[ply], lead = game.leads[ply];
    if (ply === game.moves.length) return "The game is over.";
    return [
      followsAPass && `${COLOURS[1 - turn]} has no move, and passes.`,
      `${COLOURS[turn]} to move${ply < game.forced ? ", in the forced opening" : ""}.`,
      lead !== undefined && `A shallow search says ${lead ? `${COLOURS[Number(lead < 0)]} +${Math.abs(lead)}` : "level"}.`,
    ].filter(Boolean).join(" ");
  }

  function show(ply) {
    slider.value = ply;
    ply = slider.valueAsNumber;
    const [board, last, alert, counts, turn] = game.boards[ply], width = all(".board")[0].dataset.width;
    const holds = (squares, index) => squares.some(([row, column]) => row * width + column === index);
    all(".square").forEach((square, index) => {
      square.classList.toggle("last", holds(last, index));
      square.classList.toggle("alert", holds(alert, index));
      square.querySelector(".disc").setAttribute("class", `disc ${board[index]}`);
      square.querySelector("use").setAttribute("href", `#piece${board.charCodeAt(index)}`);
    });
    all(".side").forEach((side, colour) => {
      side.classList.toggle("to-move", colour === turn && ply < game.moves.length);
      side.querySelector("b").textContent = counts?.[colour] ?? "";
    });
    all(".moves a").forEach((item, index) => item.classList.toggle("now", index === ply - 1));
    all(".turn")[0].textContent = describe(ply);
    graph?.querySelector("circle").setAttribute("transform", `translate(${pointOf(ply)})`);
    if (ply === game.moves.length) pause();
  }

  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }

  function go(ply, isStep = false) {
    show(ply);
    address.set({ ...!timer && { section: "games" }, game: picker.selectedIndex + 1, move: slider.value }, isStep);
  }

  const jump = (ply) => (pause(), go(ply));

  function open(index) {
    const word = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent }, more);
    game = games[picker.selectedIndex = games[index] ? index : 0];
    all(".side span").forEach((name, colour) => (name.textContent = game.names[colour]));
    list.replaceChildren(...game.moves.flatMap((move, at) => [
      word("a", move, { className: at < game.forced ? "forced" : "", onclick: () => jump(at + 1) }),
      ...game.boards[at + 1].at(-1) ? [word("span", "pass")] : [],
    ]));
    const forced = game.forced ? ` The first ${game.forced} moves, in italics, were forced.` : "";
    [slider.max, text.value, all(".ending")[0].textContent] = [game.moves.length, game.text, game.ending + forced];
    graph?.querySelector("polyline").setAttribute("points", game.leads.map((_, ply) => pointOf(ply)).join(" "));
    copy.textContent = "Copy the moves";
    pause();
  }

  function followAddress() {
    open(address.get("game") - 1);
    show(address.get("move") ?? game.moves.length >> 1);
  }

  picker.onchange = () => (open(picker.selectedIndex), go(game.moves.length >> 1, true));
  slider.oninput = () => jump(slider.valueAsNumber);
  back.onclick = () => jump(slider.valueAsNumber - 1);
  next.onclick = () => jump(slider.valueAsNumber + 1);
  play.onclick = () => {
    if (timer) return pause();
    if (slider.value === slider.max) go(0);
    timer = setInterval(() => go(slider.valueAsNumber + 1), 600);
    play.textContent = "Pause";
  };
  copy.onclick = () => { // the newer clipboard interface is missing on a page that is served over plain HTTP
    text.select();
    copy.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
  };
  graph?.addEventListener("click", ({ clientX }) => {
    const { left, width } = graph.getBoundingClientRect();
    jump(Math.round(((clientX - left) / width * GRAPH.whole - GRAPH.left) / GRAPH.width * game.moves.length));
  });
  root.onkeydown = ({ key, target }) => void (target.matches("input, select") || ({ ArrowLeft: back, ArrowRight: next })[key]?.click());

  // A game that the reader has stepped through stays in the list.
  root.closest("section").addEventListener("refresh", (event) => {
    event.preventDefault();
    games = gamesIn(event.detail);
    if (address.get("game") && !games.some((each) => each.text === game.text)) games.push(game);
    picker.replaceChildren(...games.map((each) => new Option(each.title)));
    picker.selectedIndex = games.findIndex((each) => each.text === game.text);
    address.get("game") ? address.set({ game: picker.selectedIndex + 1 }) : followAddress();
  });
  addEventListener("address", followAddress);
  followAddress();
}
