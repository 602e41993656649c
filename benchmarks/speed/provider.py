"""The simulated models. The tests' stand-in server does the HTTP, the cache, the batches and the bill."""

import json
import math
import re
from collections import Counter
from random import Random

from benchmarks.speed.prose import markdown, sentence
from benchmarks.speed.workload import RULES
from skillbench_prompts import render
from tests.standin import Call, Say
from tests.standin.billing import CHARACTERS_PER_TOKEN, count_tokens

FIRST_TOKEN_SECONDS = 0.8
MEDIAN_TOKENS, SIGMA = 600, 0.35
ANSWER_TOKENS_PER_SECOND, GRADER_TOKENS_PER_SECOND = 60, 150
PASS_RATE_WITH_SKILL, PASS_RATE_WITHOUT = 0.85, 0.45
CHECKED_ANSWER = render("grader_check", part="answer")
CONTROL_ANSWER = render("control_answer")
ANSWER = re.compile(r"<(answer-\w+)>\n(.*?)\n</\1>", re.DOTALL)


class Models:
    """The nth answer to a question is always the same, so that every tool meets the same draws."""

    def __init__(self, latency: float = 1) -> None:
        self.answers = self.gradings = 0
        self.limit_seconds = 0.0
        """The longest answer with its grading, which no tool can beat."""
        self._latency = latency
        self._asked: Counter[tuple[str, str, bool]] = Counter()
        self._seconds: dict[int, float] = {}

    def __call__(self, call: Call) -> Say:
        if not call.schema:
            return self._answer(call)
        if "cases" in call.schema["properties"]:
            numbers = list(range(1, call.prompt.count("\n## Case ") + 1))
            return self._say(json.dumps({"cases": [], "plain": numbers}), GRADER_TOKENS_PER_SECOND)
        if "is_waiting" in call.schema["properties"]:
            return self._say(json.dumps({"is_waiting": False, "message": ""}), GRADER_TOKENS_PER_SECOND)
        if "needs_finished_work" in call.schema["properties"]:
            return self._say(json.dumps({"needs_finished_work": True}), GRADER_TOKENS_PER_SECOND)
        if CHECKED_ANSWER in call.prompt:
            verdict = {"id": "1", "basis": "quote", "evidence": CHECKED_ANSWER, "passed": True}
            return self._say(json.dumps({"verdicts": [verdict]}), GRADER_TOKENS_PER_SECOND)
        return self._grade(call) if "verdicts" in call.schema["properties"] else self._compare(call)

    def _answer(self, call: Call) -> Say:
        question = call.model, call.prompt.strip(), bool(call.system)
        self._asked[question] += 1
        self.answers += 1
        dice = Random(f"{question} {self._asked[question]}")
        tokens = round(dice.lognormvariate(math.log(MEDIAN_TOKENS), SIGMA))
        rate = PASS_RATE_WITH_SKILL if call.system else PASS_RATE_WITHOUT
        statements = [f"**Rule {rule} applies**: {sentence(dice)}" for rule in RULES if dice.random() < rate]
        say = self._say(markdown(dice, tokens * CHARACTERS_PER_TOKEN, statements), ANSWER_TOKENS_PER_SECOND)
        self._seconds[hash(say.text)] = say.first_token_seconds + say.seconds
        return say

    def _grade(self, call: Call) -> Say:
        ((_, answer),) = ANSWER.findall(call.prompt)
        verdicts = [_verdict(rule, answer) for rule in RULES]
        say = self._say(json.dumps({"verdicts": verdicts}, ensure_ascii=False), GRADER_TOKENS_PER_SECOND)
        if answer != CONTROL_ANSWER:
            self.gradings += 1
            seconds = self._seconds[hash(answer)] + say.first_token_seconds + say.seconds
            self.limit_seconds = max(self.limit_seconds, seconds)
        return say

    def _compare(self, call: Call) -> Say:
        a, b = (2 * answer.count(" applies**") for _, answer in ANSWER.findall(call.prompt))
        reasoning = "Both answers address the ticket. They differ in how many of the rules they name. " * 3
        judgement = {"summary": reasoning, "score_a": a, "score_b": b}
        return self._say(json.dumps(judgement), GRADER_TOKENS_PER_SECOND)

    def _say(self, text: str, tokens_per_second: int) -> Say:
        return Say(
            text,
            first_token_seconds=self._latency * FIRST_TOKEN_SECONDS,
            seconds=self._latency * count_tokens(text) / tokens_per_second,
        )


def _verdict(rule: int, answer: str) -> dict[str, object]:
    if found := re.search(rf"\*\*Rule {rule} applies.*?\.(?= |$)", answer, re.MULTILINE):
        # Real graders often drop the Markdown from a quote, which makes it harder to find.
        quote = found[0].replace("**", "") if rule % 2 else found[0]
        return {"id": str(rule), "basis": "quote", "evidence": quote, "passed": True}
    evidence = f"It covers nearby steps, but never says that rule {rule} applies or where to enforce it."
    return {"id": str(rule), "basis": "absence", "evidence": evidence, "passed": False}
