"""The data of the Outputs view. Figures are worded here, so that the page says what the other reports say."""

import json
from dataclasses import dataclass
from typing import Literal, get_args

from skillbench.core.results import CaseRecord, Comparison
from skillbench.core.rubric import HIGHEST
from skillbench.core.trial import Timing, Trial
from skillbench.locales import Locale
from skillbench.reports.report import ReportEntry
from skillbench.stats.benchmark import Benchmark, CaseSummary
from skillbench.viewer.files import Shelf
from skillbench.viewer.markdown import to_html
from skillbench_providers.types import Step

MAX_STEP_CHARACTERS = 5_000

Standing = Literal["regressed", "failing", "unscored", "passing", "ungraded"]
"""In the order in which cases deserve a look."""
Data = dict[str, object]


def standing(case: CaseSummary, benchmark: Benchmark) -> Standing:
    score = case.scores[benchmark.subject]
    if (case.lift or 0) < 0:
        return "regressed"
    if score is not None and score < 1:
        return "failing"
    if any(trial.eval_name == case.eval_name for trial in benchmark.unscored):
        return "unscored"
    return "ungraded" if score is None else "passing"


def worst_first(benchmark: Benchmark) -> list[CaseSummary]:
    def urgency(case: CaseSummary) -> tuple[float, ...]:
        rank = get_args(Standing).index(standing(case, benchmark))
        return rank, min(case.lift or 0, 0), case.scores[benchmark.subject] or 0, case.lift or 0

    return sorted(benchmark.cases, key=urgency)


def data(entry: ReportEntry, locale: Locale) -> Data:
    results = entry.results
    records = {case.eval_name: case for case in results.cases}
    comparisons = {comparison.case: comparison for comparison in results.comparisons}
    reviews = entry.feedback.by_case(list(records))
    cases = _Cases(entry, locale, Shelf(locale))
    return {
        "arms": [{"label": arm, "name": locale.arm(arm)} for arm in results.arms],
        "systemPrompts": dict(results.system_prompts),
        "cases": [
            {
                **cases.case(summary, records[name := summary.eval_name]),
                "comparison": cases.comparison(comparisons[name]) if name in comparisons else None,
                "otherNotes": [
                    {"from": review.run_id, "text": review.feedback}
                    for review in reviews.get(name, [])
                    if review.feedback and review.run_id != f"eval-{name}"
                ],
            }
            for summary in worst_first(entry.benchmark)
        ],
    }


@dataclass(frozen=True)
class _Cases:
    entry: ReportEntry
    locale: Locale
    shelf: Shelf

    def case(self, summary: CaseSummary, record: CaseRecord) -> Data:
        results = self.entry.results
        trials = [trial for arm in results.arms for trial in results.of(arm, record.eval_name)]
        worst = min(results.of(results.subject, record.eval_name), key=_how_well, default=None)
        return {
            "name": record.eval_name,
            "category": record.category,
            "standing": standing(summary, self.entry.benchmark),
            "lift": None if summary.lift is None else self.locale.points(summary.lift),
            "prompt": _prose(record.prompt),
            "message": record.message,
            "worstRun": worst.run if worst else 1,
            "trials": [self._trial(trial) for trial in trials],
            "previous": self._previous(record.eval_name),
        }

    def comparison(self, comparison: Comparison) -> Data:
        locale, arms = self.locale, self.entry.results.arms
        if not comparison.orders:
            return {"outcome": locale("outputs.unjudged", error=comparison.error or ""), "orders": []}
        tie = locale("outputs.order_decided" if comparison.order_decided else "outputs.tie")
        return {
            "outcome": locale("outputs.wins", arm=locale.arm(comparison.winner))
            if comparison.winner
            else tie,
            "orders": [
                {
                    "title": locale("outputs.shown_first", arm=locale.arm(order.first)),
                    "scores": [
                        f"{locale.arm(arm)} {locale.number(order.scores[arm])}"
                        for arm in arms
                        if arm in order.scores
                    ],
                    "reasoning": order.reasoning,
                }
                for order in comparison.orders
            ],
        }

    def _trial(self, trial: Trial) -> Data:
        locale, answer, request = self.locale, trial.answer, trial.grader_prompt
        unscored = trial.state != "done" and locale("outputs.unscored", why=locale(f"states.{trial.state}"))
        return {
            "arm": trial.arm,
            "run": trial.run,
            "score": locale.percent(trial.pass_rate),
            "facts": self._facts(trial.timing or Timing(), trial.opened_skill),
            "unscored": unscored,
            "error": trial.error,
            "answer": None if answer is None else _prose(answer),
            "grades": [grade.model_dump(exclude_defaults=True) for grade in trial.grades],
            "rating": [
                {
                    "dimension": self.locale.rubric_term(dimension),
                    "score": f"{point.score}/{HIGHEST}",
                    "reason": point.reason,
                }
                for dimension, point in (trial.rating.points if trial.rating else {}).items()
            ],
            "files": [
                self.shelf.add(output, (trial.documents or {}).get(output.path)) for output in trial.outputs
            ],
            "remarks": [
                locale(f"outputs.{key}", files=", ".join(paths))
                for key, paths in {"removed": trial.removed, "unseen": trial.unseen}.items()
                if paths
            ],
            "steps": [self._step(step) for step in trial.steps],
            # The page puts the answer back between these pieces.
            "graderPrompt": request and (request.split(answer) if answer else [request]),
        }

    def _facts(self, timing: Timing, opened_skill: bool | None) -> list[str]:
        locale, tokens, seconds = self.locale, timing.total_tokens, timing.total_duration_seconds
        facts = [
            tokens is not None
            and locale("outputs.tokens", count=f"{tokens:,}".replace(",", locale("language.thousands"))),
            seconds is not None and locale.seconds(seconds),
            timing.estimated_cost_usd is not None and locale.usd(timing.estimated_cost_usd),
            opened_skill is not None and locale("outputs.opened" if opened_skill else "outputs.not_opened"),
        ]
        return [fact for fact in facts if fact]

    def _step(self, step: Step) -> Data:
        arguments = json.dumps(step.arguments, ensure_ascii=False, indent=2)
        texts = {"said": step.said, "arguments": arguments, "result": step.result}
        return {"tool": step.tool, **{name: self._clipped(text) for name, text in texts.items()}}

    def _clipped(self, text: str) -> str:
        if (excess := len(text) - MAX_STEP_CHARACTERS) <= 0:
            return text
        return f"{text[:MAX_STEP_CHARACTERS]}\n{self.locale('outputs.step_cut', count=excess)}"

    def _previous(self, case: str) -> Data | None:
        if not (previous := self.entry.previous):
            return None
        answer, reviews = previous.answers.get(case), previous.reviews.get(case, [])
        return {
            "name": previous.name,
            "answer": _prose(answer) if answer else None,
            "notes": [review.feedback for review in reviews if review.feedback],
            "approved": any(review.approved for review in reviews),
        }


def _prose(markdown: str) -> Data:
    # Set only as it is written out, so that the HTML of all the answers is never held at once.
    return {"text": markdown, "html": lambda: to_html(markdown)}


def _how_well(trial: Trial) -> tuple[float, bool]:
    """Orders runs for reading: those with failures, then those with no score, then the rest."""
    return 1 if trial.pass_rate is None else trial.pass_rate, trial.state == "done"
