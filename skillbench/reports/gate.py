"""The section of a report that tells what the gate decided."""

import math

from skillbench.core.gate import Gate
from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Block, Section, Strong, Table, Tone
from skillbench.stats.gate import DROP_THAT_MATTERS

GATE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "undecided": "open"}


def gate_section(gate: Gate, locale: Locale) -> Section:
    blocks: list[Block] = [Strong(sentences.gate_verdict(gate, locale), GATE_TONES[gate.status])]
    if gate.status == "passed" and gate.ruled_out_drop is not None:
        blocks.append(_evidence(gate, gate.ruled_out_drop, locale))
    if gate.suspected and gate.status == "passed":
        blocks.append(locale("gate.cleared"))
    if gate.confirmed_lift is not None:
        rate = locale.percent(gate.confirmed_pass_rate)
        lift = locale.points(gate.confirmed_lift)
        blocks.append(locale("gate.confirmed", rate=rate, lift=lift, bounds=locale.bounds(gate)))
    header = [locale("columns.case"), locale("gate.broken"), locale("columns.without"), locale("gate.now")]
    rows = [
        [each.eval_name, each.text, locale.percent(each.before), locale.percent(each.now)]
        for each in gate.broken
    ]
    return Section(locale("gate.title"), [*blocks, Table(header, rows, (2, 3))])


def ruled_out(drop: float, locale: Locale) -> str:
    """Say what size of drop a pass rules out. It is rounded up, so as to claim no more than was shown."""
    if drop >= 1:
        return locale("gate.no_drop_ruled_out")
    if points := math.ceil(round(1000 * drop, 3)) / 10:
        return locale("gate.ruled_out", points=locale.number(points, ".1f"))
    return locale("gate.any_drop_ruled_out")


def _evidence(gate: Gate, drop: float, locale: Locale) -> str:
    parts = [
        ruled_out(drop, locale),
        locale("gate.evidence", answers=gate.answers, baseline_answers=gate.baseline_answers),
    ]
    if drop > DROP_THAT_MATTERS:
        parts.append(locale("gate.coarse"))
    return " ".join(parts)
