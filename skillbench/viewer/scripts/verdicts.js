// One verdict: the assertion, its evidence, and the buttons that mark it right or wrong.

const OUTCOME_SIGNS = { passed: "\u2713", failed: "\u2715", no_score: "?" };

function outcomeOf(grade) {
  if (grade.noScore) return "no_score";
  return grade.passed ? "passed" : "failed";
}

/** Return the row of one grade. `highlights` are the elements that mark its evidence in the answer. */
function verdictView(grade, highlights, buttons) {
  const outcome = outcomeOf(grade);
  return h(
    `li.verdict.${outcome}`,
    {},
    h("span.sign", { role: "img", ariaLabel: translate(`outputs.${outcome}`) }, OUTCOME_SIGNS[outcome]),
    h("p", {}, grade.text, tags(grade)),
    buttons && h("div.judgement", { role: "group", ariaLabel: grade.text }, buttons),
    grade.evidence && evidenceView(grade, highlights),
  );
}

function tags(grade) {
  const tag = (key) => h("span.tag", { title: translate(`outputs.${key}_why`) }, translate(`outputs.${key}`, grade));
  return [
    grade.turn && tag("turn"),
    grade.noScore && tag("no_score"),
    grade.unverified && !grade.noScore && tag("unverified"),
    grade.blind === false && tag("not_blind"),
    grade.counted === false && tag("not_counted"),
    grade.weight !== undefined && tag("weight"),
  ];
}

/** Return the evidence, as a button that leads to it in the answer if it was found there. */
function evidenceView(grade, highlights) {
  if (!highlights.length) return h("p.evidence", {}, grade.evidence);
  const setLit = (isLit) => highlights.forEach((highlight) => highlight.classList.toggle("lit", isLit));
  const reveal = () => {
    for (const highlight of highlights) highlight.closest("details")?.setAttribute("open", "");
    setLit(true);
    highlights[0].scrollIntoView({ block: "center" });
  };
  const events = {
    onclick: reveal,
    onpointerenter: () => setLit(true),
    onpointerleave: (event) => setLit(document.activeElement === event.target),
    onblur: () => setLit(false),
  };
  return h("button.evidence", { title: translate("outputs.reveal"), ...events }, grade.evidence);
}

/** Return the Right and Wrong buttons. Pressing the one that is already pressed withdraws the mark. */
function markButtons(store, verdict) {
  const button = (name, right) => {
    const onclick = () => {
      store.setMark(verdict, element.ariaPressed === "true" ? null : right);
      update();
    };
    const title = translate(`feedback.${name}_why`);
    const element = h(`button.${name}`, { onclick, title }, translate(`feedback.${name}`));
    return element;
  };
  const rightButton = button("right", true);
  const wrongButton = button("wrong", false);
  const update = () => {
    rightButton.ariaPressed = store.markOn(verdict) === true;
    wrongButton.ariaPressed = store.markOn(verdict) === false;
  };
  update();
  return [rightButton, wrongButton];
}
