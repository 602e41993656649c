// Sends a served page's drafts to the server, and tells the reviewer whether they are saved.

const SEND_AFTER_MS = 300;
const RETRY_AFTER_MS = 3000;

const saveStatus = h("span", { id: "status", role: "status" });

function showSaveStatus(state, why) {
  saveStatus.textContent = translate(`feedback.${state}`, { why });
  saveStatus.className = state.startsWith("not_") ? "bad" : "muted";
  if (state === "not_saved") byId("export").hidden = false;
}

/** Sends drafts in order, and keeps trying until each is saved. */
const outbox = {
  waiting: new Map(),
  sending: false,
  timer: null,

  add(draftKey, store, draft) {
    this.waiting.set(draftKey, { store, draft });
    showSaveStatus("saving");
    this.sendIn(SEND_AFTER_MS);
  },

  sendIn(delay) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.sendAll(), delay);
  },

  async sendAll() {
    if (this.sending || !this.waiting.size) return;
    this.sending = true;
    try {
      while (this.waiting.size) {
        const [draftKey] = this.waiting.keys();
        await this.send(draftKey);
      }
      showSaveStatus("saved");
    } catch (error) {
      showSaveStatus("not_saved", error.message);
      this.sendIn(RETRY_AFTER_MS);
    }
    this.sending = false;
  },

  async send(draftKey) {
    const { store, draft } = this.waiting.get(draftKey);
    const body = JSON.stringify({ key: store.key, edits: draftAsFeedback(draft) });
    const request = { method: "POST", headers: { "Content-Type": "application/json" }, body };
    const response = await fetch("feedback", request).catch(() => null);
    if (!response) throw new Error(translate("feedback.no_server"));
    if (response.status === 403) throw new Error(translate("feedback.old_address"));
    if (!response.ok) throw new Error(await response.text());
    store.merge(await response.json());
    dispatchEvent(new Event("feedbackmerged"));

    // While the request was under way, this tab or another may have made a newer draft under the same key.
    if (this.waiting.get(draftKey).draft === draft) this.waiting.delete(draftKey);
    if (JSON.stringify(storage.get(draftKey)) === JSON.stringify(draft)) storage.remove(draftKey);
  },
};

// Send the last keystrokes before the reviewer turns to a program that reads the file.
addEventListener("blur", () => outbox.sendAll());
addEventListener("beforeunload", (event) => {
  if (outbox.waiting.size) event.preventDefault();
});
