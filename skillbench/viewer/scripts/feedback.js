// The reviewer's notes, approvals, marks and labels. They are merged by the rules of workspace/feedback.py.
//
// Each edit is stored in the browser at once, as a draft with a key of its own, so that neither a reload nor a
// second tab can lose it. A served page then sends the draft to the server, and removes it once it is saved.

/** Names this page load in the version of each note that it edits. */
const PAGE_ID = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
const VERDICT_FIELDS = ["case", "arm", "run", "assertion", "model"];

const verdictKey = (mark) => JSON.stringify(VERDICT_FIELDS.map((field) => mark[field] ?? null));
const parseTime = (timestamp) => Date.parse(timestamp) || 0;
const laterTime = (first, second) => (parseTime(second) > parseTime(first) ? second : first);

/** Return whether the author of a note had seen the other note, which it therefore replaces. */
function includes(note, other) {
  return Object.entries(other.version).every(([pageId, count]) => (note.version[pageId] ?? 0) >= count);
}

/** Return the notes that no other has replaced, oldest first. */
function currentNotes(notes) {
  let current = [];
  for (const note of notes) {
    if (current.some((kept) => includes(kept, note))) continue;
    current = current.filter((kept) => !includes(note, kept));
    current.push(note);
  }
  return current.sort((a, b) => parseTime(a.timestamp) - parseTime(b.timestamp));
}

/** Return the notes as one text, leaving out any that is only the beginning of another. */
function joinNotes(notes) {
  const texts = [...new Set(notes.map((note) => note.text))];
  return texts.filter((text) => !texts.some((other) => other !== text && other.startsWith(text))).join("\n\n");
}

/** Return the version of a text that this page makes by editing the given notes. */
function nextVersion(notes) {
  const version = {};
  for (const [pageId, count] of notes.flatMap((note) => Object.entries(note.version))) {
    version[pageId] = Math.max(count, version[pageId] ?? 0);
  }
  version[PAGE_ID] = (version[PAGE_ID] ?? 0) + 1;
  return version;
}

function mergeReviews(known, other) {
  const notes = currentNotes([...known.notes, ...(other.notes ?? [])]);
  const isLater = parseTime(other.approved_at) > parseTime(known.approved_at);
  const approval = isLater || (other.approved && !known.approved_at) ? other : known;
  return {
    ...other,
    ...known,
    feedback: joinNotes(notes),
    timestamp: laterTime(known.timestamp, other.timestamp) ?? other.timestamp,
    approved: approval.approved,
    approved_at: approval.approved_at,
    notes,
  };
}

/** Add marks or labels to a map, which holds the latest one on each verdict. */
function keepLatest(byVerdict, records) {
  for (const record of records) {
    const known = byVerdict.get(verdictKey(record));
    if (!known || parseTime(record.timestamp) > parseTime(known.timestamp)) byVerdict.set(verdictKey(record), record);
  }
}

/** Return a draft in the form of feedback.json, in which it is merged and sent. */
function draftAsFeedback({ edit, time: timestamp }) {
  if ("passed" in edit) return { labels: [{ ...edit, timestamp }] };
  if ("assertion" in edit) {
    const { right, ...verdict } = edit;
    if (right === null) return { withdrawn_marks: [{ ...verdict, timestamp }] };
    return { marks: [{ ...edit, timestamp }] };
  }
  const review = { run_id: `eval-${edit.case}`, timestamp };
  if ("approved" in edit) return { reviews: [{ ...review, approved: edit.approved, approved_at: timestamp }] };
  // Drafts from earlier releases have no version.
  const note = { text: edit.feedback, timestamp, version: edit.version ?? { [timestamp]: 1 } };
  return { reviews: [{ ...review, feedback: note.text, notes: [note] }] };
}

/** The feedback on one result folder. */
class FeedbackStore {
  reviews = new Map();
  /** The latest mark on each verdict. One that was withdrawn has no `right`. */
  marks = new Map();
  labels = new Map();

  constructor(key, { benchmark, cases, formerKey, saved }) {
    this.key = key;
    this.benchmark = benchmark;
    this.cases = cases;
    this.saved = saved;
    this.merge(saved);
    for (const draftKey of [...storage.keysUnder(formerKey), ...storage.keysUnder(key)]) {
      const draft = storage.get(draftKey);
      if (!draft) continue; // Another tab has just saved it.
      this.merge(draftAsFeedback(draft));
      if (page.served) outbox.add(draftKey, this, draft);
      // The former key depends on the folder's path, so copy its drafts to where a move cannot lose them.
      else if (draftKey.startsWith(formerKey)) storage.set(draftKey.replace(formerKey, `${key}/former`), draft);
    }
  }

  merge({ reviews = [], marks = [], withdrawn_marks: withdrawn = [], labels = [] }) {
    for (const review of reviews) {
      this.reviews.set(review.run_id, mergeReviews(this.reviewWithId(review.run_id), review));
    }
    keepLatest(this.marks, [...marks, ...withdrawn]);
    keepLatest(this.labels, labels);
  }

  reviewWithId(runId) {
    return this.reviews.get(runId) ?? { run_id: runId, feedback: "", approved: false, notes: [] };
  }

  review(caseName) {
    return this.reviewWithId(`eval-${caseName}`);
  }

  reviewState(caseName) {
    const { approved, feedback } = this.review(caseName);
    if (approved) return "approved";
    return feedback.trim() ? "noted" : "unreviewed";
  }

  /** Return true or false for a verdict that is marked right or wrong, and null for any other. */
  markOn(verdict) {
    return this.marks.get(verdictKey(verdict))?.right ?? null;
  }

  /** Return whether an item is labelled as passing, or null if it has no label. */
  labelOn(verdict) {
    return this.labels.get(verdictKey(verdict))?.passed ?? null;
  }

  /** Replace the notes that the reviewer was editing with this text, and return the new note. */
  setNote(caseName, text, editedNotes) {
    const edit = { case: caseName, feedback: text, version: nextVersion(editedNotes) };
    this.record(`note/${PAGE_ID}`, edit);
    return { text, version: edit.version };
  }

  setApproval(caseName, approved) {
    this.record("approved", { case: caseName, approved }, this.review(caseName).approved_at);
  }

  setMark(verdict, right) {
    this.record("right", { ...verdict, right }, this.marks.get(verdictKey(verdict))?.timestamp);
  }

  setLabel(verdict, passed) {
    this.record("passed", { ...verdict, passed }, this.labels.get(verdictKey(verdict))?.timestamp);
  }

  record(field, edit, replacedTime) {
    // An edit must be later than the one that it replaces, even if that came from a clock that runs ahead.
    const time = new Date(Math.max(Date.now(), parseTime(replacedTime) + 1)).toISOString();
    const draft = { edit, time };
    const draftKey = `${this.key}/${verdictKey(edit)}/${field}`;
    const isKept = storage.set(draftKey, draft);
    this.merge(draftAsFeedback(draft));
    if (page.served) outbox.add(draftKey, this, draft);
    else showSaveStatus(isKept ? "kept" : "not_kept");
  }

  get isComplete() {
    return this.cases.every((caseName) => this.reviewState(caseName) !== "unreviewed");
  }
}

const feedbackStores = new Map(
  Object.entries(page.feedback).map(([key, content]) => [key, new FeedbackStore(key, content)]),
);
const feedbackOf = (entry) => feedbackStores.get(entry.feedbackKey);

/** Download the feedback on every skill and model of the page, under a name that replaces no other file. */
function exportFeedback() {
  const stores = [...feedbackStores.values()];
  const collect = (kind) =>
    stores.flatMap((store) => [...store[kind].values()].map((record) => ({ ...record, benchmark: store.benchmark })));
  const marks = collect("marks");
  const time = new Date().toISOString().replace(/[-:.]/g, "");
  downloadJson(`feedback-${time}-${PAGE_ID}.json`, {
    ...stores[0].saved, // Keeps the fields that other tools have added.
    reviews: collect("reviews"),
    marks: marks.filter((mark) => "right" in mark),
    withdrawn_marks: marks.filter((mark) => !("right" in mark)),
    labels: collect("labels"),
    status: stores.every((store) => store.isComplete) ? "complete" : "in_progress",
  });
}

/** Return a sentence on how often the reviewer agrees with the grader, or "" if no verdict is marked. */
function agreement(entry) {
  const store = feedbackOf(entry);
  const marks = entry.cases
    .flatMap((testCase) => testCase.trials.map((trial) => ({ testCase, trial })))
    .flatMap(({ testCase, trial }) =>
      trial.grades.filter(canBeMarked).map((grade) => store.markOn(verdictOf(entry, testCase, trial, grade))),
    )
    .filter((right) => right !== null);
  if (!marks.length) return "";
  const agreed = marks.filter(Boolean).length;
  const share = `${Number(((100 * agreed) / marks.length).toFixed(1))}%`;
  return translate("review.agreement", { agreed, marked: marks.length, share });
}

/** Marks measure the grader, so typed checks and verdicts with no score take none. */
const canBeMarked = (grade) => grade.basis !== "check" && !grade.noScore;

/** Return the fields by which a mark names its verdict. */
function verdictOf(entry, testCase, trial, grade) {
  const verdict = { case: testCase.name, arm: trial.arm, run: trial.run, assertion: grade.id };
  return entry.model ? { ...verdict, model: entry.model } : verdict;
}

storage.onChange((draftKey, draft) => {
  const store = feedbackStores.get(draftKey.split("/")[0]);
  if (!store) return;
  store.merge(draftAsFeedback(draft));
  dispatchEvent(new Event("feedbackmerged"));
});
