"""Reads a result folder back into `Results`, from its verdicts and never from its summaries."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.core.results import (
    FORMAT_VERSION,
    ArmRecord,
    AssertionRecord,
    CaseRecord,
    Comparison,
    Gate,
    Metadata,
    Order,
    Results,
    StoredRate,
)
from skillbench.core.trial import Timing, Trial
from skillbench.workspace.layout import Slot, files_in, result_folders, slots_by_model
from skillbench.workspace.schemas import (
    AbFile,
    ArmRate,
    AttachmentsFile,
    CaseFile,
    SummaryFile,
    read_stored,
    read_text,
)
from skillbench.workspace.trials import Claims, read_trial
from skillbench_providers.spend import Spend
from skillbench_providers.types import Attachment, Frozen

# From the arm under test to the barest baseline. A name cannot be guessed at, since it sets the lift's sign.
KNOWN_ARMS = (
    "new_skill",
    "with_skill",
    "with",
    "old_skill",
    "baseline",
    "no_skill",
    "without",
    "without_skill",
)


class _Version(Frozen):
    format_version: int | None = None


class _Ours(Frozen):
    """What our benchmark.json holds that the other files do not."""

    metadata: Metadata
    spend: Spend | None = None
    gate: Gate | None = None


@dataclass(frozen=True)
class Stored:
    folder: Path
    results: Results


def read_results(path: Path) -> list[Stored]:
    """One for each skill and model."""
    stored = [
        Stored(folder, _read(folder, model, slots))
        for folder in result_folders(path)
        for model, slots in slots_by_model(folder).items()
    ]
    if not stored:
        raise InputError(Problem("The folders that it lists hold no results.", "Name one iteration.", path))
    return stored


def case_name(folder: Path) -> str:
    return folder.name.removeprefix("eval-")


def model_of(folder: Path) -> str | None:
    """Known for our own folders."""
    ours = _ours(folder / "benchmark.json")
    return ours.metadata.model if ours else None


def _read(folder: Path, model: str | None, slots: Sequence[Slot]) -> Results:
    summaries = dict(_summaries(folder, model))
    ours = _ours(folder / "benchmark.json")
    metadata = ours.metadata if ours else _guess_metadata(folder, model, slots, list(summaries.values()))
    arms = [arm.label for arm in metadata.arms]
    cases, trials, comparisons, rates = (
        list[CaseRecord](),
        list[Trial](),
        list[Comparison](),
        list[StoredRate](),
    )
    for position, (case_folder, own) in enumerate(groupby(slots, lambda slot: slot.case), 1):
        name = case_name(case_folder)
        file = read_stored(CaseFile, case_folder / "eval_metadata.json") or CaseFile()
        claims = Claims(
            AssertionRecord(id=a.id or str(n), text=a.text, weight=a.weight)
            for n, a in enumerate(file.assertions, 1)
        )
        read = [(slot, *read_trial(slot, name, claims, metadata.model)) for slot in own]
        rates += [
            StoredRate((slot.folder / "grading.json").relative_to(folder).as_posix(), slot.arm, rate, trial)
            for slot, trial, rate in read
            if rate is not None
        ]
        known = file.model_dump(include={"prompt", "category", "message", "tools", "tools_because"})
        eval_id = position if file.eval_id is None else file.eval_id
        cases.append(CaseRecord(eval_id=eval_id, eval_name=name, assertions=claims.in_use, **known))
        trials += _with_gaps_marked([trial for _, trial, _ in read], cases[-1], arms)
        comparisons += _comparison(case_folder, model, arms)
    order = {eval_id: place for place, eval_id in enumerate(metadata.evals_run)}
    cases.sort(key=lambda case: order.get(case.eval_id, case.eval_id if isinstance(case.eval_id, int) else 0))
    places = {case.eval_name: place for place, case in enumerate(cases)}
    trials.sort(key=lambda trial: (places[trial.case], trial.run, arms.index(trial.arm)))
    return Results(
        metadata=metadata.model_copy(update={"evals_run": tuple(case.eval_id for case in cases)}),
        cases=tuple(cases),
        trials=tuple(trials),
        comparisons=tuple(comparisons),
        spend=ours.spend if ours else None,
        gate=ours.gate if ours else None,
        stored_rates=(*_arm_rates(summaries, arms), *rates),
        system_prompts={file.stem: read_text(file) for file in files_in(folder / "prompts")} if ours else {},
        attachments=dict(_attachments(slots)) if ours else {},
    )


def _ours(path: Path) -> _Ours | None:
    with suppress(InputError):
        version = (read_stored(_Version, path) or _Version()).format_version
        if version is None:
            return None
        if version <= FORMAT_VERSION:
            return read_stored(_Ours, path)
    if path.is_file() and (path.parent / "prompts").is_dir():
        raise InputError(
            Problem("It is damaged, or was written by a newer skillbench.", "Upgrade, or run again.", path)
        )
    return None


def _attachments(slots: Sequence[Slot]) -> Iterator[tuple[str, tuple[Attachment, ...]]]:
    for case in {slot.case for slot in slots}:
        if file := read_stored(AttachmentsFile, case / "attachments.json"):
            yield case_name(case), file.attachments


def _summaries(folder: Path, model: str | None) -> Iterator[tuple[str, SummaryFile]]:
    for file in (
        [folder / f"benchmark-{model}.json"]
        if model
        else sorted(folder.glob("benchmark*.json"), reverse=True)
    ):
        with suppress(InputError):  # A summary is only checked, so one in an unknown form does no harm.
            if summary := read_stored(SummaryFile, file):
                yield file.name, summary


def _guess_metadata(
    folder: Path, model: str | None, slots: Sequence[Slot], summaries: Sequence[SummaryFile]
) -> Metadata:
    arms = {slot.arm for slot in slots}
    if len(arms) < 2 or not arms <= set(KNOWN_ARMS):
        mend = "Name them with_skill and without_skill (or old_skill), which tells the baseline."
        raise InputError(Problem(f"The arms found are: {', '.join(sorted(arms))}.", mend, folder))
    summary, place = next(iter(summaries), SummaryFile()), folder.resolve()
    number = place.name.removeprefix("iteration-")
    return Metadata(
        skill_name=summary.skill or place.parent.name.removesuffix("-workspace"),
        iteration=int(number) if number.isdecimal() else None,
        timestamp=summary.timestamp,
        model=model or (summary.model if summary.model and summary.model[0] != "<" else None),
        arms=tuple(ArmRecord(label=arm) for arm in KNOWN_ARMS if arm in arms),
        runs_per_configuration=max(slot.run for slot in slots),
    )


def _with_gaps_marked(trials: Sequence[Trial], case: CaseRecord, arms: Sequence[str]) -> Iterator[Trial]:
    """What is not there counts as missing, so that a half-filled folder cannot pass for a whole one."""
    found = {(trial.arm, trial.run): trial for trial in trials}
    for run in sorted({trial.run for trial in trials}):
        for arm in arms:
            trial = found.get((arm, run), Trial(case=case.eval_name, arm=arm, run=run, state="missing"))
            ungraded = trial.state == "done" and case.assertions and not (trial.grades or trial.unverified)
            yield replace(trial, state="missing") if ungraded else trial


def _comparison(case: Path, model: str | None, arms: Sequence[str]) -> Iterator[Comparison]:
    for path in sorted(case.glob("ab-*.json")):
        if model in (None, path.stem.removeprefix("ab-")) and (file := read_stored(AbFile, path)):
            orders = file.orders
            if not orders and len(file.scores) == 2 and file.a_is:
                a, b = (arms[-1], arms[0]) if file.a_is.startswith("without") else (arms[0], arms[-1])
                orders = (
                    Order(
                        first=a, scores={a: file.scores["A"], b: file.scores["B"]}, reasoning=file.reasoning
                    ),
                )
            timing = read_stored(Timing, case / "timing.json")
            yield Comparison(case=case_name(case), orders=orders, error=file.error, timing=timing)
            return


def _arm_rates(summaries: dict[str, SummaryFile], arms: Sequence[str]) -> Iterator[StoredRate]:
    for name, summary in summaries.items():
        for arm in arms:
            with suppress(ValidationError):
                rate = ArmRate.model_validate(summary.arms.get(arm)).rate
                yield StoredRate(name, arm, rate / 100 if rate > 1 else rate)
