"""The files of a result folder, in each form that we and other tools give them."""

from math import isfinite
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, AliasPath, BeforeValidator, ConfigDict, Field, StrictBool, ValidationError

from skillbench.core.assertion import Reference
from skillbench.core.errors import InputError, Problem
from skillbench.core.gate import Gate
from skillbench.core.results import FORMAT_VERSION, CaseRecord, Metadata, Order
from skillbench.core.transcript import State, Timing, Turn
from skillbench.loading.documents import read_bytes, require_text
from skillbench_providers.spend import Spend
from skillbench_providers.types import Attachment, Frozen, Step

MAX_BYTES = 500_000_000


class StoredFile(Frozen):
    """The base of the files that other tools may have written."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


def either(*names: str | AliasPath, default: Any = None) -> Any:
    """Declare a field that is read from the first of several keys."""
    return Field(default, validation_alias=AliasChoices(*names))


class StoredGrade(StoredFile):
    """One verdict in grading.json."""

    id: str | None = None
    text: str | None = either("text", "assertion", "description")
    passed: StrictBool
    evidence: str | None = either("evidence", "notes")
    basis: Literal["quote", "absence", "whole", "check"] | None = None
    weight: float = Field(1.0, ge=0)
    unverified: bool = False
    blind: bool = True
    counted: bool = True


class GradingFile(StoredFile):
    """A trial's grading.json."""

    verdicts: list[StoredGrade] = either("expectations", "assertion_results", "assertions", default=...)
    unscored_verdicts: list[StoredGrade] = []
    stated_rate: Any = either(AliasPath("summary", "pass_rate"), "pass_rate")
    seconds: float | None = either(AliasPath("timing", "total_duration_seconds"))
    grader_prompt: str | None = None


def as_fraction(rate: float) -> float:
    """Return a stored rate from 0 to 1. Some tools store a percentage."""
    return rate / 100 if rate > 1 else rate


def _whole_number(value: object) -> object:
    return round(value) if isinstance(value, float) and isfinite(value) else value


def _as_assertion(item: object) -> object:
    return {"text": item} if isinstance(item, str) else item


class TimingFile(Timing):
    """A trial's timing.json, which also says how the trial ended."""

    duration_ms: Annotated[int | None, BeforeValidator(_whole_number)] = None
    state: State = "done"
    error: str | None = None
    grader: Timing | None = None


class ListedAssertion(StoredFile):
    """One assertion in eval_metadata.json."""

    id: str | None = None
    text: str = either("text", "description", "assertion", "criteria", "name", default="")
    weight: float = 1.0
    turn: int | None = None


class BenchmarkFile(Frozen):
    """What our benchmark.json holds that the trials' files do not. plan.json has the same form."""

    format_version: int = FORMAT_VERSION
    metadata: Metadata
    cases: tuple[CaseRecord, ...] = ()
    spend: Spend | None = None
    gate: Gate | None = None


class SkillFile(StoredFile):
    """An iteration's skill.json: the text of each file of the skill under test."""

    files: dict[str, str]


class AttachmentsFile(StoredFile):
    """A case's attachments.json."""

    attachments: tuple[Attachment, ...]


class CaseFile(StoredFile):
    """A case's eval_metadata.json."""

    eval_id: int | str | None = None
    title: str | None = None
    prompt: str = ""
    category: str | None = either("category", "topic")
    message: str | None = None
    tools: Annotated[str, BeforeValidator(str)] = "none"
    tools_because: str | None = None
    grader_references: tuple[Reference, ...] = ()
    assertions: list[Annotated[ListedAssertion, BeforeValidator(_as_assertion)]] = either(
        "assertions", "expectations", default=[]
    )


class AbFile(StoredFile):
    """A case's ab-MODEL.json."""

    orders: tuple[Order, ...] = ()
    error: str | None = None
    blocked: bool = False
    a_is: str | None = None
    scores: dict[Literal["A", "B"], float] = {}
    reasoning: str = ""
    prompt: str | None = None


class TranscriptFile(StoredFile):
    """A trial's transcript.json."""

    turns: tuple[Turn, ...] = ()
    steps: tuple[Step, ...] = ()
    opened_skill: bool | None = None
    removed: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()
    documents: dict[str, str] | None = None


class AnswerFile(StoredFile):
    """Another tool's outputs/output.json."""

    answer: str


class SummaryFile(StoredFile):
    """Another tool's benchmark.json or benchmark-<model>.json."""

    skill: str | None = either(AliasPath("metadata", "skill_name"), "skill_name", "skill")
    model: str | None = either(
        AliasPath("metadata", "executor_model"), AliasPath("metadata", "model"), "model"
    )
    timestamp: str | None = either(AliasPath("metadata", "timestamp"), "timestamp")
    arms: dict[str, Any] = either("run_summary", "overall", "summary", default={})


class ArmRate(StoredFile):
    """One arm's entry in a summary."""

    rate: float = either(AliasPath("pass_rate", "mean"), "pass_rate", "mean_pass_rate", "rate", default=...)


F = TypeVar("F", bound=Frozen)


def read_text(path: Path) -> str:
    """Read a stored file as text, or raise an `InputError` if it is too large or is not text."""
    return require_text(read_bytes(path, MAX_BYTES), path)


def read_stored(schema: type[F], path: Path) -> F | None:
    """Read and validate a JSON file. Return None if there is no such file."""
    if not path.is_file() or path.is_symlink():
        return None
    try:
        return schema.model_validate_json(read_text(path))
    except ValidationError as error:
        raise InputError(problem_in(path, error)) from error


def problem_in(path: Path, error: ValidationError) -> Problem:
    """Describe the first error in a file, with its place."""
    fault = error.errors()[0]
    keys = f"; the keys found are: {', '.join(fault['input'])}" if fault["type"] == "missing" else ""
    return Problem(
        f"{fault['msg']}{keys}.", "See docs/files.md for its form.", path, ".".join(map(str, fault["loc"]))
    )
