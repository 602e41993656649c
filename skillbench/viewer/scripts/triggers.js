// The editor of a trigger set. A draft stays in the browser until the set that it began from changes.

const queries = memory.get(page.key) ?? page.queries;
const deleted = [];

const filled = () => queries.filter(({ query }) => query.trim());

function changed() {
  memory.set(page.key, queries);
  const should = filled().filter((each) => each.should_trigger).length;
  byId("count").textContent = say("trigger_editor.count", { should, should_not: filled().length - should });
  byId("undo").hidden = !deleted.length;
}

function row(item, index) {
  const edit = (change) => {
    Object.assign(item, change);
    changed();
  };
  const remove = () => {
    deleted.push([index, ...queries.splice(index, 1)]);
    draw(Math.min(index, queries.length - 1));
  };
  const text = h("textarea", {
    rows: 1,
    value: item.query,
    ariaLabel: say("trigger_editor.query"),
    oninput: () => edit({ query: text.value }),
  });
  const toggle = h("input", {
    type: "checkbox",
    checked: item.should_trigger,
    onchange: () => edit({ should_trigger: toggle.checked }),
  });
  return h(
    "li",
    {},
    text,
    h("label", {}, toggle, say("trigger_editor.should_trigger")),
    h("button.quiet", { onclick: remove }, say("trigger_editor.delete")),
  );
}

function draw(focused) {
  byId("queries").replaceChildren(...queries.map(row));
  byId("queries").children[focused]?.firstChild.focus();
  changed();
}

byId("add").onclick = () => draw(queries.push({ query: "", should_trigger: true }) - 1);
byId("undo").onclick = () => {
  const [index, item] = deleted.pop();
  queries.splice(index, 0, item);
  draw(index);
};
byId("export").onclick = () =>
  downloadJson("trigger-evals.json", filled().map((each) => ({ ...each, query: each.query.trim() })));
draw();
