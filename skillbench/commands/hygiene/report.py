"""The sections of the report of `hygiene`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from skillbench.commands.hygiene.diagnosis import Diagnosis, Kind
from skillbench.core.results import Results
from skillbench.locales import Locale
from skillbench.reports.blocks import Block, Bullets, Section, Table
from skillbench.reports.tables import columns
from skillbench.stats.benchmark import Tally

MIN_ANSWERS = 3

Lifts = Mapping[str, float | None]


def classes(diagnoses: Sequence[Diagnosis], models: Sequence[Results], locale: Locale) -> list[Section]:
    """Make the opening section, and one for each kind of assertion."""
    size = locale(
        "hygiene.size",
        count=len(diagnoses),
        models=len(models),
        iteration=models[0].metadata.iteration,
        baseline=locale.arm(models[0].baseline),
    )
    too_few = locale("hygiene.few") if diagnoses[0].subject.total < MIN_ANSWERS else ""
    sections = [Section(locale("hygiene.title"), [size, too_few])]
    for kind in get_args(Kind):
        key = kind.replace(" ", "_")
        rows = [
            [each.eval_name, each.text, _fraction(each.subject), _fraction(each.baseline)]
            for each in diagnoses
            if each.kind == kind
        ]
        table = Table(columns(locale, "case", "assertion", "with", "without"), rows, (2, 3))
        title = f"{locale(f'hygiene.{key}')}: {len(rows)}"
        sections.append(Section(title, [locale(f"hygiene.about_{key}"), table] if rows else []))
    return sections


def wording(diagnoses: Sequence[Diagnosis], reviewed: bool, locale: Locale) -> Section:
    """Return the section that lists the rewordings, or says how to get some."""
    rows = [
        [each.eval_name, each.text, each.fault or "", each.rewording] for each in diagnoses if each.rewording
    ]
    table = Table([*columns(locale, "case", "assertion", "why"), locale("hygiene.rewording")], rows)
    return Section(
        locale("hygiene.wording"), [table or locale("report.none" if reviewed else "hygiene.review")]
    )


def pruning(
    diagnoses: Sequence[Diagnosis],
    before: Lifts,
    after: Lifts,
    edited: Path | None,
    manual: Sequence[Diagnosis],
    locale: Locale,
) -> Section:
    """Return the section on pruning. `manual` holds the changes that the user must make by hand."""
    pruned = sum(each.prune for each in diagnoses)
    blocks: list[Block] = []
    if pruned:
        header = [locale("columns.model"), locale("columns.lift"), locale("hygiene.after")]
        rows = [[model, locale.points(before[model]), locale.points(after[model])] for model in before]
        blocks += [Table(header, rows, (1, 2)), locale("hygiene.flatters")]
    if any(each.kind == "guards" and not each.prune for each in diagnoses):
        blocks.append(locale("hygiene.spared"))
    if edited:
        blocks.append(locale("hygiene.edited", file=edited))
    elif not manual and any(each.prune or each.rewording for each in diagnoses):
        blocks.append(locale("hygiene.apply"))
    if manual:
        blocks += [locale("hygiene.by_hand"), Bullets([f"{each.eval_name}: {each.text}" for each in manual])]
    return Section(locale("hygiene.pruning", count=pruned), blocks)


def _fraction(tally: Tally) -> str:
    return f"{tally.passed}/{tally.total}"
