// Helpers that every page uses. A page's scripts are joined into one module, so they share their names.

const byId = (id) => document.getElementById(id);
const dataBlocks = (name) => document.querySelectorAll(`script[data-name="${name}"]`);
const page = JSON.parse(dataBlocks("page")[0].textContent);

/** Return a message in the page's language, with its {placeholders} filled in. */
function translate(key, values = {}) {
  const [section, name] = key.split(".");
  return page.messages[section][name].replace(/\{(\w+)\}/g, (_, placeholder) => values[placeholder]);
}

/** Create an element, as in h("p.muted", {title}, "text"). Strings stay text, and empty children are left out. */
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  if (classes.length) element.classList.add(...classes);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const decodeBase64 = (base64) => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));

function download(name, content) {
  // With any other type, a browser might show the file rather than save it.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const downloadJson = (name, content) => download(name, JSON.stringify(content, null, 2) + "\n");

const STORAGE_PREFIX = "skillbench/";

/** Return what `action` returns, or `fallback` if the browser's storage is full or switched off. */
function tryStorage(action, fallback) {
  try {
    return action();
  } catch {
    return fallback;
  }
}

/** JSON values in the browser's local storage. */
const storage = {
  get: (key) => tryStorage(() => JSON.parse(localStorage.getItem(STORAGE_PREFIX + key)), null),

  remove: (key) => tryStorage(() => localStorage.removeItem(STORAGE_PREFIX + key)),

  /** Store a value, and return whether that worked. */
  set: (key, value) =>
    tryStorage(() => {
      localStorage.setItem(STORAGE_PREFIX + key, JSON.stringify(value));
      return true;
    }, false),

  keysUnder: (prefix) =>
    tryStorage(() => Object.keys(localStorage), [])
      .filter((key) => key.startsWith(`${STORAGE_PREFIX}${prefix}/`))
      .map((key) => key.slice(STORAGE_PREFIX.length)),

  /** Call the listener with each key and value that another tab stores. */
  onChange(listener) {
    addEventListener("storage", ({ key, newValue }) => {
      if (newValue && key.startsWith(STORAGE_PREFIX)) listener(key.slice(STORAGE_PREFIX.length), JSON.parse(newValue));
    });
  },
};

// If a local file touches its storage too early, Chromium may give it an empty one that is never saved.
// Asking for a lock takes a round trip to the browser, after which the real storage is there.
await navigator.locks?.request(STORAGE_PREFIX, { mode: "shared" }, () => {}).catch(() => {});

document.documentElement.dataset.theme = storage.get("theme") ?? "";
