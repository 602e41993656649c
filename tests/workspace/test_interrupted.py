"""A folder that was cut short, or has lost a part, never passes for a whole one."""

import json
import shutil

import pytest

import skillbench
from skillbench.stats.aggregate import aggregate
from skillbench.workspace import files, writer
from tests.simulated import results
from tests.world import MODEL


def write_only(monkeypatch, count):
    """Let the disk fill up after a number of files."""
    write = files.write
    allowed = iter(range(count))

    def limited(path, *pieces):
        if next(allowed, None) is None:
            raise OSError("No space left on device")
        write(path, *pieces)

    monkeypatch.setattr(files, "write", limited)
    monkeypatch.setattr(writer, "write", limited)


@pytest.mark.parametrize("rewriting", [False, True])
def test_a_write_that_stops_at_any_file_reads_as_incomplete(tmp_path, monkeypatch, rewriting):
    found = results({"with_skill": [[1, 1]] * 2, "without_skill": [[0, 0]] * 2}, runs_per_configuration=2)
    writer.write_results(tmp_path / "whole", found, aggregate(found), "m")
    assert skillbench.report(tmp_path / "whole").complete
    # A rewrite leaves feedback.json alone.
    for count in range(1, len(files_under(tmp_path / "whole")) - rewriting):
        folder = tmp_path / str(count)
        if rewriting:
            shutil.copytree(tmp_path / "whole", folder)
        with monkeypatch.context() as patch:
            write_only(patch, count)
            with pytest.raises(OSError, match="No space"):
                writer.write_results(folder, found, aggregate(found), "m")
        (benchmark,) = skillbench.report(folder).benchmarks
        assert (benchmark.lift.verdict, len(benchmark.cases)) == ("incomplete", 2), count
        assert "was interrupted" in benchmark.notes[0]


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize(("pattern", "missing"), [("eval-2", 3), ("eval-*/*/run-3", 4)])
def test_cases_or_runs_that_are_gone_count_as_missing(world, pattern, missing):
    folder = world.run(gate=True, runs=3).folder
    (folder / "plan.json").unlink()  # Earlier releases wrote none.
    for part in folder.glob(pattern):
        shutil.rmtree(part)
    result = world.cli("report", folder, "--json")
    assert (result.exit_code, json.loads(result.stdout)["gate"]["status"]) == (3, "undecided")
    assert json.loads(result.stdout)["completeness"]["with_skill"]["unscored"] == {"missing": missing}


def test_a_folder_that_an_earlier_release_left_half_written_is_incomplete(world):
    folder = world.run().folder
    shutil.rmtree(folder / "eval-4")
    for file in (folder / "plan.json", *folder.glob("benchmark*.json")):
        file.unlink()
    assert skillbench.report(folder).benchmarks[0].lift.verdict == "incomplete"


def test_a_sweep_that_lacks_a_model_is_incomplete_in_every_format(world):
    folder = world.run(model=[MODEL, "gpt-6-luna"], runs=1, workspace="elsewhere").folder
    shutil.rmtree(folder / "gpt-6-luna")
    assert [row.skill for row in skillbench.report(folder).sweep.rows] == ["demo", "demo"]
    for format in ("text", "md", "summary", "html", "json", "csv", "junit"):
        result = world.cli("report", folder, "--format", format)
        assert (result.exit_code, "gpt-6-luna" in result.stdout) == (3, True), format
