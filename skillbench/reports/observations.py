"""The analyst's observations, in words."""

from collections.abc import Iterator, Sequence

from skillbench.analysis.observations import observe
from skillbench.reports.blocks import Bullets, Section
from skillbench.reports.report import Entry
from skillbench.words import Words

EXAMPLES = 3


def observations(entry: Entry, words: Words) -> Section:
    remarks = Bullets(list(_remarks(entry, words)))
    return Section(words("observations.title"), [remarks or words("report.none")])


def _remarks(entry: Entry, words: Words) -> Iterator[str]:
    found = observe(entry.results, entry.benchmark)
    kinds = {"regressed": found.regressed, "never_pass": found.never_pass, "always_pass": found.always_pass}
    for kind, assertions in kinds.items():
        if assertions:
            examples = _some([f"“{assertion.text}”" for assertion in assertions], words)
            yield words(
                f"observations.{kind}", count=len(assertions), total=found.assertions, examples=examples
            )
    if found.unstable:
        swings = [
            words(
                "observations.swing",
                case=swing.case,
                arm=words.arm(swing.arm),
                low=words.percent(swing.low),
                high=words.percent(swing.high),
            )
            for swing in found.unstable
        ]
        yield words("observations.unstable", examples=_some(swings, words))
    if case := found.mainstay:
        yield words("observations.mainstay", case=case.eval_name, lift=words.points(case.lift))
    if found.overheads and (lift := entry.benchmark.lift.estimate) is not None:
        overheads = ", ".join(
            words(f"observations.{name}", ratio=words.number(ratio))
            for name, ratio in found.overheads.items()
        )
        yield words("observations.trade_off", lift=words.points(lift), overheads=overheads)


def _some(examples: Sequence[str], words: Words) -> str:
    rest = len(examples) - EXAMPLES
    return "; ".join([*examples[:EXAMPLES], *([words("observations.more", count=rest)] if rest > 0 else [])])
