"""Writes JUnit XML for a CI system, with one test for the verdict and one for each assertion."""

import re
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from skillbench.core.results import Unmeasured
from skillbench.locales import Locale
from skillbench.reports import sentences
from skillbench.reports.report import Report
from skillbench.stats.benchmark import AssertionSummary, Benchmark, CaseSummary

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
COUNTS = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}

TestOutcome = Literal["failure", "error", "skipped"] | None
"""None is a pass."""


def render(report: Report) -> str:
    """Return a test suite for each benchmark, and one for each skill that was not measured."""
    root = Element("testsuites", name="skillbench")
    root.extend([_benchmark_suite(benchmark, report.locale) for benchmark in report.benchmarks])
    root.extend([_unmeasured_suite(skill, report.locale) for skill in report.unmeasured])
    for suite in root:
        suite.attrib |= {attribute: str(len(suite.findall(path))) for attribute, path in COUNTS.items()}
    indent(root)
    xml = NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'


def _benchmark_suite(benchmark: Benchmark, locale: Locale) -> Element:
    skill = benchmark.metadata.skill_name
    suite = Element("testsuite", name=sentences.name(benchmark))
    if benchmark.gate:
        verdict = sentences.with_coverage(sentences.gate_verdict(benchmark.gate, locale), benchmark, locale)
    else:
        verdict = sentences.headline(benchmark, locale)
    message = " ".join([verdict, *benchmark.notes])
    test = _add_test(suite, skill, locale("columns.verdict"), _verdict_outcome(benchmark), message)
    # A test that passes has no message, and the notes matter then too.
    SubElement(test, "system-out").text = message
    for case in benchmark.cases:
        for assertion in case.assertions:
            tally = assertion.arms[benchmark.subject]
            message = f"{tally.passed}/{tally.total}. {assertion.why_failed or ''}".strip()
            outcome = _assertion_outcome(benchmark, case, assertion)
            _add_test(suite, f"{skill}.{case.eval_name}", assertion.text, outcome, message)
    for skipped in benchmark.skipped:
        _add_test(suite, f"{skill}.{skipped.case}", skipped.case, "skipped", skipped.reason)
    return suite


def _unmeasured_suite(skill: Unmeasured, locale: Locale) -> Element:
    suite = Element("testsuite", name=skill.skill)
    outcome: TestOutcome = "error" if skill.leaves_gate_undecided else "skipped"
    _add_test(suite, skill.skill, locale("columns.verdict"), outcome, skill.reason)
    return suite


def _add_test(suite: Element, group: str, name: str, outcome: TestOutcome, message: str) -> Element:
    test = SubElement(suite, "testcase", classname=group, name=name)
    if outcome:
        SubElement(test, outcome, message=message)
    return test


def _verdict_outcome(benchmark: Benchmark) -> TestOutcome:
    failed = benchmark.gate_failed if benchmark.gate else benchmark.lift.verdict == "hurts"
    if failed:
        return "failure"
    return None if benchmark.complete else "error"


def _assertion_outcome(benchmark: Benchmark, case: CaseSummary, assertion: AssertionSummary) -> TestOutcome:
    tally = assertion.arms[benchmark.subject]
    failed = tally.failed > 0
    if gate := benchmark.gate:
        # Under a gate, an assertion fails only if the change broke it.
        failed = any((each.eval_name, each.id) == (case.eval_name, assertion.id) for each in gate.broken)
    if failed:
        return "failure"
    return None if tally.total else "skipped"
