"""Recognises files that would tell the skill's arm how it is graded, whatever they are called."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from skillbench.core.assertion import Assertion
from skillbench.core.errors import Problem
from skillbench.core.skill import SCRIPT, Skill
from skillbench.loading.documents import as_text
from skillbench.loading.reading import reading
from skillbench.loading.suites import assertions_in, find_evals

# Reports outlive the release that wrote them, so add to these patterns and remove nothing.
REPORT_START = re.compile(
    "|".join(
        [
            r'\s*[{\[](?s:.*)"(skill_hash|billed_usd)": ?["\d]',
            r"skill,model,score,baseline_score,",
            r'<\?xml .*\n<testsuites name="skillbench"',
            r'<!doctype html>(?s:.{,999})dns-prefetch-control" content="off">\n<meta name="referrer"',
            r"\W*(Assertion hygiene|Higiene das asserções)\n",
        ]
    )
)
REPORT_LINE = re.compile(
    "|".join(
        [
            r"\n\W{,9}(Lift|Ganho): [-+\d.,]+ (points \(\S+% interval|pontos \(intervalo de \S+%): ",
            r"\n\W{,9}Skill[ |]+(Model[ |]+With[ |]+Baseline|Modelo[ |]+Com skill)[ |]",
            r"\n(Billed for this iteration|Spent by this command): \$\d",
            r"\n(Cobrado nesta iteração|Gasto com este comando): US\$\s\d",
            r"\n(<!-- skillbench:start -->)\s+\|",
        ]
    )
)
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
JSON_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nt]")
MIN_WORDS = 3
MIN_QUOTED = 2
"""One sentence in common with the evals may well be chance."""


@dataclass(frozen=True)
class LeakCheck:
    """Tells which files of a skill hold benchmark results or the assertions of its evals."""

    folder: Path
    evals: Path | None = None
    """The evals that it will be run on, if they may not be its own."""

    def reason(self, name: str, text: str) -> str | None:
        """Return why a file must be withheld, as the end of a sentence about it, or None."""
        if REPORT_START.match(text) or REPORT_LINE.search(f"\n{text}"):
            return "holds the results of a benchmark"
        # A script that checks the skill's work may well use the words of the assertions.
        if not SCRIPT.match(name) and self._quotes_most_assertions(text):
            return "holds most of the assertions word for word"
        return None

    def screen(self, skill: Skill) -> Skill:
        """Return a skill without such files, and with a warning for each."""
        texts = {name: as_text(data) or "" for name, data in skill.resources.items()} | dict(skill.references)
        leaks = {name: reason for name, text in texts.items() if (reason := self.reason(name, text))}
        warnings = [
            Problem(f"{name} {reason}, so it is not sent.", "Move it out of the skill's folder.", skill.file)
            for name, reason in leaks.items()
        ]
        return replace(
            skill,
            references={name: text for name, text in skill.references.items() if name not in leaks},
            resources={name: data for name, data in skill.resources.items() if name not in leaks},
            warnings=(*skill.warnings, *warnings),
        )

    def _quotes_most_assertions(self, text: str) -> bool:
        if not text or not self._assertion_sets:
            return False
        words = words_of(text)
        for assertions in self._assertion_sets:
            quoted = sum(assertion in words for assertion in assertions)
            if quoted >= MIN_QUOTED and quoted > len(assertions) / 2:
                return True
        return False

    @cached_property
    def _assertion_sets(self) -> set[frozenset[str]]:
        sets: set[frozenset[str]] = set()
        with reading() as current:  # All the skills of a plugin are checked against the same evals.
            for evals in filter(None, {find_evals(self.folder), self.evals}):
                sets |= current.once(("phrases", evals), partial(_phrase_sets, evals))
        return sets


def _phrase_sets(evals: Path) -> set[frozenset[str]]:
    """Return each suite's assertions as a report shows them, and those that its author worded."""
    sets = set()
    for assertions in assertions_in(evals):
        sets.add(_phrases(assertions))
        sets.add(_phrases([each for each in assertions if each.place and not each.checks]))
    return {each for each in sets if each}


def _phrases(assertions: Sequence[Assertion]) -> frozenset[str]:
    """Leave out keywords and expected outputs, which a skill may have good reason to state."""
    phrases = (words_of(assertion.text) for assertion in assertions if not assertion.implied)
    return frozenset(phrase for phrase in phrases if len(phrase.split()) >= MIN_WORDS)


def words_of(text: str) -> str:
    """Reduce a text to its words, with a space on both sides of each, so that markup hides no match."""
    plain = html.unescape(JSON_ESCAPE.sub(_unescape, text))
    return f" {' '.join(WORD.findall(plain.casefold()))} "


def _unescape(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else " "
