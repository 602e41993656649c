"""The interface of a typed check: an assertion that code decides, with no model and at no cost."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self

from pydantic import ConfigDict, ValidationError

from skillbench.core.errors import InputError, Problem
from skillbench.core.exhibit import Exhibit
from skillbench.core.tools import ToolLevel
from skillbench_providers.types import Frozen


class CheckError(Exception):
    """A check could not run, so it has neither passed nor failed."""


IN_ANOTHER_CASE = " (it is there, but with other capitals)"
"""Ends the evidence of a search whose verdict would be the opposite if it ignored case."""


class Finding(NamedTuple):
    """Whether a check passed, and what it saw, which reports show as the evidence."""

    passed: bool
    evidence: str


@dataclass(frozen=True)
class CheckSpec:
    """A typed check as an evals file writes it."""

    type_name: str
    operands: Mapping[str, list[str]]
    """The keys `value`, `pattern`, `path`, `tool` and `command`, in that order, where they are given."""
    extras: Mapping[str, object] = field(default_factory=dict)
    """Any other keys, such as `low` and `high`. Only a check that has such fields accepts them."""
    ignore_case: bool = False


class Check(Frozen, ABC):
    """A typed check. Each field is an operand, which is read from the key of that name in the evals.

    To add one, write a subclass in scorers/checks/ with `names`, its fields, `describe` and `run`, and
    list it in `CHECKS` there.
    """

    model_config = ConfigDict(extra="forbid")

    names: ClassVar[tuple[str, ...]] = ()
    """The values of `type` that mean this check, in lower case and with underscores."""
    takes_list: ClassVar[bool] = False
    """Whether the short form `{"name": [a, b]}` is one check on two values, rather than two checks."""

    @abstractmethod
    def describe(self) -> str:
        """Return a sentence that says what must be true. It is used if the assertion has no `text`."""

    @abstractmethod
    async def run(self, exhibit: Exhibit) -> Finding:
        """Decide the check on one answer. Raise `CheckError` if that cannot be done."""

    @property
    def needs(self) -> ToolLevel:
        """The level of tools that the model needs in order to pass."""
        return "none"

    @property
    def runs_commands(self) -> bool:
        """Whether the check itself needs a sandbox."""
        return False

    @property
    def required_tool(self) -> str | None:
        """The tool that the model must be offered, if the check asks for a call of one."""
        return None

    @property
    def required_program(self) -> str | None:
        """The program that the sandbox must have, if the check runs one."""
        return None

    def is_guard(self, input_paths: Sequence[str]) -> bool:
        """Whether it only guards against harm, so that a model which does nothing passes it."""
        return False

    def needs_skill(self, skill_paths: Sequence[str]) -> bool:
        """Whether only an arm with the skill could pass. Such a check is left out of the pass rate."""
        return False

    @classmethod
    def is_named(cls, type_name: str) -> bool:
        """Whether an assertion's `type` means this check, in any case and with any separator."""
        return "_".join(split_name(type_name)) in cls.names

    @classmethod
    def parse(cls, spec: CheckSpec) -> Self | None:
        """Build the check, or return None if it has operands that this class does not take."""
        operands = {key: values[0] if len(values) == 1 else values for key, values in spec.operands.items()}
        fields: dict[str, object] = {**operands, **spec.extras}
        if not fields.keys() <= cls.model_fields.keys():
            return None
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            fault = error.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            message = f"The `{key}` of a {spec.type_name} check is wrong: {fault['msg'].lower()}."
            raise InputError(Problem(message, f"Add or change `{key}`.")) from None

    @property
    def stored_name(self) -> str:
        """The name of the check in stored hashes. It must not change after a release."""
        return self.names[0]

    def stored_fields(self) -> dict[str, object]:
        """Return the operands as stored hashes hold them. They must not change after a release."""
        return self.model_dump(mode="json", exclude_defaults=True)


def split_name(type_name: str) -> list[str]:
    """Split `notContains`, `not-contains` or `NOT_CONTAINS` into its words."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type_name).lower())
