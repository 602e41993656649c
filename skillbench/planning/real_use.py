"""Works out what a skill costs in real use, where an agent loads it a part at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from statistics import fmean

from skillbench.core.errors import InputError
from skillbench.core.estimate import Overhead
from skillbench.core.skill import MOUNT, Skill
from skillbench.core.trial import Trial
from skillbench.planning.plan import Plan
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.layout import result_folders
from skillbench.workspace.reader import metadata_of
from skillbench.workspace.recency import latest_first
from skillbench_providers.catalog import Model
from skillbench_providers.pricing import likely_tokens, tokens_per_guess
from skillbench_providers.types import Step, Usage

RECENT_ITERATIONS = 10


def real_use(plan: Plan, trials: Iterable[Trial] = ()) -> Overhead | None:
    """Return what the skill under test costs, or None if the plan has no model answer cases with one.

    The references that get opened are measured on these trials, or else taken from a recent iteration.
    """
    arm = plan.arms[0]
    if not arm.skill or not plan.solver.offers_tools:
        return None
    skill = arm.skill
    main_files = {f"{place}/SKILL.md" for place in skill.members}
    sizes = {
        name: _tokens(text, plan.model) for name, text in skill.references.items() if name not in main_files
    }
    # Only a trial that was offered the skill has had to open what it needs.
    uses = [trial for trial in trials if trial.arm == arm.label and trial.is_answered and trial.opened_skill]
    opened = [sum(sizes.get(name, 0) for name in _opened_references(skill, trial.steps)) for trial in uses]
    references = sum(sizes.values())
    if opened:
        return _overhead(plan, references, round(fmean(opened)), len(opened))
    if references and (earlier := _measured_earlier(plan, references)):
        return _overhead(plan, references, earlier.opened_tokens, earlier.measured_uses)
    return _overhead(plan, references, None, 0)


def _overhead(plan: Plan, references: int, opened: int | None, measured_uses: int) -> Overhead:
    # An agent lists every skill of a plugin, and a use opens one of them.
    skills = plan.arms[0].needed_skill.parts.values()
    description = sum(_tokens(f"{skill.name}: {skill.description}", plan.model) for skill in skills)
    instructions = round(fmean(_tokens(skill.text, plan.model) for skill in skills))
    loaded = description + instructions + (opened or 0)
    return Overhead(
        skill=plan.name,
        model=plan.model.name,
        description_tokens=description,
        instruction_tokens=instructions,
        reference_tokens=references,
        opened_tokens=opened,
        measured_uses=measured_uses,
        input_tokens=loaded,
        usd_per_1000_conversations=_usd_per_1000(description, plan.model),
        usd_per_1000_uses=_usd_per_1000(loaded, plan.model),
        max_usd_per_1000_uses=_usd_per_1000(description + instructions + references, plan.model),
    )


def _opened_references(skill: Skill, steps: Sequence[Step]) -> Iterator[str]:
    """Name the references whose paths appear in the arguments of a tool call."""
    arguments = " ".join(str(step.arguments) for step in steps)
    for name in skill.references:
        # A bare name, such as README.md, could as well be a file in the working folder.
        paths = [name] if "/" in name else [f"{MOUNT}/{name}", f"{skill.name}/{name}"]
        if any(path in arguments for path in paths):
            yield name


def _measured_earlier(plan: Plan, references: int) -> Overhead | None:
    """Find the latest measurement on this model, made while the references had their present size."""
    for iteration in islice(latest_first(Workspace(plan.workspace)), RECENT_ITERATIONS):
        with suppress(InputError):  # It was stopped before it wrote anything, or is in an unknown form.
            for metadata in filter(None, map(metadata_of, result_folders(iteration))):
                found = metadata.real_use
                is_alike = found and found.model == plan.model.name and found.reference_tokens == references
                if found and is_alike and found.measured_uses:
                    return found
    return None


def _tokens(text: str, model: Model) -> int:
    return round(likely_tokens(text) * tokens_per_guess(model.id))


def _usd_per_1000(tokens: int, model: Model) -> float | None:
    usd = model.prices.list_price(Usage(input_tokens=tokens, output_tokens=0))
    return None if usd is None else round(1000 * usd, 4)
