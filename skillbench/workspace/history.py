"""Reads the earlier iterations of a workspace: their lifts, their caveats and their reviews."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import CaseRecord, Metadata, Results, SeenAnswers
from skillbench.core.trial import Trial
from skillbench.stats.benchmark import PastBenchmark
from skillbench.stats.lift import lift
from skillbench.workspace.feedback import Review, read_feedback
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import iteration_of, result_folders
from skillbench.workspace.ledger import Ledger
from skillbench.workspace.reader import Stored, case_name, metadata_of, model_of, read_results
from skillbench.workspace.schemas import CaseFile, read_stored


def history_of(folder: Path, metadata: Metadata) -> list[PastBenchmark]:
    """Return our earlier benchmarks of the same skill and model, oldest first, incomplete ones included."""
    found: list[PastBenchmark] = []
    if iteration := iteration_of(folder):
        gone = Ledger(Workspace(iteration.parent)).without_folders(metadata)
        found += (old for old in gone if (old.metadata.timestamp or "") <= (metadata.timestamp or ""))
    has_records = bool(found)
    for file in (file for earlier in earlier_iterations(folder) for file in earlier.glob("benchmark-*.json")):
        with suppress(InputError):  # Another tool wrote it.
            found += filter(None, [read_stored(PastBenchmark, file)])
    if has_records:  # Their numbers say nothing of their order.
        found.sort(key=lambda old: old.metadata.timestamp or "")
    return [
        old
        for old in found
        if skill_and_model(old.metadata) == skill_and_model(metadata)
        and (old.lift.estimate is not None or not old.has_verdict)
    ]


def skill_and_model(metadata: Metadata) -> tuple[str, str | None]:
    """Identify what was measured. The path that tells two skills of one name apart is dropped."""
    return metadata.skill_name.partition(" (")[0], metadata.model


def with_caveats(iteration: Path, results: Results) -> Results:
    """Record in the results whether an earlier iteration graded their answers on other assertions."""
    reused = {key for key, trial in _answers(results).items() if not _is_newly_drawn(trial)}
    if results.metadata.seen_answers or not reused:
        return results
    folders = _folders_like(iteration, results.metadata)
    hashes = {metadata.assertions_hash for metadata in folders.values()}
    if hashes <= {results.metadata.assertions_hash} and not any(m.seen_answers for m in folders.values()):
        return results  # Nothing has changed, so the earlier answers need not be read.

    first = None
    seen_prompts: set[str] = set()
    for old in _readable(reversed(folders)):
        shared = {key: trial for key, trial in _answers(old).items() if key in reused}
        if prompts := {prompt for prompt, _ in shared} & _suspect_prompts(old, results):
            seen_prompts |= prompts
            first = old
        # An answer was not seen before it was drawn, even if the model had said the same before.
        reused -= {key for key, trial in shared.items() if _is_newly_drawn(trial)}
        if not reused:
            break
    if not first:
        return results
    origin = first.metadata.seen_answers
    seen = SeenAnswers(
        iteration=origin.iteration if origin else first.metadata.iteration,
        lift=origin.lift if origin else lift(first).estimate,
        cases=tuple(case.eval_name for case in results.cases if case.prompt in seen_prompts),
    )
    return replace(results, metadata=results.metadata.model_copy(update={"seen_answers": seen}))


def _answers(results: Results) -> dict[tuple[str, str], Trial]:
    """Index the answered trials by their prompt and answer, which stay the same when a case is renamed."""
    prompts = {case.eval_name: case.prompt for case in results.cases}
    return {
        (prompts[trial.case], trial.answer): trial for trial in results.trials if trial.answer is not None
    }


def _is_newly_drawn(trial: Trial) -> bool:
    return bool(trial.timing and trial.timing.calls and not trial.timing.reused)


def _suspect_prompts(old: Results, now: Results) -> set[str]:
    """Return the prompts of the old cases that have other assertions now, or already had the caveat."""

    def assertions(case: CaseRecord) -> tuple[str, frozenset[tuple[str, float]]]:
        return case.prompt, frozenset((assertion.text, assertion.weight) for assertion in case.assertions)

    present = set(map(assertions, now.cases))
    changed = {case.prompt for case in old.cases if assertions(case) not in present}
    same_cases = old.metadata.cases_hash == now.metadata.cases_hash
    if not changed and same_cases and old.metadata.assertions_hash != now.metadata.assertions_hash:
        # A typed check changed and kept its text. The records do not say which, so all are suspect.
        return {case.prompt for case in old.cases}
    inherited = old.metadata.seen_answers.cases if old.metadata.seen_answers else ()
    return changed | {case.prompt for case in old.cases if case.eval_name in inherited}


def _folders_like(iteration: Path, now: Metadata) -> dict[Path, Metadata]:
    """Find our earlier result folders of the same model, oldest first."""
    found = {}
    for earlier in earlier_iterations(iteration):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            for folder in result_folders(earlier):
                if (metadata := metadata_of(folder)) and metadata.model == now.model:
                    found[folder] = metadata
    return found


def _readable(folders: Iterable[Path]) -> Iterator[Results]:
    for folder in folders:
        with suppress(InputError):  # A damaged old iteration must not cost the results of a new one.
            yield from (stored.results for stored in read_results(folder))


def on_other_models(latest: Sequence[Stored]) -> Iterator[Results]:
    """Yield the last result of each model that was run only in earlier iterations."""
    seen = {each.results.metadata.model for each in latest}
    for earlier in reversed(earlier_iterations(latest[0].folder)):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if models := set(map(model_of, result_folders(earlier))) - seen - {None}:
                seen |= models
                yield from (s.results for s in read_results(earlier) if s.results.metadata.model in models)


def reviews_of(folder: Path, prompts: Mapping[str, str]) -> dict[str, list[Review]]:
    """Return an earlier folder's reviews, under the names that their cases have now."""
    old = _prompts(folder)
    names = former_names(old, prompts)
    found = read_feedback(folder).by_case([*names.values(), *old])
    return {name: found[former] for name, former in names.items() if former in found}


def former_names(old: Mapping[str, str], prompts: Mapping[str, str]) -> dict[str, str]:
    """Map each case to its old name. Prompts are matched first, since a case named by position can move."""
    by_prompt = {prompt: name for name, prompt in old.items() if prompt and prompts.get(name) != prompt}
    moved = {name: by_prompt[p] for name, p in prompts.items() if p in by_prompt and old.get(name) != p}
    return {name: name for name in prompts.keys() - moved.values()} | moved


def _prompts(folder: Path) -> dict[str, str]:
    files = {
        case_name(file.parent): read_stored(CaseFile, file) for file in folder.glob("*/eval_metadata.json")
    }
    return {name: file.prompt for name, file in files.items() if file}


def earlier_iterations(folder: Path) -> list[Path]:
    """Return the iterations before the one that a folder belongs to, oldest first."""
    if not (iteration := iteration_of(folder)):
        return []
    own = int(iteration.name.removeprefix("iteration-"))
    return [path for number, path in Workspace(iteration.parent).numbered().items() if number < own]
