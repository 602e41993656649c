// Starts the review page: shows what the address names, and listens to the controls and the keys.

/** The address that is on screen. It lags behind `location.hash` until `show` has run. */
let shownHash = null;

/** Show what the address names. Unless its entry has yet to be loaded, this is done before it returns. */
function show() {
  if (location.hash === shownHash) return;
  const route = currentRoute();
  const entry = loadedEntries.get(route.entry);
  if (!entry && route.view !== "overview") {
    loadEntry(route.entry).then(show);
    return;
  }
  const isSameCase = !byId("outputs").hidden && entry === outputs.entry && route.name === outputs.current?.name;
  for (const view of views) byId(view).hidden = view !== route.view;
  if (route.view === "benchmark") showBenchmark(entry);
  if (route.view === "outputs") outputs.show(entry, route);
  if (route.view === "label") labelling.show(entry);
  updateBar(route);
  shownHash = location.hash;

  const staysInPlace = isSameCase && route.view === "outputs";
  scrollTo(0, history.state?.scrollY ?? (staysInPlace ? scrollY : 0));
  rememberPlace();
  labelling.reloadOnceSaved();
}

/** Change part of the address and show it at once, so that the next key acts on the new case. */
function navigate(change) {
  rememberPlace();
  location.hash = linkTo({ ...currentRoute(), ...change });
  show();
}

/** Store what the address does not say, for Back and for a reload. */
function rememberPlace() {
  if (location.hash !== shownHash) return;
  history.replaceState({ scrollY, search: byId("search").value, filter: byId("filter").value }, "");
}

function updateBar(route) {
  const picker = byId("entry");
  if (picker) {
    picker.selectedIndex = route.entry - 1;
    picker.hidden = route.view === "overview";
  }
  const openCase = outputs.entry?.number === route.entry ? outputs.current : null;
  for (const tab of document.querySelectorAll("[data-view]")) {
    const { view } = tab.dataset;
    tab.href = linkTo({ view, entry: route.entry, name: view === "outputs" && openCase?.name });
    tab.ariaCurrent = view === route.view;
  }
}

function showBenchmark(entry) {
  byId("benchmark").innerHTML = entry.benchmark; // From templates/benchmark.html, which escapes all text.
  for (const link of byId("benchmark").querySelectorAll("[data-case]")) {
    link.href = linkTo({ view: "outputs", entry: entry.number, name: link.dataset.case, run: link.dataset.run });
  }
  byId("agreement").textContent = agreement(entry);
}

/** Go to another skill or model, and stay on the same case if it has one of that name. */
async function switchEntry(number) {
  const entry = await loadEntry(number);
  const sameCase = entry.cases.find((testCase) => testCase.name === currentRoute().name);
  const hasRun = sameCase?.trials.some((trial) => trial.run === currentRoute().run);
  navigate({ entry: number, name: sameCase?.name, run: hasRun && currentRoute().run });
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  storage.set("theme", dataset.theme);
}

function onFilterChange() {
  outputs.refilter();
  rememberPlace();
}

function leaveField(field) {
  if (field === byId("search")) {
    field.value = "";
    onFilterChange();
  }
  field.blur();
}

const SHORTCUTS = {
  ArrowLeft: () => outputs.step(-1),
  ArrowRight: () => outputs.step(1),
  "/": () => byId("search").focus(),
  n: () => byId("note")?.focus(),
  p: () => byId("show-previous")?.click(),
  a: () => byId("approved")?.click(),
};

function onKey(event) {
  show(); // A link may just have been followed, and its `hashchange` event is still to come.
  if (location.hash !== shownHash || event.altKey || event.ctrlKey || event.metaKey) return;
  if (!byId("label").hidden) labelling.onKey(event);
  if (byId("outputs").hidden) return;
  if (event.target.matches("textarea, select, input[type=search]")) {
    if (event.key === "Escape") leaveField(event.target);
  } else if (Object.hasOwn(SHORTCUTS, event.key)) {
    event.preventDefault();
    SHORTCUTS[event.key]();
  } else if (/^[1-9]$/.test(event.key)) {
    byId(`run-${event.key}`)?.click();
  }
}

history.scrollRestoration = "manual"; // The browser would restore it before the view is drawn.
byId("search").value = history.state?.search ?? "";
byId("filter").value = history.state?.filter ?? "all";

addEventListener("hashchange", show);
addEventListener("keydown", onKey);
addEventListener("feedbackmerged", () => outputs.refreshFeedback());
for (const type of ["scrollend", "click", "beforeunload"]) addEventListener(type, rememberPlace);
byId("entry")?.addEventListener("change", (event) => switchEntry(event.target.selectedIndex + 1));
byId("search").oninput = onFilterChange;
byId("filter").onchange = onFilterChange;
byId("export").hidden = page.served; // A served page needs it only when saving fails.
byId("export").onclick = exportFeedback;
byId("theme").onclick = switchTheme;
show();
