"""A tiny grading that shows whether a grader works, before any answer is paid for."""

from typing import Any

from skillbench.core.assertion import Assertion
from skillbench.core.exhibit import Exhibit
from skillbench.scorers.grader import Grader
from skillbench.scorers.structured import Question
from skillbench_prompts import render

STAGE = "check"
USUAL_TOKENS = 40


def question() -> Question[Any]:
    task, answer, text = (render("grader_check", part=part) for part in ("task", "answer", "assertion"))
    grader = Grader([Assertion(id="1", text=text)], is_urgent=True)
    return grader.question(Exhibit(task=task, answer=answer))
