// Shows the chosen program in full, and the origins of the best program's lines.

let detailed = {}; // the program and the tab that the panes show

async function showDetails() {
  const node = chosen(), tab = state.tab;
  const [record, parent] = await Promise.all([texts(node), node.parent && texts(node.parent)]);
  if (node !== chosen() || tab !== state.tab) return;
  const isSame = detailed.id === node.id;
  const fill = (pane, content, keepPlace) => {
    if (keepPlace) return keepingPlace(pane, () => pane.replaceChildren(...content));
    if (pane.contains(document.activeElement)) pane.focus({ preventScroll: true });
    pane.replaceChildren(...content);
    pane.scrollTop = 0;
  };
  fill($("facts"), facts(node, record), isSame);
  fill($("text"), tab === "prompt" ? conversation(record) : source(record, tab === "diff" && parent), isSame && detailed.tab === tab);
  markMatches(!isSame || detailed.tab !== tab);
  detailed = { id: node.id, tab };
}

function facts(node, record) {
  const part = (title, ...content) => content.flat().some(Boolean) ? [make("h3", "", title), make("p", "", ...content)] : [];
  const links = (ids) => ids.flatMap((id) => [link(id), " "]);
  const row = ([name, value]) => make("tr", "", make("td", "words dim", name), make("td", "", value));
  const draws = Object.entries(node.draws).filter(([, choice]) => choice).map((draw) => draw.join(" "));
  const [heldOut, heldOutMessage] = run.holdout[node.id] ?? [];
  const isMissing = state.program && !byId.has(Number(state.program));
  return [
    ...isMissing ? [make("p", "bad", `This report has no program #${state.program}.`)] : [],
    make("h2", "", `#${node.id} `, make("span", node.score === null ? "bad" : "", verdict(node)), " ", gain(node)),
    make("span", "dim", [...node.score === null ? [] : ["score in selection"], ...draws].join(" · ")),
    ...heldOut === undefined ? [] : part("Held out", make("b", "", heldOut === null ? "no score" : figure(heldOut, 7)), ` ${heldOutMessage}`),
    ...part(node.score === null ? "Failure" : "Result in selection", record.message),
    ...record.markdown ? [make("h3", "", "Reasoning"), rendered(record.markdown)] : part("Reasoning", record.reasoning),
    ...part("Parent", links(node.parent ? [node.parent.id] : [])),
    ...part("Inspirations", links(node.inspirations)),
    ...part("Scores", Object.keys(record.metrics ?? {}).length ? make("table", "", Object.entries(record.metrics).map(row)) : ""),
    ...part("Trials", record.trials ? make("table", "", record.trials.map(row)) : ""),
    ...part("Feedback", record.feedback),
    ...part(`Children: ${node.children.length}, best first`, links(node.children.toSorted(bestFirst).map((child) => child.id))),
  ];
}

// The HTML comes from our Markdown renderer, which has escaped whatever HTML the model wrote.
function rendered(html) {
  const element = Object.assign(make("div", "markdown"), { innerHTML: html });
  for (const text of textNodes(element)) text.data = spelled(text.data);
  return element;
}

function source(record, parent) {
  if (!record.source.join("")) return [make("pre", "dim", "The reply gave no usable program.")];
  return parent ? diffListing(record.before ? record.read(record.before) : parent.source, record.source) : listing(record.source);
}

function conversation({ origin, exchanges, read }) {
  if (origin !== "model" && origin !== "agent") return [make("pre", "dim", "No model was asked for this program.")];
  if (!exchanges) return [make("pre", "dim", "Left out, to keep this page small. The run's database has it.")];
  return exchanges.flatMap(([model, purpose, prompt, reply]) => [
    make("h3", "", `Prompt for a ${purpose}`), make("pre", "", read(prompt).join("\n")),
    make("h3", "", `${origin === "agent" ? "Transcript of" : "Reply from"} ${model}`), make("pre", "", read(reply).join("\n")),
  ]);
}

async function showOrigins() {
  const rows = listing(run.evolved?.split("\n") ?? (await texts(best)).source);
  const blocks = run.origins.map(async ([step, length]) => {
    const node = ancestry[step], code = make("div", "code", rows.splice(0, length)), { reasoning } = await texts(node);
    const author = make("div", "author", link(node.id), " ", gain(node), " ", make("span", "dim", reasoning.slice(0, 300)));
    author.title = author.textContent;
    return Object.assign(make("div", "", author, code), { style: `--colour: ${step ? hue(step) : LINE}` });
  });
  const content = await Promise.all(blocks);
  keepingPlace($("origins"), () => $("origins").replaceChildren(...content));
}
