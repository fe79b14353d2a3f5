// What every page has: an address that names the view, and a live page's updates in place.

// The address is a list of keys and values after the "#". The window gets an "address" event when Back changes it.
const address = {
  values: new URLSearchParams(location.hash.slice(1)),
  get: (key) => address.values.get(key) ?? undefined,
  // A step can be taken back. Any other change, such as a drag, only corrects the present address.
  set(changes, isStep) {
    const write = (method) => {
      if (`${address.values}` !== location.hash.slice(1)) history[method](null, "", `#${address.values}`);
    };
    clearTimeout(address.timer);
    if (isStep) write("replaceState");
    for (const [key, value] of Object.entries(changes)) value === undefined ? address.values.delete(key) : address.values.set(key, value);
    if (isStep) write("pushState");
    else address.timer = setTimeout(write, 200, "replaceState");
  },
};

// Runs `change`, which rewrites the inside of `root`, and then restores what was scrolled, opened and focused there.
function keepingPlace(root, change) {
  const pathOf = (element) => element === root ? [] : [...pathOf(element.parentElement), [...element.parentElement.children].indexOf(element)];
  const places = [root, ...root.querySelectorAll("*")]
    .filter((each) => each.scrollTop || each.scrollLeft || each.open || each === document.activeElement)
    .map((each) => [pathOf(each), each.scrollLeft, each.scrollTop, each.open, each === document.activeElement]);
  change();
  for (const [path, left, top, open, focused] of places) {
    const element = path.reduce((parent, index) => parent?.children[index], root);
    if (open && element) element.open = true;
    if (focused) element?.focus({ preventScroll: true });
    element?.scrollTo(left, top);
  }
}

{
  const showSection = () => document.getElementById(`${address.get("section")}-section`)?.scrollIntoView();
  addEventListener("popstate", () => {
    const section = address.get("section");
    clearTimeout(address.timer);
    address.values = new URLSearchParams(location.hash.slice(1));
    dispatchEvent(new Event("address"));
    if (address.get("section") !== section) showSection();
  });
  addEventListener("click", (event) => {
    const section = event.target.dataset.section;
    if (!section || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    address.set({ section }, true);
    showSection();
    document.getElementById(`${section}-section`).focus({ preventScroll: true });
  });
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") requestAnimationFrame(showSection);
}

// A page on disk may not fetch a file. So a live page opens itself in a hidden frame, and that copy sends its HTML.
if (window.name === "update" && window !== parent) {
  parent.postMessage(document.documentElement.outerHTML, location.protocol === "file:" ? "*" : location.origin);
  await new Promise(() => {}); // the copy draws nothing
}

if (document.body.dataset.interval) {
  const CHECK_MS = 3000, GRACE_MS = 30_000;
  const sectionsOf = (page) => new Map([...page.querySelectorAll("main > section")].map((each) => [each.id, each]));
  const scriptOf = (page) => page.querySelector("script[type=module]").textContent;
  const served = new Map([...sectionsOf(document)].map(([id, section]) => [id, section.innerHTML]));
  let { written, interval } = document.body.dataset, frame, isBehind = false;

  const tell = () => {
    const note = document.getElementById("updated"), time = new Date(Number(written)).toLocaleTimeString();
    const isStale = interval && Date.now() - written > 2 * interval + GRACE_MS;
    note.className = isStale ? "bad" : interval ? "good" : "dim";
    note.textContent = isStale ? `No update since ${time}. Is "evolve report --watch" still running?`
      : interval ? `Running. Updated at ${time}.` : `Last updated at ${time}. No more updates will come.`;
  };

  // A section with a script of its own gets a "refresh" event, and cancels it once it has taken the new data.
  const take = (page) => {
    if (scriptOf(page) !== scriptOf(document)) return location.reload(); // a new kind of picture has appeared
    const present = sectionsOf(document), fresh = sectionsOf(page);
    for (const selector of ["header", ".tiles"]) {
      const part = document.querySelector(selector);
      keepingPlace(part, () => part.replaceChildren(...page.querySelector(selector).childNodes));
    }
    for (const [id, section] of present) if (!fresh.has(id)) section.remove();
    let previous;
    for (const [id, section] of fresh) {
      const old = present.get(id), html = section.innerHTML;
      if (!old) previous ? previous.after(section) : document.querySelector("main").prepend(section);
      else if (html === served.get(id));
      else if (!old.dataset.scripted) keepingPlace(old, () => old.replaceChildren(...section.childNodes));
      else if (old.dispatchEvent(new CustomEvent("refresh", { detail: section, cancelable: true }))) isBehind = true;
      served.set(id, html);
      previous = old ?? section;
    }
    if (isBehind && !interval) location.reload();
  };

  const check = () => {
    frame?.remove();
    frame = Object.assign(document.createElement("iframe"), { name: "update", hidden: true, src: `?${Date.now()}` });
    frame.onload = () => setTimeout(() => interval && check(), Math.max(CHECK_MS, interval / 2));
    document.body.append(frame);
    tell();
  };
  addEventListener("message", ({ source, data }) => {
    if (source !== frame?.contentWindow) return;
    const page = new DOMParser().parseFromString(data, "text/html"), next = page.body.dataset;
    if (next.written === written) return;
    [written, interval] = [next.written ?? Date.now(), next.interval];
    const middle = scrollY && document.elementFromPoint(innerWidth / 2, innerHeight / 2)?.closest("[id]")?.id;
    const level = () => document.getElementById(middle)?.getBoundingClientRect().top, before = level();
    take(page);
    tell();
    scrollBy(0, level() - before || 0); // what is above the reader may have grown
  });
  tell();
  setTimeout(check, CHECK_MS);
}
