"""Autopilot, ablation, drafts and packages."""

import json
import random
import zipfile

import numpy as np
import pytest

import skillbench
from benchmarks import search as simulation
from skillbench.loading.skills import read_skill
from tests.standin import Say
from tests.world import FACT, MODEL, facts, fenced, topic, tree


def proposal(replace, find=""):
    return json.dumps({"hypothesis": "It lacks a rule.", "edits": [{"find": find, "replace": replace}]})


@pytest.fixture
def learner(world):
    """A noisy model that states fact N of any topic if the skill has rule N, and a proposer that sees why."""
    dice = random.Random(0)

    def answer(call):
        known = [n for n in (1, 2, 3, 4) if n == 1 or f"Rule {n}." in call.system]
        return world.saying(f"fact-{topic(call)}-{n}" for n in known if dice.random() < 0.98)

    def propose(call):
        failed = [
            fact[-1] for line in call.prompt.splitlines() if "Failed:" in line for fact in FACT.findall(line)
        ]
        return proposal(f"Rule {max(failed, key=failed.count, default=0)}.")

    world.roles |= {"answer": answer, "hypothesis": propose}
    return world.skill(cases=9, teaches=())


def test_autopilot_finds_three_missing_facts_and_untouched_cases_confirm_it(world, learner):
    before = tree(learner)
    found = skillbench.optimize_body(learner, model=MODEL, target_hit_streak=1)
    assert (found.changed, found.ending, found.gain.verdict) == (True, "target", "helps")
    assert found.gain.estimate == pytest.approx(0.75, abs=0.1)
    assert all(f"Rule {n}." in (found.skill / "SKILL.md").read_text() for n in (2, 3, 4))
    assert tree(learner) == before
    assert skillbench.validate(found.skill).ok
    assert not any(
        f"topic {case}." in call.prompt
        for call in world.calls("hypothesis")
        for case in found.split.choosing + found.split.held_out
    )
    assert sum(str(topic(call)) in found.split.held_out for call in world.calls("answer")) == 3 * 2 * 6
    records = world.folder / "demo-workspace/autopilot"
    assert world.read(records / "state.json")["accepted"] == [1, 2, 3]
    assert world.read(records / "decisions/iteration-2.json")["decision"] == "keep"
    assert world.read(records / "accepted/iteration-1/autopilot_change.json")["edits"][0][
        "replace"
    ].startswith("Rule")
    assert found.spend.billed_usd == pytest.approx(world.server.billed_usd)


def test_a_search_obeys_the_cap_applies_nothing_and_resumes(world, learner):
    options = [
        "optimize",
        "body",
        learner,
        "--model",
        MODEL,
        "--max-iterations",
        1,
        "--max-tokens",
        100,
        "--apply",
    ]
    before = tree(learner)
    assert world.cli(*options, "--max-cost", 0.08).exit_code == 3
    assert world.server.billed_usd <= 0.08
    assert tree(learner) == before
    assert world.cli(*options).exit_code == 0
    assert "Rule" in (learner / "SKILL.md").read_text()
    assert len(world.calls("answer")) == 18 + 18 + 72 + 36


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (proposal("Always say: tell me about topic 3."), "copied"),
        (proposal("x", find="name: demo"), "misplaced"),
        (proposal("Locale. " * 999), "too_large"),
        (proposal("Be kind."), "no_gain"),
        ("I refuse.", "unreadable"),
    ],
)
def test_an_unfit_edit_is_not_kept_and_is_remembered(world, reply, reason):
    world.roles["hypothesis"] = lambda call: reply
    found = skillbench.optimize_body(world.skill(), model=MODEL, max_iterations=2, runs=1, apply=True)
    assert (found.changed, found.applied, found.rounds[0].reason) == (False, False, reason)
    assert reason == "unreadable" or f"not kept ({reason})" in world.calls("hypothesis")[-1].prompt


def test_an_edit_that_gains_overall_but_breaks_one_case_is_reverted(world):
    world.roles["hypothesis"] = lambda call: proposal(
        " ".join(facts(6, (2, 3, 4))[3:]), find="fact-1-2 fact-1-3"
    )
    skill = world.skill(cases=6, teaches=(), body="fact-1-2 fact-1-3")
    assert skillbench.optimize_body(skill, model=MODEL, max_iterations=1).rounds[0].reason == "regression"


def test_an_edit_that_is_as_good_and_clearly_cheaper_is_kept_and_a_note_reaches_the_proposer(world):
    padding = "Padding. " * 200
    world.run(world.skill(cases=8, body=padding), runs=1)
    (world.folder / "demo-workspace/iteration-1/feedback.json").write_text('{"2": "Too wordy."}')
    world.roles["hypothesis"] = lambda call: proposal("", find=padding)
    found = skillbench.optimize_body("demo", model=MODEL, max_iterations=1)
    assert (found.changed, found.rounds[0].reason) == (True, "cheaper")
    assert fenced(world.calls("hypothesis")[0], "note") == ["Too wordy."]


@pytest.mark.parametrize("kind", simulation.SCENARIOS)
def test_when_no_candidate_is_better_the_original_survives(kind):
    assert simulation.survival(kind, 40, np.random.default_rng(0)) >= 0.95


def test_ablation_finds_the_one_section_that_matters_among_ten(world):
    dice = random.Random(0)
    world.roles["answer"] = lambda call: world.saying(
        fact for fact in world.stated(call) if dice.random() < 0.9
    )
    lessons = {7: " ".join(facts(6, (2, 3))) + "\n### Detail\n```\n## Not a heading\n```"}
    body = "# Title\n" + "".join(f"## Part {n}\n{lessons.get(n, 'Filler.')}\n" for n in range(1, 11))
    skill = world.skill(cases=6, teaches=(), body=body)
    (skill / "references").mkdir()
    (skill / "references/extra.md").write_text("More filler.")
    found = skillbench.ablate(skill, model=MODEL, runs=2)
    assert len(found.parts) == 11
    assert [part.name for part in found.parts if part.lift.verdict != "inconclusive"] == ["Part 7"]
    report = found.report.read_text(encoding="utf-8")
    assert (report.count("cannot tell"), report.count("adds under 5 points")) == (10, 0)


def test_ablation_says_that_a_part_adds_nothing_only_when_its_interval_shows_that(world):
    skill = world.skill(cases=12, body="## One\nFiller.\n## Two\nFiller.\n")
    found = skillbench.ablate(skill, model=MODEL, runs=6, tools="none")
    assert max(part.lift.high for part in found.parts) <= 0.05
    assert found.report.read_text(encoding="utf-8").count("adds under 5 points") == 2


@pytest.fixture
def drafter(world):
    case = {"name": "first", "prompt": "On topic 1.", "assertions": ["States fact-1-2"]}
    world.roles |= {
        "evals": lambda call: json.dumps({"evals": [case]}),
        "should_trigger": lambda call: json.dumps({"should_trigger": ["Yes"], "should_not_trigger": ["No"]}),
        "tasks": lambda call: json.dumps(
            {"tasks": [{"assertions": ["Says “hi”"]}] * len(fenced(call, "task"))}
        ),
    }


def test_init_drafts_what_is_missing_marks_it_and_overwrites_nothing(world, drafter):
    (world.skill() / "evals/evals.json").unlink()
    assert world.cli("init", "demo").exit_code == 0
    assert "A draft, written by anthropic/" in world.read("demo/evals/evals.json")["notes"]
    (validation,) = skillbench.validate("demo").skills
    assert (validation.cases, validation.errors, len(validation.warnings)) == (1, (), 1)
    before = tree(world.folder / "demo")
    assert (world.cli("init", "demo").exit_code, tree(world.folder / "demo")) == (2, before)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "evals.json",
            '[{\n  "prompt": "Hi"\n}]',
            '[{\n  "prompt": "Hi",\n  "assertions": ["Says “hi”"]\n}]',
        ),
        (
            "evals.json",
            '[{"assertions": [], "prompt": "Hi"}]',
            '[{"assertions": ["Says “hi”"], "prompt": "Hi"}]',
        ),
        ("evals.yaml", "- prompt: Hi  # Short\n", '- prompt: Hi  # Short\n  assertions: ["Says “hi”"]\n'),
    ],
)
def test_proposed_assertions_are_written_only_on_apply(world, drafter, name, before, after):
    (world.skill() / "evals/evals.json").unlink()
    file = world.folder / "demo/evals" / name
    file.write_text(before, encoding="utf-8")
    assert skillbench.init("demo").proposed_assertions == {"1": ["Says “hi”"]}
    assert file.read_text(encoding="utf-8") == before
    assert skillbench.init("demo", apply=True).spend.calls == 0
    assert file.read_text(encoding="utf-8") == after


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("evals.csv", "id,prompt,expected_output\n1,Hi,A greeting\n"),
        (
            "evals.json",
            '[{"prompt": "Hi", "assertions": [{"type": "ours", "value": 3}]},'
            ' {"prompt": "Bye", "assertions": ["Waves"]}]',
        ),
    ],
)
def test_apply_leaves_alone_a_table_and_checks_that_cannot_be_run(world, drafter, name, text):
    (world.skill() / "evals/evals.json").unlink()
    file = world.folder / "demo/evals" / name
    file.write_text(text, encoding="utf-8")
    assert world.cli("init", "demo", "--apply").exit_code == (2 if name == "evals.csv" else 0)
    assert file.read_text(encoding="utf-8") == text


def test_a_draft_that_cannot_be_read_writes_nothing(world, drafter):
    (world.skill() / "evals/evals.json").unlink()
    world.roles["evals"] = lambda call: Say("Sorry.")
    assert (world.cli("init", "demo").exit_code, tree(world.folder / "demo/evals")) == (3, {})


def test_a_package_holds_the_skill_and_nothing_private(world):
    skill = world.skill()
    for name in (
        "LICENSE",
        "scripts/go.py",
        ".env",
        ".git/config",
        "scripts/__pycache__/go.pyc",
        "out/iteration-1/x.json",
    ):
        (skill / name).parent.mkdir(parents=True, exist_ok=True)
        (skill / name).write_text("x")
    assert world.cli("package", skill).exit_code == 0
    assert zipfile.ZipFile("demo.skill").namelist() == ["demo/LICENSE", "demo/SKILL.md", "demo/scripts/go.py"]


def test_a_package_keeps_what_the_skill_uses_from_among_the_tests(world):
    skill = world.skill(body="Run tests/check.py on queries.json.")
    (skill / "evals").rename(skill / "tests")
    for name in ("tests/check.py", "tests/input.csv", "queries.json", "stray.pyc", "SKILL-v2.md"):
        (skill / name).write_text("[]")
    names = zipfile.ZipFile(skillbench.package(skill)).namelist()
    assert names == ["demo/SKILL.md", "demo/queries.json", "demo/tests/check.py"]


def test_a_skill_that_breaks_the_rules_is_not_packaged(world):
    result = world.cli("package", world.skill("Bad_Name"))
    assert (result.exit_code, list(world.folder.glob("*.skill"))) == (2, [])
    assert "'Bad_Name' is not valid" in result.stderr


@pytest.mark.parametrize("fault", ["proposer", "candidate", "held out"])
def test_a_broken_search_is_not_taken_for_a_reason_to_keep_the_skill(world, learner, fault):
    held_out = skillbench.optimize_body(
        learner, model=MODEL, target_pass_rate=0, target_hit_streak=1
    ).split.held_out

    def cut(call, usual):
        return (
            Say("It", stop="cut")
            if "Rule" in call.system and (fault == "candidate" or str(topic(call)) in held_out)
            else None
        )

    world.interfere(*(("hypothesis", lambda call, usual: "No.") if fault == "proposer" else ("answer", cut)))
    result = world.cli("optimize", "body", learner, "--model", MODEL, "--max-iterations", 1, "--apply")
    assert (result.exit_code, "Keep what you have" in result.stdout) == (3, False)
    assert "Rule" not in (learner / "SKILL.md").read_text()


def test_a_search_inside_the_skill_is_not_sent_as_the_skill_and_moves_nothing_of_the_users(world, learner):
    skillbench.optimize_body(learner, model=MODEL, max_iterations=1, runs=1, workspace=learner / "out")
    assert read_skill(learner).references == {}
    (world.folder / "mine/autopilot").mkdir(parents=True)
    with pytest.raises(skillbench.InputError, match="skillbench did not write it"):
        skillbench.optimize_body(learner, model=MODEL, workspace="mine")


def test_a_search_edits_a_reference_and_applies_it_in_the_files_own_line_endings(world, learner):
    world.skill(cases=9, teaches=(), body="Follow references/rules.md.")
    reference = learner / "references/rules.md"
    reference.parent.mkdir()
    reference.write_bytes(b"# Rules\r\n\r\nNone yet.\r\n")
    before = (learner / "SKILL.md").read_bytes()
    edit = {"file": "references/rules.md", "find": "None yet.", "replace": "Rule 2.\nRule 3."}
    world.roles["hypothesis"] = lambda call: json.dumps({"hypothesis": "It lacks rules.", "edits": [edit]})
    found = skillbench.optimize_body(learner, model=MODEL, max_iterations=1, apply=True)
    assert "None yet." in world.calls("hypothesis")[0].prompt
    assert found.applied
    assert "--- references/rules.md" in found.diff
    assert reference.read_bytes() == b"# Rules\r\n\r\nRule 2.\r\nRule 3.\r\n"
    assert (learner / "SKILL.md").read_bytes() == before


def test_the_analyst_can_blame_an_assertion_but_only_one_that_exists(world):
    folder = world.run(runs=1).folder

    def blame(name):
        change = {"assertion": name, "problem": "The task never asks for it.", "wording": ""}
        reply = {"why": "It knew more.", "improvements": [], "assertion_changes": [change]}
        world.roles["why"] = lambda call: json.dumps(reply)
        return world.cli("report", folder, "--analyze")

    assert blame("1/99").exit_code == 3
    shown = blame("1/4").stdout
    assert "The task never asks for it." in shown
    assert "Remove it." in shown
