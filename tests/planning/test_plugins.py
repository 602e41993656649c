"""A plugin is gated and priced as the skills that it is made of."""

import json
import re

import pytest

import skillbench
from skillbench.loading import leaks
from tests.loading.test_discovery import Repository, cases
from tests.solvers.test_tools import needs_sandbox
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


def with_body(plugin, name, body):
    plugin.write(f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Brews.\n---\n{body}")


def run_on(world, plugin, prompt, *options):
    """Run the plugin on one case, and return the outcome and the system prompt of its arm."""
    case = {"prompt": prompt, "assertions": ["States fact-1-2"]}
    plugin.write("evals/evals.json", json.dumps({"evals": [case]}))
    ran = world.cli("run", ".", "--model", MODEL, "--runs", 1, *options)
    return ran, max((call.system for call in world.calls("answer")), key=len, default="")


@needs_sandbox
@pytest.mark.parametrize("cups", [1, 30_000])
def test_the_commands_of_its_skills_are_run_even_if_it_is_too_large_for_the_prompt(world, plugin, cups):
    plugin.write("skills/tea/references/cups.md", "Warm the cup.\n" * cups)
    for name in ("coffee", "tea"):
        with_body(plugin, name, "Stock: !`sh ${CLAUDE_SKILL_DIR}/scripts/stock.sh`")
        plugin.write(f"skills/{name}/scripts/stock.sh", f"echo much {name}")
    _, system = run_on(world, plugin, "Brew.")
    assert re.findall("Stock: (.*)", system) == ["much coffee", "much tea"]


@needs_sandbox
def test_a_slash_command_prepares_only_the_skill_that_it_names(world, plugin):
    with_body(plugin, "coffee", "!`false`")
    with_body(plugin, "tea", "Brew $0 for !`echo $1 minutes`.")
    _, system = run_on(world, plugin, "/drinks:tea sencha 2", "--load", "on-demand")
    assert "Brew sencha for 2 minutes." in system


@pytest.mark.parametrize(
    ("load", "reason"),
    [
        ("on-demand", "begin the prompt with /tea"),
        pytest.param("inline", "`false` failed", marks=needs_sandbox),
    ],
)
def test_a_case_is_skipped_if_the_commands_of_a_skill_cannot_be_run(world, plugin, load, reason):
    with_body(plugin, "tea", "!`false`")
    ran, _ = run_on(world, plugin, "Brew.", "--load", load)
    assert (ran.exit_code, world.server.calls) == (2, [])
    assert reason in " ".join(ran.output.split())
