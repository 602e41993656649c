"""Puts the observations on a benchmark into sentences."""

from collections.abc import Iterator, Sequence

from skillbench.locales import Locale
from skillbench.reports.blocks import Bullets, Section
from skillbench.reports.report import ReportEntry
from skillbench.stats.observations import observe

MAX_EXAMPLES = 3


def observations(entry: ReportEntry, locale: Locale) -> Section:
    """Return the section on what stands out in a benchmark, besides its lift."""
    remarks = Bullets(list(_remarks(entry, locale)))
    return Section(locale("observations.title"), [remarks or locale("report.none")])


def _remarks(entry: ReportEntry, locale: Locale) -> Iterator[str]:
    found = observe(entry.results, entry.benchmark)
    kinds = {"regressed": found.regressed, "never_pass": found.never_pass, "always_pass": found.always_pass}
    for kind, assertions in kinds.items():
        if assertions:
            examples = _first_few([f"“{assertion.text}”" for assertion in assertions], locale)
            yield locale(
                f"observations.{kind}", count=len(assertions), total=found.assertions, examples=examples
            )
    if found.unstable:
        ranges = [
            locale(
                "observations.swing",
                case=unstable.case,
                arm=locale.arm(unstable.arm),
                low=locale.percent(unstable.low),
                high=locale.percent(unstable.high),
            )
            for unstable in found.unstable
        ]
        yield locale("observations.unstable", examples=_first_few(ranges, locale))
    if case := found.dominant_case:
        yield locale("observations.dominant_case", case=case.label, lift=locale.points(case.lift))
    if found.overheads and (lift := entry.benchmark.lift.estimate) is not None:
        overheads = ", ".join(
            locale(f"observations.{name}", ratio=locale.number(ratio))
            for name, ratio in found.overheads.items()
        )
        yield locale("observations.trade_off", lift=locale.points(lift), overheads=overheads)


def _first_few(examples: Sequence[str], locale: Locale) -> str:
    shown = list(examples[:MAX_EXAMPLES])
    if len(examples) > MAX_EXAMPLES:
        shown.append(locale("observations.more", count=len(examples) - MAX_EXAMPLES))
    return "; ".join(shown)
