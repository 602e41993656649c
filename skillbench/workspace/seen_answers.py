"""Finds the answers that an earlier iteration graded on other assertions.

An author who has read the answers may write assertions to fit them, so reports warn of it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import CaseRecord, Metadata, Results, SeenAnswers
from skillbench.core.trial import Trial
from skillbench.stats.lift import lift
from skillbench.workspace.history import earlier_iterations
from skillbench.workspace.layout import result_folders
from skillbench.workspace.reader import metadata_of, read_results


def with_seen_answers(iteration: Path, results: Results) -> Results:
    """Record in the results whether an earlier iteration graded their answers on other assertions."""
    reused = {key for key, trial in _answers(results).items() if not _is_newly_drawn(trial)}
    if results.metadata.seen_answers or not reused:
        return results
    folders = _earlier_folders(iteration, results.metadata)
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
        # The search for an answer ends where it was drawn, even if the model had said the same earlier.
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
    prompts = results.prompts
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


def _earlier_folders(iteration: Path, now: Metadata) -> dict[Path, Metadata]:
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
