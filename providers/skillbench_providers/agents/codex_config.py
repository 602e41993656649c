"""Write all of Codex's configuration for one run."""

import json
from collections.abc import Mapping
from pathlib import Path

from skillbench_providers.adapters.encoding import given
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.tool_server import TOOL_TIMEOUT_SECONDS, ToolServers
from skillbench_providers.types import JsonObject, Request

PROFILE = "trial"
FIXED_SETTINGS: JsonObject = {
    "approval_policy": "never",
    "default_permissions": PROFILE,
    "cli_auth_credentials_store": "file",
    "allow_login_shell": False,
    # Nothing is read from the working folder's parents, and no AGENTS.md from anywhere.
    "project_root_markers": [],
    "project_doc_max_bytes": 0,
    "skills": {"bundled": {"enabled": False}},
    "agents": {"enabled": False},
    "tools": {"experimental_request_user_input": {"enabled": False}},
    "web_search": "disabled",
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "check_for_update_on_startup": False,
}
FEATURES_OFF = (
    *("apps", "plugins", "hooks", "memories", "skill_mcp_dependency_install", "shell_snapshot"),
    *("goals", "image_generation", "sleep_tool", "daemon_auto_start", "unbounded_connection_retries"),
    # By default the model is shown only a skill's name, and no description could be measured.
    "omit_skill_descriptions",
)
SERVER_SETTINGS: JsonObject = {
    "required": True,  # Otherwise a run would go on without tools that failed to load.
    "default_tools_approval_mode": "approve",
    "omit_tools_from": ["deferred"],  # Otherwise the model is told only the names of the servers.
    "tool_timeout_sec": TOOL_TIMEOUT_SECONDS,
}
# Where programs are installed, besides the system folders that Codex calls `:minimal`.
PROGRAM_FOLDERS = (Path("/opt"), Path("/nix/store"))
SYSTEM_FOLDERS = (Path("/usr"), Path("/etc"), *PROGRAM_FOLDERS)


def configuration(
    request: Request, home: TemporaryHome, servers: ToolServers, program: Path, base_url: str | None
) -> str:
    """Return the text of `config.toml` for a request."""
    has_tools = request.workdir is not None
    settings = FIXED_SETTINGS | given(model=request.model, model_reasoning_effort=request.effort)
    # Codex has no tool that reads a file, so even opening a skill takes its shell.
    settings["features"] = dict.fromkeys(FEATURES_OFF, False) | {
        "shell_tool": has_tools,
        "view_image": has_tools,
    }
    network = home.workdir.network and home.workdir.tools == "shell"
    settings["permissions"] = {
        PROFILE: {"filesystem": _file_access(home, program), "network": {"enabled": network}}
    }
    settings["shell_environment_policy"] = {"inherit": "core", "set": home.shell_variables}
    settings["mcp_servers"] = {
        name: {"url": url, "http_headers": servers.headers, **SERVER_SETTINGS}
        for name, url in servers.urls.items()
    }
    if has_tools:
        settings |= given(developer_instructions=home.locate_skill(request.system))
    else:
        settings |= {
            "instructions": request.system,
            "include_permissions_instructions": False,
            "include_environment_context": False,
        }
    if base_url:
        # Its built-in provider would first spend seconds trying WebSockets, which few other servers have.
        server = {"name": "server", "base_url": base_url, "requires_openai_auth": True}
        retries = {"request_max_retries": 1, "stream_max_retries": 1}
        settings |= {"model_provider": "server", "model_providers": {"server": server | retries}}
    return "".join(f"{name} = {_toml(value)}\n" for name, value in settings.items())


def _file_access(home: TemporaryHome, program: Path) -> dict[str, str]:
    """Return the access that the sandbox gives to each path. A path that is not listed is invisible."""
    readable = [":minimal", *filter(Path.exists, PROGRAM_FOLDERS), _installation(program), *home.lent]
    exposed = [path for path in home.hidden if any(map(path.is_relative_to, SYSTEM_FOLDERS))]
    return {
        **dict.fromkeys(map(str, readable), "read"),
        **dict.fromkeys(map(str, exposed), "deny"),
        str(home.workdir.folder): "read" if home.workdir.tools == "none" else "write",
        str(home.temp): "write",
    }


def _installation(program: Path) -> Path:
    """Return where Codex is installed, since it starts itself again inside the sandbox.

    When it comes from npm, the real program is in another package of the same `node_modules`.
    """
    real = program.resolve()
    return next((folder for folder in reversed(real.parents) if folder.name == "node_modules"), real)


def _toml(value: object) -> str:
    """Return a value as inline TOML, which is nearly JSON."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(item)}" for name, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
