// One column of a case. Each has the same four parts, which line up with those of its neighbours.

function column(heading, verdicts, output, footer) {
  return h("section.arm", {}, h("header", {}, heading), h("ul.verdicts", {}, verdicts), output, h("footer", {}, footer));
}

function sideBySide(columns) {
  const arms = h("div.arms", {}, columns);
  const lengths = columns.map((each) => each.querySelector(".verdicts").children.length);
  arms.style.setProperty("--verdicts", Math.max(1, ...lengths));
  return arms;
}

function roleOf(entry, arm) {
  if (arm === entry.arms[0]) return "subject";
  return arm === entry.arms.at(-1) ? "baseline" : "variant";
}

function trialColumn(entry, testCase, arm, trial) {
  const name = h("h3", {}, h(`i.key.${roleOf(entry, arm)}`), arm.name);
  if (!trial) return column(name, null, h("p.made.muted", {}, translate("outputs.no_trial")));

  const output = outputView(trial);
  const highlights = highlight([...output.querySelectorAll(".quotable")], trial.grades);
  const verdicts = trial.grades.map((grade) =>
    verdictView(grade, highlights.get(grade), feedbackOf(entry), verdictOf(entry, testCase, trial, grade)),
  );
  return column(
    [name, h("b", {}, trial.score), h("span.muted", { title: trial.pricingNote ?? "" }, trial.facts.join(" \u00b7 "))],
    [
      trial.unscored && h("li.notice", {}, trial.unscored, " ", trial.error && h("code", {}, trial.error)),
      verdicts,
      trial.rating.map(ratingView),
    ],
    output,
    [trial.steps.length && transcript(trial.steps), requests(entry, testCase, trial)],
  );
}

function outputView({ answer, files, remarks }) {
  const absence = translate(answer ? "outputs.empty_answer" : "outputs.no_answer");
  const answerText = answer?.text.trim();
  return h(
    "div.made",
    {},
    answerText ? prose(answer) : !files.length && h("p.muted", {}, absence),
    files.map((file, index) => fileView(file, !answerText && index === 0)),
    remarks.map((remark) => h("p.notice", {}, remark)),
  );
}

function ratingView({ dimension, score, reason }) {
  return h("li.verdict", {}, h("b", {}, score), h("p", {}, dimension), h("p.evidence", {}, reason));
}

function previousColumn(entry, { name, answer }) {
  const heading = [h("h3", {}, name), h("span.muted", {}, entry.arms[0].name)];
  return column(heading, null, h("div.made", {}, prose(answer)));
}
