"""Reads a result folder back into `Results`, from its verdicts and never from its summaries."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from pydantic import ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.core.results import (
    FORMAT_VERSION,
    ArmRecord,
    AssertionRecord,
    CaseRecord,
    Comparison,
    Metadata,
    Results,
    StoredRate,
)
from skillbench.core.transcript import Timing
from skillbench.core.trial import Trial
from skillbench.workspace.foreign import foreign_arms, guess_metadata, single_order
from skillbench.workspace.iterations import MARKER, Workspace
from skillbench.workspace.layout import (
    PLAN_FILE,
    SKILL_FILE,
    SWEEP_WORKSPACE,
    TrialFolder,
    files_in,
    iteration_of,
    result_folders,
    subfolders,
    trial_folders_by_model,
)
from skillbench.workspace.recency import latest_first
from skillbench.workspace.schemas import (
    AbFile,
    ArmRate,
    AttachmentsFile,
    BenchmarkFile,
    CaseFile,
    SkillFile,
    SummaryFile,
    as_fraction,
    read_stored,
    read_text,
)
from skillbench.workspace.trials import AssertionIndex, read_trial
from skillbench_providers.types import Attachment, Frozen


class _Version(Frozen):
    format_version: int | None = None


@dataclass(frozen=True)
class Stored:
    """Results, and the folder that they were read from."""

    folder: Path
    results: Results


def read_results(path: Path) -> list[Stored]:
    """Read the results of each skill and model in an iteration, a sweep or a workspace."""
    stored = []
    for folder in current_folders(path):
        by_model = trial_folders_by_model(folder) or {None: []}
        stored += [Stored(folder, _read(folder, model, found)) for model, found in by_model.items()]
    if not any(each.results.cases for each in stored):
        raise InputError(Problem("The folders that it lists hold no results.", "Name one iteration.", path))
    return stored


def current_folders(path: Path) -> list[Path]:
    """Return the result folders of a path. For a tree's sweep, take each skill's latest on each model."""
    folders = result_folders(path)
    top = path / SWEEP_WORKSPACE if (path / SWEEP_WORKSPACE).is_dir() else path
    is_archived = re.fullmatch(r"sweep-\d+", top.resolve().name)
    if not (top / "sweep.json").is_file() or iteration_of(top) or is_archived:
        return folders
    return list(map(_latest_on_same_model, folders))


def _latest_on_same_model(folder: Path) -> Path:
    """Return the folder of the same workspace and model that was written last."""
    iteration = iteration_of(folder)
    if not iteration or not (model := model_of(folder)):
        return folder
    for later in takewhile(lambda each: each != iteration, latest_first(Workspace(iteration.parent))):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if found := next((each for each in result_folders(later) if model_of(each) == model), None):
                return found
    return folder


def case_name(folder: Path) -> str:
    """Return the name of the case that a folder holds."""
    return folder.name.removeprefix("eval-")


def metadata_of(folder: Path) -> Metadata | None:
    """Return how a folder's results were measured, or None if another tool wrote it."""
    ours = _our_record(folder)
    return ours.metadata if ours else None


def model_of(folder: Path) -> str | None:
    """Return the model that a folder's results are of, or None if another tool wrote it."""
    metadata = metadata_of(folder)
    return metadata.model if metadata else None


def _read(folder: Path, model: str | None, found: Sequence[TrialFolder]) -> Results:
    """Read one model's results from a folder, given the folders of its trials."""
    ours = _our_record(folder)
    if not ours and not found:
        return _never_written(folder)
    summaries = dict(_summaries(folder, model))
    labels = {} if ours else foreign_arms(folder, found)
    found = [replace(each, arm=labels.get(each.arm, each.arm)) for each in found]
    metadata = ours.metadata if ours else guess_metadata(folder, model, found, summaries, labels)
    arms = [arm.label for arm in metadata.arms]
    planned = {folder / f"eval-{case.eval_name}": case for case in ours.cases} if ours else {}
    planned_runs = metadata.runs_per_configuration if ours else 1
    by_case = _by_case(folder, model, found)

    cases: list[CaseRecord] = []
    trials: list[Trial] = []
    comparisons: list[Comparison] = []
    rates = list(_arm_rates(summaries, labels or {arm: arm for arm in arms}))
    for position, case_folder in enumerate({**by_case, **planned}, 1):
        if case_folder in by_case:
            case, read, stated = _read_case(case_folder, by_case[case_folder], position, metadata)
            rates += stated
        else:
            case = planned[case_folder]
            read = []
        cases.append(case)
        trials += _with_missing_trials(read, case, arms, planned_runs)
        has_empty_side = any(trial.state == "empty" and trial.run == 1 for trial in read)
        comparison = _comparison(case_folder, model, arms)
        if comparison and not (comparison.orders and has_empty_side):
            comparisons.append(comparison)

    skill = read_stored(SkillFile, folder / SKILL_FILE) if ours else None
    cases = _in_order_run(cases, metadata)
    places = {case.eval_name: place for place, case in enumerate(cases)}
    trials.sort(key=lambda trial: (places[trial.case], trial.run, arms.index(trial.arm)))
    return Results(
        metadata=metadata.model_copy(update={"evals_run": tuple(case.eval_id for case in cases)}),
        cases=tuple(cases),
        trials=tuple(trials),
        comparisons=tuple(comparisons),
        spend=ours.spend if ours else None,
        gate=ours.gate if ours else None,
        stored_rates=tuple(rates),
        system_prompts={file.stem: read_text(file) for file in files_in(folder / "prompts")} if ours else {},
        attachments=dict(_attachments(list(by_case))) if ours else {},
        skill_files=skill.files if skill else {},
        half_written=_is_half_written(folder, has_plan=ours is not None),
    )


def _in_order_run(cases: Sequence[CaseRecord], metadata: Metadata) -> list[CaseRecord]:
    """Sort cases into the order in which they were run or, if that is not recorded, by their numbers."""
    places = {eval_id: place for place, eval_id in enumerate(metadata.evals_run)}

    def place_of(case: CaseRecord) -> int:
        number = case.eval_id if isinstance(case.eval_id, int) else 0
        return places.get(case.eval_id, number)

    return sorted(cases, key=place_of)


def _never_written(folder: Path) -> Results:
    """Stand in for a folder that a sweep lists and that holds nothing, so that the sweep is incomplete."""
    # It is either WORKSPACE/iteration-N or WORKSPACE/iteration-N/MODEL.
    is_iteration = folder.name.startswith("iteration-")
    workspace = folder.resolve().parents[0 if is_iteration else 1]
    other_models = [] if is_iteration else subfolders(folder.parent)
    names = (metadata.skill_name for metadata in map(metadata_of, other_models) if metadata)
    metadata = Metadata(
        skill_name=next(names, workspace.name.removesuffix("-workspace")),
        model=None if is_iteration else folder.name,
        arms=(ArmRecord(label="with_skill"), ArmRecord(label="without_skill")),
    )
    return Results(metadata=metadata, cases=(), trials=(), half_written=True)


def _is_half_written(folder: Path, *, has_plan: bool) -> bool:
    """Whether we began to write a folder and did not reach benchmark.json, which is written last."""
    # Earlier releases wrote no plan, so their folders are known by the iteration's marker.
    is_marked = any((place / MARKER).is_file() for place in (folder, folder.parent))
    is_ours = has_plan or (is_marked and (folder / "prompts").is_dir())
    return is_ours and not (folder / "benchmark.json").is_file()


def _our_record(folder: Path) -> BenchmarkFile | None:
    """Read our benchmark.json or, if the writing did not get that far, the plan that was written first."""
    path = folder / "benchmark.json"
    if not path.exists():
        path = folder / PLAN_FILE
    with suppress(InputError):
        version = (read_stored(_Version, path) or _Version()).format_version
        if version is None:
            return None
        if version <= FORMAT_VERSION:
            return read_stored(BenchmarkFile, path)
    if path.is_file() and (folder / "prompts").is_dir():
        raise InputError(
            Problem("It is damaged, or was written by a newer skillbench.", "Upgrade, or run again.", path)
        )
    return None


def _by_case(folder: Path, model: str | None, found: Sequence[TrialFolder]) -> dict[Path, list[TrialFolder]]:
    """Group the trials by case. A case that was set up and never run is included, with no trials."""
    trials = defaultdict(list)
    for each in found:
        trials[each.case].append(each)
    # Where several models share a folder, a case may have been set up for another of them.
    return {
        case: trials[case]
        for case in subfolders(folder)
        if case in trials or (model is None and (case / "eval_metadata.json").is_file())
    }


def _read_case(
    folder: Path, found: Sequence[TrialFolder], position: int, metadata: Metadata
) -> tuple[CaseRecord, list[Trial], list[StoredRate]]:
    """Read a case, its trials, and the pass rates that their own summaries state."""
    file = read_stored(CaseFile, folder / "eval_metadata.json") or CaseFile()
    assertions = AssertionIndex(
        AssertionRecord(id=listed.id or str(number), text=listed.text, weight=listed.weight, turn=listed.turn)
        for number, listed in enumerate(file.assertions, 1)
    )
    trials = []
    rates = []
    for each in found:
        trial, rate = read_trial(each, case_name(folder), assertions, metadata.model)
        trials.append(trial)
        if rate is not None:
            name = (each.path / "grading.json").relative_to(folder.parent).as_posix()
            rates.append(StoredRate(name, each.arm, rate, trial))
    case = CaseRecord(
        eval_id=position if file.eval_id is None else file.eval_id,
        eval_name=case_name(folder),
        assertions=assertions.in_use,
        **file.model_dump(exclude={"eval_id", "assertions"}),
    )
    return case, trials, rates


def _with_missing_trials(
    trials: Sequence[Trial], case: CaseRecord, arms: Sequence[str], planned_runs: int
) -> Iterator[Trial]:
    """Mark what is not there as `missing`, so that a half-filled folder cannot pass for a whole one."""
    found = {(trial.arm, trial.run): trial for trial in trials}
    runs = {trial.run for trial in trials}
    if len(runs) < planned_runs:
        runs.update(range(1, planned_runs + 1))
    for run in sorted(runs):
        for arm in arms:
            trial = found.get((arm, run), Trial(case=case.eval_name, arm=arm, run=run, state="missing"))
            ungraded = trial.state == "done" and case.assertions and not (trial.grades or trial.unverified)
            yield replace(trial, state="missing") if ungraded else trial


def _attachments(cases: Sequence[Path]) -> Iterator[tuple[str, tuple[Attachment, ...]]]:
    for case in cases:
        if file := read_stored(AttachmentsFile, case / "attachments.json"):
            yield case_name(case), file.attachments


def _comparison(case: Path, model: str | None, arms: Sequence[str]) -> Comparison | None:
    for path in sorted(case.glob("ab-*.json")):
        if model in (None, path.stem.removeprefix("ab-")) and (file := read_stored(AbFile, path)):
            return Comparison(
                case=case_name(case),
                orders=file.orders or single_order(file, arms),
                error=file.error,
                blocked=file.blocked,
                prompt=file.prompt,
                timing=read_stored(Timing, case / "timing.json"),
            )
    return None


def _summaries(folder: Path, model: str | None) -> Iterator[tuple[str, SummaryFile]]:
    """Yield the name and the content of each summary file in a folder."""
    files = [folder / f"benchmark-{model}.json"] if model else folder.glob("benchmark*.json")
    for file in sorted(files, reverse=True):
        with suppress(InputError):  # A summary is only checked, so one in an unknown form does no harm.
            if summary := read_stored(SummaryFile, file):
                yield file.name, summary


def _arm_rates(summaries: Mapping[str, SummaryFile], labels: Mapping[str, str]) -> Iterator[StoredRate]:
    """Yield the pass rate that each summary states for each arm."""
    for file, summary in summaries.items():
        for name, label in labels.items():
            with suppress(ValidationError):
                rate = ArmRate.model_validate(summary.arms.get(name)).rate
                yield StoredRate(file, label, as_fraction(rate))
