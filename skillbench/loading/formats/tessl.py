"""Tessl's format: a folder for each scenario, with a task and a weighted checklist."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.draft import Draft, TranslatedFormat
from skillbench.loading.formats.node import Node, read_text
from skillbench.loading.formats.scripts import commands_to_run
from skillbench.loading.listings import paths_named
from skillbench.loading.project import EVALS_FOLDERS

MANIFESTS = ("tile.json", ".tessl-plugin/plugin.json")
NOT_FOR_THE_MODEL = re.compile(r"task\.md|criteria\.json|capability\.txt|scenario\.json|SKILL\.md")


class TesslFormat(TranslatedFormat):
    """`evals/<scenario>/task.md` and `criteria.json`."""

    def find(self, folder: Path) -> list[Path]:
        return [path for path in paths_named(folder, ["."], EVALS_FOLDERS) if self.recognises(Source(path))]

    def recognises(self, source: Source) -> bool:
        return bool(_scenarios(source.path))

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        _warn_of_rules(source, findings)
        for folder in _scenarios(source.path):
            draft = Draft(findings.at(folder.name), id=folder.name, name=folder.name)
            with draft.findings.collecting():
                scenario = source.follow(folder.name)
                draft.prompt = read_text(scenario.follow("task.md"))
                _read_world(draft, scenario)
                _read_criteria(draft, Node.from_file(scenario.follow("criteria.json"), findings))
                yield draft


def _scenarios(folder: Path) -> list[Path]:
    return sorted(
        path.parent for path in folder.glob("*/criteria.json") if (path.parent / "task.md").is_file()
    )


def _warn_of_rules(source: Source, findings: Findings) -> None:
    """Say that a tile's rules, which Tessl gives an agent together with its skills, are not measured."""
    for manifest in filter(Path.is_file, (source.path.parent / name for name in MANIFESTS)):
        with suppress(InputError, OSError):
            fields = Node.from_file(Source(manifest), findings)
            if fields.get("rules") or fields.get("steering"):
                mend = "Only skills are measured. Link the rules that a skill needs from its SKILL.md."
                findings.warn(f"The rules that {manifest.name} lists reach neither arm.", mend)


def _read_world(draft: Draft, folder: Source) -> None:
    settings = Node({}, draft.findings)
    for path in paths_named(folder.path, ["."], ["scenario.json", "eval.json"])[:1]:
        settings = Node.from_file(folder.follow(path.name), draft.findings)
    by_convention = [name for name in ("inputs", "resources") if (folder.path / name).is_dir()]
    for name in settings.texts("include") or by_convention:
        draft.copy(folder, name, name)
    for name in settings.texts("setup") or [path.name for path in folder.path.glob("setup.sh")]:
        with draft.staging():
            draft.setup += commands_to_run(folder.follow(name).path, NOT_FOR_THE_MODEL)
    draft.refuse(settings, "fixture", "fixtures")
    draft.ignore_unread(settings, "description", "name", "type")


def _read_criteria(draft: Draft, criteria: Node) -> None:
    draft.expected_output = criteria.text("context")
    if not (checklist := criteria.children("checklist")):
        draft.leave_out(criteria.text("type") or "criteria.json", "It has no `checklist`.")
    for item in checklist:
        with draft.translating("checklist item", item):
            item.allow("category")
            text = ": ".join(filter(None, [item.text("name"), item.required("description")]))
            draft.criterion(text, weight=item.number("max_score", 1))
