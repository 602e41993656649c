"""The Python API describes itself."""

import inspect
import pydoc

import pytest

import skillbench
from tests.world import MODEL


def test_a_signature_and_help_show_every_option():
    parameters = inspect.signature(skillbench.run).parameters
    assert (parameters["runs"].default, parameters["max_cost"].kind) == (3, inspect.Parameter.KEYWORD_ONLY)
    assert inspect.signature(skillbench.run).return_annotation is skillbench.Outcome
    assert "max_cost: Never spend more than this." in pydoc.render_doc(skillbench.run)
    assert "optimize_body(" in pydoc.render_doc(skillbench, renderer=pydoc.plaintext)


def test_the_twin_with_an_a_is_a_coroutine_function():
    twins = [name for name in skillbench.__all__ if f"a{name}" in skillbench.__all__]
    assert len(twins) == 13
    for name in twins:
        assert inspect.iscoroutinefunction(getattr(skillbench, f"a{name}"))
        assert not inspect.iscoroutinefunction(getattr(skillbench, name))


def test_a_gate_that_passes_raises_nothing(world):
    outcome = world.run(min_lift=0.2)
    assert isinstance(outcome.benchmarks[0], skillbench.Benchmark)
    outcome.raise_for_gate()


def test_a_gate_that_fails_raises_its_reason(world):
    outcome = world.run(world.skill(teaches=()), baseline=world.skill("old"), gate=True)
    with pytest.raises(skillbench.GateError, match=r"(?s)worse than its baseline.*States fact-1-2"):
        outcome.raise_for_gate()


def test_a_gate_that_is_undecided_raises_too(world):
    world.roles["verdicts"] = lambda call: "Junk."
    with pytest.raises(skillbench.GateError, match="undecided"):
        world.run(gate=True, runs=1).raise_for_gate()


def test_a_run_without_a_gate_cannot_pass_for_one(world):
    with pytest.raises(skillbench.InputError, match="no gate"):
        world.run(runs=1).raise_for_gate()


@pytest.mark.parametrize(
    "command", [skillbench.optimize_body, skillbench.optimize_description, skillbench.init]
)
def test_a_second_model_is_refused_and_not_dropped(world, command):
    options = {} if command is skillbench.init else {"proposer": MODEL}
    with pytest.raises(skillbench.InputError, match="takes one model"):
        command(world.skill(), model=[MODEL, "gpt-6.1-terra"], **options)
