"""Says when, and at which commit, results were measured."""

from collections.abc import Sequence

from skillbench.locales import UNKNOWN, Locale
from skillbench.stats.benchmark import Benchmark, Stamp

SHORT_COMMIT_LENGTH = 7


def provenance(benchmarks: Sequence[Benchmark], locale: Locale) -> str:
    """Say when some benchmarks were measured, and at which commits."""
    stamps = [Stamp.of(benchmark.metadata) for benchmark in benchmarks]
    dates = sorted({_date(each) for each in stamps} - {""})
    commits = dict.fromkeys(filter(None, (commit(each, locale) for each in stamps)))
    parts = []
    if dates:
        parts.append(locale("report.date", date=" – ".join(dict.fromkeys([dates[0], dates[-1]]))))
    if commits:
        parts.append(locale("report.commit", commit="; ".join(commits)))
    return " ".join(parts)


def _date(stamp: Stamp) -> str:
    """Return the day on which an iteration began, as in 2026-03-01."""
    return (stamp.timestamp or "").partition("T")[0]


def commit(stamp: Stamp, locale: Locale) -> str:
    """Return the start of an iteration's commit, and say if the working tree differed from it."""
    if not stamp.commit:
        return ""
    short = stamp.commit[:SHORT_COMMIT_LENGTH]
    return locale("report.dirty", commit=short) if stamp.dirty else short


def iteration(stamp: Stamp, locale: Locale) -> str:
    """Name an iteration by its number, its date and its commit."""
    number = locale("report.iteration", iteration=UNKNOWN if stamp.iteration is None else stamp.iteration)
    facts = ", ".join(filter(None, [_date(stamp), commit(stamp, locale)]))
    return f"{number} ({facts})" if facts else number
