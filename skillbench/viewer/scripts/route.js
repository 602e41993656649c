// Reads and writes the address, #view/entry/case/run, and loads the entry that it names.
// An entry is one skill on one model. Entries are numbered from 1.

const entryBlocks = dataBlocks("entry");
const views = [...document.querySelectorAll("[data-view]")].map((tab) => tab.dataset.view);
const loadedEntries = new Map();

/** Parse an entry's data. This waits until the entry is first shown, so that a large sweep opens quickly. */
async function loadEntry(number) {
  if (!loadedEntries.has(number)) {
    const text = entryBlocks[number - 1].textContent;
    const content = text.startsWith("{") ? JSON.parse(text) : await decompress(text);
    loadedEntries.set(number, { number, ...page.entries[number - 1], ...content });
  }
  return loadedEntries.get(number);
}

function decompress(base64) {
  const stream = new Blob([decodeBase64(base64)]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function currentRoute() {
  const [view, entry, name, run] = location.hash.slice(1).split("/").map(decodePart);
  const hasEntry = Boolean(page.entries[entry - 1]);
  return {
    view: views.includes(view) ? view : views[0],
    entry: hasEntry ? Number(entry) : 1,
    isUnknownEntry: Boolean(entry) && !hasEntry,
    name,
    run: Number(run) || undefined,
  };
}

function decodePart(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

function linkTo({ view, entry, name, run }) {
  return "#" + [view, entry, name, name && run].filter(Boolean).map(encodeURIComponent).join("/");
}
