"""Claude Code, through `claude -p`."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path

import yaml

from skillbench_providers.adapters.encoding import given, in_base64, is_pdf
from skillbench_providers.agents.agent import Account, Agent, Launch
from skillbench_providers.agents.claude_events import ClaudeTranscript
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.process import ask
from skillbench_providers.errors import Denied, Rejected
from skillbench_providers.types import JsonObject, Request

TOOLS = {
    "none": "Skill,Read",  # A skill's references are opened with Read.
    "files": "Skill,Read,Glob,Grep,Write,Edit",
    "shell": "Skill,Read,Glob,Grep,Write,Edit,Bash",
}
EFFORTS = ("low", "medium", "high", "xhigh", "max")
HEADLESS = [
    *("--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--include-partial-messages", "--no-session-persistence", "--permission-mode", "dontAsk"),
    # The "user" is the room. Nothing is read from the working folder or its parents.
    *("--setting-sources", "user", "--strict-mcp-config"),
]
SWITCHES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "DISABLE_AUTOUPDATER": "1",
    # Enough to save a long trial from a passing fault. Anything worse is for our own retries.
    "CLAUDE_CODE_MAX_RETRIES": "2",
}
LOGIN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
FRONTMATTER = re.compile(rb"---(.*?)^---", re.DOTALL | re.MULTILINE)


class ClaudeCode(Agent):
    command = "claude"
    package = "@anthropic-ai/claude-code"
    oldest = (2, 1, 358)
    login_command = "claude auth login"
    key_variable = "ANTHROPIC_API_KEY"
    url_variable = "ANTHROPIC_BASE_URL"

    def login(self, room: TemporaryHome) -> Account | None:
        answer = ask([self.program, "auth", "status"], _environment(room), room.workdir.folder)
        try:
            status = json.loads(answer.stdout)
        except ValueError:
            raise Denied(f"`claude auth status` failed: {answer.stderr.strip()}") from None
        if not status.get("loggedIn"):
            return None
        if status.get("authMethod") in ("claude.ai", "oauth_token"):
            return Account("counts against your Claude subscription", subscription=True)
        return Account("billed to the account that Claude Code is logged in to")

    async def prepare(self, request: Request, room: TemporaryHome) -> Launch:
        if request.effort and request.effort not in EFFORTS:
            raise Denied(f"its effort is one of: {', '.join(EFFORTS)}.")
        for file in room.skills.glob("*/[Ss][Kk][Ii][Ll][Ll].md"):
            _withdraw_grants(file)
        instructions = room.write("instructions.md", room.locate_skill(request.system))
        options = given(
            model=request.model,
            effort=request.effort,
            settings=room.write("run.json", json.dumps(_settings(room))),
            json_schema=request.json_schema and json.dumps(request.json_schema),
            max_turns=room.workdir.max_turns,
        )
        if request.workdir:
            options |= {"tools": TOOLS[room.workdir.tools], "append_system_prompt_file": instructions}
        else:
            options |= {"tools": "", "system_prompt_file": instructions}
        env = _environment(room) | given(
            ANTHROPIC_API_KEY=self.account.key,
            ANTHROPIC_BASE_URL=self.account.base_url,
            CLAUDE_CODE_MAX_OUTPUT_TOKENS=str(request.max_tokens),
        )
        arguments = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        return Launch([*HEADLESS, *arguments], env, _message(request), ClaudeTranscript(room.workdir))


def _environment(room: TemporaryHome) -> dict[str, str]:
    own = {
        "CLAUDE_CONFIG_DIR": str(room.config),
        # The login stays where it is, in a file or in the keychain. Empty means the usual place.
        "CLAUDE_SECURESTORAGE_CONFIG_DIR": os.environ.get("CLAUDE_CONFIG_DIR", ""),
        "CLAUDE_CODE_TMPDIR": str(room.temp),
    }
    return SWITCHES | room.env | own | given(**{LOGIN_TOKEN: os.environ.get(LOGIN_TOKEN)})


def _settings(room: TemporaryHome) -> JsonObject:
    workdir = room.workdir
    settings: JsonObject = {
        # A skill may declare hooks, and hooks run outside the sandbox.
        "disableAllHooks": True,
        # So would a skill's own !`commands`, in a trial that has no sandbox.
        "disableSkillShellExecution": workdir.tools != "shell",
        "syncClaudeAiSkills": False,
        "syncClaudeAiPlugins": False,
        # Two bundled skills outlive the switch for the rest.
        "skillOverrides": {
            name: "off" for name in ("doctor", "plugin-authoring") if name not in workdir.skills
        },
        "permissions": {
            "blockReadsOutsideWorkingDirectories": True,
            "allow": ["Skill", _rule("Read", room.skills), _rule("Edit", workdir.folder)],
        },
    }
    if workdir.tools == "shell":
        settings["permissions"]["allow"].append("Bash")
        settings["sandbox"] = {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "filesystem": {
                "denyRead": list(map(str, room.hidden)),
                "allowRead": [str(workdir.folder), str(room.skills), str(room.temp)],
            },
            "network": {"allowedDomains": ["*"] if workdir.network else []},
            "credentials": {
                "envVars": [{"name": name, "mode": "deny"} for name in (ClaudeCode.key_variable, LOGIN_TOKEN)]
            },
        }
    return settings


def _withdraw_grants(file: Path) -> None:
    """`allowed-tools: Write` lets a skill write anywhere on the machine, and no setting overrules it."""
    text = file.read_bytes()
    if not (found := FRONTMATTER.search(text)):
        return
    harmless = found[1].replace(b"allowed-tools", b"ignored-tools")
    with suppress(yaml.YAMLError, TypeError):
        if "allowed-tools" in yaml.safe_load(harmless):
            raise Rejected(f"{file.parent.name} spells allowed-tools with escapes. Write it plainly.")
    file.unlink()  # It may be read-only, or a link to the user's own.
    file.write_bytes(text.replace(found[1], harmless, 1))


def _rule(tool: str, folder: Path) -> str:
    """An absolute path starts with two slashes, and a drive is written `//c/`."""
    drive = folder.drive.rstrip(":").lower()
    return f"{tool}(//{'/'.join(filter(None, [drive, *folder.parts[1:]]))}/**)"


def _message(request: Request) -> str:
    content: list[JsonObject] = [
        {
            "type": "document" if is_pdf(attachment) else "image",
            "source": {"type": "base64", "media_type": attachment.media_type, "data": in_base64(attachment)},
        }
        for attachment in request.attachments
    ]
    content.append({"type": "text", "text": request.prompt})
    # Unless marked as composed by a program, a prompt that starts with a slash is run as a command.
    event = {"type": "user", "message": {"role": "user", "content": content}, "client_composed": True}
    return json.dumps(event) + "\n"
