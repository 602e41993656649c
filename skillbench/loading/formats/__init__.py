"""The formats in which people write evals. A new format is one file here, and one line in `FORMATS`."""

from dataclasses import replace

from skillbench.core.errors import InputError
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import CaseEntry, EvalFormat, Source
from skillbench.loading.formats.case_files import CaseFilesFormat
from skillbench.loading.formats.dotnet import DotnetFormat
from skillbench.loading.formats.native import NativeFormat
from skillbench.loading.formats.plugin_eval import PluginEvalFormat
from skillbench.loading.formats.promptfoo import PromptfooFormat
from skillbench.loading.formats.skill_up import SkillUpFormat
from skillbench.loading.formats.skillgrade import SkillgradeFormat
from skillbench.loading.formats.spreadsheet import SpreadsheetFormat
from skillbench.loading.formats.tessl import TesslFormat
from skillbench.loading.formats.vally import VallyFormat
from skillbench.loading.formats.waza import WazaFormat
from skillbench.loading.reading import once

FORMATS: list[EvalFormat] = [
    NativeFormat(),
    PluginEvalFormat(),
    SkillgradeFormat(),
    WazaFormat(),
    VallyFormat(),
    DotnetFormat(),
    SkillUpFormat(),
    TesslFormat(),
    PromptfooFormat(),
    SpreadsheetFormat(),
]


def format_of(source: Source) -> EvalFormat:
    """Return the first format that recognises a source, or else our own, which will say what is wrong."""
    recognising = (each for each in FORMATS if each.recognises(source))
    return once(("format", source.path), lambda: next(recognising, FORMATS[0]))


CASE_FILES = CaseFilesFormat(format_of)
FORMATS.append(CASE_FILES)


def read_cases(source: Source, findings: Findings) -> list[CaseEntry]:
    """Return the cases of a source. A reading translates them once, however many skills share them."""

    def translate() -> tuple[list[CaseEntry], Findings]:
        own = Findings(source.path)
        try:
            return list(format_of(source).cases(source, own)), own
        except InputError as error:
            raise InputError(*own.errors, *error.problems) from None

    entries, own = once(("cases", source.path), translate)
    findings.errors.extend(own.errors)
    findings.warnings.extend(own.warnings)
    return [
        replace(entry, findings=replace(findings, file=entry.findings.file, place=entry.findings.place))
        for entry in entries
    ]
