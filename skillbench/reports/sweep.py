"""Says in words which model of a sweep to use for each skill."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skillbench.core.results import Results
from skillbench.locales import Locale
from skillbench.stats.benchmark import Benchmark
from skillbench.stats.ranking import (
    MARGIN,
    Choice,
    ModelScores,
    cheaper_substitutes,
    choose,
    differences_in_method,
)
from skillbench.stats.sweep import UNKNOWN_MODEL, Row, Sweep, are_probes, model_summaries, row

VENDORS_BY_FAMILY = {"claude": "Anthropic", "gpt": "OpenAI", "gemini": "Google"}
LEFT_OUT = {"incomplete": "sweep.unranked", "gate_failed": "sweep.gated_out"}
"""The outcomes that keep a model from being picked, each with the sentence that says so."""


@dataclass(frozen=True, kw_only=True)
class _Ranking:
    """What a sweep found about one skill."""

    pick: str | None = None
    finding: str = ""
    substitute: str = ""
    is_ranked: bool = False
    is_comparable: bool = True


def describe_sweep(results: Sequence[Results], benchmarks: Sequence[Benchmark], locale: Locale) -> Sweep:
    """Pick a model for each skill, and put the findings into sentences."""
    rows = tuple(map(row, benchmarks))
    by_skill: dict[str, list[tuple[Results, Row]]] = {}
    for measured, figures in zip(results, rows, strict=True):
        if not are_probes(measured):
            by_skill.setdefault(figures.skill, []).append((measured, figures))
    rankings = {skill: _rank(group, locale) for skill, group in by_skill.items()}
    picks = {skill: ranking.pick for skill, ranking in rankings.items()}

    def about(skill: str, text: str) -> str:
        return f"{skill}: {text}" if len(by_skill) > 1 else text

    findings = [about(skill, each.finding) for skill, each in rankings.items() if each.finding]
    findings += [about(skill, each.substitute) for skill, each in rankings.items() if each.substitute]
    comparable = [skill for skill, ranking in rankings.items() if ranking.is_comparable]
    models, averaged = model_summaries(rows, comparable)
    if any(ranking.is_ranked for ranking in rankings.values()):
        findings += _grader_bias(results[0].metadata.grader, [each.model for each in models], locale)
    scored = [each for each in models if each.score is not None]
    best = max(scored, key=lambda each: (each.score, -(each.usd_per_answer or 0)), default=None)
    picked = set(picks.values())
    return Sweep(
        rows=rows,
        picks=picks,
        models=models,
        averaged_skills=averaged,
        best=best.model if best and len(scored) > 1 else None,
        cheapest_as_good=picked.pop() if len(picked) == 1 else None,
        findings=tuple(findings),
    )


def _rank(group: Sequence[tuple[Results, Row]], locale: Locale) -> _Ranking:
    """Choose among the models of one skill that are complete, were measured alike and failed no gate."""
    if len(group) < 2:
        return _Ranking()
    complete = [results for results, figures in group if figures.outcome != "incomplete"]
    differences = differences_in_method(complete)
    if len({results.metadata.skill_hash for results in complete}) > 1:
        differences.append("skill")
    if differences:
        what = ", ".join(locale(f"unlike.{difference}") for difference in differences)
        return _Ranking(finding=locale("sweep.not_comparable", what=what), is_comparable=False)

    remarks = []
    for outcome, key in LEFT_OUT.items():
        if models := [figures.model or UNKNOWN_MODEL for _, figures in group if figures.outcome == outcome]:
            remarks.append(locale(key, models=", ".join(models)))
    eligible = [results for results, figures in group if figures.outcome not in (None, *LEFT_OUT)]
    with_skill = [ModelScores.of(results, results.subject) for results in eligible]
    if len(complete) < 2 or not with_skill:
        return _Ranking(finding=" ".join(remarks))
    choice = choose(with_skill)
    if len(with_skill) == 1:
        sentence = locale("sweep.only_one", model=choice.best.model)
    else:
        sentence = _choice(choice, with_skill, locale)
    without_skill = [
        ModelScores.of(results, results.baseline)
        for results in eligible
        if results.baseline == "without_skill"
    ]
    return _Ranking(
        pick=choice.model,
        finding=" ".join([sentence, *remarks]),
        substitute=_substitute(with_skill, without_skill, locale),
        is_ranked=True,
    )


def _choice(choice: Choice, models: Sequence[ModelScores], locale: Locale) -> str:
    return locale(
        f"sweep.{choice.reason}",
        best=choice.best.model,
        score=locale.percent(choice.best.mean),
        best_price=locale.usd(choice.best.usd_per_answer),
        model=choice.candidate.model,
        price=locale.usd(choice.candidate.usd_per_answer),
        bounds=choice.difference and locale.bounds(choice.difference),
        margin=round(100 * MARGIN),
        models=", ".join(each.model for each in models if each.usd_per_answer is None),
    )


def _substitute(
    with_skill: Sequence[ModelScores], without_skill: Sequence[ModelScores], locale: Locale
) -> str:
    """Say that a cheap model with the skill matches a dear one without it, for the widest such pair."""
    if not (pairs := list(cheaper_substitutes(with_skill, without_skill))):
        return ""
    cheap, dear = max(pairs, key=lambda pair: (pair[1].usd_per_answer, -(pair[0].usd_per_answer or 0)))
    return locale(
        "sweep.substitute",
        cheap=cheap.model,
        dear=dear.model,
        scores=(locale.percent(cheap.mean), locale.percent(dear.mean)),
        prices=(locale.usd(cheap.usd_per_answer), locale.usd(dear.usd_per_answer)),
    )


def _grader_bias(grader: str | None, models: Sequence[str], locale: Locale) -> Iterator[str]:
    """Warn when the grader shares a vendor with some of the models and not with the others."""
    related = [model for model in models if grader and _vendor(model) == _vendor(grader)]
    if 0 < len(related) < len(models):
        yield locale("sweep.same_vendor", grader=grader, models=", ".join(related))


def _vendor(model: str) -> str:
    """Name a model's vendor by its family where that is known, since one gateway serves many vendors."""
    known = (vendor for family, vendor in VENDORS_BY_FAMILY.items() if family in model.lower())
    return next(known, model.rpartition("/")[0])
