// One column of a case. Each has the same four parts, which line up with those of its neighbours.

function column(heading, verdicts, made, more) {
  return h("section.arm", {}, h("header", {}, heading), h("ul.verdicts", {}, verdicts), made, h("footer", {}, more));
}

function sideBySide(columns) {
  const arms = h("div.arms", {}, columns);
  const lengths = columns.map((each) => each.querySelector(".verdicts").children.length);
  arms.style.setProperty("--verdicts", Math.max(1, ...lengths));
  return arms;
}

function trialColumn(entry, shown, arm, trial) {
  const role = arm === entry.arms[0] ? "subject" : arm === entry.arms.at(-1) ? "baseline" : "variant";
  const name = h("h3", {}, h(`i.key.${role}`), arm.name);
  if (!trial) return column(name, null, h("p.made.muted", {}, say("outputs.no_trial")));

  const made = madeBy(trial);
  const marks = highlight([...made.querySelectorAll(".quotable")], trial.grades);
  const place = { case: shown.name, arm: trial.arm, run: trial.run, ...(entry.model && { model: entry.model }) };
  const verdicts = trial.grades.map((grade) =>
    verdict(grade, marks.get(grade), notebookOf(entry), { ...place, assertion: grade.id }),
  );
  return column(
    [name, h("b", {}, trial.score), h("span.muted", {}, trial.facts.join(" \u00b7 "))],
    [
      trial.unscored && h("li.notice", {}, trial.unscored, " ", trial.error && h("code", {}, trial.error)),
      verdicts,
      trial.rating.map(ratedPoint),
    ],
    made,
    [trial.steps.length && transcript(trial.steps), requests(entry, shown, trial)],
  );
}

function madeBy({ answer, files, remarks }) {
  const absence = say(answer ? "outputs.empty_answer" : "outputs.no_answer");
  const said = answer?.text.trim();
  return h(
    "div.made",
    {},
    said ? prose(answer) : !files.length && h("p.muted", {}, absence),
    files.map((file, index) => producedFile(file, !said && index === 0)),
    remarks.map((remark) => h("p.notice", {}, remark)),
  );
}

function ratedPoint({ dimension, score, reason }) {
  return h("li.verdict", {}, h("b", {}, score), h("p", {}, dimension), h("p.evidence", {}, reason));
}

function previousColumn(entry, { name, answer }) {
  const heading = [h("h3", {}, name), h("span.muted", {}, entry.arms[0].name)];
  return column(heading, null, h("div.made", {}, prose(answer)));
}
