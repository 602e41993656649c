"""Has a model draft mocks for the MCP tools that a skill names."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from skillbench.commands.init.drafts import drafting_request
from skillbench.core.case import Suite
from skillbench.core.encoding import as_json
from skillbench.core.skill import Skill
from skillbench.loading.mocks import mocks_folder
from skillbench.loading.mocks_server import TOOLS_FILE
from skillbench.sandbox.mock_templates import files_in
from skillbench.sandbox.tool_names import mcp_tools_named_in, same_tool
from skillbench.sandbox.tool_specs import server_of
from skillbench.scorers.structured import Question, ReplySchema, exactly
from skillbench_providers.client import ModelClient
from skillbench_providers.types import JsonObject


class _Parameter(ReplySchema):
    name: str = Field(min_length=1)
    type: Literal["string", "number", "integer", "boolean", "array", "object"]
    description: str
    required: bool


class _Tool(ReplySchema):
    description: str
    parameters: list[_Parameter]
    result: str


class _Tools(ReplySchema):
    tools: list[_Tool]


def folder_for_mocks(skill: Skill, suite: Suite | None) -> Path:
    """Return the folder in which a skill's mocks belong, whether or not it has evals yet."""
    return mocks_folder(suite.path if suite else skill.folder, skill)


def tools_without_mocks(skill: Skill, suite: Suite | None) -> list[str]:
    """List the tools that a skill names, except those of servers whose mocks the user has begun."""
    mocked = [tool.full_name for case in suite.cases for tool in case.mocks.tools] if suite else []
    folder = folder_for_mocks(skill, suite)
    return [
        name
        for name in mcp_tools_named_in("\n".join([skill.text, *skill.references.values()]))
        if not (folder / server_of(name)).exists() and not any(same_tool(name, each) for each in mocked)
    ]


async def draft_mocks(skill: str, names: Sequence[str], client: ModelClient) -> dict[str, bytes]:
    """Return the content of each file, by its path in the folder of mocks."""

    def read(text: str) -> list[_Tool]:
        tools = _Tools.model_validate_json(text).tools
        if len(tools) != len(names):
            raise ValueError(f"mocks for {len(tools)} of {len(names)} tools")
        if any(files_in(tool.result) for tool in tools):
            raise ValueError("a result that inserts a file")
        return tools

    schema = _Tools.json_schema(tools=exactly(len(names)))
    request = drafting_request("draft_mocks", schema, skill=skill, names=names)
    drafted = await Question(request, read).ask(client)
    files = {}
    listings = defaultdict(list)
    for full_name, tool in zip(names, drafted, strict=True):
        _, server, name = full_name.split("__", 2)
        header = f"---\n# A draft, written by {client.model.name}. Review it before use.\ntype: fixed\n---"
        files[f"{server}/{name}.md"] = f"{header}\n\n{tool.result.strip()}".encode()
        listings[server].append({"name": name, "description": tool.description, "inputSchema": _schema(tool)})
    return files | {f"{server}/{TOOLS_FILE}": as_json({"tools": tools}) for server, tools in listings.items()}


def _schema(tool: _Tool) -> JsonObject:
    return {
        "type": "object",
        "properties": {
            each.name: {"type": each.type, "description": each.description} for each in tool.parameters
        },
        "required": [each.name for each in tool.parameters if each.required],
    }
