"""JUnit XML, for a CI system's test page: a test for the verdict, and one for each assertion."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.report import Report
from skillbench.stats.benchmark import Benchmark

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def render(report: Report) -> str:
    root = Element("testsuites", name="skillbench")
    root.extend(_suite(benchmark, report.locale) for benchmark in report.benchmarks)
    indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
        + "\n"
    )


def _suite(benchmark: Benchmark, locale: Locale) -> Element:
    name = benchmark.metadata.skill_name
    suite = Element("testsuite", name=sentences.name(benchmark))

    def test(group: str, title: str, outcome: str | None, message: str) -> None:
        element = SubElement(suite, "testcase", classname=group, name=title)
        if outcome:
            SubElement(element, outcome, message=message)

    # Under a gate, a test fails only where the gate does.
    gate = benchmark.gate
    failed = gate.status == "failed" if gate else benchmark.lift.verdict == "hurts"
    broken = {(each.eval_name, each.id) for each in gate.broken} if gate else None
    verdict = sentences.gate_verdict(gate, locale) if gate else sentences.headline(benchmark, locale)
    outcome = "failure" if failed else None if benchmark.complete else "error"
    test(name, locale("columns.verdict"), outcome, " ".join([verdict, *benchmark.notes]))
    for case in benchmark.cases:
        for assertion in case.assertions:
            tally = assertion.arms[benchmark.subject]
            fails = tally.failed if broken is None else (case.eval_name, assertion.id) in broken
            message = f"{tally.passed}/{tally.total}. {assertion.why_failed or ''}".strip()
            test(
                f"{name}.{case.eval_name}",
                assertion.text,
                "failure" if fails else None if tally.total else "skipped",
                message,
            )
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {attribute: str(len(suite.findall(path))) for attribute, path in counts.items()}
    return suite
