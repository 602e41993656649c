// The editor of a skill's trigger queries. A draft stays in the browser until the skill's own queries change.

/** Each row is {query, should_trigger, origin}. `origin` is its index in `page.queries`, or null for a new one. */
const rows = loadRows();
const deleted = [];

function loadRows() {
  const draft = storage.get(page.key);
  if (!draft) return page.queries.map(({ query, should_trigger }, origin) => ({ query, should_trigger, origin }));
  return draft.map((row, index) => ("origin" in row ? row : { ...row, origin: findOrigin(draft, index) }));
}

/** Find the query that a row began as, in a draft from an earlier release: by its text, or else by its place. */
function findOrigin(draft, index) {
  const sameText = page.queries.findIndex(({ query }) => query === draft[index].query);
  if (sameText >= 0) return sameText;
  const wasReworded =
    draft.length === page.queries.length && !draft.some(({ query }) => query === page.queries[index].query);
  return wasReworded ? index : null;
}

const filledRows = () => rows.filter(({ query }) => query.trim());
const contradicts = (a, b) => a.query.trim() === b.query.trim() && a.should_trigger !== b.should_trigger;
const hasConflict = (row) => filledRows().some((other) => contradicts(row, other));

/** Return why `skillbench triggers` would refuse this row, or "". */
function problemWith(row) {
  if (hasConflict(row)) return translate("trigger_editor.conflict");
  const elsewhere = page.queries.find((original) => original.otherFile && contradicts(row, original));
  return elsewhere ? translate("trigger_editor.conflict_elsewhere", { file: elsewhere.otherFile }) : "";
}

function saveAndCheck() {
  storage.set(page.key, rows);
  const filled = filledRows();
  const should = filled.filter((row) => row.should_trigger).length;
  byId("count").textContent = translate("trigger_editor.count", { should, should_not: filled.length - should });
  byId("undo").hidden = !deleted.length;
  document.querySelectorAll(".problem").forEach((element, index) => {
    element.textContent = problemWith(rows[index]);
  });
  const isInConflict = filled.some(hasConflict);
  byId("blocked").hidden = !isInConflict;
  byId("export").disabled = isInConflict || !filled.length;
}

function rowView(row, index) {
  const edit = (change) => {
    Object.assign(row, change);
    saveAndCheck();
  };
  const remove = (event) => {
    // The second click of a double click lands on the next row, which has moved up.
    if (event.detail > 1) return;
    rows.splice(index, 1);
    deleted.push({ index, row });
    draw(Math.min(index, rows.length - 1));
  };
  const text = h("textarea", {
    rows: 1,
    value: row.query,
    ariaLabel: translate("trigger_editor.query"),
    oninput: () => edit({ query: text.value.toWellFormed() }),
  });
  const checkbox = h("input", {
    type: "checkbox",
    checked: row.should_trigger,
    onchange: () => edit({ should_trigger: checkbox.checked }),
  });
  return h(
    "li",
    {},
    text,
    h("label", {}, checkbox, translate("trigger_editor.should_trigger")),
    h("button.quiet", { onclick: remove }, translate("trigger_editor.delete")),
    h("p.problem.bad", { role: "alert" }),
  );
}

function draw(focusedIndex) {
  byId("queries").replaceChildren(...rows.map(rowView));
  byId("queries").children[focusedIndex]?.firstChild.focus();
  saveAndCheck();
}

function addRow() {
  rows.push({ query: "", should_trigger: true, origin: null });
  draw(rows.length - 1);
}

function undoDelete() {
  const { index, row } = deleted.pop();
  rows.splice(index, 0, row);
  draw(index);
}

/** Download the queries, with the fields that the editor does not show. */
function exportQueries() {
  const queries = filledRows().map(({ query, should_trigger, origin }) => ({
    ...page.queries[origin]?.otherFields,
    query: query.trim(),
    should_trigger,
  }));
  const hasFileFields = Object.keys(page.fileFields).length > 0;
  downloadJson("trigger-evals.json", hasFileFields ? { ...page.fileFields, queries } : queries);
}

byId("add").onclick = addRow;
byId("undo").onclick = undoDelete;
byId("export").onclick = exportQueries;
draw();
