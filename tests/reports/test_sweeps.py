"""What the report of a sweep says about each skill, and about each model."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import skillbench
from skillbench.core.gate import Gate
from skillbench.locales import ENGLISH
from skillbench.reports.report import Report, ReportEntry
from skillbench.stats.aggregate import aggregate
from tests.simulated import results
from tests.standin import Fault
from tests.world import MODEL

PRICES = {"x/cheap": 1, "x/middle": 3, "x/dear": 9}
LUNA = "openai/gpt-6-luna"


def skill(name, *scores, cases=8):
    """Return a skill's results on the cheap, the middle and the dear model."""
    found = []
    for (model, usd), score in zip(PRICES.items(), scores, strict=False):
        arms = {"with_skill": [[score] * 3] * cases, "without_skill": [[0] * 3] * cases}
        each = results(arms, (usd, usd), model=model)
        found.append(replace(each, metadata=each.metadata.model_copy(update={"skill_name": name})))
    return found


def report_of(found):
    return Report([ReportEntry.of(Path("nowhere"), e, aggregate(e), (), ENGLISH) for e in found], ENGLISH)


def test_each_skill_gets_its_own_pick():
    report = report_of([*skill("easy", 1, 1, 1), *skill("fair", 0.5, 1, 1), *skill("hard", 0.25, 0.5, 1)])
    sweep = json.loads(skillbench.render(report, "json"))["sweep"]
    assert sweep["picks"] == {"easy": "x/cheap", "fair": "x/middle", "hard": "x/dear"}
    assert sweep["cheapest_as_good"] is None
    assert "| fair | middle | 50% helps | 100% helps | 100% helps |" in skillbench.render(report, "md")


def test_an_incomplete_benchmark_unranks_its_model_for_that_skill_alone():
    lost, *others = skill("lost", 1, 1, 1)
    sweep = report_of([*skill("easy", 1, 1, 1), replace(lost, half_written=True), *others]).sweep
    assert (sweep.picks, sweep.averaged_skills) == ({"easy": "x/cheap", "lost": "x/middle"}, ("easy",))


def test_a_model_that_failed_the_gate_is_not_picked_and_is_not_said_to_help():
    failed, *others = skill("easy", 1, 1, 1)
    report = report_of([replace(failed, gate=Gate(status="failed", faults=("lift",))), *others])
    assert report.sweep.picks == {"easy": "x/middle"}
    for format in ("md", "html"):
        assert "failed in 1 of 3 benchmarks. The skill helps in 2 of 3" in skillbench.render(report, format)


def test_models_that_ran_different_versions_of_a_skill_are_not_ranked():
    old, new = skill("easy", 1, 1)
    edited = replace(new, metadata=new.metadata.model_copy(update={"skill_hash": "edited"}))
    sweep = report_of([old, edited]).sweep
    assert (sweep.picks, sweep.best) == ({"easy": None}, None)


def test_the_means_weigh_every_skill_the_same_and_say_so():
    report = report_of([*skill("large", 1, 0.75, cases=8), *skill("small", 0.25, 1, cases=2)])
    assert ([each.score for each in report.sweep.models], report.sweep.best) == ([0.625, 0.875], "x/middle")
    for format in ("md", "html"):
        text = skillbench.render(report, format)
        assert "87.5%" in text
        assert "(large, small), each weighing the same" in text


def test_a_sweep_on_a_rubric_alone_has_verdicts_and_a_pick(world):
    evals = [{"prompt": f"Tell me about topic {number}."} for number in range(1, 5)]
    outcome = world.run(world.skill(evals=evals), model=[MODEL, LUNA], rubric="quality")
    assert [row.verdict for row in outcome.sweep.rows] == ["helps", "helps"]
    assert outcome.sweep.picks == {"demo": LUNA}
    assert "Inconclusive" not in skillbench.render(outcome.report, "html")


def test_the_cap_is_named_once_and_before_any_table(world):
    report = world.run(model=[MODEL, LUNA], max_cost=0.25).report
    text = skillbench.render(report, "md")
    assert text.index("of the cap is left") < text.index("| ")
    assert text.count("Stopped early") == len({each.metadata.stopped for each in report.benchmarks} - {None})


def test_a_sweep_shows_what_each_model_was_billed(world):
    outcome = world.run(model=[MODEL, LUNA], runs=1)
    assert sum(each.billed_usd for each in outcome.sweep.models) == pytest.approx(world.server.billed_usd)
    assert f"| {ENGLISH.usd(outcome.sweep.models[1].billed_usd)} |" in skillbench.render(outcome.report, "md")


@pytest.mark.parametrize("workspace", [[], ["--workspace", "out"]])
@pytest.mark.parametrize("path", ["skills", "skills/a"])
def test_one_flag_adds_a_model_with_the_earlier_settings_and_pays_for_it_alone(world, path, workspace):
    world.skill("skills/a")
    world.skill("skills/b")
    earlier = ["--model", MODEL, "--model", LUNA, "--runs=1", "--lang=pt-BR", "--rubric=quality"]
    world.cli("run", path, *earlier, *workspace)
    world.server.calls.clear()
    printed = world.cli("run", path, "--add-model", "gemini-3.8-flash", *workspace, "--json").stdout
    sweep = json.loads(printed)["sweep"]
    assert [each["model"] for each in sweep["models"]] == [MODEL, LUNA, "google/gemini-3.8-flash"]
    assert "modelo" in sweep["findings"][-1]
    assert [call.model for call in world.calls("answer")] == ["gemini-3.8-flash"] * 8 * len(sweep["picks"])
    assert len(world.calls("verdicts")) == len(world.calls("answer"))


def test_a_model_cannot_be_added_to_nothing_or_to_a_stored_litellm_model(world):
    with pytest.raises(skillbench.InputError, match="no earlier results"):
        skillbench.run(world.skill(), add_model=LUNA)
    stored = world.run(runs=1).folder / "benchmark.json"
    stored.write_text(stored.read_text(encoding="utf-8").replace(MODEL, "litellm/a/b"), encoding="utf-8")
    with pytest.raises(skillbench.InputError, match="cannot choose a litellm model"):
        skillbench.run("demo", add_model=LUNA)


@pytest.mark.parametrize(
    ("role", "reply", "expected"),
    [
        ("answer", Fault("no_money"), "Não é possível usar openai/gpt-6-luna"),
        ("answer", Fault("bad_request"), "openai/gpt-6-luna rejeita todas as requisições"),
        ("summary", "Not JSON.", "não deu nenhuma resposta legível"),
    ],
)
def test_the_cause_of_a_failure_is_given_in_the_language_of_the_report(world, role, reply, expected):
    world.interfere(role, lambda call, _: reply if role != "answer" or call.model == "gpt-6-luna" else None)
    folder = world.run(model=[MODEL, LUNA]).folder
    text = skillbench.render(skillbench.report(folder, lang="pt-BR"), "md")
    assert expected in text
    assert "answer is missing" not in text


def test_the_cap_is_explained_in_the_language_of_the_report(world):
    report = world.run(max_cost=0.25, lang="pt-BR").report
    assert "do limite de gastos" in report.benchmarks[0].notes[0]
    assert "of the cap" not in skillbench.render(report, "md") + skillbench.render(report, "html")
