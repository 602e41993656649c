"""The arms differ in the skill and in nothing else, and the grader cannot tell them apart."""

import base64

import pytest

import skillbench
from tests.world import role

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def with_files(world, **files):
    evals = [
        {
            "prompt": "On topic 1.",
            "files": [f"evals/{name}" for name in files],
            "assertions": ["States fact-1-2"],
        }
    ]
    skill = world.skill(evals=evals)
    for name, data in files.items():
        (skill / "evals" / name).write_bytes(data)
    return skill


def test_the_two_requests_differ_in_the_skill_alone(world):
    world.run(with_files(world, **{"data.csv": b"a,b\n1,2\n", "chart.png": PNG}), runs=1)
    baseline, skilled = sorted(world.calls("answer"), key=lambda call: call.system)
    assert {key: value for key, value in skilled.body.items() if key != "system"} == baseline.body
    assert baseline.attachments == ["image/png"]
    assert "a,b\n1,2" in baseline.prompt


def test_a_second_grader_sees_what_the_first_saw(world):
    world.run(with_files(world, **{"data.csv": b"a,b\n1,2\n", "chart.png": PNG}), runs=1)
    skillbench.regrade("demo-workspace", grader="claude-sonnet-4-6")
    seen = [call.body["messages"] for call in world.calls("verdicts")]
    assert sorted(seen[:2], key=str) == sorted(seen[2:], key=str)
    assert base64.b64encode(PNG).decode() in str(seen[-1])


def test_an_image_for_a_model_that_takes_none_is_refused_before_spending(world):
    with pytest.raises(skillbench.InputError, match=r"local/tiny cannot read .*chart\.png"):
        world.run(with_files(world, **{"chart.png": PNG}), model="local/tiny")


def test_nothing_from_the_evals_or_from_around_the_skill_reaches_the_model(world, monkeypatch):
    evals = [{"prompt": "On topic 1.", "expected_output": "MARKER", "assertions": ["MARKER fact-1-1"]}]
    skill = world.skill(evals=evals)
    home = world.folder / "home"
    monkeypatch.setenv("HOME", str(home))
    for file in (
        skill / "evals/notes.md",
        skill / ".env",
        world.folder / "CLAUDE.md",
        home / ".claude/skills/x/SKILL.md",
    ):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("MARKER")
    world.run(skill)
    assert len(world.calls("answer")) == 6
    assert not any("MARKER" in str(call.body) for call in world.calls("answer"))


def test_a_deep_reference_arrives_and_editing_it_reruns_that_arm_alone(world):
    reference = world.skill() / "references" / "deep" / "x.md"
    reference.parent.mkdir(parents=True)
    reference.write_text("Say fact-1-4.")
    assert world.benchmark().cases[0].scores["with_skill"] == 1
    world.server.calls.clear()
    reference.write_text("Say nothing.")
    assert world.benchmark().cases[0].scores["with_skill"] == 0.75
    assert [bool(call.system) for call in world.calls("answer")] == [True] * 12


def test_the_same_answer_under_either_arm_gives_the_same_bytes_to_the_grader(world):
    seen = []
    for speaker in (True, False):
        world.roles["answer"] = lambda call, speaker=speaker: (
            "Mine." if bool(call.system) == speaker else "Other."
        )
        world.run(world.skill(cases=1), runs=1, fresh=True)
        seen.append(next(call.body for call in reversed(world.calls("verdicts")) if "Mine." in call.prompt))
    assert seen[0] == seen[1]


def test_no_grader_or_judge_is_told_of_an_arm_a_skill_or_a_model(world):
    world.run()
    for call in world.server.calls:
        if role(call) in ("verdicts", "summary"):
            assert not any(
                word in (call.system + call.prompt).lower()
                for word in ("skill", "demo", "sonnet", "baseline")
            )


def test_an_answer_that_gives_its_arm_away_is_counted_and_left_as_it_is(world):
    world.interfere(
        "answer", lambda call, usual: "As the skill says: " + usual(call) if call.system else None
    )
    assert "12 of 12 answers (with skill) speak of the skill" in " ".join(world.benchmark().notes)
    assert sum("As the skill says" in call.prompt for call in world.calls("verdicts")) == 12


def test_a_skill_too_large_for_the_model_is_refused_before_spending(world):
    world.server.context_window = 5_000
    with pytest.raises(skillbench.InputError, match="takes 5,000"):
        world.run(world.skill(body="Filler. " * 4_000))
    assert world.server.calls == []


def test_the_report_says_which_cases_went_without_the_files_that_they_list(world):
    files = {"bare": "references/old.py", "whole": "SKILL.md"}
    skill = world.skill(
        evals=[
            {"name": n, "prompt": "Port it.", "files": [f], "assertions": ["Ok"]} for n, f in files.items()
        ]
    )
    (skill / "references").mkdir()
    (skill / "references/old.py").write_text("MARKER")
    assert any("neither arm got as input: bare." in note for note in world.benchmark(skill, runs=1).notes)
    assert not any("MARKER" in call.prompt for call in world.calls("answer"))


@pytest.mark.parametrize(
    ("prompt", "listed", "name"),
    [
        ("Sum assets/sales.csv.", ["assets/sales.csv"], "assets/sales.csv"),
        ("Sum assets/sales.csv.", [], "assets/sales.csv"),
        ("Sum the attached file.", ["assets"], "assets/sales.csv"),
        ("Port it.", ["examples/old.py"], "examples/old.py"),
        ("Proofread style.md.", ["references/style.md"], "references/style.md"),
        ("Find the bug in `go.py`.", ["scripts/go.py"], "scripts/go.py"),
    ],
)
def test_a_file_of_the_skill_that_the_task_is_about_reaches_both_arms(world, prompt, listed, name):
    skill = world.skill(
        evals=[{"prompt": prompt, "files": listed, "assertions": ["Ok"]}], body=f"See {name}."
    )
    (skill / name).parent.mkdir()
    (skill / name).write_text("MARKER")
    notes = world.benchmark(skill, runs=1, tools="none").notes
    assert ["MARKER" in call.prompt for call in world.calls("answer")] == [True, True]
    assert not any("neither arm" in note for note in notes)
