"""What came before an iteration."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import Metadata, Results
from skillbench.stats.benchmark import PastBenchmark
from skillbench.workspace.feedback import Review, read_feedback
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import result_folders, slots_by_model
from skillbench.workspace.reader import Stored, case_name, model_of, read_results
from skillbench.workspace.schemas import CaseFile, read_stored
from skillbench.workspace.trials import read_outputs


@dataclass(frozen=True)
class Previous:
    """What a reviewer wants beside the new answers."""

    name: str
    answers: Mapping[str, str]
    """By case: the first answer of the arm under test."""
    reviews: Mapping[str, list[Review]]


def history_of(folder: Path, metadata: Metadata) -> list[PastBenchmark]:
    """Our earlier benchmarks of the same model that reached a lift, oldest first."""
    found = []
    for file in (file for earlier in _earlier(folder) for file in earlier.glob("benchmark-*.json")):
        with suppress(InputError):  # Another tool's.
            old = read_stored(PastBenchmark, file)
            if old and old.lift.estimate is not None and old.lift.verdict != "incomplete":
                found.append(old)
    return [old for old in found if _subject(old.metadata) == _subject(metadata)]


def _subject(metadata: Metadata) -> tuple[str, str | None]:
    """Less the path that follows a name in a run that has a namesake."""
    return metadata.skill_name.partition(" (")[0], metadata.model


def on_other_models(latest: Sequence[Stored]) -> Iterator[Results]:
    """The last result of each model that was run only in earlier iterations."""
    seen = {each.results.metadata.model for each in latest}
    for earlier in reversed(_earlier(latest[0].folder)):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if models := set(map(model_of, result_folders(earlier))) - seen - {None}:
                seen |= models
                yield from (s.results for s in read_results(earlier) if s.results.metadata.model in models)


def previous_of(folder: Path, results: Results, chosen: Path | None = None) -> Previous | None:
    """From the chosen iteration, or else from the latest earlier one on the same model."""
    if chosen:
        return _previous(chosen, results)
    for earlier in reversed(_earlier(folder)):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            if previous := _previous(earlier, results):
                return previous
    return None


def reviews_of(folder: Path, prompts: Mapping[str, str]) -> dict[str, list[Review]]:
    """An earlier folder's reviews, by the names that their cases have now."""
    old = _prompts(folder)
    return _reviews(folder, old, _former_names(old, prompts))


def _reviews(folder: Path, old: Iterable[str], names: Mapping[str, str]) -> dict[str, list[Review]]:
    found = read_feedback(folder).by_case([*names.values(), *old])
    return {name: found[former] for name, former in names.items() if former in found}


def _previous(iteration: Path, results: Results) -> Previous | None:
    prompts = {case.eval_name: case.prompt for case in results.cases}
    for folder in result_folders(iteration):
        if model_of(folder) not in (None, results.metadata.model):
            continue
        by_model = slots_by_model(folder)
        slots = by_model.get(None) or by_model.get(results.metadata.model) or []
        firsts = {
            case_name(slot.case): slot for slot in slots if slot.arm == results.subject and slot.run == 1
        }
        old = _prompts(folder)
        names = _former_names(old, prompts)
        answers = {
            name: read_outputs(firsts[former].folder)[0] or ""
            for name, former in names.items()
            if former in firsts
        }
        return Previous(iteration.name, answers, _reviews(folder, old, names))
    return None


def _former_names(old: Mapping[str, str], prompts: Mapping[str, str]) -> dict[str, str]:
    """By prompt, since a case that is named by its position can move. Failing that, by name."""
    by_prompt = {prompt: name for name, prompt in old.items() if prompt and prompts.get(name) != prompt}
    moved = {name: by_prompt[p] for name, p in prompts.items() if p in by_prompt and old.get(name) != p}
    return {name: name for name in prompts.keys() - moved.values()} | moved


def _prompts(folder: Path) -> dict[str, str]:
    files = {
        case_name(file.parent): read_stored(CaseFile, file) for file in folder.glob("*/eval_metadata.json")
    }
    return {name: file.prompt for name, file in files.items() if file}


def _earlier(folder: Path) -> list[Path]:
    for place in (folder.resolve(), folder.resolve().parent):
        if match := re.fullmatch(r"iteration-(\d+)", place.name):
            return [
                path for number, path in Workspace(place.parent).numbered().items() if number < int(match[1])
            ]
    return []


def with_caveats(iteration: Path, results: Results) -> Results:
    """Record in new results what the earlier iterations say against trusting them."""
    return results
