"""Reading Claude Code's `stream-json` events."""

import json
import re
from pathlib import PurePath

from skillbench_providers.agents.transcript import Transcript, no_sandbox, refuse_strangers
from skillbench_providers.types import JsonObject, Reply, Usage, WorkingDirectory

# It checks that the sandbox is installed, but a sandbox that cannot start is only a failed command to it.
_SANDBOX_FAILED = re.compile(r"(Exit code \d+\n(bwrap|sandbox-exec|apply-seccomp): |Sandbox is required).*")
# The names of the counts in the API's messages, and in the CLI's totals.
_COUNTS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_input_tokens": "cacheReadInputTokens",
    "cache_creation_input_tokens": "cacheCreationInputTokens",
    "thinking_tokens": "thinkingTokens",
}


class ClaudeTranscript(Transcript):
    def __init__(self, workdir: WorkingDirectory) -> None:
        super().__init__(workdir)
        self._turns: list[JsonObject] = []
        """Each turn's token counts, for a run that we end before the CLI gives its totals."""

    def read(self, event: JsonObject) -> Reply | None:
        if event.get("parent_tool_use_id"):
            return None  # The inner workings of a skill that runs as a subagent.
        match event:
            case {"type": "system", "subtype": "init"}:
                self._inspect(event)
            case {"type": "stream_event", "event": part}:
                return self._stream(part)
            case {"type": "assistant", "message": message} if message["model"] != "<synthetic>":
                self.model = message["model"]
                for block in message["content"]:
                    self._hear(block)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block.get("tool_use_id") in self.steps:
                        self._observe(block)
            case {"type": "result"}:
                return self._conclude(event)
        return None

    def _inspect(self, init: JsonObject) -> None:
        plugins = [plugin["name"] for plugin in init["plugins"] if plugin.get("path") != "builtin"]
        servers = [server["name"] for server in init["mcp_servers"]]
        refuse_strangers([*(set(init["skills"]) - set(self.workdir.skills)), *plugins, *servers])

    def _stream(self, part: JsonObject) -> Reply | None:
        if part["type"] == "message_start":
            self._turns.append(dict(part["message"].get("usage") or {}))
        elif part["type"] == "message_delta":
            counts = part.get("usage") or {}
            self._turns[-1] |= {name: count for name, count in counts.items() if count}
            self._turns[-1] |= counts.get("output_tokens_details") or {}
            if self.workdir.until_opened in self.opened:
                return self.reply(_usage(self._turns))
            # The CLI would ask the model to go on, and then give only the last piece as its answer.
            if part["delta"].get("stop_reason") == "max_tokens":
                return self.reply(_usage(self._turns), "cut")
        return None

    def _hear(self, block: JsonObject) -> None:
        if block["type"] == "text":
            self.said += block["text"]
        elif block["type"] == "tool_use" and block["name"] != "StructuredOutput":
            self.begin_step(block["id"], block["name"], block["input"])
            self.opened += [
                name for name in self.workdir.skills if _opens(block["name"], block["input"], name)
            ]

    def _observe(self, result: JsonObject) -> None:
        content = result.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        if failed := _SANDBOX_FAILED.match(text):
            raise no_sandbox(failed[0].splitlines()[-1])
        self.end_step(result["tool_use_id"], text)

    def _conclude(self, result: JsonObject) -> Reply:
        totals = result.get("modelUsage", {}).values()
        usage = _usage([{ours: total.get(theirs) for ours, theirs in _COUNTS.items()} for total in totals])
        if result["subtype"] == "error_max_turns":
            return self.reply(usage, "cut")
        if result["subtype"] == "error_max_structured_output_retries":
            return self.reply(usage, "garbled")
        if result.get("stop_reason") == "refusal":
            return self.reply(usage, "refused")
        if result["is_error"]:
            words = result.get("result") or " ".join(result.get("errors", ())) or result["subtype"]
            raise self.failure(words, result.get("api_error_status"))
        structured = result.get("structured_output")
        self.said = result["result"] if structured is None else json.dumps(structured, ensure_ascii=False)
        return self.reply(usage)


def _opens(tool: str, arguments: JsonObject, skill: str) -> bool:
    if tool == "Skill":
        return str(arguments.get("skill")).removeprefix("/") == skill
    place = arguments.get("file_path" if tool == "Read" else "command", "")
    return f"skills/{skill}/SKILL.md" in PurePath(str(place)).as_posix()


def _usage(parts: list[JsonObject]) -> Usage:
    fresh, output, read, written, thinking = (sum(part.get(name) or 0 for part in parts) for name in _COUNTS)
    return Usage(
        input_tokens=fresh + read + written,
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=thinking,
    )
