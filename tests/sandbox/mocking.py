"""What the tests of mocks and servers share."""

import json

from tests.standin import Say

CASE = {"id": "soup", "prompt": "Tell me about topic 1.", "assertions": ["States fact-1-2"], "tools": True}


def skill_with(world, files, *cases):
    """Write a skill, with more files under evals/."""
    skill = world.skill(evals=list(cases or [CASE]))
    for name, content in files.items():
        path = skill / "evals" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return skill


def calling(world, *calls):
    """Have the model make these calls, one a turn. Return a list that gets the results of each trial."""
    results = []

    def answer(call):
        if len(call.tool_results) < len(calls):
            return Say(tool_calls=[calls[len(call.tool_results)]])
        results.append(call.tool_results)
        return world.answer(call)

    world.roles["answer"] = answer
    return results
