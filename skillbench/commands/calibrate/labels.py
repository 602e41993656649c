"""Turns a labels file or a workspace's feedback into answers to grade, and the truth about them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skillbench.core.grade import Grade
from skillbench.core.results import ArmRecord, AssertionRecord, CaseRecord, Metadata, Results
from skillbench.core.trial import Trial
from skillbench.loading.labels import LabelledPair, LabelledVerdict
from skillbench.locales import Locale
from skillbench.stats.agreement import VerdictKey, model_verdicts, verdicts_of
from skillbench.stats.calibration import Labels
from skillbench.workspace.feedback import feedback_on
from skillbench.workspace.reader import Stored

LABELLED = "labelled"
PAIR = ("a", "b")


@dataclass(frozen=True)
class LabelledAnswers:
    """Stored answers, and the labels on some of their assertions."""

    results: Sequence[Results]
    labels: Labels
    places: Mapping[VerdictKey, str]
    """Where a user finds each label."""
    hand_picked: int = 0
    """How many of the labels are marks, which are no random sample."""


def from_file(name: str, lines: Mapping[int, LabelledVerdict]) -> LabelledAnswers:
    """Make a case of each answer, so that its assertions are graded together, as they are in a run."""
    by_answer: dict[tuple[str, str], list[int]] = {}
    for line, label in lines.items():
        by_answer.setdefault((label.task, label.answer), []).append(line)

    cases = []
    trials = []
    for (task, answer), numbers in by_answer.items():
        grades = [Grade(id=str(n), text=lines[n].assertion, passed=lines[n].passed) for n in numbers]
        assertions = tuple(AssertionRecord(id=grade.id, text=grade.text) for grade in grades)
        case = CaseRecord(eval_id=numbers[0], eval_name=str(numbers[0]), prompt=task, assertions=assertions)
        cases.append(case)
        trials.append(Trial(case=case.eval_name, arm=LABELLED, run=1, answer=answer, grades=tuple(grades)))
    results = _results(name, [LABELLED], cases, trials)
    labels = {key: grade.passed for key, grade in verdicts_of([results]).items()}
    return LabelledAnswers([results], labels, {key: f"{name}:{key.assertion}" for key in labels})


def from_pairs(name: str, lines: Mapping[int, LabelledPair]) -> tuple[Results, dict[str, str | None]]:
    """Make a case of each pair. Return them with the better arm of each, which is None for a tie."""
    cases = [CaseRecord(eval_id=line, eval_name=str(line), prompt=pair.task) for line, pair in lines.items()]
    trials = [
        Trial(case=str(line), arm=arm, run=1, answer=answer)
        for line, pair in lines.items()
        for arm, answer in zip(PAIR, (pair.answer_a, pair.answer_b), strict=True)
    ]
    winners: dict[str, str | None] = {
        str(line): pair.better if pair.better in PAIR else None for line, pair in lines.items()
    }
    return _results(name, PAIR, cases, trials), winners


def from_feedback(stored: Sequence[Stored], locale: Locale) -> LabelledAnswers:
    """Read the marks and the blind labels of result folders. Where a verdict has both, the label counts."""
    stored = [each for each in stored if any(map(model_verdicts, each.results.trials))]
    results = [each.results for each in stored]
    verdicts = verdicts_of(results)
    marked = {}
    sampled = {}
    for position, each in enumerate(stored):
        feedback = feedback_on(each.folder, each.results)
        for mark in feedback.marks:
            key = VerdictKey(position, mark.case, mark.arm, mark.run, mark.assertion)
            if key in verdicts and mark.model in (None, each.results.metadata.model):
                marked[key] = verdicts[key].passed == mark.right
        for item, passed in feedback.labels_on(each.results).items():
            if (key := VerdictKey(position, *item)) in verdicts:
                sampled[key] = passed

    def place(key: VerdictKey) -> str:
        model = results[key.results].metadata.model if len(results) > 1 else None
        return ", ".join(filter(None, [model, key.case, locale.arm(key.arm), str(key.run)]))

    labels = marked | sampled
    return LabelledAnswers(results, labels, {key: place(key) for key in labels}, len(labels) - len(sampled))


def _results(name: str, arms: Sequence[str], cases: Sequence[CaseRecord], trials: Sequence[Trial]) -> Results:
    metadata = Metadata(skill_name=name, arms=tuple(ArmRecord(label=arm) for arm in arms))
    return Results(metadata=metadata, cases=tuple(cases), trials=tuple(trials))
