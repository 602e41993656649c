"""Build the data of the Outputs view. Figures are formatted here, so that they match the other reports."""

import json
from dataclasses import dataclass
from typing import Literal, get_args

from skillbench.core.results import CaseRecord, Comparison, Order
from skillbench.core.rubric import HIGHEST
from skillbench.core.transcript import Timing
from skillbench.core.trial import Trial
from skillbench.locales import Locale
from skillbench.reports.causes import cause
from skillbench.reports.history import move
from skillbench.reports.report import ReportEntry
from skillbench.stats.benchmark import Benchmark, CaseSummary
from skillbench.viewer.files import FileEmbedder
from skillbench.viewer.markdown import to_html
from skillbench_providers.types import Step

MAX_STEP_CHARACTERS = 5_000

CaseStatus = Literal["regressed", "failing", "unscored", "passing", "ungraded"]
"""How a case went, from the most to the least in need of a look."""
Data = dict[str, object]


def case_status(case: CaseSummary, benchmark: Benchmark) -> CaseStatus:
    """Return how a case went for the arm under test."""
    score = case.scores[benchmark.subject]
    if (case.lift or 0) < 0:
        return "regressed"
    if score is not None and score < 1:
        return "failing"
    if any(trial.eval_name == case.eval_name for trial in benchmark.unscored):
        return "unscored"
    return "ungraded" if score is None else "passing"


def worst_first(benchmark: Benchmark) -> list[CaseSummary]:
    """Return the cases, with those most in need of a look first."""

    def urgency(case: CaseSummary) -> tuple[float, ...]:
        rank = get_args(CaseStatus).index(case_status(case, benchmark))
        return rank, min(case.lift or 0, 0), case.scores[benchmark.subject] or 0, case.lift or 0

    return sorted(benchmark.cases, key=urgency)


def data(entry: ReportEntry, locale: Locale) -> Data:
    """Return what the scripts need to show one entry's cases."""
    results = entry.results
    records = {case.eval_name: case for case in results.cases}
    comparisons = {comparison.case: comparison for comparison in results.comparisons}
    reviews = entry.feedback.by_case(list(records))
    serializer = _CaseSerializer(entry, locale, FileEmbedder(locale))
    cases = []
    for summary in worst_first(entry.benchmark):
        name = summary.eval_name
        case = serializer.case(summary, records[name])
        case["comparison"] = serializer.comparison(comparisons[name]) if name in comparisons else None
        case["otherNotes"] = [
            {"from": review.run_id, "text": review.feedback}
            for review in reviews.get(name, [])
            if review.feedback and review.run_id != f"eval-{name}"
        ]
        cases.append(case)
    return {
        "arms": [{"label": arm, "name": locale.arm(arm)} for arm in results.arms],
        "systemPrompts": dict(results.system_prompts),
        "cases": sorted(cases, key=lambda case: get_args(CaseStatus).index(case["status"])),
    }


@dataclass(frozen=True)
class _CaseSerializer:
    """Turns one entry's cases and trials into page data."""

    entry: ReportEntry
    locale: Locale
    files: FileEmbedder

    def case(self, summary: CaseSummary, record: CaseRecord) -> Data:
        results = self.entry.results
        trials = [trial for arm in results.arms for trial in results.of(arm, record.eval_name)]
        worst = min(results.of(results.subject, record.eval_name), key=_reading_order, default=None)
        status = case_status(summary, self.entry.benchmark)
        if status == "passing" and any(trial.unverified for trial in trials):
            status = "unscored"
        change = self._change(record.eval_name)
        return {
            "name": record.eval_name,
            "label": summary.label,
            "category": record.category,
            "status": status,
            "lift": None if summary.lift is None else self.locale.points(summary.lift),
            "prompt": _prose(record.prompt),
            "message": record.message,
            "worstRun": worst.run if worst else 1,
            "trials": [self._trial(trial, record) for trial in trials],
            "change": change,
            "previous": self._previous(record, is_worse=bool(change and change["isWorse"])),
            "earlierNotes": self._earlier_notes(record.eval_name),
        }

    def comparison(self, comparison: Comparison) -> Data:
        locale = self.locale
        if not comparison.orders:
            error = cause(comparison.error, self.entry.results.metadata, locale)
            return {"outcome": locale("outputs.unjudged", error=error), "orders": []}
        if comparison.winner:
            outcome = locale("outputs.wins", arm=locale.arm(comparison.winner))
        else:
            outcome = locale("outputs.order_decided" if comparison.order_decided else "outputs.tie")
        return {
            "outcome": outcome,
            "prompt": comparison.prompt,
            "orders": [self._order(order) for order in comparison.orders],
        }

    def _order(self, order: Order) -> Data:
        locale = self.locale
        arms = [arm for arm in self.entry.results.arms if arm in order.scores]
        return {
            "title": locale("outputs.shown_first", arm=locale.arm(order.first)),
            "scores": [f"{locale.arm(arm)} {locale.number(order.scores[arm])}" for arm in arms],
            "reasoning": order.reasoning,
        }

    def _trial(self, trial: Trial, record: CaseRecord) -> Data:
        locale = self.locale
        timing = trial.timing or Timing()
        unscored = None
        if trial.state != "done":
            unscored = locale("outputs.unscored", why=locale(f"states.{trial.state}"))
        return {
            "arm": trial.arm,
            "run": trial.run,
            "score": locale.percent(trial.pass_rate),
            "facts": self._facts(timing, trial.opened_skill),
            "pricingNote": timing.pricing_note,
            "unscored": unscored,
            "error": cause(trial.error, self.entry.results.metadata, locale),
            "answer": None if trial.answer is None else _prose(trial.answer),
            "turns": [
                {
                    "user": _prose(turn.user),
                    "simulated": turn.simulated,
                    "answer": _prose(turn.answer),
                    "steps": turn.steps,
                }
                for turn in trial.turns
            ],
            "grades": _grades(trial, record),
            "rating": [
                {
                    "dimension": self.locale.rubric_term(dimension),
                    "score": f"{point.score}/{HIGHEST}",
                    "reason": point.reason,
                }
                for dimension, point in (trial.rating.points if trial.rating else {}).items()
            ],
            "files": [
                self.files.add(output, (trial.documents or {}).get(output.path)) for output in trial.outputs
            ],
            "remarks": [
                locale(f"outputs.{key}", files=", ".join(paths))
                for key, paths in {"removed": trial.removed, "unseen": trial.unseen}.items()
                if paths
            ],
            "steps": [self._step(step) for step in trial.steps],
            # The page puts the answer back between these pieces.
            "graderPrompt": trial.grader_frame if any(trial.grader_frame) else None,
        }

    def _facts(self, timing: Timing, opened_skill: bool | None) -> list[str]:
        """Return what is known of a trial's tokens, time and cost, and whether it opened the skill."""
        locale = self.locale
        facts = []
        if timing.total_tokens is not None:
            facts.append(locale("outputs.tokens", count=locale.number(timing.total_tokens, ",")))
        if timing.total_duration_seconds is not None:
            facts.append(locale.seconds(timing.total_duration_seconds))
        if timing.estimated_cost_usd is not None:
            cost = locale.usd(timing.estimated_cost_usd)
            facts.append(locale("outputs.guessed_cost", cost=cost) if timing.pricing_note else cost)
        if opened_skill is not None:
            facts.append(locale("outputs.opened" if opened_skill else "outputs.not_opened"))
        return facts

    def _step(self, step: Step) -> Data:
        arguments = json.dumps(step.arguments, ensure_ascii=False, indent=2)
        texts = {"said": step.said, "arguments": arguments, "result": step.result}
        return {"tool": step.tool, **{name: self._clipped(text) for name, text in texts.items()}}

    def _clipped(self, text: str) -> str:
        if (excess := len(text) - MAX_STEP_CHARACTERS) <= 0:
            return text
        return f"{text[:MAX_STEP_CHARACTERS]}\n{self.locale('outputs.step_cut', count=excess)}"

    def _change(self, case: str) -> Data | None:
        """Return how a case moved since the last comparable iteration, or None if nothing in it did."""
        benchmark = self.entry.benchmark
        locale = self.locale
        change = next((each for each in benchmark.changes if each.case == case), None)
        fallen = [
            each for each in benchmark.assertion_changes if each.case == case and each.now < each.before
        ]
        if change:
            rates = f"{locale.percent(change.before)} → {locale.percent(change.now)}"
            fell = change.now < change.before
            return {"fell": fell, "isWorse": fell or bool(fallen), "text": f"{rates}: {move(change, locale)}"}
        return {"fell": True, "isWorse": True, "text": locale("outputs.assertion_fell")} if fallen else None

    def _previous(self, record: CaseRecord, *, is_worse: bool) -> Data | None:
        """Return one earlier trial: the best if the case got worse, and otherwise the worst.

        That is the one which differs most from what the page opens on. All of them would swell the page.
        """
        previous = self.entry.previous
        trials = previous.trials.get(record.eval_name, ()) if previous else ()
        answered = [trial for trial in trials if trial.answer is not None or trial.outputs]
        if not previous or not answered:
            return None
        if is_worse:
            shown = max(answered, key=lambda trial: trial.pass_rate or 0)
        else:
            shown = min(answered, key=_reading_order)
        return {"name": previous.name, "trial": self._trial(shown, record) | {"graderPrompt": None}}

    def _earlier_notes(self, case: str) -> list[Data]:
        if not (earlier := self.entry.reviews):
            return []
        reviews = earlier.by_case.get(case, [])
        texts = [review.feedback for review in reviews if review.feedback]
        if any(review.approved for review in reviews):
            texts.append(self.locale("feedback.approved"))
        return [{"from": earlier.name, "text": text} for text in texts]


def _grades(trial: Trial, record: CaseRecord) -> list[Data]:
    """Return a trial's verdicts, scored or not, in the case's order, so that the arms' rows line up."""
    grades = [grade.model_dump(exclude_defaults=True) for grade in trial.grades]
    if trial.unverified:
        grades += [grade.model_dump(exclude_defaults=True) | {"noScore": True} for grade in trial.unverified]
        positions = {assertion.id: index for index, assertion in enumerate(record.assertions)}
        grades.sort(key=lambda grade: positions.get(grade["id"], len(positions)))
    turns = {assertion.id: assertion.turn for assertion in record.assertions if assertion.turn}
    return [grade | {"turn": turns[grade["id"]]} if grade["id"] in turns else grade for grade in grades]


def _prose(markdown: str) -> Data:
    """Return Markdown and its HTML, which is made only as it is written out, to save memory."""
    return {"text": markdown, "html": lambda: to_html(markdown)}


def _reading_order(trial: Trial) -> tuple[float, bool]:
    """Return a sort key that puts runs with failures first, then those that lack a score, then the rest."""
    rate = 1 if trial.pass_rate is None else trial.pass_rate
    is_fully_scored = trial.state == "done" and not trial.unverified
    return rate, is_fully_scored
