// Shows the chosen program in full, and the origins of the best program's lines.

async function showDetails() {
  const node = chosen(), tab = state.tab;
  const [record, parent] = await Promise.all([texts(node), node.parent && texts(node.parent)]);
  if (node !== chosen() || tab !== state.tab) return;
  const part = (title, ...content) => content.flat().some(Boolean) ? [make("h3", "", title), make("p", "", ...content)] : [];
  const links = (ids) => ids.flatMap((id) => [link(id), " "]);
  const row = ([name, value]) => make("tr", "", make("td", "words dim", name), make("td", "", value));
  $("facts").replaceChildren(
    make("h2", "", `#${node.id} `, make("span", node.score === null ? "bad" : "", verdict(node)), " ", gain(node)),
    make("span", "dim", Object.entries(node.draws).filter(([, choice]) => choice).map((draw) => draw.join(" ")).join(" · ")),
    ...part(node.score === null ? "Failure" : "Result", record.message),
    ...part("Reasoning", record.reasoning),
    ...part("Parent", links(node.parent ? [node.parent.id] : [])),
    ...part("Inspirations", links(node.inspirations)),
    ...part("Children", links(node.children.slice(0, 40).map((child) => child.id)), node.children.length > 40 ? "…" : ""),
    ...part("Scores", Object.keys(record.metrics ?? {}).length ? make("table", "", Object.entries(record.metrics).map(row)) : ""),
    ...part("Trials", record.trials ? make("table", "", record.trials.map(row)) : ""),
    ...part("Feedback", record.feedback),
  );
  $("text").replaceChildren(...tab === "prompt" ? conversation(record) : source(record, tab === "diff" && parent));
  $("text").scrollTop = 0;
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
  $("origins").replaceChildren(...await Promise.all(blocks));
}
