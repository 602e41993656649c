"""Several models or skills side by side, and which model to use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from skillbench.core.results import Results, Scores
from skillbench.locales import Locale
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.comparability import unlike
from skillbench.stats.intervals import ALPHA, Interval, Verdict, on_these_cases
from skillbench.stats.lift import Completeness
from skillbench_providers.pricing import total
from skillbench_providers.types import Frozen

MARGIN = 0.05
"""One model is as good as another when the interval rules out its being this much worse."""
MAKERS = {"claude": "Anthropic", "gpt": "OpenAI", "gemini": "Google"}


class Row(Frozen):
    skill: str
    model: str | None
    score: float | None
    baseline_score: float | None
    lift: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    gate: str | None
    wins: int
    ties: int
    losses: int
    usd_per_answer: float | None
    baseline_usd_per_answer: float | None
    seconds_per_answer: float | None
    baseline_seconds_per_answer: float | None
    unscored: str = ""
    """What has no score in the arm under test, by cause, as in `blocked/SAFETY=2 empty=1`."""
    baseline_unscored: str = ""
    grader: str | None = None
    answers_seen_first: bool = False
    """Whether the assertions were changed after the answers had been seen."""
    cost_is_guessed: bool = False


class Sweep(Frozen):
    rows: tuple[Row, ...]
    best: str | None = None
    """The model with the highest score, over all the skills."""
    cheapest_as_good: str | None = None
    """None when the data cannot tell."""
    findings: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Entrant:
    """One model under one arm, over all the skills."""

    model: str
    scores: Scores
    usd: float | None

    @property
    def score(self) -> float:
        return fmean(map(fmean, self.scores.values()))

    def against(self, other: "_Entrant", alpha: float) -> Interval:
        return on_these_cases(self.scores, other.scores, alpha) or Interval(0, -1, 1)


def sweep(results: Sequence[Results], benchmarks: Sequence[Benchmark], locale: Locale) -> Sweep:
    rows = tuple(map(row, benchmarks))
    by_model: dict[str, list[Results]] = {}
    for result in results:
        by_model.setdefault(result.metadata.model or "?", []).append(result)
    if len(by_model) < 2:
        return Sweep(rows=rows)
    if differences := _differences(results):
        what = ", ".join(locale(f"unlike.{difference}") for difference in differences)
        return Sweep(rows=rows, findings=(locale("sweep.not_comparable", what=what),))

    unranked = sorted({row.model or "?" for row in rows if row.verdict == "incomplete"})
    ranked = {model: group for model, group in by_model.items() if model not in unranked}
    skilled = [entrant for model, group in ranked.items() if (entrant := _entrant(model, group, 0)).scores]
    findings = [locale("sweep.unranked", models=", ".join(unranked))] if unranked else []
    if len(skilled) < 2:
        return Sweep(rows=rows, findings=tuple(findings))

    best = max(skilled, key=lambda entrant: (round(entrant.score, 9), -(entrant.usd or 0)))
    choice, finding = _cheapest_as_good(skilled, best, locale)
    plain = [
        _entrant(model, group, -1) for model, group in ranked.items() if group[0].baseline == "without_skill"
    ]
    findings += [finding, *_upsets(skilled, plain, locale), *_kinship(results, list(by_model), locale)]
    return Sweep(rows=rows, best=best.model, cheapest_as_good=choice, findings=tuple(findings))


def row(benchmark: Benchmark) -> Row:
    subject, baseline = benchmark.arms[benchmark.subject], benchmark.arms[benchmark.baseline]
    return Row(
        skill=benchmark.metadata.skill_name,
        model=benchmark.metadata.model,
        score=subject.pass_rate.mean,
        baseline_score=baseline.pass_rate.mean,
        lift=benchmark.lift.estimate,
        low=benchmark.lift.low,
        high=benchmark.lift.high,
        verdict=benchmark.lift.verdict,
        gate=benchmark.gate.status if benchmark.gate else None,
        wins=benchmark.comparison.wins,
        ties=benchmark.comparison.ties,
        losses=benchmark.comparison.losses,
        usd_per_answer=subject.estimated_cost_usd.mean_per_eval,
        baseline_usd_per_answer=baseline.estimated_cost_usd.mean_per_eval,
        seconds_per_answer=subject.time_seconds.mean,
        baseline_seconds_per_answer=baseline.time_seconds.mean,
        unscored=_causes(benchmark.completeness[benchmark.subject]),
        baseline_unscored=_causes(benchmark.completeness[benchmark.baseline]),
        grader=benchmark.metadata.grader,
        answers_seen_first=benchmark.metadata.seen_answers is not None,
        cost_is_guessed=benchmark.cost_is_guessed,
    )


def _causes(counts: Completeness) -> str:
    causes = {
        **{f"blocked/{category}": count for category, count in counts.blocked.items()},
        **{state: count for state, count in counts.unscored.items() if state != "blocked"},
        "unverified_verdicts": counts.unverified_verdicts,
    }
    return " ".join(f"{cause}={count}" for cause, count in causes.items() if count)


def _differences(results: Sequence[Results]) -> list[str]:
    first = {(r.metadata.skill_name, r.metadata.skill_hash): r.metadata for r in results}
    pairs = ((r.metadata, first[r.metadata.skill_name, r.metadata.skill_hash]) for r in results)
    return sorted({difference for pair in pairs for difference in unlike(*pair)})


def _entrant(model: str, group: Sequence[Results], arm: int) -> _Entrant:
    scores = {
        f"{result.metadata.skill_name}/{result.metadata.skill_hash}/{case}": runs
        for result in group
        for case, runs in result.scores(result.arms[arm]).items()
    }
    costs = [t.timing.estimated_cost_usd for result in group for t in result.of(result.arms[arm]) if t.timing]
    usd = total(costs) if costs else None
    return _Entrant(model, scores, usd and usd / len(costs))


def _cheapest_as_good(entrants: Sequence[_Entrant], best: _Entrant, locale: Locale) -> tuple[str | None, str]:
    values = {"best": best.model, "score": locale.percent(best.score), "margin": round(100 * MARGIN)}
    if unpriced := [entrant.model for entrant in entrants if entrant.usd is None]:
        return None, locale("sweep.unpriced", models=", ".join(unpriced), **values)
    cheaper = sorted((e for e in entrants if (e.usd or 0) < (best.usd or 0)), key=lambda e: e.usd or 0)
    for entrant in cheaper:
        # Only one side of the interval is tested, and the chance of error is shared among the candidates.
        gap = entrant.against(best, 2 * ALPHA / len(cheaper))
        if gap.low > -MARGIN:
            prices = {"price": locale.usd(entrant.usd), "best_price": locale.usd(best.usd)}
            return entrant.model, locale("sweep.as_good", model=entrant.model, **prices, **values)
        if gap.high >= 0:
            return None, locale("sweep.cannot_tell", model=entrant.model, bounds=locale.bounds(gap), **values)
    return best.model, locale(
        "sweep.best_is_cheapest" if not cheaper else "sweep.cheaper_are_worse", **values
    )


def _upsets(skilled: Sequence[_Entrant], plain: Sequence[_Entrant], locale: Locale) -> Iterator[str]:
    """Where a cheap model with the skill matches a dear one without it."""
    for cheap in skilled:
        for dear in plain:
            if cheap.usd is None or dear.usd is None or cheap.model == dear.model or cheap.usd >= dear.usd:
                continue
            if cheap.against(dear, ALPHA).low > -MARGIN:
                yield locale(
                    "sweep.upset",
                    cheap=cheap.model,
                    dear=dear.model,
                    scores=(locale.percent(cheap.score), locale.percent(dear.score)),
                    prices=(locale.usd(cheap.usd), locale.usd(dear.usd)),
                )


def _kinship(results: Sequence[Results], models: Sequence[str], locale: Locale) -> Iterator[str]:
    grader = results[0].metadata.grader
    kin = [model for model in models if grader and _maker(model) == _maker(grader)]
    if 0 < len(kin) < len(models):
        yield locale("sweep.kinship", grader=grader, models=", ".join(kin))


def _maker(model: str) -> str:
    """By the model's family where that is known, since a gateway serves many makers."""
    return next(
        (maker for family, maker in MAKERS.items() if family in model.lower()), model.rpartition("/")[0]
    )
