// The reviewer's notes, approvals and marks.
//
// Each edit goes into the browser's store at once, under a key of its own, so that neither a reload nor a
// second tab can lose it. A served page then sends it to feedback.json, and forgets it when it has arrived.

const SEND_AFTER_MS = 300;
const RETRY_AFTER_MS = 3000;
const PLACE = ["case", "arm", "run", "assertion", "model"];

const placeOf = (mark) => JSON.stringify(PLACE.map((part) => mark[part] ?? null));

/** One feedback.json. */
class Notebook {
  constructor(key, { cases, stored }) {
    Object.assign(this, { key, cases, content: { reviews: [], marks: [], ...stored } });
    this.filedAt = new Map(this.content.reviews.map((review) => [review.run_id, Date.parse(review.timestamp)]));
    this.recall();
  }

  /** Takes in the edits that the browser holds. A static page keeps old ones, which the file may have overtaken. */
  recall() {
    const kept = memory.keysUnder(this.key).map((slot) => ({ slot, ...memory.get(slot) }));
    for (const { slot, edit, time } of kept.sort((a, b) => Date.parse(a.time) - Date.parse(b.time))) {
      const overtaken = !("assertion" in edit) && this.filedAt.get(`eval-${edit.case}`) > Date.parse(time);
      if (overtaken && !page.served) continue;
      this.apply(edit, time);
      if (page.served) outbox.add(slot, this.key, edit);
    }
  }

  review(name) {
    const blank = { run_id: `eval-${name}`, feedback: "", approved: false };
    return { ...blank, ...this.content.reviews.find((review) => review.run_id === blank.run_id) };
  }

  /** An empty note is not approval. */
  state(name) {
    const { approved, feedback } = this.review(name);
    return approved ? "approved" : feedback.trim() ? "noted" : "unreviewed";
  }

  markAt(place) {
    return this.content.marks.find((mark) => placeOf(mark) === placeOf(place))?.right ?? null;
  }

  /** Either {case, feedback}, {case, approved}, or the place of a verdict with `right`. */
  record(edit) {
    const time = new Date().toISOString();
    const slot = `${this.key}/${placeOf(edit)}/${Object.keys(edit).at(-1)}`;
    const kept = memory.set(slot, { edit, time });
    this.apply(edit, time);
    if (page.served) outbox.add(slot, this.key, edit);
    else announce(kept ? "kept" : "not_kept");
  }

  apply(edit, timestamp) {
    const { content } = this;
    if ("assertion" in edit) {
      content.marks = content.marks.filter((mark) => placeOf(mark) !== placeOf(edit));
      if (edit.right !== null) content.marks.push(edit);
    } else {
      const { case: name, ...change } = edit;
      const review = { ...this.review(name), ...change, timestamp };
      content.reviews = [...content.reviews.filter((other) => other.run_id !== review.run_id), review];
    }
    content.status = this.cases.some((name) => this.state(name) === "unreviewed") ? "in_progress" : "complete";
  }
}

/** Sends edits in order, and keeps trying while the server is away. */
const outbox = {
  waiting: new Map(),
  sending: false,
  timer: null,

  add(slot, notebook, edit) {
    this.waiting.set(slot, { notebook, edit });
    announce("saving");
    this.sendIn(SEND_AFTER_MS);
  },

  sendIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.send(), delay);
  },

  async send() {
    if (this.sending) return;
    this.sending = true;
    try {
      while (this.waiting.size) await this.deliver(...this.waiting.entries().next().value);
      announce("saved");
    } catch (error) {
      announce("not_saved", error.message);
      this.sendIn(RETRY_AFTER_MS);
    }
    this.sending = false;
  },

  async deliver(slot, message) {
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(message) };
    const reply = await fetch("/feedback", request).catch(() => null);
    if (!reply?.ok) throw new Error(reply ? await reply.text() : say("feedback.no_server"));
    if (this.waiting.get(slot) === message) {
      this.waiting.delete(slot);
      memory.forget(slot);
    }
  },
};

const saveStatus = h("span", { id: "status", role: "status" });

function announce(state, why) {
  saveStatus.textContent = say(`feedback.${state}`, { why });
  saveStatus.className = state.startsWith("not_") ? "bad" : "muted";
  if (state === "not_saved") byId("export").hidden = false;
}

const notebooks = new Map(Object.entries(page.notebooks).map(([key, book]) => [key, new Notebook(key, book)]));
const notebookOf = (entry) => notebooks.get(entry.notebook);

function agreement(entry) {
  const marks = notebookOf(entry).content.marks.filter((mark) => (mark.model ?? null) === entry.model);
  const agreed = marks.filter((mark) => mark.right).length;
  const share = `${Number(((100 * agreed) / marks.length).toFixed(1))}%`;
  return marks.length ? say("review.agreement", { agreed, marked: marks.length, share }) : "";
}

// The last keystrokes are sent before the reviewer turns to whatever reads the file.
addEventListener("blur", () => outbox.waiting.size && outbox.send());
addEventListener("beforeunload", (event) => outbox.waiting.size && event.preventDefault());
// Another tab's edits, which an export from this one should hold too.
addEventListener("storage", () => page.served || notebooks.forEach((notebook) => notebook.recall()));
