"""Reads how a case is staged: the user's later messages, what the user knows, and the set-up."""

import re
from typing import Literal, NamedTuple

from skillbench.loading import limits
from skillbench.loading.findings import Findings
from skillbench.loading.formats.fields import CaseForm, TurnForm
from skillbench.loading.formats.unknown_keys import review_turn_keys

COMMAND_KEYS = ("commands", "command", "run", "script")
SENTENCE = re.compile(
    r"[A-Z](?:[a-z]*|[A-Z_]+)(?: [^\s=]+){2,}|(?!echo|printf)(?:[a-z]+ ){1,3}(?:is|are|has) \w"
)
"""A line that describes a set-up instead of making it. No program's name begins with a capital."""


class Script(NamedTuple):
    """The user's messages after the prompt, and the assertions on each reply."""

    messages: tuple[str, ...]
    assertions: list[tuple[int, object, Findings]]
    """The number of the turn, where the prompt is 1, with an assertion as it is written and its place."""


class Unsupported(Exception):
    """A case is well formed, but cannot be run as it is meant. The message gives the remedy."""


def read_script(case: CaseForm, findings: Findings) -> Script:
    if len(case.turns) > limits.TURNS:
        findings.at("turns").error(f"The case is over the limit of {limits.TURNS} turns.", "Shorten it.")
        return Script((), [])
    messages = [case.prompt]
    assertions = []
    for index, item in enumerate(case.turns):
        here = findings.at("turns", index)
        if not (turn := TurnForm.read(item, here)):
            continue
        if turn.role.lower() not in ("user", "human"):
            raise Unsupported(
                f"Its turns hold a message of the {turn.role}, and only the user's can be scripted. "
                "Move that text to `context`, or remove it."
            )
        review_turn_keys(turn.unknown, here)
        if index or turn.prompt != case.prompt:
            messages.append(turn.prompt)
        assertions += [
            (len(messages), each, here.at("assertions", number))
            for number, each in enumerate(turn.assertions)
        ]
    return Script(tuple(messages[1:]), assertions)


def read_user(case: CaseForm, findings: Findings) -> str | Literal[False] | None:
    match case.user:
        case None | True:
            return None
        case False:
            return False
        case str(knowledge):
            return False if knowledge.strip().lower() == "false" else knowledge.strip() or None
        case list(facts) if all(isinstance(fact, str) for fact in facts):
            return "\n".join(facts) or None
        case dict(facts):
            return "\n".join(f"{name}: {fact}" for name, fact in facts.items()) or None
    mend = "Write what the user knows as text, or false if nobody answers."
    findings.at("user").error(f"Expected text or false, but found {case.user!r:.60}.", mend)
    return None


def read_setup(case: CaseForm, findings: Findings) -> tuple[str, ...]:
    setup = case.setup
    if isinstance(setup, dict) and setup:
        if len(setup) > 1 or next(iter(setup)) not in COMMAND_KEYS:
            raise Unsupported(
                f"Its `setup` has the keys {', '.join(map(str, setup))}, which are not read. "
                "Write it as shell commands, or list its files in `files`."
            )
        (setup,) = setup.values()
    if setup in (None, {}):
        return ()
    commands = []
    for index, command in enumerate(setup if isinstance(setup, list) else [setup]):
        if isinstance(command, dict) and not {"action", "type"}.isdisjoint(command):
            raise Unsupported("Its `setup` lists steps that are not read. Write each as a shell command.")
        if not isinstance(command, str) or "\0" in command:
            here = findings.at("setup", index) if isinstance(setup, list) else findings.at("setup")
            here.error(
                f"Expected a shell command, but found {command!r:.60}.", 'Write it as text: "git init".'
            )
        elif SENTENCE.match(command.strip()):
            raise Unsupported(
                "Its `setup` is prose, not commands. Write it as shell commands, or move it to `context`."
            )
        elif command.strip():
            commands.append(command.replace("\r\n", "\n"))
    return tuple(commands)
