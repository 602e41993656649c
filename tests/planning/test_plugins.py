"""A plugin is gated and priced as the skills that it is made of."""

import json

import pytest

import skillbench
from skillbench.loading import leaks
from tests.loading.test_discovery import Repository, cases
from tests.world import MODEL

GATE = ("run", ".", "--model", MODEL, "--gate", "--changed-since", "main")


@pytest.fixture
def plugin(world, monkeypatch):
    repo = Repository(world.folder / "drinks")
    for name in ("coffee", "tea"):
        head = f"---\nname: {name}\ndescription: >\n  Brews a cup.\n  Use it for {name}.\n---\n"
        repo.write(f"skills/{name}/SKILL.md", head + "Boil the water.\n" * 200)
        repo.write(f"skills/{name}/references/cups.md", "Warm the cup.\n" * 50)
    repo.write("evals/evals.json", json.dumps(cases(1, 2)))
    repo.commit()
    monkeypatch.chdir(repo.root)
    return repo


def test_trailing_spaces_in_a_folded_description_cost_nothing(world, plugin):
    file = plugin.root / "skills/tea/SKILL.md"
    file.write_text(file.read_text(encoding="utf-8").replace("cup.\n", "cup. \n"), encoding="utf-8")
    assert "- drinks: This change edits only the white space" in world.cli(*GATE).output
    assert not world.server.calls


def test_the_summary_counts_the_skills_of_a_large_plugin(world, plugin):
    for number in range(48):
        plugin.write(f"skills/s{number}/SKILL.md", f"---\nname: s{number}\ndescription: Brews.\n---\nBoil.")
    world.cli(*GATE, "--runs", "1", "--summary", world.folder / "summary.md")
    summary = (world.folder / "summary.md").read_text(encoding="utf-8")
    assert "measured together: coffee, s0, s1, s10, s11 and 45 more." in summary


def test_the_shared_evals_are_not_read_again_for_each_skill(plugin, monkeypatch):
    read = []
    monkeypatch.setattr(leaks, "assertions_in", lambda evals: read.append(evals) or [])
    skillbench.estimate(plugin.root, model=MODEL)
    assert read == [plugin.root / "evals/evals.json"]


def test_in_real_use_every_description_is_loaded_and_one_skill_is_opened(plugin):
    (whole,) = skillbench.estimate(plugin.root, model=MODEL).overheads
    for name in ("coffee", "tea"):
        plugin.write(f"skills/{name}/evals/evals.json", json.dumps(cases(1)))
    (plugin.root / "evals/evals.json").unlink()
    coffee, tea = skillbench.estimate(plugin.root, model=MODEL).overheads
    assert whole.description_tokens == coffee.description_tokens + tea.description_tokens
    assert tea.instruction_tokens <= whole.instruction_tokens <= coffee.instruction_tokens
    assert whole.reference_tokens == coffee.reference_tokens + tea.reference_tokens
