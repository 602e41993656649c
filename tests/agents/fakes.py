"""Fake CLIs, and the shapes of the events that Claude Code 2.1.358 and Codex 0.177.4 were seen to print."""

import json
import sys
from pathlib import Path

from skillbench_providers.catalog import Catalog
from skillbench_providers.types import Request


class Fake:
    def __init__(self, folder):
        self.folder = folder
        self._plan = {"version": self.version, "logged_in": False, "events": self.answer("Hi."), "code": 0}
        self.plan(complaint="", sandbox_error="", hangs=False, writes={}, strangers=[], unlisted=[])
        self.plan(session_log="")
        self.program = folder / self.command
        player = Path(__file__).with_name("fake_cli.py")
        self.program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{player}" "{folder}" "$@"\n')
        self.program.chmod(0o755)

    def plan(self, **changes):
        self._plan |= changes
        (self.folder / "plan.json").write_text(json.dumps(self._plan))

    @property
    def seen(self):
        return json.loads((self.folder / "seen.json").read_text())

    @property
    def model(self):
        return Catalog().find(f"{self.name}/some-model")

    async def complete(self, **fields):
        request = Request.of(**{"prompt": "Hello.", "max_tokens": 100, "model": "some-model", **fields})
        return await self.model.connect().complete(request)


class FakeClaude(Fake):
    name, command, version = "claude-code", "claude", "2.1.358 (Claude Code)"
    key, url = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"

    def log_in(self):
        self.plan(logged_in=True)

    def start(self, **loaded):
        plugins = [{"name": "cc-plugin-privacy", "path": "builtin"}]
        return [
            {"type": "system", "subtype": "init", "skills": [], "mcp_servers": [], "plugins": plugins}
            | loaded
        ]

    def turn(self, *blocks, stop="end_turn", input_tokens=10):
        usage = {"input_tokens": input_tokens, "cache_read_input_tokens": 5, "output_tokens": 1}
        ending = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 7}}
        return [
            {"type": "stream_event", "event": {"type": "message_start", "message": {"usage": usage}}},
            *(
                {"type": "assistant", "message": {"model": "served-1", "content": [block]}}
                for block in blocks
            ),
            {"type": "stream_event", "event": ending},
        ]

    def use(self, tool, arguments, result):
        call = {"type": "tool_use", "id": str(arguments), "name": tool, "input": arguments}
        outcome = {"type": "tool_result", "tool_use_id": call["id"], "content": result}
        turn = self.turn({"type": "text", "text": "Next."}, call, stop="tool_use")
        return [*turn, {"type": "user", "message": {"content": [outcome]}}]

    def shell(self, command, output):
        return self.use("Bash", {"command": command}, output)

    def open(self, skill):
        return self.use("Skill", {"skill": skill}, f"Launching skill: {skill}")

    def result(self, **fields):
        counts = {"inputTokens": 70, "cacheReadInputTokens": 20, "cacheCreationInputTokens": 10}
        usage = {"served-1": counts | {"outputTokens": 9, "thinkingTokens": 4}}
        usual = {"subtype": "success", "is_error": False, "modelUsage": usage, "total_cost_usd": 0.25}
        return [{"type": "result", **usual, **fields}]

    def answer(self, text):
        return [*self.turn({"type": "text", "text": text}), *self.result(result=text)]

    def failure(self, words, status=None):
        return self.result(is_error=True, result=words, api_error_status=status)

    def cut(self):
        return self.turn({"type": "text", "text": "Half"}, stop="max_tokens")

    def say(self, text):
        return self.turn({"type": "text", "text": text})

    def plan_requests(self, count, input_tokens):
        """Plan a run of like requests, each of which also reads 5 cached tokens and writes 7."""
        turn = self.turn({"type": "text", "text": "Hi."}, input_tokens=input_tokens - 5)
        counts = {"inputTokens": input_tokens - 5, "cacheReadInputTokens": 5, "outputTokens": 7}
        totals = {name: count * tokens for name, tokens in counts.items()}
        self.plan(events=[*turn * count, *self.result(result="Hi.", modelUsage={"served-1": totals})])


class FakeCodex(Fake):
    name, command, version = "codex", "codex", "codex-cli 0.177.4"
    key, url = "OPENAI_API_KEY", "OPENAI_BASE_URL"

    def log_in(self):
        self.plan(logged_in=True)
        (Path.home() / ".codex").mkdir()
        (Path.home() / ".codex/auth.json").write_text("{}")

    def start(self):
        return [{"type": "thread.started", "thread_id": "1"}, {"type": "turn.started"}]

    def item(self, kind, **fields):
        return {"type": "item.completed", "item": {"id": str(fields), "type": kind, **fields}}

    def shell(self, command, output, code=0):
        run = self.item("command_execution", command=command, aggregated_output=output, exit_code=code)
        return [self.item("agent_message", text="Next."), run]

    def open(self, skill):
        return self.shell(f"/bin/bash -c 'cat /home/config/skills/{skill}/SKILL.md'", "Facts.")

    def answer(self, text):
        usage = {"input_tokens": 100, "cached_input_tokens": 20, "cache_write_input_tokens": 10}
        usage |= {"output_tokens": 9, "reasoning_output_tokens": 4}
        return [self.item("agent_message", text=text), {"type": "turn.completed", "usage": usage}]

    def failure(self, words, status=None):
        message = f"unexpected status {status}: {words}" if status else words
        return [{"type": "error", "message": message}, {"type": "turn.failed", "error": {"message": message}}]

    def cut(self):
        ending = self.failure("Incomplete response returned, reason: max_output_tokens")
        return [self.item("agent_message", text="Half"), *ending]

    def say(self, text):
        return [self.item("agent_message", text=text)]

    def plan_requests(self, count, input_tokens):
        counts = {"input_tokens": input_tokens, "cached_input_tokens": 5, "output_tokens": 7}
        counts |= {"cache_write_input_tokens": 0, "reasoning_output_tokens": 0}
        record = json.dumps({"type": "token_usage_record", "payload": {"usage": counts}})
        totals = {name: count * tokens for name, tokens in counts.items()}
        events = [*self.say("Hi."), {"type": "turn.completed", "usage": totals}]
        self.plan(events=events, session_log=f"{record}\n" * count + record[:20])
