"""What the parts of a skill earn."""

from collections.abc import Mapping

from skillbench.core.results import Results
from skillbench.stats.lift import Lift, lift, rounded
from skillbench_providers.types import Frozen


class Contribution(Frozen):
    name: str
    tokens: int
    lift: Lift
    """The whole skill, less the skill without this part."""
    lift_per_1000_tokens: float | None


def contributions(results: Results, parts: Mapping[str, str]) -> list[Contribution]:
    """`parts` names what each arm lacks. They share the chance of a false alarm."""
    sizes, found = {arm.label: arm.skill_tokens or 0 for arm in results.metadata.arms}, []
    for arm, name in parts.items():
        earned = lift(results, results.subject, arm, alpha=results.metadata.alpha / len(parts))
        tokens = max(1, sizes[results.subject] - sizes[arm])
        rate = None if earned.estimate is None else rounded(1000 * earned.estimate / tokens)
        found.append(Contribution(name=name, tokens=tokens, lift=earned, lift_per_1000_tokens=rate))
    return sorted(found, key=lambda part: (-(part.lift.estimate or 0), -part.tokens))
