"""The report of `compare`."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from skillbench.commands.compare.decision import MIN_CASES, MIN_PASS_RATE_GAP, Decision, Gap, Standing, leader
from skillbench.locales import UNKNOWN, Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Bullets, Section, Strong, Table
from skillbench.stats.benchmark import Benchmark


def sections(decision: Decision, benchmark: Benchmark, locale: Locale) -> list[Section]:
    """Return the report: the set-up, a summary, the categories, each difference and the advice."""
    arms = list(decision.overall.wins)
    preliminary = locale("variants.preliminary", minimum=MIN_CASES) if decision.preliminary else ""
    breakdown = [Section(locale("variants.breakdown"), [_breakdown(decision.categories, arms, locale)])]
    return [
        Section(
            locale("variants.title", variants=locale("variants.versus").join(arms)),
            [sentences.setup(benchmark, locale), preliminary, Bullets(benchmark.notes)],
        ),
        Section(
            locale("variants.summary"),
            [_summary(decision, benchmark, locale), sentences.comparison(benchmark, locale)],
        ),
        *(breakdown if decision.categories else []),
        Section(locale("variants.significance"), [Bullets(list(_significance(decision.overall, locale)))]),
        Section(locale("report.recommendation"), _recommendation(decision, locale)),
    ]


def _summary(decision: Decision, benchmark: Benchmark, locale: Locale) -> Table:
    """Tabulate each measure of each variant, with the variant that is clearly ahead on it."""
    rows = []

    def add(key: str, cells: Iterator[str], winner: str | None = None) -> None:
        rows.append([locale(key), *cells, winner or UNKNOWN])

    overall = decision.overall
    triggers = decision.triggers.values()
    pairs = overall.pairs
    arms = list(overall.wins)
    triggers_best = leader(pair.triggers.winner for pair in pairs if pair.triggers)
    pass_rate_best = leader(pair.pass_rate.winner for pair in pairs if pair.pass_rate)
    usefulness_best = leader(pair.usefulness.winner for pair in pairs if pair.usefulness)
    if triggers:
        add("triggers.positives", (locale.percent(each.positives.rate) for each in triggers), triggers_best)
        add("triggers.negatives", (locale.percent(each.negatives.rate) for each in triggers), triggers_best)
    add("columns.pass_rate", map(locale.percent, overall.pass_rates.values()), pass_rate_best)
    add("variants.usefulness", map(locale.number, overall.usefulness.values()), usefulness_best)
    if len(arms) > 2:
        add("variants.wins", map(str, overall.wins.values()), overall.leader)
    add("variants.size", (f"{arm.skill_tokens:,}" for arm in benchmark.metadata.arms))
    costs = (arm.estimated_cost_usd.mean_per_eval for arm in benchmark.arms.values())
    add("columns.per_answer", map(locale.usd, costs))
    add("variants.cases", (str(overall.cases) for _ in arms))
    return Table(["", *arms, locale("variants.winner")], rows, range(1, len(arms) + 1))


def _breakdown(categories: Mapping[str, Standing], arms: Sequence[str], locale: Locale) -> Table:
    rows = [
        [name, str(each.cases), *map(locale.percent, each.pass_rates.values()), each.leader or UNKNOWN]
        for name, each in categories.items()
    ]
    return Table(
        [locale("variants.category"), locale("variants.cases"), *arms, locale("variants.winner")],
        rows,
        range(1, len(arms) + 2),
    )


def _significance(overall: Standing, locale: Locale) -> Iterator[str]:
    def line(key: str, gap: Gap, figure: Callable[[float], str]) -> str:
        bounds = locale("figures.bounds", low=figure(gap.low), high=figure(gap.high))
        return locale(
            "variants.gap",
            measure=locale(key),
            first=pair.first,
            second=pair.second,
            gap=figure(gap.estimate),
            bounds=bounds,
            reading=locale(_verdict_key(gap)),
        )

    for pair in overall.pairs:
        if pair.pass_rate:
            yield line("columns.pass_rate", pair.pass_rate, locale.points)
        if pair.triggers:
            yield line("variants.triggers", pair.triggers, locale.points)
        if pair.usefulness:
            yield line("variants.usefulness", pair.usefulness, lambda gap: locale.number(gap, "+.2f"))


def _verdict_key(gap: Gap) -> str:
    """Return the key of the words that say what a difference amounts to."""
    if gap.incomplete:
        return "verdicts.incomplete"
    if gap.winner:
        return "variants.meaningful"
    return "variants.within_noise" if gap.low <= 0 <= gap.high else "variants.too_small"


def _recommendation(decision: Decision, locale: Locale) -> list[Strong | str | Bullets]:
    if not decision.complete:
        return [Strong(locale("headline.incomplete"), "bad"), locale("recommendation.incomplete")]
    keep = locale("variants.keep", keep=", ".join(decision.keep))
    rates = decision.overall.pass_rates
    leaders = {name: each.leader for name, each in decision.categories.items() if each.leader}
    if len(set(leaders.values())) > 1:
        uses = [locale("variants.use_for", variant=leader, category=name) for name, leader in leaders.items()]
        return [Strong(keep, "open"), locale("variants.specialists"), Bullets(uses)]
    if decision.overall.trade_off(*decision.keep):
        return [Strong(keep, "open"), locale("variants.trade_off")]
    highest = max(rates, key=lambda arm: rates[arm] or 0)
    gap = (rates[highest] or 0) - min(rates[arm] or 0 for arm in decision.keep)
    if not decision.winner and gap > MIN_PASS_RATE_GAP:
        return [
            Strong(locale("variants.hasty", leader=highest, gap=locale.points(gap)), "open"),
            locale("variants.meanwhile", keep=", ".join(decision.keep)),
        ]
    archive = locale("variants.archive", others=", ".join(arm for arm in rates if arm not in decision.keep))
    advice = f"{keep} {archive}"
    if not decision.winner:
        return [Strong(advice, "open"), locale("variants.tie")]
    if decision.overall.wins[decision.winner] < len(rates) - 1:
        return [Strong(advice, "open"), locale("variants.won_most")]
    return [Strong(advice, "good"), locale("variants.won")]
