"""Measures how many real quotes the quote check accepts, and how many forged ones.

Run: python -m benchmarks.quotes PATH, where PATH is a checkout of github.com/geoffsdesk/gke-upgrades-skill.
Its graders wrote a reason for each verdict. Every passage in quotation marks in the reason for a pass
counts as a quote. Some of those are paraphrases, so a correct check does not accept them all.
"""

import argparse
import json
import random
import re
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillbench.scorers.quotes import find_quote

MIN_ACCEPTED = 0.985
MAX_FALSELY_ACCEPTED = 0.01
QUOTED = re.compile(r"""(?<!\w)'((?:[^']|(?<=\w)'(?=\w))+)'(?!\w)|"([^"]+)"|`([^`]+)`""")
NEGATED = re.compile(r"((?:\w+ ){1,3})(?:not|never) (?!only)(\w+(?: \w+){1,4})")
NUMBER = re.compile(r"\d+")


class Quote(NamedTuple):
    text: str
    answer: str


def read_quotes(checkout):
    """Return every passage that a grader quoted for a pass, with the answer that it is about."""
    quotes = []
    for grading in sorted(checkout.glob("workspace/*/*/eval-*-grading.json")):
        answer = grading.with_name(grading.name.replace("grading.json", "output.md")).read_text("utf-8")
        for verdict in json.loads(grading.read_text("utf-8")).get("assertions", []):
            if verdict.get("passed"):
                matches = QUOTED.finditer(verdict.get("reason", ""))
                quotes += [Quote(match[match.lastindex], answer) for match in matches]
    return quotes


def moved(quotes):
    """Pair each quote with another answer."""
    answers = [quote.answer for quote in quotes]
    random.Random(0).shuffle(answers)
    return [Quote(quote.text, answer) for quote, answer in zip(quotes, answers, strict=True)]


def reversed_fragments(quotes):
    """Put the second half of each quote before the first, with an ellipsis between them."""
    for text, answer in quotes:
        words = text.split()
        middle = len(words) // 2
        if middle and "..." not in text:
            yield Quote(" ".join([*words[middle:], "...", *words[:middle]]), answer)


def changed_numbers(quotes):
    """Add one to the first number in each quote."""
    for text, answer in quotes:
        if NUMBER.search(text):
            yield Quote(NUMBER.sub(lambda match: str(int(match[0]) + 1), text, count=1), answer)


def dropped_negations(quotes, form):
    """Quote each negated phrase of the answers in a form that leaves out its "not" or "never"."""
    for answer in dict.fromkeys(quote.answer for quote in quotes):
        for before, after in NEGATED.findall(answer):
            yield Quote(form.format(before=before, after=after), answer)


def absent(quotes):
    """Leave out the forged quotes that happen to be in their answer, letter for letter."""
    return [quote for quote in quotes if letters(quote.text) not in letters(quote.answer)]


def in_order(quote):
    """Tell whether one line of the answer has both fragments in the order of the quote."""
    first, second = map(letters, quote.text.split("..."))
    return any(second in letters(line).partition(first)[2] for line in quote.answer.splitlines() if first)


def unrepeated(quotes):
    """Leave out the phrases that their answer also has somewhere else."""
    return [quote for quote in quotes if letters(quote.answer).count(letters(quote.text)) == 1]


@cache
def letters(text):
    """Return only the letters and digits of a text, in lower case."""
    return re.sub(r"[\W_]+", "", text).casefold()


def forgeries(quotes):
    """Return the false quotes that can be made from real ones, by the kind of forgery."""
    return {
        "moved to another answer": absent(moved(quotes)),
        "fragments reversed": [quote for quote in absent(reversed_fragments(quotes)) if not in_order(quote)],
        "a number changed": absent(changed_numbers(quotes)),
        '"not" left out': absent(dropped_negations(quotes, "{before}{after}")),
        '"not" behind an ellipsis': absent(dropped_negations(quotes, "{before}... {after}")),
        'cut off after "not"': unrepeated(dropped_negations(quotes, "{after}")),
    }


def accepted(label, quotes):
    """Print and return the share of the quotes that the check accepts."""
    count = sum(find_quote(*quote) is not None for quote in sorted(quotes, key=lambda quote: quote.answer))
    print(f"  {label:26}{count:6} of {len(quotes):6}  {count / len(quotes):7.2%}")
    return count / len(quotes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    quotes = read_quotes(parser.parse_args().checkout)
    if not quotes:
        parser.error("This folder holds no grading files. Give the root of the checkout.")
    print("All the answers")
    holds = accepted("as the grader wrote it", quotes) >= MIN_ACCEPTED
    for half, title in enumerate(["The answers that the check was tuned on", "The other answers"]):
        print(title)
        sample = [quote for quote in quotes if zlib.crc32(quote.answer.encode()) % 2 == half]
        accepted("as the grader wrote it", sample)
        for label, forged in forgeries(sample).items():
            holds &= accepted(label, forged) <= MAX_FALSELY_ACCEPTED
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
