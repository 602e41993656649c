// One case: its prompt, the arms side by side, and the reviewer's note.

function caseView(entry, testCase, run, { step, redraw, onReview }) {
  const runs = [...new Set(testCase.trials.map((trial) => trial.run))].sort((a, b) => a - b);
  const chosen = run ?? testCase.worstRun;
  const columns = entry.arms.map((arm) => trialColumn(entry, testCase, arm, trialOf(testCase, arm, chosen)));
  const earlier = testCase.previous;
  if (earlier && preferences.previous) columns.splice(1, 0, previousColumn(earlier));
  return [
    caseHeading(testCase, step),
    testCase.prompt.text && h("div.prompt", { tabIndex: 0 }, prose(testCase.prompt)),
    earlierNotes(testCase),
    testCase.comparison && comparisonView(entry, testCase.comparison),
    h(
      "div.toolbar",
      {},
      runs.length > 1 && h("nav.runs", {}, runs.map((each) => runLink(entry, testCase, each, chosen))),
      earlier && preferenceCheckbox("previous", translate("outputs.show_previous", { name: earlier.name }), redraw),
      preferenceCheckbox("source", translate("outputs.source"), redraw),
    ),
    sideBySide(columns),
    noteForm(feedbackOf(entry), testCase.name, onReview),
  ].filter(Boolean);
}

const trialOf = (testCase, arm, run) => testCase.trials.find((trial) => trial.arm === arm.label && trial.run === run);

function caseHeading(testCase, step) {
  const arrow = (id, offset, sign) => {
    const label = translate(`outputs.${id}`);
    return h("button", { id, title: label, ariaLabel: label, onclick: () => step(offset) }, sign);
  };
  return h(
    "header",
    {},
    h("h1", {}, testCase.label),
    h(`span.tag.${testCase.status}`, {}, translate(`outputs.${testCase.status}_case`)),
    testCase.change && h(`span.tag.${testCase.change.fell ? "regressed" : "passing"}`, {}, testCase.change.text),
    testCase.category && h("span.muted", {}, testCase.category),
    h("div.arrows", {}, arrow("back", -1, "\u2190"), arrow("forward", 1, "\u2192")),
  );
}

function runLink(entry, testCase, run, chosen) {
  const scores = entry.arms.map((arm) => trialOf(testCase, arm, run)?.score ?? "\u2013");
  const href = linkTo({ view: "outputs", entry: entry.number, name: testCase.name, run });
  const properties = { id: `run-${run}`, href, ariaCurrent: run === chosen };
  return h("a", properties, translate("outputs.run", { run }), " ", h("small", {}, scores.join(" \u00b7 ")));
}

function preferenceCheckbox(name, label, redraw) {
  const onchange = (event) => {
    preferences[name] = event.target.checked;
    redraw();
  };
  const checkbox = h("input", { id: `show-${name}`, type: "checkbox", checked: preferences[name], onchange });
  return h("label", {}, checkbox, label);
}

function comparisonView(entry, { outcome, orders, prompt }) {
  const order = ({ title, scores, reasoning }) =>
    h("div", {}, h("h4", {}, title), h("p.muted", {}, scores.join(" \u00b7 ")), h("p.text", {}, reasoning));
  if (!orders.length) return h("p.muted", {}, outcome);
  const request = prompt && requestView("judge", { "judge_rules": entry.systemPrompts.judge, "judge_prompt": prompt });
  return collapsible("comparison", outcome, () => h("div.orders", {}, orders.map(order), request));
}

/** Return the previous iteration's feedback on the case, and the notes that other tools left on its runs. */
function earlierNotes(testCase) {
  const notes = [...testCase.earlierNotes, ...testCase.otherNotes];
  const note = ({ from, text }) => h("p.text", {}, h("b", {}, translate("feedback.from", { name: from })), " ", text);
  return notes.length && h("div.earlier", {}, notes.map(note));
}

/** Return the note field and the approval. Its `refresh` method shows edits that were made elsewhere. */
function noteForm(store, caseName, onReview) {
  // The notes that the field shows. Typing replaces these, and never one that the reviewer has not seen.
  let shownNotes = [];
  const note = h("textarea", {
    id: "note",
    rows: 1,
    placeholder: translate("feedback.note"),
    ariaLabel: translate("feedback.note"),
    oninput: () => {
      shownNotes = [store.setNote(caseName, note.value.toWellFormed(), shownNotes)];
      onReview();
    },
    onblur: () => refresh(),
  });
  const approval = h("input", {
    id: "approved",
    type: "checkbox",
    onchange: () => {
      store.setApproval(caseName, approval.checked);
      onReview();
    },
  });
  const refresh = () => {
    const review = store.review(caseName);
    approval.checked = review.approved;
    if (document.activeElement === note && document.hasFocus()) return; // The reviewer may be typing.
    note.value = review.feedback;
    shownNotes = review.notes;
  };
  refresh();
  const label = h("label", {}, approval, translate("feedback.approved"));
  return h("footer.note", { id: "review", refresh }, note, label, saveStatus);
}
