// The address says what is shown, as #view/entry/case/run, so any place can be linked to.

const entryBlocks = dataBlocks("entry");
const views = [...document.querySelectorAll("[data-view]")].map((tab) => tab.dataset.view);
const parsedEntries = new Map();

/** Parsed when it is first shown, which is why a large sweep opens quickly. Numbered from 1. */
async function entryAt(number) {
  if (!parsedEntries.has(number)) {
    const text = entryBlocks[number - 1].textContent;
    const content = text.startsWith("{") ? JSON.parse(text) : await unpacked(text);
    parsedEntries.set(number, { number, ...page.entries[number - 1], ...content });
  }
  return parsedEntries.get(number);
}

function unpacked(base64) {
  const stream = new Blob([bytesOf(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function currentRoute() {
  const [view, entry, name, run] = location.hash.slice(1).split("/").map(decoded);
  return {
    view: views.includes(view) ? view : views[0],
    entry: page.entries[entry - 1] ? Number(entry) : 1,
    name,
    run: Number(run) || undefined,
  };
}

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function linkTo({ view, entry, name, run }) {
  return "#" + [view, entry, name, name && run].filter(Boolean).map(encodeURIComponent).join("/");
}

function go(change) {
  location.hash = linkTo({ ...currentRoute(), ...change });
}
