// The Label view: one assertion on one answer at a time, with the arm and the grader's verdict hidden.
//
// The items come in a random order, and none can be skipped, since labels only correct the lift if they are a
// fair sample. See stats/correction.py.

const RELOAD_CHECK_MS = 100;

const labelling = {
  entry: null,
  /** The place of the item on screen. After the last item, it is their number. */
  position: 0,
  /** Whether the page holds labels that its Benchmark view does not yet allow for. */
  hasNewLabels: false,

  show(entry) {
    this.entry = entry;
    this.position = this.count;
    this.draw();
  },

  get items() {
    return this.entry.labelling.items;
  },

  /** How many items are labelled, from the first up to any gap. */
  get count() {
    const gap = this.items.findIndex((item) => this.labelOn(item) === null);
    return gap < 0 ? this.items.length : gap;
  },

  verdictOf([name, arm, run, id]) {
    return verdictOf(this.entry, { name }, { arm, run }, { id });
  },

  labelOn(item) {
    return feedbackOf(this.entry).labelOn(this.verdictOf(item));
  },

  label(passed) {
    const item = this.items[this.position];
    if (!item) return;
    feedbackOf(this.entry).setLabel(this.verdictOf(item), passed);
    this.hasNewLabels = true;
    this.step(1);
  },

  step(offset) {
    this.position = Math.max(0, Math.min(this.position + offset, this.count));
    this.draw();
    scrollTo(0, 0);
  },

  draw() {
    const item = this.items[this.position];
    const ending = h("p.notice", {}, translate(this.items.length ? "labelling.done" : "labelling.nothing"));
    const parts = item ? itemView(this.entry, item) : [ending];
    const bar = this.items.length ? [this.bar(item)] : [];
    keepFocus(() => byId("label").replaceChildren(...bar, ...parts.filter(Boolean)));
  },

  /** Say what the labels so far are good for. */
  advice() {
    const { needed, hasVerdict } = this.entry.labelling;
    if (!hasVerdict) return translate("labelling.incomplete");
    if (this.count < needed) return translate("labelling.too_few", { needed });
    return translate(page.served ? "labelling.see_benchmark" : "labelling.export_first");
  },

  /** Return the part that stays in sight: the progress, the assertion and the buttons. */
  bar(item) {
    const button = (id, onclick, more) => h("button", { id: `label-${id}`, onclick, ...more }, translate(`labelling.${id}`));
    const choice = (id, passed) => button(id, () => this.label(passed), { ariaPressed: this.labelOn(item) === passed });
    return h(
      "header",
      {},
      h(
        "p.muted",
        { id: "label-progress" },
        translate("labelling.progress", { count: this.count, total: this.items.length }),
        " ",
        this.advice(),
      ),
      item && h("h1", {}, findItem(this.entry, item).grade.text),
      h(
        "div.choices",
        {},
        item && [choice("pass", true), choice("fail", false)],
        button("back", () => this.step(-1), { disabled: this.position === 0 }),
        button("forward", () => this.step(1), { disabled: this.position >= this.count }),
        h("button", { id: "label-export", onclick: exportFeedback }, translate("feedback.export")),
        saveStatus,
      ),
    );
  },

  /** The server works out the corrected lift, so fetch the page again once it has the new labels. */
  reloadOnceSaved() {
    if (!page.served || !this.hasNewLabels || byId("benchmark").hidden) return;
    if (outbox.waiting.size) setTimeout(() => this.reloadOnceSaved(), RELOAD_CHECK_MS);
    else location.reload();
  },

  onKey(event) {
    const actions = {
      p: () => this.label(true),
      f: () => this.label(false),
      ArrowLeft: () => this.step(-1),
      ArrowRight: () => this.step(1),
    };
    if (!Object.hasOwn(actions, event.key) || event.target.matches("select")) return;
    event.preventDefault();
    if (!event.repeat) actions[event.key](); // A key that is held down would label answers unread.
  },
};

function findItem(entry, [name, arm, run, id]) {
  const testCase = entry.cases.find((each) => each.name === name);
  const trial = trialOf(testCase, { label: arm }, run);
  return { testCase, trial, grade: trial.grades.find((each) => each.id === id) };
}

/** Return what the grader was shown of an item, and no more. The tool log can give the arm away. */
function itemView(entry, item) {
  const { testCase, trial, grade } = findItem(entry, item);
  const steps = grade.blind === false ? trial.steps : [];
  const turns = trial.turns.slice(0, grade.turn);
  const references = new Map(Object.entries(entry.labelling.references)).get(testCase.name);
  const reference = ({ name, text }) => [h("h4", {}, name), h("pre", {}, text)];
  return [
    h("h2", {}, translate("labelling.task")),
    h("div.prompt", { tabIndex: 0 }, prose(testCase.message ? { text: testCase.message } : testCase.prompt)),
    references && collapsible("references", translate("labelling.references"), () => references.map(reference)),
    h("h2", {}, translate(grade.turn && turns.length ? "labelling.last_reply" : "labelling.answer")),
    !turns.length && steps.length && transcript(steps),
    outputView({ ...trial, turns, steps }),
  ];
}
