"""Read the events that Claude Code prints as `stream-json`."""

import json
import re
from collections.abc import Collection
from pathlib import PurePath

from skillbench_providers.agents.events import EventParser, add_up, itemize, refuse_extras, sandbox_error
from skillbench_providers.errors import Denied
from skillbench_providers.types import JsonObject, Reply, Usage, WorkingDirectory

# Claude Code checks that its sandbox is installed, but reports one that cannot start as a failed command.
_SANDBOX_FAILED = re.compile(r"(Exit code \d+\n(bwrap|sandbox-exec|apply-seccomp): |Sandbox is required).*")
# From the name of each count in the CLI's totals to its name in the API's messages.
_API_NAMES = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheCreationInputTokens": "cache_creation_input_tokens",
    "thinkingTokens": "thinking_tokens",
}


class ClaudeEventParser(EventParser):
    """Follows one run of Claude Code."""

    shell_tool = "Bash"

    def __init__(self, workdir: WorkingDirectory, servers: Collection[str]) -> None:
        super().__init__(workdir)
        self._servers = set(servers)
        self._counts: list[JsonObject] = []
        """The token counts of each request that the main agent has made."""
        self._subagent_counts: dict[str, JsonObject] = {}
        """The same for its subagents, by the id of the message."""

    def read(self, event: JsonObject) -> Reply | None:
        match event:
            # A skill can run as a subagent. Its requests are billed, but the user does not read them.
            case {"parent_tool_use_id": str(), "message": {"id": message_id, "usage": counts}}:
                self._subagent_counts[message_id] = counts
            case {"parent_tool_use_id": str()}:
                pass
            case {"type": "system", "subtype": "init"}:
                self._check_loaded(event)
            case {"type": "stream_event", "event": {"type": "message_start", "message": message}}:
                self._counts.append(dict(message.get("usage") or {}))
            case {"type": "stream_event", "event": {"type": "message_delta"} as ending}:
                return self._read_message_end(ending)
            case {"type": "assistant", "message": message} if message["model"] != "<synthetic>":
                self.model = message["model"]
                for block in message["content"]:
                    self._read_block(block)
            case {"type": "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    if block.get("tool_use_id") in self.steps:
                        self._read_tool_result(block)
            case {"type": "result"}:
                return self._read_result(event)
        return None

    @property
    def _requests(self) -> list[Usage]:
        return [_usage(counts) for counts in (*self._counts, *self._subagent_counts.values())]

    def _check_loaded(self, init: JsonObject) -> None:
        skills = set(init["skills"]) - set(self.workdir.skills)
        plugins = [plugin["name"] for plugin in init["plugins"] if plugin.get("path") != "builtin"]
        statuses = {server["name"]: server.get("status") for server in init["mcp_servers"]}
        refuse_extras([*skills, *plugins, *(statuses.keys() - self._servers)])
        if missing := sorted(name for name in self._servers if statuses.get(name) != "connected"):
            raise Denied(f"it did not load the tools of {', '.join(missing)}, so the model would lack them.")

    def _read_message_end(self, ending: JsonObject) -> Reply | None:
        """Complete the counts of the latest request, and return a reply if the run should end with it."""
        counts = ending.get("usage") or {}
        self._counts[-1] |= {name: count for name, count in counts.items() if count}
        self._counts[-1] |= counts.get("output_tokens_details") or {}
        usage = itemize(add_up(self._requests), self._requests)
        stop_reason = ending["delta"].get("stop_reason")
        if self.workdir.until_opened in self.opened:
            return self.reply(usage)
        if stop_reason == "refusal":
            return self.reply(usage, "refused", _block_reason(ending["delta"]))
        if stop_reason == "max_tokens":  # The CLI would ask the model to go on, past the user's limit.
            return self.reply(usage, "cut")
        return None

    def _read_block(self, block: JsonObject) -> None:
        if block["type"] == "text":
            self.messages.append(block["text"])
        elif block["type"] == "tool_use" and block["name"] != "StructuredOutput":
            self.begin_step(block["id"], block["name"], block["input"])
            self.opened += [
                name for name in self.workdir.skills if _opens(block["name"], block["input"], name)
            ]

    def _read_tool_result(self, result: JsonObject) -> None:
        content = result.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        if failed := _SANDBOX_FAILED.match(text):
            raise sandbox_error(failed[0].splitlines()[-1])
        self.end_step(result["tool_use_id"], text)

    def _read_result(self, result: JsonObject) -> Reply:
        """Return the reply for the last event of a run, or raise the error that it reports."""
        totals = [
            _usage({api_name: counts.get(name) for name, api_name in _API_NAMES.items()})
            for counts in result.get("modelUsage", {}).values()
        ]
        usage = itemize(add_up(totals), self._requests)
        if result["subtype"] == "error_max_turns":
            return self.reply(usage, "cut")
        if result["subtype"] == "error_max_structured_output_retries":
            return self.reply(usage, "garbled")
        if result.get("stop_reason") == "refusal":
            return self.reply(usage, "refused", _block_reason(result))
        if result["is_error"]:
            message = result.get("result") or " ".join(result.get("errors", ())) or result["subtype"]
            if "content filtering policy" in message:
                return self.reply(usage, "refused", "content_filter")
            raise self.failure(message, result.get("api_error_status"))
        if result.get("structured_output") is not None:
            self.messages = [json.dumps(result["structured_output"], ensure_ascii=False)]
        elif not self.messages:  # Otherwise the result only repeats the last of them.
            self.messages = [result["result"]]
        return self.reply(usage)


def _opens(tool: str, arguments: JsonObject, skill: str) -> bool:
    """Whether this use of a tool opens the skill, by its name or by reading its SKILL.md."""
    if tool == "Skill":
        return str(arguments.get("skill")).removeprefix("/") == skill
    place = arguments.get("file_path" if tool == "Read" else "command", "")
    return f"skills/{skill}/SKILL.md" in PurePath(str(place)).as_posix()


def _block_reason(ending: JsonObject) -> str:
    details = ending.get("stop_details") or {}
    return str(details.get("category") or "refusal")


def _usage(counts: JsonObject) -> Usage:
    """Convert the API's counts, whose input leaves out the cached tokens."""
    cache_read = counts.get("cache_read_input_tokens") or 0
    cache_write = counts.get("cache_creation_input_tokens") or 0
    return Usage(
        input_tokens=(counts.get("input_tokens") or 0) + cache_read + cache_write,
        output_tokens=counts.get("output_tokens") or 0,
        cache_read_tokens=cache_read,
        cache_write_tokens=cache_write,
        reasoning_tokens=counts.get("thinking_tokens") or 0,
    )
