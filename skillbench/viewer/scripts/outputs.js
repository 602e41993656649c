// The Outputs view: the list of cases, worst first, and the way from one to the next.

const REVIEW_SIGNS = { approved: "\u2713", noted: "\u270e", unreviewed: "" };

const outputs = {
  entry: null,
  /** The case on screen, or null if the address names one that does not exist. */
  current: null,
  /** The cases that pass the filter and the search. */
  listed: [],

  show(entry, route) {
    if (entry !== this.entry) {
      this.entry = entry;
      this.filter();
    }
    this.current = this.findCase(route);
    this.drawCase(route.run);
    this.drawList();
    byId("cases").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  },

  findCase({ isUnknownEntry, name, run }) {
    if (isUnknownEntry) return null;
    if (!name) return this.listed[0] ?? this.entry.cases[0];
    const hasRun = (testCase) => !run || testCase.trials.some((trial) => trial.run === run);
    return this.entry.cases.find((testCase) => testCase.name === name && hasRun(testCase)) ?? null;
  },

  /** Choose the cases to list. Feedback does not call this, so an unreviewed case stays while its note is typed. */
  filter() {
    const filters = {
      all: () => true,
      worse: (testCase) => testCase.change?.isWorse,
      regressed: (testCase) => testCase.status === "regressed",
      failing: (testCase) => ["regressed", "failing"].includes(testCase.status),
      unscored: (testCase) => testCase.trials.some(lacksScore),
      passing: (testCase) => testCase.status === "passing",
      unreviewed: (testCase) => feedbackOf(this.entry).reviewState(testCase.name) === "unreviewed",
    };
    const query = byId("search").value.trim().toLowerCase();
    const matchesSearch = (testCase) => !query || searchText(testCase).includes(query);
    this.listed = this.entry.cases.filter(filters[byId("filter").value]).filter(matchesSearch);
  },

  refilter() {
    this.filter();
    this.drawList();
    if (this.listed.length && !this.listed.includes(this.current)) this.open(this.listed[0]);
  },

  open: ({ name }) => navigate({ name, run: undefined }),

  step(offset) {
    const next = this.listed[this.listed.indexOf(this.current) + offset];
    if (next) this.open(next);
  },

  /** Show feedback that came from the server or from another tab. */
  refreshFeedback() {
    if (!this.entry) return;
    byId("review")?.refresh();
    this.updateReviewStates();
  },

  drawCase(run) {
    const actions = {
      step: (offset) => this.step(offset),
      redraw: () => this.drawCase(run),
      onReview: () => this.updateReviewStates(),
    };
    const parts = this.current
      ? caseView(this.entry, this.current, run, actions)
      : [h("p.notice", {}, translate("outputs.unknown_case"))];
    keepFocus(() => byId("case").replaceChildren(...parts));
  },

  drawList() {
    const links = this.listed.map((testCase) => caseLink(this.entry, testCase, testCase === this.current));
    const noMatch = h("p.muted", {}, translate("outputs.no_match"));
    keepFocus(() => byId("cases").replaceChildren(...(links.length ? links : [noMatch])));
    this.updateReviewStates();
  },

  /** Update the list in place. Replacing a link while it is being pressed would lose the click. */
  updateReviewStates() {
    const store = feedbackOf(this.entry);
    byId("cases").querySelectorAll(".state").forEach((sign, index) => {
      const state = store.reviewState(this.listed[index].name);
      Object.assign(sign, iconLabel(`feedback.${state}`), { className: `state ${state}` });
      sign.textContent = REVIEW_SIGNS[state];
    });
    const { cases } = this.entry;
    const count = cases.filter((testCase) => store.reviewState(testCase.name) !== "unreviewed").length;
    byId("progress").textContent = translate("feedback.progress", { count, total: cases.length });
  },
};

const lacksScore = (trial) => trial.unscored || trial.grades.some((grade) => grade.noScore);
const iconLabel = (key) => ({ role: "img", title: translate(key), ariaLabel: translate(key) });

function caseLink(entry, { name, label, status, lift, change }, isCurrent) {
  const href = linkTo({ view: "outputs", entry: entry.number, name });
  return h(
    "a",
    { id: `case-${name}`, href, ariaCurrent: isCurrent },
    h(`i.status.${status}`, iconLabel(`outputs.${status}_case`)),
    h("span.name", { title: label }, label),
    change && changeSign(change),
    h("span.state"),
    h("span.lift", {}, lift),
  );
}

function changeSign({ fell, text }) {
  const label = { role: "img", title: text, ariaLabel: text };
  return fell ? h("span.bad", label, "\u2193") : h("span.good", label, "\u2191");
}

/** Return all the text of a case that the search covers, in lower case. */
function searchText(testCase) {
  const ofTrial = ({ answer, turns, grades, files, error }) => [
    answer?.text,
    turns.map((turn) => turn.user.text),
    error,
    grades.map((grade) => [grade.text, grade.evidence]),
    files.map((file) => [file.path, file.text]),
  ];
  testCase.searchText ??= [testCase.name, testCase.label, testCase.category, testCase.prompt.text, testCase.trials.map(ofTrial)]
    .flat(Infinity)
    .join("\n")
    .toLowerCase();
  return testCase.searchText;
}

/** Redraw, and give the focus back to the element with the same id, so that keyboard users keep their place. */
function keepFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}
