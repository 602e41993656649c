"""Writes an estimate as text for people, or as a spreadsheet."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from skillbench.core.estimate import CONFIRMING_STAGE, Estimate, Item, Range, total_of
from skillbench.loading.findings import listed
from skillbench.locales import ENGLISH as locale
from skillbench.reports.blocks import Block, Bullets, Section, Table
from skillbench.reports.spreadsheet import spreadsheet
from skillbench.solvers.base import Solver


def span(usd: Range) -> str:
    """Write an amount with its range."""
    if usd.expected is None or not usd.high:
        return locale.usd(usd.expected)
    return f"{locale.usd(usd.expected)} ({locale.usd(usd.low)} to {locale.usd(usd.high)})"


def size(estimate: Estimate) -> str:
    """Say how many cases, runs and calls a plan has."""
    is_fixed = isinstance(estimate.runs, int) and not estimate.run_range
    runs = locale.count(int(estimate.runs), "run") if is_fixed else "runs as needed"
    calls = [locale.count(estimate.calls, "call")]
    if estimate.remembered_calls:
        calls.append(f"{estimate.remembered_calls:,} from the journal")
    if estimate.waiting_calls:
        calls.append(f"{estimate.waiting_calls:,} waiting in a batch")
    return f"{locale.count(estimate.cases, 'case')}, {runs}: {', and '.join(calls)}"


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
    if any(item.stage == "sort" and item.calls for item in estimate.items):
        lines.append(
            "The grader's model will first say what each case needs. One that needs tools will cost more."
        )
    return lines


def _skipped(estimate: Estimate) -> list[str]:
    """Say which cases will not be run, and how to mend that."""
    groups = defaultdict(list)
    for each in estimate.skipped:
        groups[each.skill, each.reason].append(each.case)
    return [
        f"Skipped in {skill}, case {listed(cases)}: {reason}" for (skill, reason), cases in groups.items()
    ]


def _summary(estimate: Estimate) -> Iterator[str]:
    """Give the total, and what it rests on."""
    yield f"{size(estimate)}."
    yield from tools(estimate)
    if estimate.run_range:
        fewest, likely, most = estimate.run_range
        runs = locale.count(likely, "run")
        yield f"The calls and the expected cost are for {runs}. The range goes from {fewest} to {most}."
    if any(item.stage == CONFIRMING_STAGE for item in estimate.items):
        yield "Only the high figure includes the new runs on which the gate confirms a suspicion."
    if estimate.pilot:
        spent = locale.usd(estimate.pilot.billed_usd)
        yield f"The pilot cost {spent}. The run reuses its answers, and the figures are for the rest."
    yield f"Live: {span(estimate.live_usd)}, in about {locale.seconds(estimate.seconds)}, rate limits aside."
    yield f"With --batch: {span(estimate.batch_usd)}, in up to a day for each stage."
    if estimate.waiting_calls:
        yield f"Besides that, about {locale.usd(estimate.waiting_usd)} is already owed for the waiting calls."
    if unpriced := sorted({item.called for item in estimate.items if item.usd.expected is None}):
        yield f"No price is known for {', '.join(unpriced)}. Set one in skillbench.toml."
    if any(item.calls and not item.learnt and item.stage == Solver.stage for item in estimate.items):
        yield "Answer lengths are assumed, with no thinking. --pilot measures them on a few answers."
    else:
        yield "Token counts come from earlier runs."
    yield f"Prices as of {estimate.priced_on}, from {estimate.prices}."


def breakdown(estimate: Estimate, title: str, name_of: Callable[[Item], str]) -> Table:
    groups = defaultdict(list)
    for item in estimate.items:
        groups[name_of(item)].append(item)
    rows = [
        [
            name,
            f"{sum(i.calls for i in items):,}",
            span(total_of(items)),
            locale.usd(total_of(items, batch=True).expected),
        ]
        for name, items in groups.items()
    ]
    return Table([title, "Calls", "Live", "Batch"], rows, (1, 2, 3))


def _in_real_use(estimate: Estimate) -> list[Block]:
    rows = []
    for use in estimate.overheads:
        references = f"{use.reference_tokens:,}"
        usd = locale.usd(use.usd_per_1000_uses)
        if use.reference_tokens and use.opened_tokens is not None:
            references = f"{use.opened_tokens:,} of {references}"
        elif use.max_usd_per_1000_uses != use.usd_per_1000_uses:
            usd = f"{usd} to {locale.usd(use.max_usd_per_1000_uses)}"
        sizes = [f"{use.description_tokens:,}", f"{use.instruction_tokens:,}", references]
        rows.append([use.skill, use.model, *sizes, locale.usd(use.usd_per_1000_conversations), usd])
    header = ["Skill", "Model", "Description", "SKILL.md", "References", "1,000 idle", "1,000 uses"]
    key = (
        "The description is in every conversation, even an idle one. A use adds SKILL.md, and the references "
        "that are opened, which a run with --load on-demand measures."
    )
    return [Table(header, rows, (2, 3, 4, 5, 6)), key]


def sections(estimate: Estimate) -> list[Section]:
    """The total comes last, where a terminal leaves it in view."""
    skills, models = (
        breakdown(estimate, "Skill", lambda i: i.skill),
        breakdown(estimate, "Model under test", lambda i: i.model),
    )
    stages = breakdown(estimate, "Stage", lambda item: locale(f"stages.{item.stage}"))
    return [
        Section("Estimate", []),
        Section("What an agent loads in real use, in tokens and at list price", _in_real_use(estimate)),
        Section(
            "The benchmark",
            [
                *(table for table in (skills, models) if len(table.rows) > 1),
                stages,
                Bullets(list(_summary(estimate))),
            ],
        ),
    ]


def as_csv(estimate: Estimate) -> str:
    return spreadsheet(item.model_dump() for item in estimate.items)
