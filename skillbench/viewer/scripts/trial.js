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

  const store = feedbackOf(entry);
  const buttonsFor = (grade) => canBeMarked(grade) && markButtons(store, verdictOf(entry, testCase, trial, grade));
  return scoredColumn(name, trial, buttonsFor, requests(entry, testCase, trial));
}

function scoredColumn(title, trial, buttonsFor, sent) {
  const output = outputView(trial);
  const highlights = highlightEvidence(output, trial.grades);
  return column(
    [title, h("b", {}, trial.score), h("span.muted", { title: trial.pricingNote ?? "" }, trial.facts.join(" \u00b7 "))],
    [
      trial.unscored && h("li.notice", {}, trial.unscored, " ", trial.error && h("code", {}, trial.error)),
      trial.grades.map((grade) => verdictView(grade, highlights.get(grade), buttonsFor(grade))),
      trial.rating.map(ratingView),
    ],
    output,
    [!trial.turns.length && trial.steps.length && transcript(trial.steps), sent],
  );
}

/** Mark each grade's evidence in what the model wrote. A grade about one reply is looked for in that reply alone. */
function highlightEvidence(output, grades) {
  const replies = output.querySelectorAll(".reply");
  const marks = [...new Set(grades.map((grade) => grade.turn))].flatMap((turn) => {
    const roots = (replies[turn - 1] ?? output).querySelectorAll(".quotable:not(.user *)");
    return [...highlight([...roots], grades.filter((grade) => grade.turn === turn))];
  });
  return new Map(marks);
}

/** Return the messages of a dialogue. Each reply comes after the tool calls that were made for it. */
function conversation(turns, steps) {
  const remaining = [...steps];
  return turns.map(({ user, simulated, answer, steps: count }, index) => {
    const speaker = translate(simulated ? "outputs.simulated_user" : "outputs.user");
    const calls = remaining.splice(0, count);
    const title = translate("outputs.reply", { turn: index + 1 });
    return [
      // The first message is the case's prompt, which is shown above the columns.
      index > 0 && h(simulated ? "div.user.simulated" : "div.user", {}, h("h4", {}, speaker), prose(user)),
      h("div.reply", {}, h("h4", {}, title), calls.length && transcript(calls), prose(answer)),
    ];
  });
}

function outputView({ answer, turns, steps, files, remarks }) {
  const absence = translate(answer ? "outputs.empty_answer" : "outputs.no_answer");
  const answerText = answer?.text.trim();
  const reply = () => (answerText ? prose(answer) : !files.length && h("p.muted", {}, absence));
  return h(
    "div.made",
    {},
    turns.length ? conversation(turns, steps) : reply(),
    files.map((file, index) => fileView(file, !answerText && index === 0)),
    remarks.map((remark) => h("p.notice", {}, remark)),
  );
}

function ratingView({ dimension, score, reason }) {
  return h("li.verdict", {}, h("b", {}, score), h("p", {}, dimension), h("p.evidence", {}, reason));
}

/** Return an earlier iteration's trial of the arm under test. Its verdicts are marked in its own page, not here. */
function previousColumn({ name, trial }) {
  const title = h("h3", {}, name, " ", h("small", {}, translate("outputs.run", trial)));
  const section = scoredColumn(title, trial, () => null, null);
  section.classList.add("previous");
  return section;
}
