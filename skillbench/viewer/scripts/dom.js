// What every page needs. A page's scripts are joined into one module, so each sees those before it.

const byId = (id) => document.getElementById(id);
const dataBlocks = (name) => document.querySelectorAll(`script[data-name="${name}"]`);
const page = JSON.parse(dataBlocks("page")[0].textContent);

/** A text of the word list, with its {placeholders} filled. */
function say(key, values = {}) {
  const [section, name] = key.split(".");
  return page.words[section][name].replace(/\{(\w+)\}/g, (_, placeholder) => values[placeholder]);
}

/** An element, as in h("p.muted", {title}, "text"). Strings stay text, and empty children are left out. */
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const bytesOf = (base64) => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

function download(name, content) {
  // As any other type, a browser might show the file rather than save it.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const downloadJson = (name, content) => download(name, JSON.stringify(content, null, 2) + "\n");

/** The browser's own store, which may be full or switched off. */
const memory = {
  attempt(action, otherwise) {
    try {
      return action(localStorage);
    } catch {
      return otherwise;
    }
  },
  get: (key) => memory.attempt((store) => JSON.parse(store.getItem(`skillbench/${key}`)), null),
  forget: (key) => memory.attempt((store) => store.removeItem(`skillbench/${key}`)),
  /** Says whether it was kept. */
  set: (key, value) =>
    memory.attempt((store) => {
      store.setItem(`skillbench/${key}`, JSON.stringify(value));
      return true;
    }, false),
  keysUnder: (prefix) =>
    memory
      .attempt(Object.keys, [])
      .filter((key) => key.startsWith(`skillbench/${prefix}/`))
      .map((key) => key.slice("skillbench/".length)),
};

document.documentElement.dataset.theme = memory.get("theme") ?? "";
