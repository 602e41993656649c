"""The forms of the files in a folder of mocks."""

from typing import Literal, Self, TypeVar

from pydantic import AliasChoices, Field, JsonValue

from skillbench.loading.findings import Findings
from skillbench.loading.formats.fields import Form, Many, Text


class StrictForm(Form):
    """Refuses a key that it does not know, since a mock that ignored one would give wrong results."""

    @classmethod
    def read(cls, data: object, findings: Findings) -> Self | None:
        form = super().read(data, findings)
        for key in form.unknown if form else ():
            findings.at(key).error(f"`{key}` is not a known key.", f"Use: {', '.join(cls.model_fields)}.")
        return form


class ToolForm(StrictForm):
    """The frontmatter of `<tool>.md`."""

    type: Literal["fixed", "agent"] = "fixed"
    description: str = ""
    expect: dict[str, JsonValue] = {}
    error: bool = False
    abort_when: str = ""


class ServerForm(StrictForm):
    """The frontmatter of `_server.md`."""

    type: Literal["agent"] = "agent"
    tools: Many[Text]
    abort_when: str = ""


class ResponseForm(StrictForm):
    """An item of `<tool>.responses.yaml`."""

    match: dict[str, JsonValue] = {}
    match_regex: dict[str, str] = {}
    exact: bool = False
    literal: bool = False
    result: str = ""
    error: bool = False


class ListedToolForm(Form):
    """An item of `_tools.json`, as a server lists it."""

    name: Text
    description: str = ""
    input_schema: dict[str, JsonValue] | None = Field(
        None, validation_alias=AliasChoices("inputSchema", "input_schema")
    )


class CommandResponseForm(StrictForm):
    """One response in `_commands.yaml`."""

    pattern: str | None = None
    args: list[str] | None = None
    stdout: str = ""
    stderr: str = ""
    exit_code: int = Field(0, ge=0, le=255)


AnyForm = TypeVar("AnyForm", bound=Form)


def read_each(form: type[AnyForm], items: object, findings: Findings) -> list[tuple[AnyForm, Findings]]:
    """Read a list of forms, each with its place. Those that are wrong are left out."""
    if not isinstance(items, list):
        findings.error(f"Expected a list, but found {items!r:.60}.", "Write a list of objects.")
        return []
    places = [findings.at(index) for index in range(len(items))]
    return [
        (read, place) for item, place in zip(items, places, strict=True) if (read := form.read(item, place))
    ]
