"""The forms in which people write evals. The first name of each field is the canonical one."""

from contextlib import suppress
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    StrictInt,
    ValidationError,
    model_validator,
)
from pydantic_core import CoreSchema, ErrorDetails

from skillbench.loading.findings import Findings
from skillbench.scorers.checks.text import MAX_PATTERN_REPEATS
from skillbench_providers.types import Frozen

PROMPT_KEYS = ("prompt", "input", "question", "task", "query")
TURN_KEYS = ("turns", "follow_ups", "followups", "messages", "conversation")
CASE_LISTS = ("evals", "cases", "tests", "behavior_evals", "quality_evals", "pressure_tests")
"""All of these that a file holds add up."""


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("The text is empty")
    return text


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


class _OrSingle:
    @staticmethod
    def __get_pydantic_json_schema__(schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, object]:
        many = handler(schema)
        return {"anyOf": [many, many["items"]]}


def _either(*names: str, default: object = None) -> Any:
    return Field(default, validation_alias=AliasChoices(*names))


Item = TypeVar("Item")
Many = Annotated[list[Item], BeforeValidator(_as_list), _OrSingle]
"""A list, for which a single item may stand."""
Text = Annotated[str, AfterValidator(_not_blank)]
Phrase = Annotated[str, Field(min_length=1)]


class Form(Frozen):
    """Keeps the keys that it does not know, so that they can be reported."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: object) -> object:
        if isinstance(data, dict):
            return {str(key): value for key, value in data.items() if value is not None and value != ""}
        return data

    @classmethod
    def read(cls, data: object, findings: Findings) -> Self | None:
        """The form, or None once all that is wrong with it is among the findings."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            for fault in error.errors():
                _report(fault, findings)
            return None

    @property
    def unknown(self) -> dict[str, object]:
        return self.model_extra or {}


def _report(fault: ErrorDetails, findings: Findings) -> None:
    found, steps = fault["input"], fault["loc"]
    if fault["type"] == "missing":
        keys = ", ".join(map(str, found)) or "none"
        message = f"There is no `{steps[-1]}`, or it is empty; the keys found are: {keys}."
        findings.error(message, f"Add `{steps[-1]}`, or rename the key that holds it.")
    elif fault["type"] == "model_type":
        findings.error(f"Expected an object, but found {found!r:.60}.", "Write it as {…}, with named fields.")
    else:
        # After the field and its index, pydantic names the branch of a union, which is no place in the file.
        place = findings.at(*steps[:1], *(step for step in steps[1:] if isinstance(step, int)))
        place.error(
            f"{fault['msg'].removeprefix('Value error, ')}; found {found!r:.60}.", "Change the value."
        )


class CheckForm(Form):
    """A check that runs in code."""

    type: str | None = _either("type", "check_method")
    """Such as contains, contains_any, not_contains, regex, file_exists, tool_called or command_succeeds."""
    value: Many[Phrase] = _either("value", "values", "phrase", "phrases", "contains", "needle", default=[])
    """What to look for."""
    pattern: Many[Phrase] = _either("pattern", "patterns", default=[])
    """A regular expression, whatever the type is called."""
    path: Text | None = _either("path", "glob", "file")
    """A path or a glob in the trial's folder."""
    tool: Text | None = None
    command: Text | None = None
    ignore_case: bool = _either("ignore_case", "case_insensitive", default=False)
    case_sensitive: bool = True

    @property
    def operands(self) -> list[tuple[str, list[str]]]:
        """Those that are given, by their canonical names, in a fixed order."""
        named = ((name, getattr(self, name)) for name in ("value", "pattern", "path", "tool", "command"))
        return [(name, _as_list(operand)) for name, operand in named if operand]


class AssertionForm(CheckForm):
    """What must be true of an answer: prose for the grader, or a typed check."""

    id: str | None = None
    name: str | None = None
    text: str | None = None
    description: str | None = None
    assertion: str | None = None
    criteria: str | None = _either("criteria", "criterion", "claim", "rubric")
    check: str | dict[str, object] | None = None
    """Prose, the name of a type, or an object from names of types to their operands."""
    weight: float = Field(1.0, gt=0, le=1_000_000, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _from_prose(cls, data: object) -> object:
        return {"text": data} if isinstance(data, str) else data


class InlineFileForm(Form):
    """An input file written out in the evals."""

    path: Text = _either("path", "name", default=...)
    content: str | None = None
    """Without it, the file is read from the path."""

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: object) -> object:
        """An empty content is an empty file."""
        return {"path": data} if isinstance(data, str) else data


class TurnForm(Form):
    """A later message of the user, and what must be true of the reply to it."""

    prompt: Text = _either(*PROMPT_KEYS, "content", "message", "text", "user", "user_message", default=...)
    role: str = "user"
    assertions: Many[object] = _either("assertions", "expectations", "checks", default=[])

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, data: object) -> object:
        return {"prompt": data} if isinstance(data, str) else data


class CaseForm(Form):
    """One task for the model. Its lists are read an item at a time, so that one fault hides no other."""

    id: StrictInt | str | None = _either("id", "eval_id")
    """By default, the position in the file, from 1."""
    name: str | None = _either("name", "eval_name", "title", "slug", "description")
    category: str | None = _either("category", "topic")
    prompt: Text = _either(*PROMPT_KEYS, default=...)
    context: str | None = None
    """Goes before the prompt."""
    files: Many[object] = []
    """Paths of files or folders, or inline files. Both arms receive them."""
    tools: bool | list[str] | None = None
    """Whether the case needs tools. A list of names counts as true."""
    should_trigger: bool | None = None
    """When false, the case only tests that the skill stays closed."""
    turns: Many[object] = _either(*TURN_KEYS, default=[])
    """The user's later messages. In a case with no prompt, the first of them is the prompt."""
    user: object = None
    """What the simulated user knows, as text. With false, nobody answers the model's questions."""
    setup: object = None
    """A command, or a list of them, to run in the sandbox before the model starts."""

    assertions: Many[object] = []
    expectations: Many[object] = []
    checks: Many[object] = []
    expected_behavior: str | list[object] = _either("expected_behavior", "expected_behaviors", default=[])
    must: Many[object] = []
    must_not: Many[object] = []
    """Phrased positively: each is something that the answer must not do."""
    expected_output: str | None = None
    """A reference for the grader. It becomes the one assertion of a case that lists none."""
    references: Many[object] = []
    """Paths of text files or folders, or inline files, that only the grader sees."""
    ground_truth: str | None = None

    process_assertions: Many[object] = []
    must_contain: Many[object] = []
    """Phrases, or `{"regex": …}`, each of which the answer must hold."""
    must_not_contain: Many[object] = []
    expected_sections: Many[Text] = []
    required_patterns: Many[Phrase] = []
    forbidden_patterns: Many[Phrase] = []
    min_output_lines: int = Field(0, ge=0, le=MAX_PATTERN_REPEATS)
    usefulness_criteria: Many[str] = []
    """What a rubric should look for."""

    @model_validator(mode="before")
    @classmethod
    def _open_with_first_turn(cls, data: object) -> object:
        if not isinstance(data, dict) or any(data.get(key) for key in PROMPT_KEYS):
            return data
        turns = next((_as_list(data[key]) for key in TURN_KEYS if data.get(key)), [])
        with suppress(ValidationError, IndexError):
            return data | {"prompt": TurnForm.model_validate(turns[0]).prompt}
        return data


class QueryForm(Form):
    """A prompt on which an agent should, or should not, open the skill."""

    query: Text = _either("query", *PROMPT_KEYS, "text", default=...)
    should_trigger: bool


def keys_of(form: type[Form]) -> frozenset[str]:
    """Every name under which a form takes a field."""
    aliases = [field.validation_alias for field in form.model_fields.values()]
    choices = [str(name) for alias in aliases if isinstance(alias, AliasChoices) for name in alias.choices]
    return frozenset([*form.model_fields, *choices])
