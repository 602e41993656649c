"""An estimate, for people."""

from collections import defaultdict
from collections.abc import Callable

from skillbench.core.estimate import Estimate, Item, Range
from skillbench.loading.findings import listed
from skillbench.locales import ENGLISH as locale
from skillbench.reports.blocks import Bullets, Section, Table
from skillbench.reports.spreadsheet import spreadsheet


def span(usd: Range) -> str:
    if usd.expected is None or not usd.high:
        return locale.usd(usd.expected)
    return f"{locale.usd(usd.expected)} ({locale.usd(usd.low)} to {locale.usd(usd.high)})"


def size(estimate: Estimate) -> str:
    runs = locale.count(estimate.runs, "run") if isinstance(estimate.runs, int) else "runs as needed"
    remembered = f", and {estimate.remembered_calls:,} from the journal" if estimate.remembered_calls else ""
    return (
        f"{locale.count(estimate.cases, 'case')}, {runs}: {locale.count(estimate.calls, 'call')}{remembered}"
    )


def tools(estimate: Estimate) -> list[str]:
    """Say which cases get tools and which are skipped, and why."""
    groups = defaultdict(list)
    for case in estimate.tools:
        groups[case.skill, case.tools, case.because].append(case.case)
    lines = [
        f"Tools ({tools}) for {skill}, case {listed(cases)}: {why}"
        for (skill, tools, why), cases in groups.items()
    ]
    lines += _skipped(estimate)
    unsorted = any(item.stage == "sort" and item.calls for item in estimate.items)
    return (
        lines
        + ["The grader's model will first say what each case needs. One that needs tools will cost more."]
        * unsorted
    )


def _skipped(estimate: Estimate) -> list[str]:
    """Say which cases will not be run, and how to mend that."""
    groups = defaultdict(list)
    for each in estimate.skipped:
        groups[each.skill, each.reason].append(each.case)
    return [
        f"Skipped in {skill}, case {listed(cases)}: {reason}" for (skill, reason), cases in groups.items()
    ]


def summary(estimate: Estimate) -> list[str]:
    assumed = any(item.calls and not item.learnt for item in estimate.items)
    unpriced = sorted({item.called for item in estimate.items if item.usd.expected is None})
    return [
        f"{size(estimate)}.",
        *tools(estimate),
        f"Live: {span(estimate.live_usd)}, in about {locale.seconds(estimate.seconds)}, rate limits aside.",
        f"With --batch: {span(estimate.batch_usd)}, in up to a day for each stage.",
        *([f"No price is known for {', '.join(unpriced)}. Set one in skillbench.toml."] if unpriced else []),
        "Answer lengths are assumed; one run narrows the range."
        if assumed
        else "Token counts come from earlier runs.",
        f"Prices as of {estimate.priced_on}, from {estimate.prices}.",
    ]


def breakdown(estimate: Estimate, title: str, name_of: Callable[[Item], str]) -> Table:
    groups = defaultdict(list)
    for item in estimate.items:
        groups[name_of(item)].append(item)
    rows = [
        [
            name,
            f"{sum(i.calls for i in items):,}",
            span(Range.sum(i.usd for i in items)),
            locale.usd(Range.sum(i.batch_usd for i in items).expected),
        ]
        for name, items in groups.items()
    ]
    return Table([title, "Calls", "Live", "Batch"], rows, (1, 2, 3))


def in_real_use(estimate: Estimate) -> Table:
    rows = [
        [o.skill, o.model, f"{o.input_tokens:+,}", locale.usd(o.usd_per_1000_uses, "+")]
        for o in estimate.overheads
    ]
    return Table(["Skill", "Model", "Input tokens a use", "Per 1,000 uses"], rows, (2, 3))


def sections(estimate: Estimate) -> list[Section]:
    """The total comes last, where a terminal leaves it in view."""
    skills, models = (
        breakdown(estimate, "Skill", lambda i: i.skill),
        breakdown(estimate, "Model under test", lambda i: i.model),
    )
    stages = breakdown(estimate, "Stage", lambda item: locale(f"stages.{item.stage}"))
    return [
        Section("Estimate", []),
        Section("What the skill adds in real use, at list price", [in_real_use(estimate)]),
        Section(
            "The benchmark",
            [
                *(table for table in (skills, models) if len(table.rows) > 1),
                stages,
                Bullets(summary(estimate)),
            ],
        ),
    ]


def as_csv(estimate: Estimate) -> str:
    return spreadsheet(item.model_dump() for item in estimate.items)
