"""The formats in which people write evals. A new format is one file here, and one line in `FORMATS`."""

from skillbench.loading.formats.base import EvalFormat, Source
from skillbench.loading.formats.native import NativeFormat

FORMATS: list[EvalFormat] = [
    NativeFormat(),
]


def format_of(source: Source) -> EvalFormat:
    """Return the first format that recognises a source, or else our own, which will say what is wrong."""
    return next((each for each in FORMATS if each.recognises(source)), FORMATS[0])
