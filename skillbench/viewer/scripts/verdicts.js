// One verdict: the assertion, its evidence, and the reviewer's word on it.

function verdict(grade, marks, notebook, place) {
  const outcome = grade.passed ? "passed" : "failed";
  return h(
    `li.verdict.${outcome}`,
    {},
    h("span.sign", { role: "img", ariaLabel: say(`outputs.${outcome}`) }, grade.passed ? "\u2713" : "\u2715"),
    h("p", {}, grade.text, tags(grade)),
    h("div.judgement", { role: "group", ariaLabel: grade.text }, markButtons(notebook, place)),
    grade.evidence && evidence(grade, marks),
  );
}

function tags(grade) {
  const tag = (key) =>
    h("span.tag", { title: say(`outputs.${key}_why`) }, say(`outputs.${key}`, { weight: grade.weight }));
  return [
    grade.unverified && tag("unverified"),
    grade.blind === false && tag("not_blind"),
    grade.counted === false && tag("not_counted"),
    grade.weight !== undefined && tag("weight"),
  ];
}

function evidence(grade, marks) {
  if (!marks.length) return h("p.evidence", {}, grade.evidence);
  const light = (lit) => marks.forEach((mark) => mark.classList.toggle("lit", lit));
  const reveal = () => {
    for (const mark of marks) mark.closest("details")?.setAttribute("open", "");
    light(true);
    marks[0].scrollIntoView({ block: "center" });
  };
  const events = {
    onclick: reveal,
    onpointerenter: () => light(true),
    onpointerleave: (event) => light(document.activeElement === event.target),
    onblur: () => light(false),
  };
  return h("button.evidence", { title: say("outputs.reveal"), ...events }, grade.evidence);
}

function markButtons(notebook, place) {
  const choices = new Map(
    [true, false].map((right) => {
      const key = right ? "right" : "wrong";
      const onclick = () => {
        notebook.record({ ...place, right: notebook.markAt(place) === right ? null : right });
        press();
      };
      return [right, h(`button.${key}`, { onclick, title: say(`feedback.${key}_why`) }, say(`feedback.${key}`))];
    }),
  );
  const press = () => choices.forEach((button, right) => (button.ariaPressed = notebook.markAt(place) === right));
  press();
  return [...choices.values()];
}
