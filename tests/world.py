"""A simulated model whose truth is planted, and skills to try on it.

A case asks for facts such as `fact-2-1`, and each of its assertions for one of them. The model states the
facts that its system prompt holds, and those that it knows anyway. The grader looks for them in the answer.
"""

import itertools
import json
import re
import subprocess
import sys
from pathlib import Path

from typer.testing import CliRunner

import skillbench
from skillbench.cli.app import app

MODEL = "anthropic/claude-sonnet-4-6"
GRADER_ID = "claude-haiku-4-5-20251001"
FACT = re.compile(r"fact-\d+-\d+\b")


def facts(cases, numbers):
    return [f"fact-{case}-{number}" for case in range(1, cases + 1) for number in numbers]


def write_skill(folder, *, cases=4, assertions=4, teaches=(1, 2, 3), body="", evals=None):
    """By default the skill teaches three of each case's four facts, one of which the model knows anyway."""
    (folder / "evals").mkdir(parents=True, exist_ok=True)
    lessons = "\n".join(f"- Say {fact}." for fact in facts(cases, teaches))
    text = f"---\nname: {folder.name}\ndescription: Facts.\n---\n\n{lessons}\n{body}"
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    evals = evals or [
        {
            "id": case,
            "prompt": f"Tell me about topic {case}.",
            "assertions": [f"States fact-{case}-{number}" for number in range(1, assertions + 1)],
        }
        for case in range(1, cases + 1)
    ]
    (folder / "evals" / "evals.json").write_text(json.dumps({"evals": evals}), encoding="utf-8")
    return folder


def role(call):
    """`answer`, `grader check`, `control`, or the first property of the reply that is asked for."""
    if "The capital of Portugal" in call.prompt:
        return "grader check"
    if "Limpets are sea snails" in call.prompt and "verdicts" in call.schema["properties"]:
        return "control"
    return next(iter(call.schema["properties"])) if call.schema else "answer"


def fenced(call, tag="answer"):
    return [text for _, text in re.findall(rf"<({tag}-\w{{16}})>\n(.*?)\n</\1>", call.prompt, re.DOTALL)]


def topic(call):
    match = re.search(r"topic (\d+)", call.prompt)
    return int(match[1]) if match else 0


def asked(call):
    """The assertions in a grader's request, by id."""
    return dict(re.findall(r"^(\d+)\. (.*)$", call.prompt.rpartition("\nThe assertions:")[2], re.MULTILINE))


class World:
    def __init__(self, server, folder):
        self.server, self.folder = server, folder
        self.knows = (1,)
        self.roles = {"answer": self.answer, "verdicts": self.grade, "summary": self.judge}
        self.roles |= {"control": self.grade}
        self.roles |= {"grader check": self.grade, "citations": self.cite, "needs_quote": self.needs_quote}
        self.roles |= {"cases": self.sort, "coverage": self.rate, "correctness": self.rate}
        self.roles |= {"is_waiting": self.play_user, "needs_finished_work": self.needs_finished_work}
        self.roles |= {"could_pass": lambda call: json.dumps({"could_pass": True})}
        self._serial = itertools.count(1000)
        server.brain = self.brain

    def brain(self, call):
        return self.roles[role(call)](call)

    def interfere(self, which, meddle):
        """Let `meddle(call, usual)` reply in one role. Where it returns None, the reply is as before."""
        usual = self.roles[which]

        def meddled(call):
            reply = meddle(call, usual)
            return usual(call) if reply is None else reply

        self.roles[which] = meddled

    def stated(self, call):
        case = topic(call)
        taught = [fact for fact in FACT.findall(call.system) if fact.startswith(f"fact-{case}-")]
        return sorted({*taught, *(f"fact-{case}-{number}" for number in self.knows)})

    def answer(self, call):
        return self.saying(self.stated(call))

    def saying(self, facts):
        # No two answers are alike, as with a real model.
        return f"Answer {next(self._serial)}. " + " ".join(f"It is {fact}." for fact in facts)

    def verdicts(self, call):
        stated = FACT.findall(fenced(call)[0])
        wanted = {number: next(iter(FACT.findall(text)), None) for number, text in asked(call).items()}
        return [
            {"id": number, "basis": "quote", "evidence": f"It is {fact}", "passed": True}
            if fact in stated
            else {"id": number, "basis": "absence", "evidence": f"No {fact}.", "passed": False}
            for number, fact in wanted.items()
        ]

    def grade(self, call):
        return json.dumps({"verdicts": self.verdicts(call)})

    def cite(self, call):
        """Point at the lines that state each assertion's fact, and withdraw the pass if none does."""
        lines = fenced(call)[0].splitlines()
        citations = []
        for number, text in asked(call).items():
            facts = set(FACT.findall(text))
            found = [n for n, line in enumerate(lines, 1) if facts & set(FACT.findall(line))]
            citations.append({"id": number, "lines": found, "passed": bool(found)})
        return json.dumps({"citations": citations})

    def needs_quote(self, call):
        return json.dumps({"needs_quote": True})

    def play_user(self, call):
        """Answer a reply that ends in a question, with what the user knows or else with the default."""
        is_waiting = fenced(call, "assistant")[-1].endswith("?")
        message = next(iter(fenced(call, "knowledge")), "Use the default.")
        return json.dumps({"is_waiting": is_waiting, "message": message if is_waiting else ""})

    def needs_finished_work(self, call):
        return json.dumps({"needs_finished_work": bool(FACT.search(call.prompt))})

    def judge(self, call):
        a, b = (min(10, 2 * len(FACT.findall(answer))) for answer in fenced(call))
        return json.dumps({"summary": "One states more facts.", "score_a": a, "score_b": b})

    def sort(self, call):
        def entry(number, task):
            needs = "shell" if "Run " in task else "files" if "Write " in task else "none"
            return {
                "number": number,
                "reason": "it says what to do",
                "needs": needs,
                "process": [],
                "skill_only": [],
            }

        return json.dumps({"cases": [entry(*each) for each in enumerate(fenced(call, "task"), 1)]})

    def rate(self, call):
        point = {"reason": "It states facts.", "score": min(5, 1 + len(FACT.findall(fenced(call)[0])))}
        return json.dumps(dict.fromkeys(call.schema["properties"], point))

    def calls(self, which):
        return [call for call in self.server.calls if role(call) == which]

    def skill(self, name="demo", **shape):
        return write_skill(self.folder / name, **shape)

    def run(self, skill=None, **options):
        default = self.folder / "demo"
        skill = skill or (default if default.exists() else self.skill())
        return skillbench.run(skill, **{"model": MODEL, **options})

    def benchmark(self, skill=None, **options):
        (benchmark,) = self.run(skill, **options).benchmarks
        return benchmark

    def cli(self, *arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "skillbench", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(command, encoding="utf-8", **pipes, **options)

    def read(self, path):
        return json.loads((self.folder / path).read_text(encoding="utf-8"))


def tree(folder):
    """Every file's content, to show that a folder was left as it was."""
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
