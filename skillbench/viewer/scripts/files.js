// What a trial made: its answer, its files and its use of tools.

/** How the reviewer likes to read. It holds from case to case. */
const preferences = { source: false, previous: false, open: new Set() };

/** A part that is made when it is opened, and stays open in the next case. */
function foldout(topic, summary, makeContent) {
  const details = h("details", { open: preferences.open.has(topic) }, h("summary", {}, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(h("div", {}, makeContent()));
  details.ontoggle = () => {
    preferences.open[details.open ? "add" : "delete"](topic);
    fill();
  };
  fill();
  return details;
}

/** `html` comes from prose.py, and is the only text of a trial that is ever taken for markup. */
function prose({ text, html }) {
  if (html === undefined || preferences.source) return h("pre.quotable", {}, text);
  const element = h("div.prose.quotable", { innerHTML: html });
  // A block of raw HTML arrives as bare text, which would lose its lines.
  for (const node of [...element.childNodes]) {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) node.replaceWith(h("pre", {}, node.data.trim()));
  }
  return element;
}

function producedFile(file, open) {
  const save = () => download(file.path.split("/").at(-1), file.base64 ? bytesOf(file.base64) : file.text);
  return h(
    "details.file",
    { open: open || !file.text },
    h("summary", {}, h("code", {}, file.path), " ", h("span.muted", {}, file.size)),
    file.image && h("img", { src: `data:${file.image};base64,${file.base64}`, alt: file.path }),
    file.text && prose(file),
    file.remark ? h("p.notice", {}, file.remark) : h("button", { onclick: save }, say("outputs.download")),
  );
}

function transcript(steps) {
  const step = ({ said, tool, arguments: given, result }) =>
    h("li", {}, said && h("p.text", {}, said), h("b", {}, tool), h("pre", {}, given), h("pre", {}, result));
  const title = say("outputs.transcript", { count: steps.length });
  return foldout("transcript", title, () => h("ol.steps", {}, steps.map(step)));
}

function requests(entry, shown, trial) {
  const parts = [
    ["system_prompt", entry.systemPrompts[trial.arm]],
    ["message", shown.message ?? shown.prompt.text],
    ["grader_rules", trial.graderPrompt && entry.systemPrompts.grader],
    ["grader_prompt", trial.graderPrompt?.join(trial.answer?.text ?? "")],
  ].filter(([, text]) => text);
  // Other tools' folders hold the prompt alone, which is not known to be all that was sent.
  if (!(trial.arm in entry.systemPrompts || trial.graderPrompt)) return null;
  const part = ([key, text]) => [h("h4", {}, say(`outputs.${key}`)), h("pre.request", {}, text)];
  return foldout("requests", say("outputs.requests"), () => parts.flatMap(part));
}
