"""The formats in which people write evals. A new format is one file here, and one line in `FORMATS`."""

from skillbench.loading.formats.base import EvalFormat, Source
from skillbench.loading.formats.dotnet import DotnetFormat
from skillbench.loading.formats.native import NativeFormat
from skillbench.loading.formats.plugin_eval import PluginEvalFormat
from skillbench.loading.formats.promptfoo import PromptfooFormat
from skillbench.loading.formats.skill_up import SkillUpFormat
from skillbench.loading.formats.spreadsheet import SpreadsheetFormat
from skillbench.loading.formats.tessl import TesslFormat
from skillbench.loading.formats.vally import VallyFormat
from skillbench.loading.formats.waza import WazaFormat

FORMATS: list[EvalFormat] = [
    NativeFormat(),
    PluginEvalFormat(),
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
    return next((each for each in FORMATS if each.recognises(source)), FORMATS[0])
