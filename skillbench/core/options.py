"""Every option, declared once for the command line, skillbench.toml and the Python API.

This module stays light, since `--help` imports it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from annotated_types import Ge, Gt, Le

from skillbench.core.observer import Observer

DEFAULT_GRADER = "anthropic/claude-haiku-4-5-20251001"

PYTHON_ONLY = {
    "providers": "Your own `Provider` objects, by the name that goes before the slash of a model.",
    "observer": "An `Observer`, which is told of the plan, the progress and each bill.",
}
"""The help for the options that have no flag."""

T = TypeVar("T")
Count = Annotated[int, Ge(1)]
Rate = Annotated[float, Ge(0), Le(1)]


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line."""

    help: str
    metavar: str | None
    repeats: bool
    in_settings: bool
    """Whether skillbench.toml may set it. That file can come with someone else's repository."""


def option(
    default: Any, help: str, metavar: str | None = None, *, repeats: bool = False, in_settings: bool = True
) -> Any:
    """Declare a field that is a flag, a keyword and, unless `in_settings` is false, a setting."""
    return field(default=default, metadata={"flag": Flag(help, metavar, repeats, in_settings)})


@dataclass(frozen=True, kw_only=True)
class CallOptions:
    """The options of every command that calls models."""

    max_cost: Annotated[float, Gt(0), Le(1e9)] | None = option(None, "Never spend more than this.", "USD")
    concurrency: Count | None = option(None, "The most calls in flight for each model.", "N")
    lang: str = option(
        "en", "The language of reports and explanations. A new one pays for grading again.", "en|pt-BR"
    )
    workspace: Path | None = option(
        None, "Where results go. By default, SKILL-workspace beside the skill.", "DIR", in_settings=False
    )
    providers: Mapping[str, Any] = field(default_factory=dict)
    observer: Observer = field(default_factory=Observer)


@dataclass(frozen=True, kw_only=True)
class GraderOptions(CallOptions):
    grader: str = option(DEFAULT_GRADER, "The model that grades.", "MODEL")


@dataclass(frozen=True, kw_only=True)
class CalibrateOptions(CallOptions):
    grader: str | list[str] | None = option(
        None,
        "A model to score. By default, the one that gave the stored grades, or Haiku.",
        "MODEL",
        repeats=True,
    )


@dataclass(frozen=True, kw_only=True)
class ModelOptions(CallOptions):
    """The options of every command that has a model under test."""

    model: str | list[str] = option(
        None, "The model under test, as provider/model or provider/model@effort.", "MODEL", repeats=True
    )
    evals: Path | None = option(None, "The evals file, if not the skill's own.", "FILE", in_settings=False)
    fresh: bool = option(False, "Draw new answers rather than reuse remembered ones.", in_settings=False)
    batch: bool = option(False, "Use batch APIs: half the price, and up to a day's wait.")


@dataclass(frozen=True, kw_only=True)
class TrialOptions(ModelOptions, GraderOptions):
    """The options of every command that has a model answer cases."""

    runs: Annotated[int, Ge(1), Le(100)] | Literal["auto"] = option(
        3, "Answers for each case and arm, up to 100. auto adds them while the verdict is open.", "N|auto"
    )
    ids: str | int | list[int | str] | None = option(None, "Only these cases.", "1,3", in_settings=False)
    max_tokens: Count = option(16_000, "The most tokens in one answer, reasoning included.", "N")
    tools: Literal["auto", "none", "files", "shell"] = option(
        "auto", "auto gives tools to the cases that need them.", "auto|none|files|shell"
    )
    load: Literal["inline", "on-demand"] = option(
        "inline", "Put the skill in the prompt, or let the model choose to open it.", "inline|on-demand"
    )
    max_turns: Count = option(30, "The most calls in one trial with tools.", "N")
    network: bool = option(False, "Let the model's commands reach the network.", in_settings=False)
    software: Path | list[Path] | None = option(
        None,
        "Lend the sandbox a virtual environment or another installation, such as Node's.",
        "DIR",
        repeats=True,
        in_settings=False,
    )
    mcp: str | list[str] | None = option(
        None,
        "Offer the tools of a real MCP server, given by its command or its address.",
        "NAME=COMMAND|URL",
        repeats=True,
        in_settings=False,
    )
    record_mocks: bool = option(
        False, "Save the tools and replies of the --mcp servers as mocks.", in_settings=False
    )


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(GraderOptions):
    judge: str | None = option(None, "The model that compares answers. By default, the grader.", "MODEL")
    compare: bool = option(True, "Compare the first answers of each case, blind and in both orders.")


@dataclass(frozen=True, kw_only=True)
class ImportOptions(JudgeOptions):
    skill: Path | None = option(None, "The skill whose cases were answered.", "PATH", in_settings=False)
    evals: Path | None = option(None, "The evals file, if not the skill's own.", "FILE", in_settings=False)
    ids: str | int | list[int | str] | None = option(None, "Only these cases.", "1,3", in_settings=False)
    label: str | None = option(None, "The name of the model that answered.", "NAME", in_settings=False)


@dataclass(frozen=True, kw_only=True)
class RunOptions(JudgeOptions, TrialOptions):
    add_model: str | list[str] | None = option(
        None,
        "Add this model to the last sweep, with that sweep's models and settings.",
        "MODEL",
        repeats=True,
        in_settings=False,
    )
    baseline: str | Path | None = option(
        None,
        "What to measure against: no skill (the default), another folder, or a revision.",
        "none|PATH|git:REF",
        in_settings=False,
    )
    task: str | Path | None = option(
        None, "In place of evals: a task, its file, or a folder of them.", "TEXT|FILE", in_settings=False
    )
    rubric: str | Path | None = option(
        None, "Also score each answer on a rubric.", "quality|usefulness|FILE", in_settings=False
    )
    exclude: str | list[str] | None = option(
        None, "Leave out the skills whose folder's name matches.", "GLOB", repeats=True
    )
    changed_since: str | None = option(
        None,
        "Only skills changed since this revision, which is then the gate's baseline.",
        "REF",
        in_settings=False,
    )
    gate: bool = option(False, "Exit 1 if a skill is worse than its baseline.", in_settings=False)
    min_pass_rate: Rate | None = option(None, "Gate on a least pass rate, from 0 to 1.", "RATE")
    min_lift: Annotated[float, Ge(-1), Le(1)] | None = option(
        None, "Gate on a least lift, from -1 to 1.", "RATE"
    )
    block_inconclusive: bool = option(False, "Gate on the skill being shown to help.")
    shard: str | None = option(None, "Run one part of the cases, for a CI matrix.", "I/N", in_settings=False)
    merge: Path | list[Path] | None = option(
        None, "A shard's workspace, whose calls to take over.", "DIR", repeats=True, in_settings=False
    )

    @property
    def gated(self) -> bool:
        return (
            self.gate
            or self.block_inconclusive
            or self.min_pass_rate is not None
            or self.min_lift is not None
        )


@dataclass(frozen=True, kw_only=True)
class EstimateOptions(RunOptions):
    pilot: bool = option(
        False, "Pay for a few answers, which the run then reuses, and estimate from them.", in_settings=False
    )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(JudgeOptions, TrialOptions):
    rubric: str | Path = option(
        "usefulness", "What answers are scored on.", "usefulness|quality|FILE|none", in_settings=False
    )


@dataclass(frozen=True, kw_only=True)
class StoredOptions(GraderOptions):
    """The options of the commands that have a model look at stored results."""

    skill: Path | None = option(
        None, "The skill, if it is not beside the workspace.", "PATH", in_settings=False
    )


@dataclass(frozen=True, kw_only=True)
class HygieneOptions(StoredOptions):
    evals: Path | None = option(None, "The evals file, if not the skill's own.", "FILE", in_settings=False)
    review: bool = option(
        False, "Have the grader's model flag and reword assertions that test a label.", in_settings=False
    )
    apply: bool = option(
        False, "Write the pruning and the rewordings into the evals file.", in_settings=False
    )


@dataclass(frozen=True, kw_only=True)
class ProbeOptions(ModelOptions):
    runs: Annotated[int, Ge(1), Le(100)] = option(3, "Probes for each query.", "N", in_settings=False)
    among: Path | list[Path] | None = option(
        None,
        "The other skills to list. By default, those of its repository.",
        "PATH",
        repeats=True,
        in_settings=False,
    )


@dataclass(frozen=True, kw_only=True)
class TriggerOptions(ProbeOptions):
    threshold: Annotated[float, Gt(0), Le(1)] = option(
        0.5, "The share of probes from which a query counts as firing.", "RATE"
    )


@dataclass(frozen=True, kw_only=True)
class SearchOptions(CallOptions):
    proposer: str | None = option(
        None, "The model that writes candidates. By default, the one under test.", "MODEL"
    )
    apply: bool = option(False, "Write the result into the skill.", in_settings=False)


@dataclass(frozen=True, kw_only=True)
class DescriptionOptions(SearchOptions, ProbeOptions):
    max_iterations: Count = option(5, "The most rounds.", "N", in_settings=False)
    candidates: Annotated[int, Ge(1), Le(20)] = option(3, "Descriptions to try in each round.", "N")


@dataclass(frozen=True, kw_only=True)
class BodyOptions(SearchOptions, TrialOptions):
    max_iterations: Count = option(20, "The most rounds.", "N", in_settings=False)
    min_pass_rate_gain: Rate = option(0.01, "The least gain worth keeping.", "RATE")
    max_per_eval_regression: Rate = option(
        0.05, "Revert if a case loses more than this, beyond noise.", "RATE"
    )
    target_pass_rate: Rate = option(0.95, "Stop once this holds.", "RATE")
    target_hit_streak: Count = option(3, "On how many new draws in a row it must hold.", "N")


@dataclass(frozen=True, kw_only=True)
class InitOptions(GraderOptions):
    model: str | list[str] | None = option(
        None, "The model that writes the drafts. By default, the grader.", "MODEL"
    )
    apply: bool = option(False, "Write proposed assertions into the evals file.", in_settings=False)


def flag_name(option: str) -> str:
    return "--" + option.replace("_", "-")


def listed(value: T | list[T] | None) -> list[T]:
    """Return the values of an option that may be repeated."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
