"""Checks that models can be called, and words what to do if they cannot."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from skillbench.core.concurrency import gather
from skillbench.core.errors import InputError, Problem, ProblemWithCommand
from skillbench.core.options import DEFAULT_GRADER, InitOptions, ModelOptions, flag_name, listed
from skillbench.runtime.context import RunContext
from skillbench_providers.catalog import VENDORS, Model
from skillbench_providers.errors import Denied

SUBSCRIPTION_ROUTE = (
    "With a Claude or ChatGPT subscription you need no key: use --model claude-code/sonnet "
    "--grader claude-code/haiku, or a codex/ model (see docs/agents.md)."
)


async def check_model(model: Model, context: RunContext[Any]) -> None:
    """Check a model that no estimate covers, such as one that drafts or explains."""
    require_keys([model], context)
    require_prices([model], context)
    context.observer.announced(f"{model.name}: {model.payer}")
    await context_windows([model], context)


async def context_windows(models: Sequence[Model], context: RunContext[Any]) -> dict[Model, int | None]:
    """Ask each provider, free of charge, whether calls would work, and how long a request may be."""
    windows = {}
    problems = []

    async def look_up(model: Model) -> None:
        try:
            windows[model] = await context.pool.connection(model).check(grader=model in context.graders)
        except Denied as error:
            problems.append(denial(f"{model.name} cannot be called: {error}", context))

    await gather(map(look_up, models))
    if problems:
        raise InputError(*problems)
    return windows


def denial(message: str, context: RunContext[Any]) -> Problem:
    """Word a denial. If it is the default grader that is gone, offer the command with a current one."""
    is_gone = re.search(r"retired|deprecated|not.found|404|does not exist", message, re.IGNORECASE)
    if is_gone and message.startswith(DEFAULT_GRADER):
        current = _small_model(DEFAULT_GRADER.partition("/")[0])
        return ProblemWithCommand(
            message, f"Choose a current grader: --grader {current}", options={"grader": current}
        )
    return Problem(message)


def require_keys(models: Sequence[Model], context: RunContext[Any]) -> None:
    """Raise `InputError` if a key is missing, with options that would work on the keys that there are."""
    keyless = [model for model in models if model.lacks_key]
    if not keyless:
        return
    usable = [
        _small_model(name) for name, vendor in VENDORS.items() if vendor.small_model and vendor.key_variable
    ]
    usable += [model.name for model in models if not model.lacks_key]
    options = context.options
    named = listed(options.model) if isinstance(options, ModelOptions | InitOptions) else []
    under_test = [context.model(name) for name in named]

    problems: list[Problem] = []
    for model in keyless:
        role = "" if model in under_test else "the grader, "
        problems.append(Problem(f"There is no key for {role}{model.name}.", f"Set {model.vendor.keys[0]}."))
    if not usable:
        raise InputError(*problems, advice=SUBSCRIPTION_ROUTE)

    replacements = {}
    for option in ("grader", "judge", "proposer"):
        name = getattr(options, option, None)
        if name and context.model(name).lacks_key:
            replacements[option] = usable[0]
    if any(model.lacks_key for model in under_test):
        replacements["model"] = next((model.name for model in under_test if not model.lacks_key), usable[0])
    flags = " ".join(f"{flag_name(option)} {name}" for option, name in replacements.items())
    last = problems.pop()
    raise InputError(
        *problems,
        ProblemWithCommand(last.message, f"{last.mend[:-1]}, or use: {flags}", options=replacements),
    )


def _small_model(provider: str) -> str:
    return f"{provider}/{VENDORS[provider].small_model}"


def require_prices(models: Iterable[Model], context: RunContext[Any]) -> None:
    """Refuse a cap that could not be kept."""
    if context.options.max_cost is None:
        return
    problems = []
    for model in dict.fromkeys(models):
        if model.vendor.agent:
            problems.append(
                Problem(
                    f"--max-cost cannot be kept, since {model.name} makes its own calls.", "Leave it out."
                )
            )
        elif not model.prices.known:
            mend = f'Check its spelling, or add [prices."{model.provider}/{model.id}"] to skillbench.toml.'
            problems.append(
                Problem(f"--max-cost cannot be kept, since {model.name} has no known price.", mend)
            )
    if problems:
        raise InputError(*problems)
