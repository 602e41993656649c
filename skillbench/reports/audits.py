"""The reports of `hygiene` and `regrade`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from skillbench.analysis.agreement import Agreement
from skillbench.analysis.hygiene import Diagnosis, Kind
from skillbench.reports.blocks import Block, Bullets, Section, Strong, Table
from skillbench.reports.tables import columns
from skillbench.results import Results
from skillbench.words import Words

LEAST_ANSWERS = 3
MOST_DISPUTES_SHOWN = 20
Lifts = Mapping[str, float | None]


def hygiene(
    found: Sequence[Diagnosis],
    source: Results,
    before: Lifts,
    after: Lifts,
    edited: Path | None,
    left: Sequence[Diagnosis],
    reviewed: bool,
    words: Words,
) -> list[Section]:
    def of_kind(kind: str) -> Section:
        key = kind.replace(" ", "_")
        rows = [
            [d.eval_name, d.text, *(f"{t.passed}/{t.total}" for t in (d.subject, d.baseline))]
            for d in found
            if d.kind == kind
        ]
        table = Table(columns(words, "case", "assertion", "with", "without"), rows, (2, 3))
        return Section(
            f"{words(f'hygiene.{key}')}: {len(rows)}", [words(f"hygiene.about_{key}"), table] if rows else []
        )

    reworded = [[d.eval_name, d.text, d.fault or "", d.rewording] for d in found if d.rewording]
    rewordings = Table([*columns(words, "case", "assertion", "why"), words("hygiene.rewording")], reworded)
    lifts = [[model, words.points(before[model]), words.points(after[model])] for model in before]
    pruned = sum(d.prune for d in found)
    pruning: list[Block] = [
        Table([words("columns.model"), words("columns.lift"), words("hygiene.after")], lifts, (1, 2)),
        words("hygiene.flatters"),
    ]
    action = (
        words("hygiene.edited", file=edited)
        if edited
        else words("hygiene.apply")
        if (pruned or reworded) and not left
        else ""
    )
    return [
        Section(
            words("hygiene.title"),
            [
                words(
                    "hygiene.size",
                    count=len(found),
                    models=len(before),
                    iteration=source.metadata.iteration,
                    baseline=words.arm(source.baseline),
                ),
                words("hygiene.few") if found[0].subject.total < LEAST_ANSWERS else "",
            ],
        ),
        *map(of_kind, get_args(Kind)),
        Section(
            words("hygiene.wording"), [rewordings or words("report.none" if reviewed else "hygiene.review")]
        ),
        Section(
            words("hygiene.pruning", count=pruned),
            [
                *(pruning if pruned else []),
                words("hygiene.spared") if any(d.kind == "guards" and not d.prune for d in found) else "",
                action,
                words("hygiene.by_hand") if left else "",
                Bullets([f"{d.eval_name}: {d.text}" for d in left]),
            ],
        ),
    ]


def second_opinion(found: Agreement, grader: str, words: Words) -> list[Section]:
    agreed = words(
        "regrade.agreement",
        rate=words.percent(found.rate),
        count=found.verdicts,
        kappa=words.number(found.kappa, ".2f"),
    )
    graders = [words("regrade.first"), words("regrade.second")]
    lifts = Table(
        [words("columns.model"), *graders],
        [[m, *map(words.points, pair)] for m, pair in found.lifts.items()],
        (1, 2),
    )
    marks = {True: "✓", False: "✗"}
    disputes = [
        [
            f"{d.model}, " * (len(found.lifts) > 1)
            + f"{d.eval_name}, {words.arm(d.configuration)}, {d.run_number}",
            d.text,
            f"{marks[d.first_passed]} {d.first_evidence}",
            f"{marks[not d.first_passed]} {d.second_evidence}",
        ]
        for d in found.disputed[:MOST_DISPUTES_SHOWN]
    ]
    return [
        Section(
            words("regrade.title", grader=grader),
            [
                Strong(agreed if found.complete else words("headline.incomplete")),
                words("regrade.ungraded", count=found.ungraded, error=found.error) if found.ungraded else "",
            ],
        ),
        Section(words("columns.lift"), [lifts]),
        Section(
            words("regrade.disputed"),
            [
                Table([*columns(words, "case", "assertion"), *graders], disputes) or words("report.none"),
                words("regrade.more", count=more) if (more := len(found.disputed) - len(disputes)) else "",
            ],
        ),
    ]
