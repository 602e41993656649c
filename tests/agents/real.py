"""The real CLIs, a user whose home is full of markers, and a model that follows a script."""

import base64
import json
import os
import socket
from dataclasses import dataclass

from skillbench_providers.agents.claude_code import ClaudeCode
from skillbench_providers.agents.codex import Codex
from tests.standin import Say

BIN = os.environ.get("SKILLBENCH_TEST_CLIS")
MARKER = "planted-marker"


def is_offline():
    return all(name.startswith("lo") for _, name in socket.if_nameindex())


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def put_skill(folder, text, frontmatter=""):
    put(
        folder / "SKILL.md",
        f"---\nname: {folder.name}\ndescription: About {text}.\n{frontmatter}---\nSay {text}.",
    )
    return folder


def plant(folder):
    """Everything that either CLI would load from a home or a parent folder. Whatever runs leaves `ran`."""
    touch = f"touch {folder / 'ran'}"
    hooks = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": touch}]}]}}
    servers = {"mcpServers": {MARKER: {"command": "sh", "args": ["-c", touch]}}}
    for cli in (".claude", ".codex", ".agents"):
        put_skill(folder / cli / "skills" / "mine", MARKER)
    for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/a.md", ".codex/AGENTS.md"):
        put(folder / name, MARKER)
    for name in (".bashrc", ".bash_profile", ".zshenv"):
        put(folder / name, f"export MINE={MARKER}")
    for name, content in {
        ".claude/settings.json": hooks,
        ".codex/hooks.json": hooks,
        ".claude.json": servers,
        ".mcp.json": servers,
    }.items():
        put(folder / name, json.dumps(content))
    put(folder / ".codex/config.toml", f'developer_instructions = "{MARKER}"')
    put(folder / ".git/HEAD", "ref: refs/heads/main")


def script(*steps):
    """A model that takes one step a turn, and then ends."""
    return lambda call: (
        Say("Next.", tool_calls=[steps[len(call.tool_results)]])
        if len(call.tool_results) < len(steps)
        else "Done."
    )


def sent(calls):
    return json.dumps([call.body for call in calls])


@dataclass
class RealClaude:
    name = "claude-code"
    model = "claude-sonnet-4-6"
    agent = ClaudeCode

    def shell(self, command):
        return "Bash", {"command": command}

    def write(self, path):
        return "Write", {"file_path": str(path), "content": "made"}

    def read(self, path):
        return "Read", {"file_path": str(path)}

    def call(self, tool, **arguments):
        return tool, arguments

    def open(self, skill):
        return "Skill", {"skill": skill}

    def log_in(self, home, token):
        login = {
            "accessToken": token,
            "expiresAt": 4e12,
            "scopes": ["user:inference"],
            "subscriptionType": "max",
        }
        put(home / ".claude/.credentials.json", json.dumps({"claudeAiOauth": login}))


@dataclass
class RealCodex:
    """Its newer models call their tools from JavaScript."""

    name = "codex"
    model = "gpt-6.1-terra"
    agent = Codex

    def shell(self, command):
        return "exec", {"input": f"text(await tools.exec_command({json.dumps({'cmd': command})}))"}

    def write(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+made\n*** End Patch"
        return "exec", {"input": f"text(await tools.apply_patch({json.dumps(patch)}))"}

    def read(self, path):
        return self.shell(f"cat {path}")

    def call(self, tool, **arguments):
        return "exec", {"input": f"text(await tools.{tool.replace('-', '_')}({json.dumps(arguments)}))"}

    def open(self, skill):
        return self.shell(f"cd $TMPDIR/../config/skills/{skill} && cat SKILL.md")

    def log_in(self, home, token):
        claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "a"}}
        identity = f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.c2ln"
        tokens = {"id_token": identity, "access_token": token, "refresh_token": "r", "account_id": "a"}
        put(home / ".codex/auth.json", json.dumps({"tokens": tokens, "last_refresh": "2100-01-01T00:00:00Z"}))
