"""What can be told of the pages without a browser."""

import re

from skillbench.core.transcript import Output, Timing
from skillbench.locales import ENGLISH
from skillbench.reports.observations import observations
from skillbench.viewer import files, outputs
from skillbench.viewer import markdown as prose
from skillbench.viewer import page as shell
from tests.viewer.samples import ARMS, entry, page_of, scored, stored, trial
from tests.world import tree


def remarks(trials):
    return observations(entry(trials), ENGLISH).blocks[0].items


def test_a_run_writes_a_page_at_each_level_and_sets_each_entry_once(world, monkeypatch):
    set_entries, data = [], outputs.data
    monkeypatch.setattr(
        outputs, "data", lambda entry, locale: set_entries.append(entry) or data(entry, locale)
    )
    skills = [world.skill(name, cases=1) for name in "ab"]
    world.run(skills, model=["anthropic/claude-sonnet-4-6", "anthropic/claude-haiku-4-5"], runs=1)
    pages = [page.read_text() for page in world.folder.rglob("report.html")]
    assert sorted(page.count('data-name="entry"') for page in pages) == [1, 1, 1, 1, 2, 2, 4]
    assert len(set_entries) == 4


def test_static_writes_the_page_and_leaves_the_folder_as_it_was(world):
    before = tree(folder := stored(world.folder / "iteration-1"))
    assert world.cli("view", folder, "--static", "out/page.html").exit_code == 0
    assert "connect-src" not in (world.folder / "out/page.html").read_text()
    assert tree(folder) == before


def test_a_folder_with_no_results_is_bad_input(world):
    assert world.cli("view", world.folder, "--static", "page.html").exit_code == 2


def test_the_trigger_editor_opens_with_no_queries_but_not_with_damaged_ones(world):
    skill = world.skill()
    command = ("view", skill, "--triggers", "--static", "page.html")
    assert world.cli(*command).exit_code == 0
    (skill / "evals/trigger-evals.json").write_text('[{"query": "Any facts?", "should_trigger": true}]')
    assert world.cli(*command).exit_code == 0
    assert "Any facts?" in (world.folder / "page.html").read_text()
    (skill / "evals/trigger-evals.json").write_text("[{")
    assert world.cli(*command).exit_code == 2


def test_the_grader_prompt_adds_no_copy_of_the_answer():
    bare, graded = (page_of(entry([trial(answer="Zebra", grader_prompt=p)])) for p in (None, "Is Zebra so?"))
    assert graded.count("Zebra") == bare.count("Zebra")


def test_files_beyond_the_room_of_an_entry_are_named_and_left_out(tmp_path):
    (tmp_path / "a.bin").write_bytes(bytes(files.MAX_FILE_BYTES))
    embedder = files.FileEmbedder(ENGLISH)
    added = [embedder.add(Output("a.bin", tmp_path / "a.bin")) for _ in range(6)]
    assert ["base64" in file for file in added] == [True] * 5 + [False]
    assert "10 MB" in added[-1]["remark"]


def test_a_table_of_absurd_size_stays_text():
    assert "<td" not in prose.to_html("|a" * 300 + "|\n" + "|-" * 300 + "|\n" + "x\n" * 300)


def test_every_message_that_a_script_names_exists():
    source = "".join(file.read_text() for file in (shell.FOLDER / "scripts").glob("*.js"))
    named = re.findall(r'translate\("(\w+)\.(\w+)"', source)
    assert named
    assert [(section, key) for section, key in named if key not in ENGLISH.sections[section]] == []


def test_observations_name_regressions_dead_assertions_and_unstable_cases():
    found = remarks(scored(a=("00", "11"), b=("00", "00"), c=("11", "11"), d=("10", "00")))
    starts = ["The baseline does better on 1 of 4", "Neither arm ever passes 1", "Both arms always pass 1"]
    assert all(remark.startswith(start) for remark, start in zip(found[:3], starts, strict=True))
    assert "d (with skill, 0% to 100%)" in found[3]


def test_observations_say_when_one_case_carries_the_lift():
    assert (
        "One case, a (+100 points)" in remarks(scored(a=("1", "0"), **dict.fromkeys("bcd", ("1", "1"))))[-1]
    )


def test_observations_weigh_only_the_overheads_that_are_known_and_notable():
    timings = (
        Timing(total_tokens=300, total_duration_seconds=1.01),
        Timing(total_tokens=100, total_duration_seconds=1),
    )
    found = remarks([trial(arm=arm, timing=timing) for arm, timing in zip(ARMS, timings, strict=True)])
    assert found[-1] == "For a lift of 0 points, an answer takes, against the baseline: 3.0× the tokens."


def test_an_assertion_that_one_arm_never_had_graded_is_not_judged():
    lost = trial(arm=ARMS[1], state="failed", grades=())
    assert observations(entry([trial(), lost]), ENGLISH).blocks == ["None."]
