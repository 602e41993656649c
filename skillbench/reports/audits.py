"""The reports of `hygiene` and `regrade`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from skillbench.commands.diagnosis import Diagnosis, Kind
from skillbench.core.results import Results
from skillbench.locales import Locale
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.stats.agreement import Agreement

MIN_ANSWERS = 3
MAX_DISPUTES_SHOWN = 20
Lifts = Mapping[str, float | None]


def hygiene(
    found: Sequence[Diagnosis],
    source: Results,
    before: Lifts,
    after: Lifts,
    edited: Path | None,
    left: Sequence[Diagnosis],
    reviewed: bool,
    locale: Locale,
) -> list[Section]:
    def of_kind(kind: str) -> Section:
        key = kind.replace(" ", "_")
        rows = [
            [d.eval_name, d.text, *(f"{t.passed}/{t.total}" for t in (d.subject, d.baseline))]
            for d in found
            if d.kind == kind
        ]
        table = Table(columns(locale, "case", "assertion", "with", "without"), rows, (2, 3))
        return Section(
            f"{locale(f'hygiene.{key}')}: {len(rows)}",
            [locale(f"hygiene.about_{key}"), table] if rows else [],
        )

    reworded = [[d.eval_name, d.text, d.fault or "", d.rewording] for d in found if d.rewording]
    rewordings = Table([*columns(locale, "case", "assertion", "why"), locale("hygiene.rewording")], reworded)
    lifts = [[model, locale.points(before[model]), locale.points(after[model])] for model in before]
    pruned = sum(d.prune for d in found)
    pruning: list[Block] = [
        Table([locale("columns.model"), locale("columns.lift"), locale("hygiene.after")], lifts, (1, 2)),
        locale("hygiene.flatters"),
    ]
    action = (
        locale("hygiene.edited", file=edited)
        if edited
        else locale("hygiene.apply")
        if (pruned or reworded) and not left
        else ""
    )
    return [
        Section(
            locale("hygiene.title"),
            [
                locale(
                    "hygiene.size",
                    count=len(found),
                    models=len(before),
                    iteration=source.metadata.iteration,
                    baseline=locale.arm(source.baseline),
                ),
                locale("hygiene.few") if found[0].subject.total < MIN_ANSWERS else "",
            ],
        ),
        *map(of_kind, get_args(Kind)),
        Section(
            locale("hygiene.wording"), [rewordings or locale("report.none" if reviewed else "hygiene.review")]
        ),
        Section(
            locale("hygiene.pruning", count=pruned),
            [
                *(pruning if pruned else []),
                locale("hygiene.spared") if any(d.kind == "guards" and not d.prune for d in found) else "",
                action,
                locale("hygiene.by_hand") if left else "",
                Bullets([f"{d.eval_name}: {d.text}" for d in left]),
            ],
        ),
    ]


def second_opinion(found: Agreement, grader: str, locale: Locale) -> list[Section]:
    agreed = locale(
        "regrade.agreement",
        rate=locale.percent(found.rate),
        count=found.verdicts,
        kappa=locale.number(found.kappa, ".2f"),
    )
    graders = [locale("regrade.first"), locale("regrade.second")]
    lifts = Table(
        [locale("columns.model"), *graders],
        [[m, *map(locale.points, pair)] for m, pair in found.lifts.items()],
        (1, 2),
    )
    marks = {True: "✓", False: "✗"}
    disputes = [
        [
            f"{d.model}, " * (len(found.lifts) > 1)
            + f"{d.eval_name}, {locale.arm(d.configuration)}, {d.run_number}",
            d.text,
            f"{marks[d.first_passed]} {d.first_evidence}",
            f"{marks[not d.first_passed]} {d.second_evidence}",
        ]
        for d in found.disputed[:MAX_DISPUTES_SHOWN]
    ]
    return [
        Section(
            locale("regrade.title", grader=grader),
            [
                Strong(agreed if found.complete else locale("headline.incomplete")),
                locale("regrade.ungraded", count=found.ungraded, error=found.error) if found.ungraded else "",
            ],
        ),
        Section(locale("columns.lift"), [lifts]),
        Section(
            locale("regrade.disputed"),
            [
                Table([*columns(locale, "case", "assertion"), *graders], disputes) or locale("report.none"),
                locale("regrade.more", count=more) if (more := len(found.disputed) - len(disputes)) else "",
            ],
        ),
    ]
