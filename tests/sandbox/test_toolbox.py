import os
import sys

import pytest

from skillbench.core.tools import ToolConfig
from skillbench.sandbox import limits
from skillbench.sandbox.toolbox import Environment, Toolbox
from skillbench.sandbox.toolsets import toolsets_for
from skillbench_providers.types import ToolCall

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Only a shell makes links and FIFOs.")


def toolbox(folder, skill=None, sandbox=None):
    toolsets = toolsets_for(ToolConfig("shell" if sandbox else "files"))
    return Toolbox(toolsets, Environment(folder, skill, sandbox))


def tools_for(level):
    return [tool for toolset in toolsets_for(ToolConfig(level)) for tool in toolset.tools]


async def use(toolbox, name, **arguments):
    return await toolbox.use(ToolCall(id="1", name=name, arguments=arguments))


@pytest.fixture
def tools(folder, tmp_path):
    (tmp_path / "secret.txt").write_text("marker")
    (tmp_path / "staged").mkdir()
    (tmp_path / "staged/SKILL.md").write_text("Brew it.")
    return toolbox(folder, tmp_path / "staged")


def test_the_tools_are_strict_and_never_speak_of_a_skill():
    assert [tool.name for tool in tools_for("files")] == ["list_files", "read_file", "write_file"]
    for tool in tools_for("shell"):
        assert "skill" not in tool.model_dump_json().lower()
        assert tool.parameters["required"] == list(tool.parameters["properties"])
        assert tool.parameters["additionalProperties"] is False


async def test_a_written_file_can_be_listed_and_read_by_either_path(tools):
    assert await use(tools, "write_file", path="notes/chá.md", content="Olá") == "Wrote 4 bytes."
    assert await use(tools, "list_files", path=".") == "notes/\nnotes/chá.md (4 bytes)"
    assert await use(tools, "read_file", path="/work/notes/chá.md", page=1) == "Olá"


async def test_a_long_file_comes_in_pages(tools, folder, monkeypatch):
    monkeypatch.setattr(limits, "SHOWN_CHARACTERS", 4)
    (folder / "a").write_text("abcdef")
    pages = [await use(tools, "read_file", path="a", page=page) for page in (1, 2, 3)]
    assert pages == ["abcd\n[Page 1 of 2.]", "ef\n[Page 2 of 2.]", "Error: `page` must be from 1 to 2."]


async def test_a_long_listing_shows_the_top_first(tools, monkeypatch):
    monkeypatch.setattr(limits, "SHOWN_ENTRIES", 2)
    for path in ("a/deep", "z"):
        await use(tools, "write_file", path=path, content="")
    assert (await use(tools, "list_files", path="")).startswith("a/\nz (0 bytes)\n[There is more.")


async def test_the_skill_is_read_only_and_only_in_its_own_arm(tools, folder):
    assert await use(tools, "read_file", path="/skill/SKILL.md", page=1) == "Brew it."
    assert "read-only" in await use(tools, "write_file", path="../skill/SKILL.md", content="")
    baseline = toolbox(folder)
    assert await use(baseline, "list_files", path="/skill") == await use(baseline, "list_files", path="/no")


@pytest.mark.parametrize(
    "path",
    ["../secret.txt", "..\\secret.txt", "/work/../secret.txt", "/skill/../secret.txt", "{}/secret.txt"],
)
async def test_no_path_leaves_the_folder(tools, tmp_path, path):
    path = path.format(tmp_path)
    assert (await use(tools, "read_file", path=path, page=1)).startswith("Error")
    assert (await use(tools, "write_file", path=path, content="changed")).startswith("Error")
    assert (tmp_path / "secret.txt").read_text() == "marker"


@posix_only
@pytest.mark.parametrize("path", ["file", "folder/secret.txt", "dangling", "loop"])
async def test_no_link_is_followed(tools, folder, tmp_path, path):
    links = {"file": "../secret.txt", "folder": tmp_path, "dangling": "../new.txt", "loop": "loop"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    assert "link" in await use(tools, "read_file", path=path, page=1)
    assert "link" in await use(tools, "write_file", path=path, content="changed")
    assert "secret" not in await use(tools, "list_files", path=".")


@posix_only
async def test_a_fifo_does_not_block(tools, folder):
    os.mkfifo(folder / "pipe")
    assert "not a regular file" in await use(tools, "read_file", path="pipe", page=1)
    assert "not a regular file" in await use(tools, "write_file", path="pipe", content="")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("delete_file", {}),
        ("run_command", {"command": "ls"}),
        ("read_file", {}),
        ("read_file", {"path": 3}),
        ("read_file", {"path": "binary", "page": "last"}),
        ("read_file", {"path": "absent"}),
        ("read_file", {"path": "binary"}),
        ("read_file", {"path": "."}),
        ("list_files", {"path": "binary"}),
        ("write_file", {"path": "binary/below", "content": ""}),
        ("write_file", {"path": "a\0b", "content": ""}),
        ("write_file", {"path": "n" * 500, "content": ""}),
        ("write_file", {"path": "d/" * 60 + "deep", "content": ""}),
        ("write_file", {"path": "large", "content": "x" * 2000}),
    ],
)
async def test_a_mistake_is_a_short_result_with_no_host_path(tools, folder, name, arguments, monkeypatch):
    monkeypatch.setattr(limits, "FOLDER_BYTES", 1000)
    (folder / "binary").write_bytes(b"\0\1")
    result = await use(tools, name, **arguments)
    assert result.startswith("Error: ")
    assert len(result) < 200
    assert str(folder) not in result


async def test_a_reader_opens_what_is_not_plain_text(folder, monkeypatch):
    (folder / "a.docx").write_bytes(b"\0")
    monkeypatch.setattr("skillbench.sandbox.toolsets.text_of", lambda path: f"The text of {path.name}")
    tools = toolbox(folder)
    assert await use(tools, "read_file", path="a.docx", page=1) == "The text of a.docx"


async def test_a_commands_result_says_how_it_ended(folder, sandbox):
    tools = toolbox(folder, sandbox=sandbox)
    assert await use(tools, "run_command", command="echo hi; false") == "hi\n[Exit code 1.]"
    for command in ("a\0b", "\ud800", "x" * 200_000):
        assert (await use(tools, "run_command", command=command)).startswith("Error: ")
