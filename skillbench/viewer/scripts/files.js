// What a trial made: its answer, its files and its use of tools.

/** The reviewer's display choices, which stay the same from case to case. */
const preferences = { source: false, previous: false, open: new Set() };

/** Return a <details> element whose content is made when it is first opened. It stays open in the next case. */
function collapsible(topic, summary, makeContent) {
  const details = h("details", { open: preferences.open.has(topic) }, h("summary", {}, summary));
  const fill = () => {
    const isEmpty = details.children.length === 1;
    if (details.open && isEmpty) details.append(h("div", {}, makeContent()));
  };
  details.ontoggle = () => {
    if (details.open) preferences.open.add(topic);
    else preferences.open.delete(topic);
    fill();
  };
  fill();
  return details;
}

/** Return rendered Markdown, or its source. `html` comes from markdown.py, which makes it safe to insert. */
function prose({ text, html }) {
  if (html === undefined || preferences.source) return h("pre.quotable", {}, text);
  const element = h("div.prose.quotable", { innerHTML: html });
  // A block of raw HTML arrives as bare text, which would lose its lines.
  for (const node of [...element.childNodes]) {
    if (node.nodeType === Node.TEXT_NODE && node.data.trim()) node.replaceWith(h("pre", {}, node.data.trim()));
  }
  return element;
}

function fileView(file, open) {
  const name = file.path.split("/").at(-1);
  const save = () => download(name, file.base64 ? decodeBase64(file.base64) : (file.bom ?? "") + file.text);
  return h(
    "details.file",
    { open: open || !file.text },
    h("summary", {}, h("code", {}, file.path), " ", h("span.muted", {}, file.size)),
    file.image && h("img", { src: `data:${file.image};base64,${file.base64}`, alt: file.path }),
    file.text && prose(file),
    file.remark ? h("p.notice", {}, file.remark) : h("button", { onclick: save }, translate("outputs.download")),
  );
}

function transcript(steps) {
  const step = ({ said, tool, arguments: given, result }) =>
    h("li", {}, said && h("p.text", {}, said), h("b", {}, tool), h("pre", {}, given), h("pre", {}, result));
  const title = translate("outputs.transcript", { count: steps.length });
  return collapsible("transcript", title, () => h("ol.steps", {}, steps.map(step)));
}

/** Return the exact requests that the model and the grader were sent. */
function requests(entry, testCase, trial) {
  // Other tools store only the prompt, which may not be all that they sent.
  if (!(trial.arm in entry.systemPrompts || trial.graderPrompt)) return null;
  return requestView("requests", {
    "system_prompt": entry.systemPrompts[trial.arm],
    "message": testCase.message ?? testCase.prompt.text,
    "grader_rules": trial.graderPrompt && entry.systemPrompts.grader,
    "grader_prompt": trial.graderPrompt?.join(trial.answer?.text ?? ""),
  });
}

/** Return the texts that were sent, each under the heading that its key names in the locale. */
function requestView(topic, texts) {
  const part = ([key, text]) => text && [h("h4", {}, translate(`outputs.${key}`)), h("pre.request", {}, text)];
  return collapsible(topic, translate("outputs.requests"), () => Object.entries(texts).map(part));
}
