"""`init`: have a model draft what a skill's evals lack."""

from pathlib import Path

from skillbench.advisers.drafts import draft_assertions, draft_evals, draft_queries
from skillbench.commands.calling import blocking, only, taking
from skillbench.commands.stored import needing_a_reply
from skillbench.core.arm import Arm
from skillbench.core.encoding import as_json
from skillbench.core.errors import InputError, Problem
from skillbench.core.options import InitOptions, listed
from skillbench.loading.editing.assertions import add_assertions
from skillbench.loading.settings import Settings
from skillbench.loading.skills import read_skill
from skillbench.loading.suites import find_evals, find_trigger_files, read_suite
from skillbench.locales import Locale
from skillbench.pipeline.publishing import CommandResult
from skillbench.pipeline.session import Session
from skillbench.reports.blocks import Bullets, Section
from skillbench.workspace.files import write
from skillbench.workspace.iterations import Workspace
from skillbench.workspace.paths import workspace_beside
from skillbench_providers.types import JsonObject


class Drafts(CommandResult):
    written: tuple[Path, ...]
    proposed_assertions: dict[str, list[str]]


@taking(InitOptions)
async def ainit(paths: list[Path], settings: Settings[InitOptions]) -> Drafts:
    """Write evals and a trigger set where there are none, and propose assertions for cases that have none."""
    options, path = settings.options, only(paths)
    skill = read_skill(path)
    suite = read_suite(skill) if find_evals(skill.folder) else None
    bare = [case for case in suite.cases if all(a.implied for a in case.assertions)] if suite else []
    has_queries = bool(find_trigger_files(skill.folder) or (suite and suite.queries))
    if suite and has_queries and not bare:
        raise InputError(
            Problem(
                "It has evals, assertions and trigger queries already.", "There is nothing to draft.", path
            )
        )
    model, text = (
        settings.model(listed(options.model or options.grader)[0]),
        Arm("skill", skill).system_prompt(),
    )
    files: dict[str, JsonObject] = {}
    async with Session(options, graders=[model]) as session:
        await session.check(model)
        # The journal makes --apply write just what was shown without it.
        tab = session.errand_in(Workspace(options.workspace or workspace_beside(path))).tab(model, "propose")
        with needing_a_reply():
            files |= {} if suite else {"evals.json": await draft_evals(text, tab)}
            files |= {} if has_queries else {"trigger-evals.json": await draft_queries(text, tab)}
            proposed = await draft_assertions(text, bare, tab) if bare else {}
    mark = {"skill_name": skill.name, "notes": f"A draft, written by {model.name}. Review it before use."}
    written = [_create(skill.folder / "evals" / name, mark | content) for name, content in files.items()]
    if suite and proposed and options.apply:
        write(*add_assertions(skill, suite, proposed))
        written.append(suite.path)
    sections = _sections(model.name, written, proposed, settings.locale, applied=options.apply)
    return Drafts(
        written=tuple(written),
        proposed_assertions=proposed,
        spend=session.board.spend,
        locale=settings.locale,
        sections=sections,
    )


init = blocking(ainit)


def _sections(
    model: str, written: list[Path], proposed: dict[str, list[str]], locale: Locale, *, applied: bool
) -> list[Section]:
    files = Bullets([locale("drafts.wrote", file=file) for file in written])
    next_step = locale("drafts.apply") if proposed and not applied else ""
    return [
        *(
            Section(locale("drafts.proposed", case=case), [Bullets(texts)])
            for case, texts in proposed.items()
        ),
        Section(locale("drafts.title", model=model), [files, locale("drafts.review"), next_step]),
    ]


def _create(file: Path, content: JsonObject) -> Path:
    file.parent.mkdir(exist_ok=True)
    with file.open("xb") as new:  # Never over a file that exists.
        new.write(as_json(content) + b"\n")
    return file
