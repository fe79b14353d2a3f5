// Highlights and compares source code. Both happen on a click, since few of a run's programs are ever read.

const HASH_COMMENTS = [".py", ".r", ".jl", ".sh", ".rb"].includes(run.extension.toLowerCase());
const KEYWORDS = "and as assert async auto await bool break case catch char class const constexpr continue def del do"
  + " double elif else end enum except false False finally float fn for from func function global if impl import in"
  + " include inline int is lambda let long match mut namespace new None nonlocal not or pass pub raise return static"
  + " struct switch template true True try typedef unsigned use using var void while with yield";
const TOKEN = new RegExp(Object.entries({
  comment: HASH_COMMENTS ? /#.*/ : /\/\/.*|\/\*[^]*?(?:\*\/|$)/,
  string: /"""[^]*?(?:"""|$)|'''[^]*?(?:'''|$)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'/,
  literal: /\b\d(?:[\w.]|'(?=\d))*/,
  keyword: new RegExp(`\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  call: /\b\w+(?=\()/,
  plain: /\w+| +|[^]/,
}).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`).join("|"), "g");

function highlight(lines) {
  const rows = [make("code")];
  for (const { 0: token, groups } of lines.join("\n").matchAll(TOKEN)) {
    const kind = Object.keys(groups).find((name) => groups[name]);
    token.split("\n").forEach((piece, index) => {
      if (index) rows.push(make("code"));
      if (piece) rows.at(-1).append(make("span", kind, piece));
    });
  }
  return rows;
}

const codeRow = (mark, code, className = "") => make("div", className, make("span", "number", String(mark)), code);
const listing = (lines) => highlight(lines).map((code, index) => codeRow(index + 1, code));

// Compares two texts by their longest common subsequence.
// Each step of the result is a mark and a line's index: in the old text for "-", and otherwise in the new.
function difference(old, young) {
  const width = young.length + 1;
  const common = new Uint16Array((old.length + 1) * width);
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = young.length - 1, at = i * width + j; j >= 0; j--, at--) {
      common[at] = old[i] === young[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const steps = [];
  for (let i = 0, j = 0; i < old.length || j < young.length;) {
    if (old[i] === young[j]) steps.push([" ", j++, i++]);
    else if (i < old.length && common[(i + 1) * width + j] >= common[i * width + j]) steps.push(["-", i++]);
    else steps.push(["+", j++]);
  }
  return steps;
}

function diffListing(old, young) {
  const [steps, before, after] = [difference(old, young), highlight(old), highlight(young)];
  const near = steps.map((_, at) => steps.slice(Math.max(at - 4, 0), at + 5).some(([mark]) => mark !== " "));
  return steps.flatMap(([mark, index], at) => {
    if (!near[at]) return at && !near[at - 1] ? [] : codeRow("⋮", "");
    if (mark === " ") return codeRow(index + 1, after[index]);
    return mark === "-" ? codeRow("−", before[index], "removed") : codeRow("+", after[index], "added");
  });
}
