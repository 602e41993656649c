"""The analyst's observations, in words."""

from collections.abc import Iterator, Sequence

from skillbench.locales import Locale
from skillbench.reports.blocks import Bullets, Section
from skillbench.reports.report import ReportEntry
from skillbench.stats.observations import observe

EXAMPLES = 3


def observations(entry: ReportEntry, locale: Locale) -> Section:
    remarks = Bullets(list(_remarks(entry, locale)))
    return Section(locale("observations.title"), [remarks or locale("report.none")])


def _remarks(entry: ReportEntry, locale: Locale) -> Iterator[str]:
    found = observe(entry.results, entry.benchmark)
    kinds = {"regressed": found.regressed, "never_pass": found.never_pass, "always_pass": found.always_pass}
    for kind, assertions in kinds.items():
        if assertions:
            examples = _some([f"“{assertion.text}”" for assertion in assertions], locale)
            yield locale(
                f"observations.{kind}", count=len(assertions), total=found.assertions, examples=examples
            )
    if found.unstable:
        swings = [
            locale(
                "observations.swing",
                case=swing.case,
                arm=locale.arm(swing.arm),
                low=locale.percent(swing.low),
                high=locale.percent(swing.high),
            )
            for swing in found.unstable
        ]
        yield locale("observations.unstable", examples=_some(swings, locale))
    if case := found.dominant_case:
        yield locale("observations.dominant_case", case=case.eval_name, lift=locale.points(case.lift))
    if found.overheads and (lift := entry.benchmark.lift.estimate) is not None:
        overheads = ", ".join(
            locale(f"observations.{name}", ratio=locale.number(ratio))
            for name, ratio in found.overheads.items()
        )
        yield locale("observations.trade_off", lift=locale.points(lift), overheads=overheads)


def _some(examples: Sequence[str], locale: Locale) -> str:
    rest = len(examples) - EXAMPLES
    return "; ".join([*examples[:EXAMPLES], *([locale("observations.more", count=rest)] if rest > 0 else [])])
