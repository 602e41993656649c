"""`regrade`: how far does a second grader agree with the first?"""

from pathlib import Path

from skillbench.commands.api import blocking, command
from skillbench.commands.regrading import failure, grade_again, workspace_for_gradings
from skillbench.commands.stored import of_one_skill
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import GraderOptions
from skillbench.locales import Locale
from skillbench.reports.blocks import Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.stats.agreement import Agreement, Dispute, agreement, model_verdicts

MAX_DISPUTES_SHOWN = 20


class SecondOpinion(CommandResult):
    """What `regrade` returns."""

    grader: str
    agreement: Agreement


@command(GraderOptions)
async def aregrade(folders: list[Path], context: RunContext[GraderOptions]) -> SecondOpinion:
    """Grade stored answers again with another `grader`. The stored grades stay as they are."""
    stored = of_one_skill(folders)
    grader = context.model(context.options.grader)
    if any(each.results.metadata.grader == grader.name for each in stored):
        raise InputError(Problem(f"{grader.name} gave these grades.", "Name another with --grader."))
    first = [each.results for each in stored if any(map(model_verdicts, each.results.trials))]
    if not first:
        raise InputError(
            Problem("No stored answer has verdicts by a model.", "Name other results.", folders[0])
        )

    workspace = workspace_for_gradings(stored[0].folder, context)
    (second,) = (await grade_again(first, [grader], workspace, context)).values()
    found = agreement(first, second, failure(second, context.locale))
    return SecondOpinion(
        grader=grader.name,
        agreement=found,
        complete=found.complete,
        spend=context.spend,
        locale=context.locale,
        sections=_sections(found, grader.name, context.locale),
    )


regrade = blocking(aregrade)


def _sections(found: Agreement, grader: str, locale: Locale) -> list[Section]:
    title = locale("regrade.title", grader=grader)
    problems = [
        locale(f"notes.{found.grader_fault}", grader=grader) if found.grader_fault else "",
        locale("regrade.ungraded", grader=grader, count=found.ungraded_verdicts, error=found.error)
        if found.ungraded_verdicts
        else "",
    ]
    if not found.complete:
        headline = "headline.untrusted_grader" if found.grader_fault else "regrade.incomplete"
        return [Section(title, [Strong(locale(headline)), *problems])]

    agreed = locale(
        "regrade.agreement",
        rate=locale.percent(found.rate),
        count=found.verdicts,
        kappa=locale.number(found.kappa, ".2f"),
    )
    graders = [locale("regrade.first"), locale("regrade.second")]
    lifts = [[model, *map(locale.points, pair)] for model, pair in found.lifts.items()]
    disputes = [_row(dispute, len(lifts) > 1, locale) for dispute in found.disputed[:MAX_DISPUTES_SHOWN]]
    not_shown = len(found.disputed) - len(disputes)
    return [
        Section(title, [Strong(agreed), *problems]),
        Section(locale("columns.lift"), [Table([locale("columns.model"), *graders], lifts, (1, 2))]),
        Section(
            locale("regrade.disputed"),
            [
                Table([*columns(locale, "case", "assertion"), *graders], disputes) or locale("report.none"),
                locale("regrade.more", count=not_shown) if not_shown else "",
            ],
        ),
    ]


def _row(dispute: Dispute, names_model: bool, locale: Locale) -> list[str]:
    marks = {True: "✓", False: "✗"}
    place = f"{dispute.eval_name}, {locale.arm(dispute.configuration)}, {dispute.run_number}"
    return [
        f"{dispute.model}, {place}" if names_model else place,
        dispute.text,
        f"{marks[dispute.first_passed]} {dispute.first_evidence}",
        f"{marks[not dispute.first_passed]} {dispute.second_evidence}",
    ]
