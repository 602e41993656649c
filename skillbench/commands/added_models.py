"""`run --add-model`: takes the models and the settings of the last sweep from its results."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.core.options import RunOptions, listed
from skillbench.core.results import Metadata
from skillbench.loading.rubrics import BUILT_IN
from skillbench.loading.settings import Settings, settle
from skillbench.loading.skills import find_skills, is_tree
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import result_folders
from skillbench.workspace.paths import workspaces
from skillbench.workspace.reader import metadata_of
from skillbench.workspace.recency import latest_first

# `network` is left out, since results can come with someone else's repository.
INHERITED_SETTINGS = ("runs", "max_tokens", "tools", "load", "max_turns", "lang")


def with_added_models(paths: Sequence[Path], settings: Settings[RunOptions]) -> Settings[RunOptions]:
    """Return the settings that repeat the last sweep with more models. The journal answers for the rest."""
    options = settings.options
    if not options.add_model:
        return settings
    folders = workspaces(
        find_skills(paths, has_cases=bool(options.evals or options.task)), options.workspace, is_tree(paths)
    )
    earlier = [metadata for folder in folders for metadata in _last_sweep(Workspace(folder))]
    if not earlier:
        raise InputError(Problem("There are no earlier results to add a model to.", "Use --model.", paths[0]))

    named = [*listed(options.model), *listed(options.add_model)]
    models = [metadata.model for metadata in earlier if metadata.model]
    inherited = _settings_of(max(earlier, key=lambda metadata: metadata.timestamp or ""))
    defaults = RunOptions()
    inherited = {
        name: value for name, value in inherited.items() if getattr(options, name) == getattr(defaults, name)
    }
    for model in (*models, inherited.get("grader"), inherited.get("judge")):
        # Some litellm ids carry an address, to which litellm would send the user's key.
        if str(model).startswith("litellm/") and model not in named:
            mend = "Name it again, with --model, --grader or --judge."
            raise InputError(Problem(f"Stored results cannot choose a litellm model: {model}.", mend))
    given = vars(options) | inherited | {"model": list(dict.fromkeys([*models, *named]))}
    return settle(type(options), given, settings.as_given)


def _last_sweep(workspace: Workspace) -> list[Metadata]:
    """Return how each model of the last sweep was measured or, if there was none, the last single model."""
    single: list[Metadata] = []
    for iteration in latest_first(workspace):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            found = [each for each in map(metadata_of, result_folders(iteration)) if each and _was_run(each)]
            if len(found) > 1:
                return found
            single = single or found
    return single


def _was_run(metadata: Metadata) -> bool:
    """Whether `run` measured it, and not `import`, `compare` or `ablate`."""
    return metadata.skill_hash is not None and [arm.label for arm in metadata.arms[:-1]] == ["with_skill"]


def _settings_of(metadata: Metadata) -> dict[str, object]:
    settings: dict[str, object] = {name: metadata.settings.get(name) for name in INHERITED_SETTINGS}
    settings |= {"grader": metadata.grader, "compare": metadata.judge is not None}
    if metadata.judge != metadata.grader:
        settings["judge"] = metadata.judge
    if metadata.rubric and metadata.rubric.name in (file.stem for file in BUILT_IN.iterdir()):
        settings["rubric"] = metadata.rubric.name
    return {name: value for name, value in settings.items() if value is not None}
