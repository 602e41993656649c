"""`init`: have a model draft what a skill's evals lack."""

from pathlib import Path

from skillbench.commands.api import blocking, command, single_path
from skillbench.commands.init.drafts import draft_assertions, draft_evals, draft_queries
from skillbench.commands.init.mocks import draft_mocks, folder_for_mocks, tools_without_mocks
from skillbench.commands.stored import needing_a_reply
from skillbench.core.arm import Arm
from skillbench.core.case import Case
from skillbench.core.encoding import as_json
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import InitOptions, listed
from skillbench.loading.editing.assertions import add_assertions, require_one_file
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_evals, find_trigger_files, read_suite
from skillbench.locales import Locale
from skillbench.reports.blocks import Bullets, Section
from skillbench.runtime.access import check_model
from skillbench.runtime.context import RunContext
from skillbench.runtime.outcome import CommandResult
from skillbench.workspace.files import write
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.catalog import Model
from skillbench_providers.types import JsonObject


class Drafts(CommandResult):
    """What `init` returns."""

    written: tuple[Path, ...]
    proposed_assertions: dict[str, list[str]]


@command(InitOptions)
async def ainit(paths: list[Path], context: RunContext[InitOptions]) -> Drafts:
    """Draft the evals, trigger queries and mocks that a skill lacks, and assertions for cases with none."""
    options = context.options
    path = single_path(paths)
    skill = read_skill(path)
    suite = read_suite(skill) if find_evals(skill.folder) else None
    bare = [case for case in suite.cases if _lists_no_checks(case)] if suite else []
    has_queries = bool(find_trigger_files(skill.folder) or (suite and suite.queries))
    unmocked = tools_without_mocks(skill, suite)
    if suite and has_queries and not bare and not unmocked:
        message = "It has evals, assertions and trigger queries already."
        raise InputError(Problem(message, "There is nothing to draft.", path))
    if suite and bare and options.apply:
        require_one_file(suite)

    model = _drafting_model(context)
    context.graders.add(model)
    await check_model(model, context)
    workspace = Workspace(options.workspace or workspace_beside(path))
    workspace.create()  # Its journal makes --apply write just what was shown without it.
    client = context.advice_client(model, "propose", workspace)
    text = Arm("skill", skill).system_prompt()
    files: dict[str, JsonObject] = {}
    with needing_a_reply():
        if not suite:
            files["evals.json"] = await draft_evals(text, client)
        if not has_queries:
            files["trigger-evals.json"] = await draft_queries(text, client)
        proposed = await draft_assertions(text, bare, client) if bare else {}
        mocks = await draft_mocks(text, unmocked, client) if unmocked else {}

    # An edit may be refused, and then nothing should have been written.
    edit = add_assertions(skill, suite, proposed) if suite and proposed and options.apply else None
    header = {"skill_name": skill.name, "notes": f"A draft, written by {model.name}. Review it before use."}
    written = [
        _create(skill.folder / "evals" / name, as_json(header | content)) for name, content in files.items()
    ]
    written += [_create(folder_for_mocks(skill, suite) / name, content) for name, content in mocks.items()]
    if suite and edit:
        write(*edit)
        written.append(suite.path)
    return Drafts(
        written=tuple(written),
        proposed_assertions=proposed,
        spend=context.spend,
        locale=context.locale,
        sections=_sections(model.name, written, proposed, context.locale, applied=options.apply),
    )


init = blocking(ainit)


def _lists_no_checks(case: Case) -> bool:
    """Return whether a case's author wrote no checks for it, not even any that cannot be run here."""
    return not case.unchecked and all(each.implied for each in case.assertions)


def _drafting_model(context: RunContext[InitOptions]) -> Model:
    name, *others = dict.fromkeys(listed(context.options.model or context.options.grader))
    if others:
        raise InputError(Problem("This command takes one model.", f"Name it, as in: --model {name}"))
    return context.model(name)


def _create(file: Path, content: bytes) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as new:  # This fails rather than write over a file that exists.
        new.write(content + b"\n")
    return file


def _sections(
    model: str, written: list[Path], proposed: dict[str, list[str]], locale: Locale, *, applied: bool
) -> list[Section]:
    files = Bullets([locale("drafts.wrote", file=file) for file in written])
    next_step = locale("drafts.apply") if proposed and not applied else ""
    sections = []
    for case, texts in proposed.items():
        sections.append(Section(locale("drafts.proposed", case=case), [Bullets(texts)]))
    return [
        *sections,
        Section(locale("drafts.title", model=model), [files, locale("drafts.review"), next_step]),
    ]
