"""skillbench.toml, and how it combines with what the user typed."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError, field_validator

from skillbench.core import options as declared
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CallOptions, Flag, flag_name
from skillbench.loading.documents import read_bytes, require_text
from skillbench.locales import Locale, get_locale
from skillbench_providers.catalog import (
    EFFORTS,
    VENDORS,
    Catalog,
    Model,
    Vendor,
    compatible,
    is_nearby,
    key_variable,
)
from skillbench_providers.pricing import Price
from skillbench_providers.types import Frozen

FILE_NAME = "skillbench.toml"
MAX_BYTES = 1_000_000

Options = TypeVar("Options", bound=CallOptions, covariant=True)


class EndpointSettings(Frozen):
    """A server that speaks Chat Completions. It cannot name a key: see `key_variable`."""

    model_config = ConfigDict(extra="forbid")

    base_url: str
    concurrency: int | None = Field(default=None, ge=1)

    @field_validator("base_url")
    @classmethod
    def _is_safe(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("write an http or https address, with no user name in it")
        if parts.scheme == "http" and not is_nearby(url) and os.environ.get(key_variable(url)):
            raise ValueError(f"use https, or the key in {key_variable(url)} would travel unencrypted")
        return url


class SettingsFile(Frozen):
    model_config = ConfigDict(extra="allow")  # The rest are options.

    endpoints: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]+$")], EndpointSettings] = {}
    prices: dict[str, Price] = {}

    @field_validator("prices")
    @classmethod
    def _name_no_effort(cls, prices: dict[str, Price]) -> dict[str, Price]:
        if name := next((name for name in prices if name.rpartition("@")[2] in EFFORTS), None):
            raise ValueError(f"a price holds at every effort, so write {name.rpartition('@')[0]!r}")
        return prices

    @field_validator("endpoints")
    @classmethod
    def _shadow_nothing(cls, endpoints: dict[str, EndpointSettings]) -> dict[str, EndpointSettings]:
        if taken := sorted(endpoints.keys() & VENDORS.keys()):
            raise ValueError(f"{taken[0]!r} is a built-in provider, so give the endpoint another name")
        return endpoints


@dataclass(frozen=True)
class Settings(Generic[Options]):
    """All that a command was told."""

    options: Options
    catalog: Catalog
    as_given: list[str]
    """The paths, as they were spelt."""

    @property
    def locale(self) -> Locale:
        return get_locale(self.options.lang)

    def model(self, name: str) -> Model:
        try:
            return self.catalog.find(name)
        except LookupError as error:
            raise InputError(Problem(str(error))) from error


def settle(kind: type[Options], given: Mapping[str, object], paths: list[str]) -> Settings[Options]:
    """Options from the nearest settings file, and over them those that were given."""
    path = _nearest(list(map(Path, paths)))
    file = _read(path) if path else SettingsFile()
    stored = {name.replace("-", "_"): value for name, value in (file.model_extra or {}).items()}
    if problems := list(_forbidden(stored, path)):
        raise InputError(*problems)
    flags: dict[str, Flag | None] = {field.name: field.metadata.get("flag") for field in fields(kind)}
    if unknown := sorted(given.keys() - flags.keys()):
        raise TypeError(f"unexpected option {unknown[0]!r}{_suggestion(unknown[0], flags)}")
    values = {name: value for name, value in stored.items() if (flag := flags.get(name)) and flag.in_settings}
    values |= given

    def valid(name: str, annotation: Any) -> object:
        if not (flag := flags[name]):
            return values[name]
        try:
            # As text, so that `runs = true` is refused rather than read as 1.
            value = str(values[name]) if isinstance(values[name], bool) and flag.metavar else values[name]
            return TypeAdapter(annotation).validate_python(value)
        except ValidationError as error:
            expected = f"It takes {flag.metavar or 'true or false'}: {error.errors()[0]['msg'].lower()}."
            where, file = (flag_name(name), None) if name in given else (name, path)
            raise InputError(Problem(f"{values[name]!r} will not do.", expected, file, where)) from error

    options = kind(**{f.name: valid(f.name, f.type) for f in fields(kind) if f.name in values})  # type: ignore[arg-type]
    get_locale(options.lang)
    vendors = {
        name: compatible(e.base_url, max_concurrency=e.concurrency) for name, e in file.endpoints.items()
    }
    vendors |= {name: Vendor(provider) for name, provider in options.providers.items()}
    return Settings(options, Catalog(vendors, file.prices), paths)


def _nearest(paths: Sequence[Path]) -> Path | None:
    def above(path: Path) -> Path | None:
        files = (folder / FILE_NAME for folder in (path, *path.parents))
        return next((file for file in files if file.is_file()), None)

    found = sorted({file for path in paths if (file := above(Path(os.path.abspath(path))))})  # noqa: PTH100
    if len(found) > 1:
        raise InputError(Problem(f"Both {found[0]} and {found[1]} apply.", "Run these paths one at a time."))
    return found[0] if found else None


def _read(path: Path) -> SettingsFile:
    text = require_text(read_bytes(path, MAX_BYTES), path)
    try:
        return SettingsFile.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(Problem(f"It is not TOML: {error}.", "Mend the syntax there.", path)) from error
    except ValidationError as error:
        problems = []
        for fault in error.errors():
            place = ".".join(map(str, fault["loc"]))
            mend = "See docs/providers.md."
            if place.startswith("endpoints") and "key" in str(fault["loc"][-1]):
                mend = "Remove it. The key for api.example.com is read from SKILLBENCH_KEY_API_EXAMPLE_COM."
            problems.append(Problem(fault["msg"].removeprefix("Value error, ") + ".", mend, path, place))
        raise InputError(*problems) from error


def _forbidden(stored: Mapping[str, object], path: Path | None) -> Iterable[Problem]:
    kinds = [
        kind for kind in vars(declared).values() if isinstance(kind, type) and issubclass(kind, CallOptions)
    ]
    declarations = [(f.name, f.metadata["flag"]) for kind in kinds for f in fields(kind) if f.metadata]
    flags = dict(
        sorted(declarations, key=lambda each: each[1].in_settings)
    )  # Allowed if any command allows it.
    for name, value in stored.items():
        if name not in flags:
            known = [*flags, *SettingsFile.model_fields]
            yield Problem(
                f"There is no such setting{_suggestion(name, known)}.",
                "Options go at the top, before any [table].",
                path,
                name,
            )
        elif not flags[name].in_settings:
            yield Problem("A settings file cannot set this.", f"Pass {flag_name(name)} instead.", path, name)
        elif "litellm/" in str(value):
            # Some litellm ids carry an address, to which litellm would send the user's key.
            yield Problem(
                "A settings file cannot choose a litellm model.",
                f"Pass {flag_name(name)} instead.",
                path,
                name,
            )


def _suggestion(name: str, known: Iterable[str]) -> str:
    return "".join(f" (did you mean {match!r}?)" for match in difflib.get_close_matches(name, list(known), 1))
