"""Anthropic's Messages API and its batches."""

import json
import re

from aiohttp import web

from .reading import IMAGES, PDF, Reading, only, require, subschemas
from .script import Fault
from .wire import SIGNATURE, Wire, halves

STOPS = {
    "done": "end_turn",
    "tool": "tool_use",
    "cut": "max_tokens",
    "refused": "refusal",
    "garbled": "schema_enforcement_failed",
}
ERRORS = {
    "throttled": (429, "rate_limit_error", "This request would exceed your rate limit."),
    "overloaded": (529, "overloaded_error", "Overloaded"),
    "server_error": (500, "api_error", "Internal server error"),
    "bad_key": (401, "authentication_error", "Invalid API key"),
    "forbidden": (403, "permission_error", "This key may not use that resource."),
    "no_money": (429, "rate_limit_error", "Your organization has used up its monthly allowance."),
    "bad_request": (400, "invalid_request_error", "prompt is too long"),
    "unknown_model": (404, "not_found_error", "model: {model}"),
}
FORBIDDEN_IN_SCHEMAS = {"minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems"}


class AnthropicWire(Wire):
    name = "anthropic"
    opening = 4

    def routes(self):
        return [
            web.post("/v1/messages", self.complete),
            web.post("/v1/messages/batches", self.guarded(self._submit)),
            web.post("/v1/messages/count_tokens", self.guarded(self._count)),
            web.get("/v1/messages/batches", self.guarded(self._list)),
            web.get("/v1/messages/batches/{id}", self.guarded(self._poll)),
            web.get("/v1/messages/batches/{id}/results", self.guarded(self._results)),
        ]

    def key(self, headers):
        return headers.get("x-api-key") or super().key(headers)

    def read(self, body):
        only(
            body,
            "model max_tokens messages system tools tool_choice stream thinking output_config output_format "
            "cache_control metadata stop_sequences",
        )
        config = body.get("output_config", {})
        reading = Reading(body["model"], body["max_tokens"], stream=body.get("stream", False))
        reading.effort = config.get("effort")
        require(reading.effort in (None, "low", "medium", "high", "xhigh", "max"), "Unknown effort")
        require(not (reading.effort and "haiku-4-5" in reading.model), "This model does not support effort")
        if body.get("thinking") == {"type": "disabled"}:
            reading.effort = reading.effort or "none"
        if output_format := config.get("format") or body.get("output_format"):
            reading.schema = _checked(output_format["schema"])
        for tool in body.get("tools", ()):
            reading.add_tool(tool["name"], tool.get("description", ""), tool["input_schema"])
        require(body["messages"][-1]["role"] == "user", "The conversation must end with a user message")
        for message in [{"role": "system", "content": body.get("system", [])}, *body["messages"]]:
            _read_message(reading, message["role"], _blocks(message["content"]))
        _read_mark(reading, body)
        require(sum(bool(mark) for _, mark in reading.segments) <= 4, "At most 4 blocks may be cached")
        return reading

    def reply(self, answer):
        say, billed = answer.say, answer.billed
        content = []
        if say.reasoning_tokens or say.tool_calls:
            content.append({"type": "thinking", "thinking": "Let me see.", "signature": SIGNATURE})
        if say.text:
            content.append({"type": "text", "text": say.text})
        for call_id, name, arguments in answer.tool_calls:
            content.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
        usage = {
            "input_tokens": billed.input_tokens - billed.cache_read_tokens - billed.cache_write_tokens,
            "cache_read_input_tokens": billed.cache_read_tokens,
            "cache_creation_input_tokens": billed.cache_write_tokens,
            "output_tokens": billed.output_tokens,
            "output_tokens_details": {"thinking_tokens": billed.reasoning_tokens},
        }
        return {
            "id": f"msg_{answer.number}",
            "type": "message",
            "role": "assistant",
            "model": answer.model,
            "content": content,
            "stop_reason": STOPS[answer.stop],
            "stop_details": {"type": "refusal", "category": say.block_reason} if say.block_reason else None,
            "stop_sequence": None,
        } | ({"usage": usage} if say.usage else {})

    def events(self, answer):
        message = self.reply(answer)
        usage = message.get("usage", {})
        early_usage = {name: count for name, count in usage.items() if "input" in name} | {"output_tokens": 1}
        start = message | {"content": [], "stop_reason": None, "stop_details": None, "usage": early_usage}
        events = [{"type": "message_start", "message": start}, {"type": "ping"}]
        for index, block in enumerate(message["content"]):
            blank, deltas = _in_pieces(block)
            events.append({"type": "content_block_start", "index": index, "content_block": block | blank})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {name: message[name] for name in ("stop_reason", "stop_details", "stop_sequence")}
        late_usage = {name: count for name, count in usage.items() if "output" in name}
        return [
            *events,
            {"type": "message_delta", "delta": ending, "usage": late_usage},
            {"type": "message_stop"},
        ]

    def error(self, fault, model, message=None):
        status, kind, usual = ERRORS[fault.kind]
        error = {"type": kind, "message": message or usual.format(model=model)}
        if fault.kind == "no_money":
            error["details"] = {"error_code": "enforced_spend_limit_reached"}
        return status, {"type": "error", "error": error}

    def describe(self, model):
        return {
            "type": "model",
            "id": model,
            "display_name": model,
            "created_at": "2026-01-01T00:00:00Z",
            "lifecycle": self._lifecycle(model),
            "max_input_tokens": self.server.context_window,
            "max_tokens": self.server.output_limit,
            "capabilities": {"effort": {"supported": "haiku-4-5" not in model}} | self.server.capabilities,
        }

    def _lifecycle(self, model):
        if model in self.server.retired_models:
            return "retired"
        return "deprecated" if model in self.server.deprecated_models else "active"

    async def _count(self, request):
        model = (await request.json())["model"]
        if model in self.server.closed_models:
            return self.fail(Fault("unknown_model"), model)
        return web.json_response({"input_tokens": 1})

    async def _list(self, request):
        data = [
            {"id": batch.id, "created_at": batch.created.isoformat(), "request_counts": _counts(batch)}
            for batch in self.own_batches("msgbatch_")
        ]
        return web.json_response({"data": data, "has_more": False})

    async def _submit(self, request):
        items = self.server.parse(await request.read())["requests"]
        require(all(re.fullmatch(r"[\w-]{1,64}", item["custom_id"]) for item in items), "Invalid custom_id")
        batch = await self.start_batch(request, "msgbatch_", [(i["custom_id"], i["params"]) for i in items])
        return await self.confirm_batch(self._status(batch, ended=False))

    async def _poll(self, request):
        return self._status(self.find_batch(request.match_info["id"]), self.server.batches_ready)

    def _status(self, batch, ended):
        results_url = f"{self.server.url}/v1/messages/batches/{batch.id}/results"
        return web.json_response(
            {
                "id": batch.id,
                "type": "message_batch",
                "processing_status": "ended" if ended else "in_progress",
                "results_url": results_url if ended else None,
            }
        )

    async def _results(self, request):
        batch = self.find_batch(request.match_info["id"])
        lines = [
            json.dumps({"custom_id": key, "result": self._result(outcome, batch.calls[key].model)})
            for key, outcome in batch.outcomes.items()
        ]
        return web.Response(text="\n".join(lines) + "\n", content_type="application/x-jsonl")

    def _result(self, outcome, model):
        if not isinstance(outcome, Fault):
            return {"type": "succeeded", "message": self.reply(outcome)}
        if outcome.kind == "expired":
            return {"type": "expired"}
        return {"type": "errored", "error": self.error(outcome.in_batch(), model)[1]}


def _counts(batch):
    return {"processing": len(batch.calls), "succeeded": 0, "errored": 0, "canceled": 0, "expired": 0}


def _checked(schema):
    for part in subschemas(schema):
        require(not (found := FORBIDDEN_IN_SCHEMAS & set(part)), f"Unsupported in a schema: {sorted(found)}")
        require(part.get("minItems", 0) <= 1, "minItems must be 0 or 1")
        if part.get("type") == "object":
            require(part.get("additionalProperties") is False, "additionalProperties must be false")
    return schema


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _read_message(reading, role, blocks):
    for block in blocks:
        match block["type"]:
            case "text":
                only(block, "type text citations cache_control")
                require(block["text"].strip(), "Text content blocks must be non-empty")
                reading.add_text(role, block["text"])
            case "image" | "document":
                source, allowed = block["source"], IMAGES if block["type"] == "image" else PDF
                reading.add_attachment(source["media_type"], source["data"], allowed)
            case "tool_use":
                only(block, "type id name input caller cache_control")
                require(
                    blocks[0].get("signature") == SIGNATURE, "The thinking block must come back unchanged"
                )
                reading.add_tool_call(block["id"], block["name"], block["input"])
            case "tool_result":
                text = "".join(part["text"] for part in _blocks(block.get("content", "")))
                reading.add_tool_result(block["tool_use_id"], text)
            case other:
                require(other == "thinking", f"Unknown block type: {other}")
        _read_mark(reading, block)


def _read_mark(reading, holder):
    if control := holder.get("cache_control"):
        require(control["type"] == "ephemeral", "Unknown cache_control")
        reading.mark({"5m": "short", "1h": "long"}[control.get("ttl", "5m")])


def _in_pieces(block):
    """What a block lacks when it starts, and the deltas that fill it."""
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": half} for half in halves(block["text"])]
    if block["type"] == "tool_use":
        pieces = halves(json.dumps(block["input"]))
        return {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in pieces]
    return {"thinking": "", "signature": ""}, [
        {"type": "thinking_delta", "thinking": block["thinking"]},
        {"type": "signature_delta", "signature": block["signature"]},
    ]
