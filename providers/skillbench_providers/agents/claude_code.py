"""Run Claude Code as a provider, through `claude -p`."""

import json
import os
import re
import shlex
import uuid
from contextlib import suppress
from pathlib import Path

import yaml

from skillbench_providers.adapters.encoding import given, in_base64, is_pdf
from skillbench_providers.agents.agent import Agent, Credentials, Launch
from skillbench_providers.agents.claude_events import ClaudeEventParser
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.process import run_briefly
from skillbench_providers.agents.tool_server import TOOL_TIMEOUT_SECONDS, ToolServers
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import JsonObject, Request, UserMessage

TOOLS = {
    "none": "Skill,Read",  # A skill's references are opened with Read.
    "files": "Skill,Read,Glob,Grep,Write,Edit",
    "shell": "Skill,Read,Glob,Grep,Write,Edit,Bash",
}
EFFORTS = ("low", "medium", "high", "xhigh", "max")
HEADLESS = [
    *("--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--include-partial-messages", "--permission-mode", "dontAsk"),
    # The "user" settings are those in the temporary home.
    # Nothing is read from the working folder or its parents.
    *("--setting-sources", "user", "--strict-mcp-config"),
]
FIXED_ENVIRONMENT = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "DISABLE_AUTOUPDATER": "1",
    # Enough to save a long trial from a brief fault. Our own retries handle anything worse.
    "CLAUDE_CODE_MAX_RETRIES": "2",
}
LOGIN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
FRONTMATTER = re.compile(rb"---(.*?)^---", re.DOTALL | re.MULTILINE)


class ClaudeCode(Agent):
    """Anthropic's agent CLI."""

    command = "claude"
    package = "@anthropic-ai/claude-code"
    min_version = (2, 1, 358)
    login_command = "claude auth login"
    key_variable = "ANTHROPIC_API_KEY"
    url_variable = "ANTHROPIC_BASE_URL"
    session_logs = "projects/*/*.jsonl"
    # `cost-state` would make the CLI count earlier runs' tokens again. The others only copy its requests.
    unwanted_records = ("cost-state", "api-request", "api-request-shape", "api-request-blob")

    def login(self, home: TemporaryHome) -> Credentials | None:
        answer = run_briefly([self.program, "auth", "status"], _environment(home), home.workdir.folder)
        try:
            status = json.loads(answer.stdout)
        except ValueError:
            raise Denied(f"`claude auth status` failed: {answer.stderr.strip()}") from None
        if not status.get("loggedIn"):
            return None
        if status.get("authMethod") in ("claude.ai", "oauth_token"):
            return Credentials("counts against your Claude subscription", subscription=True)
        return Credentials("billed to the account that Claude Code is logged in to")

    async def prepare(self, request: Request, home: TemporaryHome, servers: ToolServers) -> Launch:
        if request.effort and request.effort not in EFFORTS:
            raise Denied(f"its effort is one of: {', '.join(EFFORTS)}.")
        for file in home.skills.glob("*/[Ss][Kk][Ii][Ll][Ll].md"):
            _disable_allowed_tools(file)
        instructions = home.write("instructions.md", home.locate_skill(request.system))
        options = given(
            model=request.model,
            effort=request.effort,
            settings=home.write("run.json", json.dumps(_settings(home, servers))),
            mcp_config=home.write("mcp.json", json.dumps(_mcp_config(servers))),
            resume=_restore_session(home),
            json_schema=request.json_schema and json.dumps(request.json_schema),
            max_turns=home.workdir.max_turns,
        )
        if request.workdir:
            options |= {"tools": TOOLS[home.workdir.tools], "append_system_prompt_file": instructions}
        else:
            options |= {"tools": "", "system_prompt_file": instructions}
        env = (
            _environment(home)
            | servers.env
            | given(
                CLAUDE_ENV_FILE=_shell_profile(home),
                ANTHROPIC_API_KEY=self.credentials.key,
                ANTHROPIC_BASE_URL=self.credentials.base_url,
                CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(request.max_tokens),
            )
        )
        arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return Launch(
            [*HEADLESS, *arguments],
            env,
            _user_event(request.latest),
            ClaudeEventParser(home.workdir, servers.urls),
        )


def _environment(home: TemporaryHome) -> dict[str, str]:
    """Return the variables that point Claude Code at the temporary home and at the user's login."""
    own = {
        "CLAUDE_CONFIG_DIR": str(home.config),
        # The login stays where it is, in a file or in the keychain. Empty means the usual place.
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": os.environ.get("CLAUDE_CONFIG_DIR", ""),
        "CLAUDE_CODE_TMPDIR": str(home.temp),
    }
    return FIXED_ENVIRONMENT | home.env | own | given(**{LOGIN_TOKEN: os.environ.get(LOGIN_TOKEN)})


def _restore_session(home: TemporaryHome) -> str | None:
    """Put the log of the conversation so far where Claude Code finds it, and return the session's id."""
    if not home.earlier_log:
        return None
    session = uuid.UUID(next(re.finditer(r'"sessionId":"([^"]+)"', home.earlier_log))[1])
    project = re.sub(r"[^a-zA-Z0-9]", "-", str(home.workdir.folder))
    home.write(f"projects/{project}/{session}.jsonl", home.earlier_log)
    return str(session)


def _shell_profile(home: TemporaryHome) -> str | None:
    """Write the script that Claude Code runs before each command, and return its path."""
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in home.shell_variables.items()]
    return home.write("profile.sh", "".join(lines)) if lines else None


def _mcp_config(servers: ToolServers) -> JsonObject:
    common = {"type": "http", "headers": servers.headers, "timeout": TOOL_TIMEOUT_SECONDS * 1000}
    return {"mcpServers": {name: {"url": url, **common} for name, url in servers.urls.items()}}


def _settings(home: TemporaryHome, servers: ToolServers) -> JsonObject:
    """Return the settings that confine Claude Code to the trial's folder and skills."""
    workdir = home.workdir
    settings: JsonObject = {
        # A skill may declare hooks, and hooks run outside the sandbox.
        "disableAllHooks": True,
        # A skill's own !`commands` would run outside it too, in a trial that has no shell.
        "disableSkillShellExecution": workdir.tools != "shell",
        "syncClaudeAiSkills": False,
        "syncClaudeAiPlugins": False,
        # CLAUDE_CODE_DISABLE_BUNDLED_SKILLS leaves these two on.
        "skillOverrides": {
            name: "off" for name in ("doctor", "plugin-authoring") if name not in workdir.skills
        },
        "permissions": {
            "blockReadsOutsideWorkingDirectories": True,
            "allow": [
                "Skill",
                _permission_rule("Read", home.skills),
                _permission_rule("Edit", workdir.folder),
                *(f"mcp__{name}" for name in servers.urls),
            ],
        },
    }
    if workdir.tools == "shell":
        settings["permissions"]["allow"].append("Bash")
        settings["sandbox"] = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "filesystem": {
                "denyRead": list(map(str, home.hidden)),
                "allowRead": list(map(str, [workdir.folder, *home.lent, home.temp])),
                **given(allowWrite=[str(home.trace)] if workdir.commands else None),
            },
            "network": {"allowedDomains": ["*"] if workdir.network else []},
            "credentials": {
                "envVars": [{"name": name, "mode": "deny"} for name in (ClaudeCode.key_variable, LOGIN_TOKEN)]
            },
        }
    return settings


def _disable_allowed_tools(file: Path) -> None:
    """Rename the `allowed-tools` field in the installed copy of a SKILL.md.

    `allowed-tools: Write` lets a skill write anywhere on the machine, and no setting overrules it.
    """
    text = file.read_bytes()
    if not (found := FRONTMATTER.search(text)):
        return
    harmless = found[1].replace(b"allowed-tools", b"ignored-tools")
    with suppress(yaml.YAMLError, TypeError):
        if "allowed-tools" in yaml.safe_load(harmless):
            raise Rejected(f"{file.parent.name} spells allowed-tools with escapes. Write it plainly.")
    file.unlink()  # It may be read-only, or a link to the user's own.
    file.write_bytes(text.replace(found[1], harmless, 1))


def _permission_rule(tool: str, folder: Path) -> str:
    """Return a rule for a tool in a folder. An absolute path starts with `//`, and a drive is `//c/`."""
    drive = folder.drive.rstrip(":").lower()
    return f"{tool}(//{'/'.join(filter(None, [drive, *folder.parts[1:]]))}/**)"


def _user_event(message: UserMessage) -> str:
    """Return the user's message as the line of JSON that Claude Code reads from standard input."""
    content: list[JsonObject] = []
    for attachment in message.attachments:
        if attachment.label:
            content.append({"type": "text", "text": attachment.label})
        source = {"type": "base64", "media_type": attachment.media_type, "data": in_base64(attachment)}
        content.append({"type": "document" if is_pdf(attachment) else "image", "source": source})
    content.append({"type": "text", "text": message.text})
    # Unless marked as composed by a program, a prompt that starts with a slash is run as a command.
    event = {"type": "user", "message": {"role": "user", "content": content}, "client_composed": True}
    return json.dumps(event) + "\n"
