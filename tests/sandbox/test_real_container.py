"""The container sandbox, on a real Podman or Docker.

These tests are skipped unless you name the engine. They import an image that is made of this system's own
programs, so they need Linux and no registry. The image is removed afterwards.

    REAL_CONTAINER_ENGINE=podman pytest tests/sandbox/test_real_container.py
"""

import os
import re
import shutil
import subprocess
import tarfile

import pytest

from skillbench.sandbox import limits
from skillbench.sandbox.container import Container
from skillbench.sandbox.shell import CommandOutput

ENGINE = os.environ.get("REAL_CONTAINER_ENGINE", "")
IMAGE = "localhost/skillbench-test:latest"

pytestmark = pytest.mark.skipif(not ENGINE, reason="REAL_CONTAINER_ENGINE is not set")


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    programs = [shutil.which(name) for name in ("bash", "cat", "sleep")]
    libraries = {path for program in programs for path in re.findall(r"/\S+", output_of("ldd", program))}
    archive = tmp_path_factory.mktemp("image") / "image.tar"
    with tarfile.open(archive, "w", dereference=True) as tar:
        for path in [*programs, *libraries]:
            tar.add(path)
    output_of(ENGINE, "import", "--change=ENV PATH=/usr/bin:/bin", archive, IMAGE)
    yield IMAGE
    output_of(ENGINE, "rmi", "--force", IMAGE)


@pytest.fixture
def sandbox(image, monkeypatch):
    monkeypatch.setenv("SKILLBENCH_IMAGE", image)
    return Container(ENGINE, shutil.which(ENGINE))


async def test_a_command_gives_its_output_and_its_exit_code(run):
    assert await run("echo out; echo error >&2; exit 3") == CommandOutput(3, "out\nerror\n")


async def test_a_command_reads_its_inputs_and_leaves_files_that_the_user_owns(run, folder):
    (folder / "input.txt").write_text("tea")
    await run("cat input.txt > copy.txt")
    assert (folder / "copy.txt").read_text() == "tea"
    assert (folder / "copy.txt").stat().st_uid == os.getuid()


async def test_the_skill_can_be_read_and_not_changed(run, tmp_path):
    (skill := tmp_path / "a, b").mkdir()
    (skill / "SKILL.md").write_text("Brew tea.")
    result = await run("cat /skill/SKILL.md; echo coffee > /skill/SKILL.md", skill=skill)
    assert result.output.startswith("Brew tea.")
    assert (skill / "SKILL.md").read_text() == "Brew tea."


async def test_the_only_network_is_the_containers_own_loopback(run):
    assert re.findall(r"(\w+):", (await run("cat /proc/net/dev")).output) == ["lo"]


async def test_a_command_that_does_not_end_is_stopped_and_leaves_no_container(run, monkeypatch):
    monkeypatch.setattr(limits, "SECONDS", 10)
    assert (await run("sleep 600")).stopped == "time"
    assert not output_of(ENGINE, "ps", "--quiet", f"--filter=ancestor={IMAGE}")
