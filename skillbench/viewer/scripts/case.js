// One case: its prompt, the arms side by side, and the reviewer's note.

function caseView(entry, shown, run, { step, redraw, reviewed }) {
  const runs = [...new Set(shown.trials.map((trial) => trial.run))].sort((a, b) => a - b);
  const chosen = runs.includes(run) ? run : shown.worstRun;
  const columns = entry.arms.map((arm) => trialColumn(entry, shown, arm, trialOf(shown, arm, chosen)));
  const earlier = shown.previous?.answer && shown.previous;
  if (earlier && preferences.previous) columns.push(previousColumn(entry, earlier));
  return [
    caseHeading(shown, step),
    shown.prompt.text && h("div.prompt", { tabIndex: 0 }, prose(shown.prompt)),
    earlierNotes(shown),
    shown.comparison && comparison(shown.comparison),
    h(
      "div.toolbar",
      {},
      runs.length > 1 && h("nav.runs", {}, runs.map((each) => runLink(entry, shown, each, chosen))),
      earlier && preference("previous", say("outputs.show_previous", { name: earlier.name }), redraw),
      preference("source", say("outputs.source"), redraw),
    ),
    sideBySide(columns),
    noteForm(notebookOf(entry), shown.name, reviewed),
  ].filter(Boolean);
}

const trialOf = (shown, arm, run) => shown.trials.find((trial) => trial.arm === arm.label && trial.run === run);

function caseHeading(shown, step) {
  const arrow = (id, by, sign) => {
    const label = say(`outputs.${id}`);
    return h("button", { id, title: label, ariaLabel: label, onclick: () => step(by) }, sign);
  };
  return h(
    "header",
    {},
    h("h1", {}, shown.name),
    h(`span.tag.${shown.standing}`, {}, say(`outputs.${shown.standing}_case`)),
    shown.category && h("span.muted", {}, shown.category),
    h("div.arrows", {}, arrow("back", -1, "\u2190"), arrow("forward", 1, "\u2192")),
  );
}

function runLink(entry, shown, run, chosen) {
  const scores = entry.arms.map((arm) => trialOf(shown, arm, run)?.score ?? "\u2013");
  const href = linkTo({ view: "outputs", entry: entry.number, name: shown.name, run });
  const properties = { id: `run-${run}`, href, ariaCurrent: run === chosen };
  return h("a", properties, say("outputs.run", { run }), " ", h("small", {}, scores.join(" \u00b7 ")));
}

function preference(name, label, redraw) {
  const onchange = (event) => {
    preferences[name] = event.target.checked;
    redraw();
  };
  return h("label", {}, h("input", { id: `show-${name}`, type: "checkbox", checked: preferences[name], onchange }), label);
}

function comparison({ outcome, orders }) {
  const order = ({ title, scores, reasoning }) =>
    h("div", {}, h("h4", {}, title), h("p.muted", {}, scores.join(" \u00b7 ")), h("p.text", {}, reasoning));
  if (!orders.length) return h("p.muted", {}, outcome);
  return foldout("comparison", outcome, () => h("div.orders", {}, orders.map(order)));
}

function earlierNotes({ previous, otherNotes }) {
  const before = previous ? [...previous.notes, ...(previous.approved ? [say("feedback.approved")] : [])] : [];
  const notes = [...before.map((text) => ({ from: previous.name, text })), ...otherNotes];
  const note = ({ from, text }) => h("p.text", {}, h("b", {}, say("feedback.from", { name: from })), " ", text);
  return notes.length && h("div.earlier", {}, notes.map(note));
}

function noteForm(notebook, name, reviewed) {
  const record = (change) => {
    notebook.record({ case: name, ...change });
    reviewed();
  };
  const { feedback, approved } = notebook.review(name);
  const note = h("textarea", {
    id: "note",
    rows: 1,
    value: feedback,
    placeholder: say("feedback.note"),
    ariaLabel: say("feedback.note"),
    oninput: () => record({ feedback: note.value.toWellFormed() }),
  });
  const approval = h("input", {
    id: "approved",
    type: "checkbox",
    checked: approved,
    onchange: () => record({ approved: approval.checked }),
  });
  return h("footer.note", {}, note, h("label", {}, approval, say("feedback.approved")), saveStatus);
}
