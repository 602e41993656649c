"""Reading the events of `codex exec --json`."""

import re

from skillbench_providers.agents.transcript import Transcript
from skillbench_providers.types import JsonObject, Reply, Usage, WorkingDirectory

_STATUS = re.compile(r'status"?:? ?([45]\d\d)\b')
_BAD_REQUEST = re.compile(r"context window|invalid_request_error|flagged")


class CodexTranscript(Transcript):
    """Codex names no served model, and counts tokens only at the end: a run that we end has no usage."""

    def __init__(self, workdir: WorkingDirectory, prompt: str) -> None:
        super().__init__(workdir)
        # Codex itself opens a skill that the prompt calls `$name`.
        self.opened += [name for name in re.findall(r"\$([\w-]+)", prompt) if name in workdir.skills]

    def read(self, event: JsonObject) -> Reply | None:
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": text}}:
                self.said = text
            case {"type": "item.completed", "item": {"type": "command_execution" | "file_change"} as item}:
                self._observe(item)
                if self.workdir.until_opened in self.opened:
                    return self.reply(None)
                # It has no limit of its own, and does not say where a turn ends.
                if len(self.steps) > self.workdir.max_turns:
                    return self.reply(None, "cut")
            case {"type": "turn.completed"}:
                return self.reply(_usage(event["usage"]))
            case {"type": "turn.failed"}:
                return self._fail(event["error"]["message"])
        return None

    def _observe(self, item: JsonObject) -> None:
        if item["type"] == "file_change":
            self.begin_step(item["id"], "apply_patch", {"changes": item["changes"]})
            self.end_step(item["id"], item["status"])
            return
        command, output, code = item["command"], item["aggregated_output"], item["exit_code"]
        self.begin_step(item["id"], "shell", {"command": command})
        self.end_step(item["id"], f"Exit code {code}\n{output}" if code else output)
        if "SKILL.md" in command:
            names = re.findall(r"\bname: *[\"']?([^\"'\r\n]+)", output)
            names += [] if code else re.findall(r"([^/\\]+)[/\\]+SKILL\.md", command)
            self.opened += [name for name in names if name in self.workdir.skills]

    def _fail(self, words: str) -> Reply:
        if "max_output_tokens" in words:
            return self.reply(None, "cut")
        status = _STATUS.search(words)
        raise self.failure(words, int(status[1]) if status else 400 if _BAD_REQUEST.search(words) else None)


def _usage(counts: JsonObject) -> Usage:
    return Usage(
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        cache_read_tokens=counts["cached_input_tokens"],
        cache_write_tokens=counts["cache_write_input_tokens"],
        reasoning_tokens=counts["reasoning_output_tokens"],
    )
