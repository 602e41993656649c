"""The section of a report that tells what the gate decided."""

from skillbench.core.gate import Gate
from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.blocks import Block, Section, Strong, Table, Tone

GATE_TONES: dict[str, Tone] = {"passed": "good", "failed": "bad", "undecided": "open"}


def gate_section(gate: Gate, locale: Locale) -> Section:
    blocks: list[Block] = [Strong(sentences.gate_verdict(gate, locale), GATE_TONES[gate.status])]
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
