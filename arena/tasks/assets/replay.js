// Steps through stored games. Every position comes with the page, so the rules are not written again here.
{
  const root = document.getElementById("replay"), all = (selector) => [...root.querySelectorAll(selector)];
  const [data, picker, slider, svg, list, ending] = ["script", "select", "input", "svg", ".moves", ".ending"].map((selector) => all(selector)[0]);
  const games = JSON.parse(data.textContent), [back, play, next] = all("button");
  let game, timer;

  function show(ply) {
    slider.value = ply;
    ply = slider.valueAsNumber;
    const [board, last, alert, counts] = game.boards[ply];
    const holds = (squares, index) => squares.some(([row, column]) => row * svg.dataset.width + column === index);
    all(".square").forEach((square, index) => {
      square.classList.toggle("last", holds(last, index));
      square.classList.toggle("alert", holds(alert, index));
      square.querySelector(".disc").setAttribute("class", `disc ${board[index]}`);
      square.querySelector("use").setAttribute("href", `#piece${board.charCodeAt(index)}`);
    });
    all(".side b").forEach((count, colour) => (count.textContent = counts?.[colour] ?? ""));
    [...list.children].forEach((item, index) => item.classList.toggle("now", index === ply - 1));
    if (ply === game.moves.length) pause();
  }

  function pause() {
    timer = clearInterval(timer);
    play.textContent = "Play";
  }

  const go = (ply) => (pause(), show(ply));
  picker.onchange = () => {
    game = games[picker.selectedIndex];
    all(".side span").forEach((name, colour) => (name.textContent = game.names[colour]));
    list.replaceChildren(...game.moves.map((move, index) => Object.assign(document.createElement("a"), { textContent: move, onclick: () => go(index + 1) })));
    [slider.max, ending.textContent] = [game.moves.length, game.ending];
    go(game.moves.length >> 1);
  };
  slider.oninput = () => go(slider.valueAsNumber);
  back.onclick = () => go(slider.valueAsNumber - 1);
  next.onclick = () => go(slider.valueAsNumber + 1);
  play.onclick = () => {
    if (timer) return pause();
    if (slider.value === slider.max) show(0);
    timer = setInterval(() => show(slider.valueAsNumber + 1), 600);
    play.textContent = "Pause";
  };
  root.onkeydown = ({ key, target }) => target === slider || target === picker || ({ ArrowLeft: back, ArrowRight: next })[key]?.click();
  picker.onchange();
}
