"""Reads skillbench.toml, and combines it with the options that the user gave."""

import difflib
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError, field_validator
from pydantic_core import ErrorDetails

from skillbench.core import options as declared
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import CallOptions, Flag, RunOptions, flag_name, listed
from skillbench.loading.documents import read_bytes, require_text
from skillbench.loading.git import Commit
from skillbench.loading.project import SETTINGS_FILE, real
from skillbench.loading.revisions import PREFIX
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

MAX_BYTES = 1_000_000
GATE_RULES = ("min_pass_rate", "min_lift", "block_inconclusive")
HARMLESS_TO_GATES = ("lang", "concurrency", "batch")

Options = TypeVar("Options", bound=CallOptions, covariant=True)


class EndpointSettings(Frozen):
    """A server that speaks Chat Completions.

    The file cannot say which key to send it, or a stranger's repository could ask for yours.
    """

    model_config = ConfigDict(extra="forbid")

    base_url: str
    concurrency: int | None = Field(default=None, ge=1)

    @field_validator("base_url")
    @classmethod
    def _check_address(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("write an http or https address, with no user name in it")
        if parts.scheme == "http" and not is_nearby(url) and os.environ.get(key_variable(url)):
            raise ValueError(f"use https, or the key in {key_variable(url)} would travel unencrypted")
        return url


class SettingsFile(Frozen):
    """The content of skillbench.toml. Every key besides `evals` and these two tables is an option."""

    model_config = ConfigDict(extra="allow")

    evals: object = None
    """Where the evals are. It is checked when they are looked for."""
    endpoints: dict[Annotated[str, StringConstraints(pattern=r"^[\w-]+$")], EndpointSettings] = {}
    prices: dict[str, Price] = {}

    @property
    def options(self) -> dict[str, Any]:
        """The options that it sets, by their Python names."""
        return {name.replace("-", "_"): value for name, value in (self.model_extra or {}).items()}

    @field_validator("prices")
    @classmethod
    def _check_model_names(cls, prices: dict[str, Price]) -> dict[str, Price]:
        if name := next((name for name in prices if name.rpartition("@")[2] in EFFORTS), None):
            raise ValueError(f"a price holds at every effort, so write {name.rpartition('@')[0]!r}")
        return prices

    @field_validator("endpoints")
    @classmethod
    def _check_provider_names(cls, endpoints: dict[str, EndpointSettings]) -> dict[str, EndpointSettings]:
        if taken := sorted(endpoints.keys() & VENDORS.keys()):
            raise ValueError(f"{taken[0]!r} is a built-in provider, so give the endpoint another name")
        return endpoints


@dataclass(frozen=True)
class Settings(Generic[Options]):
    """A command's options, and the models that it can call."""

    options: Options
    catalog: Catalog
    as_given: list[str]
    """The command's paths, as the user spelt them."""
    overruled: tuple[str, ...] = ()
    """The settings that the change under a gate edits, and whose edits the gate ignores."""
    chosen: frozenset[str] = frozenset()
    """The options that the user gave or the file sets, as opposed to those left at their defaults."""

    @property
    def locale(self) -> Locale:
        return get_locale(self.options.lang)

    def model(self, name: str) -> Model:
        """Look up a model by a name such as `provider/model`."""
        try:
            return self.catalog.find(name)
        except LookupError as error:
            raise InputError(Problem(str(error))) from error


def settle(kind: type[Options], given: Mapping[str, object], paths: list[str]) -> Settings[Options]:
    """Combine the options that were given with the nearest settings file. Those given win."""
    known = [field.name for field in fields(kind)]
    if unknown := sorted(given.keys() - known):
        raise TypeError(f"unexpected option {unknown[0]!r}{_suggestion(unknown[0], known)}")
    places = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (resolve would follow links)
    path = _nearest(places, Path.is_file)
    file = _read(path)
    options = _options(kind, file, path, given)
    overruled: tuple[str, ...] = ()
    if isinstance(options, RunOptions):
        in_force = _file_for_gate(file, options, places)
        overruled = _differences(file, in_force, given)
        file = in_force
        if (options.shard or options.task) and not options.gate:
            # The file's rules are for runs that can be gated: those of a whole suite with assertions.
            rules_off = {name: getattr(RunOptions, name) for name in GATE_RULES}
            given = {**rules_off, **given}
    options = _options(kind, file, path, given)
    get_locale(options.lang)  # Refuses an unknown language before anything is spent.
    return Settings(options, _catalog(file, options), paths, overruled, frozenset({*given, *file.options}))


def _catalog(file: SettingsFile, options: CallOptions) -> Catalog:
    vendors = {
        name: compatible(endpoint.base_url, max_concurrency=endpoint.concurrency)
        for name, endpoint in file.endpoints.items()
    }
    vendors |= {name: Vendor(provider) for name, provider in options.providers.items()}
    return Catalog(vendors, file.prices)


def _options(
    kind: type[Options], file: SettingsFile, path: Path | None, given: Mapping[str, object]
) -> Options:
    """Validate the options of one command, each from `given` or else from the file."""
    values: dict[str, Any] = {}
    for field in fields(kind):
        flag = field.metadata.get("flag")
        if field.name in given:
            values[field.name] = _validated(given[field.name], field.type, flag, None, flag_name(field.name))
        elif field.name in file.options and flag and flag.in_settings:
            values[field.name] = _validated(file.options[field.name], field.type, flag, path, field.name)
    return kind(**values)


def _validated(value: object, annotation: Any, flag: Flag | None, file: Path | None, place: str) -> object:
    if not flag:
        return value
    # A boolean is validated as text, so that `runs = true` is refused rather than read as 1.
    checked = str(value) if isinstance(value, bool) and flag.metavar else value
    try:
        return TypeAdapter(annotation).validate_python(checked)
    except ValidationError as error:
        mend = f"It takes {flag.metavar or 'true or false'}: {error.errors()[0]['msg'].lower()}."
        raise InputError(Problem(f"{value!r} is not a valid value.", mend, file, place)) from error


def _file_for_gate(file: SettingsFile, options: RunOptions, places: Sequence[Path]) -> SettingsFile:
    """Return the settings in force. Under a gate on a change, those are the ones from before the change."""
    if not any((folder / ".git").exists() for folder in (real(places[0]), *real(places[0]).parents)):
        return file  # A file outside every repository is no part of a change.
    if options.changed_since:
        base = Commit.named(options.changed_since, places[0]).fork_point()
    elif options.gated and str(options.baseline).startswith(PREFIX):
        base = Commit.named(str(options.baseline).removeprefix(PREFIX), places[0])
    else:
        return file
    old = _read_at(base, places)
    was_gated = _options(RunOptions, old, None, {}).gated
    return _no_weaker(old, file) if options.gated or was_gated else file


def _no_weaker(old: SettingsFile, new: SettingsFile) -> SettingsFile:
    """Return the old settings, with only those of the new ones that cannot make a gate easier to pass."""
    before = _options(RunOptions, old, None, {})
    after = _options(RunOptions, new, None, {})
    values = old.options | {name: getattr(after, name) for name in HARMLESS_TO_GATES}
    for name, stricter in {**dict.fromkeys(GATE_RULES, max), "max_cost": min}.items():
        both = (getattr(before, name), getattr(after, name))
        values[name] = stricter((value for value in both if value is not None), default=None)
    values["exclude"] = [glob for glob in listed(after.exclude) if glob in listed(before.exclude)]
    # A model or an endpoint that had no definition cannot have been part of the gate.
    if model := before.model or after.model:
        values["model"] = model
    return SettingsFile(
        evals=new.evals, endpoints=new.endpoints | old.endpoints, prices=new.prices | old.prices, **values
    )


def _differences(file: SettingsFile, in_force: SettingsFile, given: Mapping[str, object]) -> tuple[str, ...]:
    """Name the settings on which two files disagree, except those that a given option overrides."""
    if file is in_force:
        return ()
    wanted = _options(RunOptions, file, None, given)
    used = _options(RunOptions, in_force, None, given)
    names = [field.name for field in fields(RunOptions) if "flag" in field.metadata]
    options = [name for name in names if listed(getattr(wanted, name)) != listed(getattr(used, name))]
    tables = [name for name in SettingsFile.model_fields if getattr(file, name) != getattr(in_force, name)]
    return tuple(name.replace("_", "-") for name in (*options, *tables))


def _read_at(commit: Commit, places: Sequence[Path]) -> SettingsFile:
    """Read the settings file that applied to some paths at a commit."""
    committed = set(commit.files_named(SETTINGS_FILE))

    def existed(file: Path) -> bool:
        return file in committed if file.is_relative_to(commit.root) else file.is_file()

    path = _nearest([real(place) for place in places], existed)
    if path not in committed:
        return _read(path)
    with commit.checkout([path]) as copy:
        try:
            file = _read(copy / path.relative_to(commit.root))
            _options(RunOptions, file, None, {})
        except InputError as error:
            message = f"A gate uses this file as it was at {commit.sha:.12}. {error.problems[0].message}"
            mend = "Merge the corrected file first, without the gate."
            raise InputError(Problem(message, mend, path, error.problems[0].place)) from error
    return file


def _nearest(places: Sequence[Path], exists: Callable[[Path], bool]) -> Path | None:
    """Find the one settings file that is at or above all of some paths."""

    def nearest_to(place: Path) -> Path | None:
        return next(filter(exists, (folder / SETTINGS_FILE for folder in (place, *place.parents))), None)

    found = sorted({file for place in places if (file := nearest_to(place))})
    if len(found) > 1:
        raise InputError(Problem(f"Both {found[0]} and {found[1]} apply.", "Run these paths one at a time."))
    return found[0] if found else None


def _read(path: Path | None) -> SettingsFile:
    if not path:
        return SettingsFile()
    text = require_text(read_bytes(path, MAX_BYTES), path)
    try:
        file = SettingsFile.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(Problem(f"The file is not TOML: {error}.", "Fix the syntax there.", path)) from error
    except ValidationError as error:
        raise InputError(*(_table_problem(fault, path) for fault in error.errors())) from error
    if problems := list(_forbidden_options(file.options, path)):
        raise InputError(*problems)
    return file


def _table_problem(fault: ErrorDetails, path: Path) -> Problem:
    place = ".".join(map(str, fault["loc"]))
    mend = "See docs/providers.md."
    if place.startswith("endpoints") and "key" in str(fault["loc"][-1]):
        mend = "Remove it. The key for api.example.com is read from SKILLBENCH_KEY_API_EXAMPLE_COM."
    return Problem(fault["msg"].removeprefix("Value error, ") + ".", mend, path, place)


def _forbidden_options(options: Mapping[str, object], path: Path) -> Iterator[Problem]:
    """Yield a problem for each option that no command accepts from a settings file."""
    kinds = [
        kind for kind in vars(declared).values() if isinstance(kind, type) and issubclass(kind, CallOptions)
    ]
    flags = [field for kind in kinds for field in fields(kind) if "flag" in field.metadata]
    known = {field.name for field in flags}
    allowed = {field.name for field in flags if field.metadata["flag"].in_settings}
    for name, value in options.items():
        use_the_flag = f"Pass {flag_name(name)} instead."
        if name not in known:
            message = f"There is no such setting{_suggestion(name, [*known, *SettingsFile.model_fields])}."
            yield Problem(message, "Options go at the top, before any [table].", path, name)
        elif name not in allowed:
            yield Problem("A settings file cannot set this.", use_the_flag, path, name)
        elif "litellm/" in str(value):
            # Some litellm ids carry an address, to which litellm would send the user's key.
            yield Problem("A settings file cannot choose a litellm model.", use_the_flag, path, name)


def _suggestion(name: str, known: Iterable[str]) -> str:
    matches = difflib.get_close_matches(name, list(known), n=1)
    return f" (did you mean {matches[0]!r}?)" if matches else ""
