"""Says in words which model of a sweep to use."""

from collections.abc import Iterator, Sequence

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
from skillbench.stats.sweep import Sweep, row

VENDORS_BY_FAMILY = {"claude": "Anthropic", "gpt": "OpenAI", "gemini": "Google"}


def describe_sweep(results: Sequence[Results], benchmarks: Sequence[Benchmark], locale: Locale) -> Sweep:
    """Rank the models that are complete and were measured alike, and put the findings into sentences."""
    rows = tuple(map(row, benchmarks))
    by_model: dict[str, list[Results]] = {}
    for each in results:
        by_model.setdefault(each.metadata.model or "?", []).append(each)
    if len(by_model) < 2:
        return Sweep(rows=rows)
    if differences := differences_in_method(results):
        what = ", ".join(locale(f"unlike.{difference}") for difference in differences)
        return Sweep(rows=rows, findings=(locale("sweep.not_comparable", what=what),))

    incomplete = sorted({each.model or "?" for each in rows if each.verdict == "incomplete"})
    findings = [locale("sweep.unranked", models=", ".join(incomplete))] if incomplete else []
    complete = {model: group for model, group in by_model.items() if model not in incomplete}
    pooled = (ModelScores.of(model, group) for model, group in complete.items())
    with_skill = [each for each in pooled if each.scores]
    if len(with_skill) < 2:
        return Sweep(rows=rows, findings=tuple(findings))

    without_skill = [
        ModelScores.of(model, group, baseline=True)
        for model, group in complete.items()
        if group[0].baseline == "without_skill"
    ]
    choice = choose(with_skill)
    findings.append(_choice(choice, with_skill, locale))
    findings += _substitutes(with_skill, without_skill, locale)
    findings += _grader_bias(results[0].metadata.grader, list(by_model), locale)
    return Sweep(rows=rows, best=choice.best.model, cheapest_as_good=choice.model, findings=tuple(findings))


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


def _substitutes(
    with_skill: Sequence[ModelScores], without_skill: Sequence[ModelScores], locale: Locale
) -> Iterator[str]:
    for cheap, dear in cheaper_substitutes(with_skill, without_skill):
        yield locale(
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
