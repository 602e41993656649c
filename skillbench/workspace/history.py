"""Reads the earlier iterations of a workspace: their lifts and their reviews."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.results import Metadata, Results
from skillbench.stats.aggregate import aggregate
from skillbench.stats.benchmark import METHOD_VERSION, PastBenchmark
from skillbench.workspace.feedback import Review, read_feedback
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import iteration_of, result_folders
from skillbench.workspace.ledger import Ledger
from skillbench.workspace.reader import Stored, case_name, model_of, read_results
from skillbench.workspace.schemas import CaseFile, read_stored


def history_of(folder: Path, metadata: Metadata) -> list[PastBenchmark]:
    """Return our earlier benchmarks of the same skill and model, oldest first, incomplete ones included."""
    found: list[PastBenchmark] = []
    if iteration := iteration_of(folder):
        gone = Ledger(Workspace(iteration.parent)).without_folders(metadata)
        found += (old for old in gone if (old.metadata.timestamp or "") <= (metadata.timestamp or ""))
    has_records = bool(found)
    for earlier in earlier_iterations(folder):
        for file in earlier.glob("benchmark-*.json"):
            with suppress(InputError):  # Another tool wrote it.
                old = read_stored(PastBenchmark, file)
                if old and skill_and_model(old.metadata) == skill_and_model(metadata):
                    is_current = old.method_version == METHOD_VERSION
                    found.append(old if is_current else _recomputed(old, earlier))
    if has_records:  # Numbering starts again when the folders are gone, so only the times give the order.
        found.sort(key=lambda old: old.metadata.timestamp or "")
    return [
        old
        for old in found
        if skill_and_model(old.metadata) == skill_and_model(metadata)
        and (old.lift.estimate is not None or not old.has_verdict)
    ]


def _recomputed(old: PastBenchmark, iteration: Path) -> PastBenchmark:
    """Give a benchmark the lift that its own report now has. An earlier release scored blank answers."""
    with suppress(InputError):  # Only its summary was kept.
        for folder in result_folders(iteration):
            if model_of(folder) == old.metadata.model:
                return old.model_copy(update={"lift": aggregate(read_results(folder)[0].results).lift})
    return old


def skill_and_model(metadata: Metadata) -> tuple[str, str | None]:
    """Identify what was measured. The path that tells two skills of one name apart is dropped."""
    return metadata.skill_name.partition(" (")[0], metadata.model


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
    moved = {
        name: by_prompt[prompt]
        for name, prompt in prompts.items()
        if prompt in by_prompt and old.get(name) != prompt
    }
    unmoved = {name: name for name in prompts.keys() - moved.values()}
    return unmoved | moved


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
