"""The example skill with a script can be solved as its SKILL.md says."""

from pathlib import Path

import pytest

from skillbench.loading.skills import read_skill
from skillbench.loading.suites import read_suite
from skillbench.sandbox.scratch import lay_out, stage_skill
from tests.sandbox.test_checks import run_check

EXAMPLE = Path(__file__).parents[2] / "examples/freight-manifest"
SCRIPT = "python3 /skill/scripts/manifest.py parcels.csv"
SOLUTIONS = {
    "whole-pickup": f"{SCRIPT} --date 2026-03-09 --output manifest.txt",
    "one-country": f"{SCRIPT} --date 2026-12-31 --country DE --output out/germany.txt",
    "tracking-number": f"{SCRIPT} --date 2026-03-09 --output /tmp/m | grep 1044 > reply.txt",
}


@pytest.mark.parametrize("has_skill", [True, False])
@pytest.mark.parametrize("slug", SOLUTIONS)
async def test_its_checks_pass_only_with_the_skill(run, sandbox, folder, tmp_path, slug, has_skill):
    skill = read_skill(EXAMPLE)
    [case] = [case for case in read_suite(skill).cases if case.slug == slug]
    stage_skill(skill.files, tmp_path / "staged")
    lay_out(folder, {file.path: file.data for file in case.files})
    await run(SOLUTIONS[slug], skill=tmp_path / "staged" if has_skill else None)
    checks = [check for assertion in case.assertions for check in assertion.checks]
    assert {(await run_check(check, folder, [], sandbox))[0] for check in checks} == {has_skill}
    assert not any(check.needs_skill(skill.paths) for check in checks)
