"""Lending the sandbox the user's own installations."""

import subprocess
import sys

import pytest

from skillbench.core.errors import InputError
from skillbench.sandbox import bubblewrap
from skillbench.sandbox.container import Container
from skillbench.sandbox.engines import missing_programs, sandbox_for
from skillbench.sandbox.shell import CommandOutput
from skillbench.sandbox.software import find_software
from tests.sandbox.test_walls import MARKER, plant

pytestmark = pytest.mark.usefixtures("sandbox")


def plant_program(path, text="#!/bin/sh\necho works"):
    plant(path, text).chmod(0o755)


@pytest.mark.parametrize("named", [".venv", ".venv/bin"])
async def test_a_virtual_environment_runs_and_the_project_around_it_stays_hidden(folder, tmp_path, named):
    project = tmp_path / "project"
    evals = plant(project / "evals/evals.json")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    plant(next(project.glob(".venv/lib/*/site-packages")) / "brewing.py", "import zlib; print('works')")
    plant_program(project / ".venv/bin/brew-tea", f"#!{project}/.venv/bin/python\nimport brewing")
    sandbox = sandbox_for((project,), (project / named,))

    command = f"brew-tea && python -m brewing && ! test -w {project}/.venv && ! test -e {evals}"
    assert await sandbox.run(command, folder, skill=None) == CommandOutput(0, "works\nworks\n")
    assert missing_programs(sandbox, ["brew-tea"]) == []
    assert missing_programs(sandbox_for((project,), ()), ["brew-tea"]) == ["brew-tea"]


async def test_a_base_python_is_lent_through_its_links_without_its_neighbours(folder, tmp_path):
    plant_program(tmp_path / "home/pythons/3.13.1/bin/python3.13")
    secret = plant(tmp_path / "home/pythons/3.13.1/.condarc")
    (tmp_path / "home/pythons/3.13").symlink_to("3.13.1")
    plant(tmp_path / "env/pyvenv.cfg", f"home = {tmp_path}/home/pythons/3.13/bin")
    (tmp_path / "env/bin").mkdir()
    (tmp_path / "env/bin/python").symlink_to(tmp_path / "home/pythons/3.13/bin/python3.13")
    ran = await sandbox_for((), (tmp_path / "env",)).run(f"python; test -e {secret}", folder, skill=None)
    assert ran == CommandOutput(1, "works\n")


@pytest.mark.parametrize(
    ("named", "program"),
    [
        ("conda", "conda/bin/tea"),
        ("tools", "tools/tea"),
        ("app", "app/node_modules/.bin/tea"),
        ("app/node_modules", "app/node_modules/.bin/tea"),
    ],
)
async def test_the_programs_of_each_kind_of_installation_are_on_the_path(folder, tmp_path, named, program):
    plant_program(tmp_path / program)
    secret = plant(tmp_path / "app/.env")
    ran = await sandbox_for((), (tmp_path / named,)).run(f"tea; test -e {secret}", folder, skill=None)
    assert ran == CommandOutput(1, "works\n")


async def test_node_is_told_where_the_packages_are(folder, tmp_path):
    plant(tmp_path / "node_modules/tea/index.js", "works\n")
    command = "cat $NODE_PATH/tea/index.js ../node_modules/tea/index.js"
    ran = await sandbox_for((), (tmp_path / "node_modules",)).run(command, folder, skill=None)
    assert ran == CommandOutput(0, "works\nworks\n")


async def test_software_is_lent_from_a_project_that_is_covered(folder, tmp_path, monkeypatch):
    project = tmp_path / "share/project"
    plant(project / "evals.json")
    plant_program(project / "env/bin/tea")
    monkeypatch.setattr(bubblewrap, "SYSTEM", (*bubblewrap.SYSTEM, project.parent))
    sandbox = sandbox_for((project,), (project / "env",))
    ran = await sandbox.run(f"tea; grep -r {MARKER} {project}", folder, skill=None)
    assert ran == CommandOutput(1, "works\n")


@pytest.mark.parametrize(
    ("named", "complaint"),
    [("absent", "not a folder"), ("notes", "holds no programs"), ("project", "would let the model read")],
)
def test_a_folder_that_cannot_be_lent_is_refused_by_name(tmp_path, named, complaint):
    plant(tmp_path / "notes/bin/todo.txt")
    plant_program(tmp_path / "project/bin/deploy")
    with pytest.raises(InputError, match=f"{named}: .*{complaint}.*--software"):
        sandbox_for((tmp_path / "project",), (tmp_path / named,))


def test_a_container_asks_for_an_image_instead(tmp_path):
    plant_program(tmp_path / "env/bin/tea")
    with pytest.raises(InputError, match="SKILLBENCH_IMAGE"):
        Container("docker", "docker").with_software(find_software((tmp_path / "env",), ()))
