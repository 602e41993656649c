"""Read the events that `codex exec --json` prints."""

import json
import re
from contextlib import suppress
from pathlib import Path

from skillbench_providers.agents.events import EventParser, itemize
from skillbench_providers.types import JsonObject, Reply, Request, Usage, WorkingDirectory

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

    def __init__(self, request: Request, workdir: WorkingDirectory, sessions: Path) -> None:
        super().__init__(workdir)
        self._wants_json = request.json_schema is not None
        self._sessions = sessions
        # Codex itself opens a skill that the prompt calls `$name`.
        self.opened += [name for name in re.findall(r"\$([\w-]+)", request.prompt) if name in workdir.skills]

    def read(self, event: JsonObject) -> Reply | None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.messages.append(text)
            case {"type": "item.completed", "item": {"type": "command_execution" | "file_change"} as item}:
                self._read_tool_use(item)
                if self.workdir.until_opened in self.opened:
                    return self.reply(None)
                # Codex has no limit on turns, and does not say where one ends, so its steps are counted.
                if len(self.steps) > self.workdir.max_turns:
                    return self.reply(None, "cut")
            case {"type": "turn.completed"}:
                if self._wants_json:  # Only the last message follows the schema.
                    self.messages = self.messages[-1:]
                return self.reply(itemize(_usage(event["usage"]), self._logged_requests()))
            case {"type": "turn.failed"}:
                return self._read_failure(event["error"]["message"])
        return None

    def _read_tool_use(self, item: JsonObject) -> None:
        if item["type"] == "file_change":
            self.begin_step(item["id"], "apply_patch", {"changes": item["changes"]})
            self.end_step(item["id"], item["status"])
            return
        command = item["command"]
        output = item["aggregated_output"]
        exit_code = item["exit_code"]
        self.begin_step(item["id"], "shell", {"command": command})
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

    def _logged_requests(self) -> list[Usage]:
        """Read each request's token counts from the session's log. The events give only their sum."""
        requests = []
        for log in self._sessions.rglob("*.jsonl"):
            for line in log.read_bytes().splitlines():
                with suppress(ValueError):  # Codex may still be writing the last line.
                    record = json.loads(line)
                    if record["type"] == "token_usage_record":
                        requests.append(_usage(record["payload"]["usage"]))
        return requests


def _usage(counts: JsonObject) -> Usage:
    return Usage(
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cache_read_tokens=counts["cached_input_tokens"],
        cache_write_tokens=counts["cache_write_input_tokens"],
        reasoning_tokens=counts["reasoning_output_tokens"],
    )
