"""Read the events that `codex exec --json` prints."""

import json
import re
from contextlib import suppress

from skillbench_providers.agents.events import EventParser, add_up, itemize, subtract
from skillbench_providers.agents.home import TemporaryHome
from skillbench_providers.agents.tool_server import tool_name
from skillbench_providers.types import JsonObject, Reply, Request, Usage

SESSION_LOGS = "sessions/**/*.jsonl"
_TOOL_USES = ("command_execution", "file_change", "mcp_tool_call")
_STATUS = re.compile(r'status"?:? ?([45]\d\d)\b')
_BAD_REQUEST = re.compile(r"context window|invalid_request_error")
# Codex passes on the provider's name for some blocks, and only describes others.
_BLOCK_NAME = re.compile(r"content_filter|bio_policy|cyber_policy|\w+_policy_violation")
_BLOCK_DESCRIPTION = re.compile(r"flagged|limited access to this content|for safety reasons")


class CodexEventParser(EventParser):
    """Follows one run of Codex.

    Codex does not name the model that served it. It prints its token counts only at the end, so a run that
    we stop early has no usage.
    """

    shell_tool = "shell"

    def __init__(self, request: Request, home: TemporaryHome) -> None:
        super().__init__(home.workdir)
        self._wants_json = request.json_schema is not None
        self._home = home
        # Codex itself opens a skill that the prompt calls `$name`.
        self.opened += [
            name for name in re.findall(r"\$([\w-]+)", request.latest.text) if name in self.workdir.skills
        ]

    def read(self, event: JsonObject) -> Reply | None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.messages.append(text)
            case {"type": "item.completed", "item": {"type": kind} as item} if kind in _TOOL_USES:
                self._read_tool_use(item)
                if self.workdir.until_opened in self.opened:
                    return self.reply(None)
                # Codex has no limit on turns, and does not say where one ends, so its steps are counted.
                if len(self.steps) > self.workdir.max_turns:
                    return self.reply(None, "cut")
            case {"type": "turn.completed"}:
                if self._wants_json:  # Only the last message follows the schema.
                    self.messages = self.messages[-1:]
                return self.reply(self._usage_of_this_run(_usage(event["usage"])))
            case {"type": "turn.failed"}:
                return self._read_failure(event["error"]["message"])
        return None

    def _read_tool_use(self, item: JsonObject) -> None:
        if item["type"] == "file_change":
            self.begin_step(item["id"], "apply_patch", {"changes": item["changes"]})
            self.end_step(item["id"], item["status"])
            return
        if item["type"] == "mcp_tool_call":
            self.begin_step(item["id"], tool_name(item["server"], item["tool"]), item["arguments"] or {})
            self.end_step(item["id"], _tool_result(item))
            return
        command = item["command"]
        output = item["aggregated_output"]
        exit_code = item["exit_code"]
        self.begin_step(item["id"], self.shell_tool, {"command": command})
        self.end_step(item["id"], f"Exit code {exit_code}\n{output}" if exit_code else output)
        if "SKILL.md" in command:
            # A skill was opened if its frontmatter was printed, or if a command that names its file worked.
            names = re.findall(r"\bname: *[\"']?([^\"'\r\n]+)", output)
            if not exit_code:
                names += re.findall(r"([^/\\]+)[/\\]+SKILL\.md", command)
            self.opened += [name for name in names if name in self.workdir.skills]

    def _read_failure(self, message: str) -> Reply:
        """Return the reply of a run that was cut or blocked, and raise an error for any other failure."""
        if "max_output_tokens" in message:
            return self.reply(None, "cut")
        if name := _BLOCK_NAME.search(message):
            return self.reply(None, "refused", name[0])
        if _BLOCK_DESCRIPTION.search(message):
            return self.reply(None, "refused", "flagged")
        if status := _STATUS.search(message):
            raise self.failure(message, int(status[1]))
        raise self.failure(message, 400 if _BAD_REQUEST.search(message) else None)

    def _usage_of_this_run(self, whole_session: Usage) -> Usage:
        """Return the counts of this run's requests. The events give only the sum since the first message."""
        logs = (file.read_text("utf-8", "replace") for file in self._home.config.glob(SESSION_LOGS))
        requests = _logged_requests("".join(logs))
        earlier = _logged_requests(self._home.earlier_log)
        return itemize(subtract(whole_session, add_up(earlier)), requests[len(earlier) :])


def _logged_requests(log: str) -> list[Usage]:
    """Read each request's token counts from a session's log."""
    requests = []
    for line in log.split("\n"):
        with suppress(ValueError):  # Codex may still be writing the last line.
            record = json.loads(line)
            if record["type"] == "token_usage_record":
                requests.append(_usage(record["payload"]["usage"]))
    return requests


def _tool_result(call: JsonObject) -> str:
    if call.get("error"):
        return str(call["error"]["message"])
    return "".join(part.get("text", "") for part in call["result"]["content"])


def _usage(counts: JsonObject) -> Usage:
    return Usage(
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cache_read_tokens=counts["cached_input_tokens"],
        cache_write_tokens=counts["cache_write_input_tokens"],
        reasoning_tokens=counts["reasoning_output_tokens"],
    )
