// Starts the review page: shows what the address names, and listens to the controls and the keys.

async function show() {
  const route = currentRoute();
  const entry = route.view === "overview" ? null : await entryAt(route.entry);
  if (linkTo(route) !== linkTo(currentRoute())) return; // The reader moved on meanwhile.
  const wasHidden = byId(route.view).hidden;
  for (const view of views) byId(view).hidden = view !== route.view;
  if (byId("entry")) Object.assign(byId("entry"), { selectedIndex: route.entry - 1, hidden: !entry });
  if (route.view === "benchmark") showBenchmark(entry);
  if (route.view === "outputs") outputs.show(entry, route.name, route.run);
  if (wasHidden) scrollTo(0, 0);
  for (const tab of document.querySelectorAll("[data-view]")) {
    const { view } = tab.dataset;
    const name = view === "outputs" && outputs.entry?.number === route.entry ? outputs.shown?.name : undefined;
    Object.assign(tab, { href: linkTo({ view, entry: route.entry, name }), ariaCurrent: view === route.view });
  }
}

function showBenchmark(entry) {
  byId("benchmark").innerHTML = entry.benchmark; // From templates/benchmark.html, which escapes all text.
  for (const link of byId("benchmark").querySelectorAll("[data-case]")) {
    link.href = linkTo({ view: "outputs", entry: entry.number, name: link.dataset.case, run: link.dataset.run });
  }
  byId("agreement").textContent = agreement(entry);
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
  memory.set("theme", dataset.theme);
}

const KEYS = {
  ArrowLeft: () => outputs.step(-1),
  ArrowRight: () => outputs.step(1),
  "/": () => byId("search").focus(),
  n: () => byId("note")?.focus(),
  a: () => byId("approved")?.click(),
};

function onKey(event) {
  if (byId("outputs").hidden || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.matches("textarea, select, input[type=search]")) {
    if (event.key === "Escape") event.target.blur();
  } else if (Object.hasOwn(KEYS, event.key)) {
    event.preventDefault();
    KEYS[event.key]();
  } else if (/^[1-9]$/.test(event.key)) {
    byId(`run-${event.key}`)?.click();
  }
}

addEventListener("hashchange", show);
addEventListener("keydown", onKey);
byId("entry")?.addEventListener("change", (event) => go({ entry: event.target.selectedIndex + 1 }));
byId("search").oninput = byId("filter").onchange = () => outputs.refilter();
byId("export").hidden = page.served; // There the file is ahead of any one tab.
byId("export").onclick = () => downloadJson("feedback.json", notebookOf(outputs.entry).content);
byId("theme").onclick = switchTheme;
show();
