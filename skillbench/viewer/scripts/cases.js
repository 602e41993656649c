// The Outputs view: the list of cases, worst first, and the way from one to the next.

const REVIEW_SIGNS = { approved: "\u2713", noted: "\u270e", unreviewed: "" };

const outputs = {
  entry: null,
  shown: null,
  listed: [],

  show(entry, name, run) {
    const moved = entry !== this.entry || name !== this.shown?.name;
    if (entry !== this.entry) {
      this.entry = entry;
      this.filter();
    }
    this.shown = entry.cases.find((each) => each.name === name) ?? this.listed[0];
    this.drawCase(run);
    this.drawList();
    if (moved) scrollTo(0, 0);
    byId("cases").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  },

  /** Only when asked, so that a case does not vanish from the unreviewed ones while its note is being typed. */
  filter() {
    const only = byId("filter").value;
    const sought = byId("search").value.trim().toLowerCase();
    const tests = {
      all: () => true,
      unreviewed: (each) => notebookOf(this.entry).state(each.name) === "unreviewed",
      unscored: (each) => each.trials.some((trial) => trial.unscored),
      failing: (each) => ["regressed", "failing"].includes(each.standing),
    };
    const test = tests[only] ?? ((each) => each.standing === only);
    this.listed = this.entry.cases.filter((each) => test(each) && (!sought || searchable(each).includes(sought)));
  },

  refilter() {
    this.filter();
    this.drawList();
    if (this.listed.length && !this.listed.includes(this.shown)) this.open(this.listed[0]);
  },

  open: ({ name }) => go({ name, run: undefined }),

  step(by) {
    const next = this.listed[this.listed.indexOf(this.shown) + by];
    if (next) this.open(next);
  },

  drawCase(run) {
    const actions = { step: (by) => this.step(by), redraw: () => this.drawCase(run), reviewed: () => this.drawList() };
    const parts = this.shown ? caseView(this.entry, this.shown, run, actions) : [];
    keepingFocus(() => byId("case").replaceChildren(...parts));
  },

  drawList() {
    const { entry } = this;
    const notebook = notebookOf(entry);
    const links = this.listed.map((each) => caseLink(entry, each, notebook.state(each.name), each === this.shown));
    const nothing = h("p.muted", {}, say("outputs.no_match"));
    keepingFocus(() => byId("cases").replaceChildren(...(links.length ? links : [nothing])));
    const count = entry.cases.filter((each) => notebook.state(each.name) !== "unreviewed").length;
    byId("progress").textContent = say("feedback.progress", { count, total: entry.cases.length });
  },
};

function caseLink(entry, { name, standing, lift }, state, current) {
  const href = linkTo({ view: "outputs", entry: entry.number, name });
  const icon = (key) => ({ role: "img", title: say(key), ariaLabel: say(key) });
  return h(
    "a",
    { id: `case-${name}`, href, ariaCurrent: current },
    h(`i.standing.${standing}`, icon(`outputs.${standing}_case`)),
    h("span.name", {}, name),
    h(`span.state.${state}`, icon(`feedback.${state}`), REVIEW_SIGNS[state]),
    h("span.lift", {}, lift),
  );
}

function searchable(shown) {
  const ofTrial = ({ answer, grades, files, error }) => [
    answer?.text,
    error,
    grades.map((grade) => [grade.text, grade.evidence]),
    files.map((file) => [file.path, file.text]),
  ];
  shown.searchable ??= [shown.name, shown.category, shown.prompt.text, shown.trials.map(ofTrial)]
    .flat(Infinity)
    .join("\n")
    .toLowerCase();
  return shown.searchable;
}

/** Redrawing would otherwise send someone who uses the keyboard back to the top of the page. */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}
