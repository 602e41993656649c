"""Chat Completions, as a compatible server speaks it."""

import json

from aiohttp import web

from .openai import OpenAIWire, strict_schema
from .reading import IMAGES, PDF, Reading, only, require
from .wire import SIGNATURE, halves

STOPS = {
    "done": "stop",
    "tool": "tool_calls",
    "cut": "length",
    "refused": "content_filter",
    "garbled": "error",
}


class ChatWire(OpenAIWire):
    name = "chat"
    keyless = True

    def routes(self):
        return [web.post("/v1/chat/completions", self.complete)]

    async def list_models(self, request):
        return web.json_response({"object": "list", "data": self.server.listed_models})

    def read(self, body):
        only(
            body,
            "model messages max_tokens max_completion_tokens stream stream_options tools response_format "
            "reasoning_effort prompt_cache_options",
        )
        # Like Ollama, it ignores max_completion_tokens.
        reading = Reading(body["model"], body.get("max_tokens"), stream=body.get("stream", False))
        reading.effort = body.get("reasoning_effort")
        require(reading.stream or "stream_options" not in body, "stream_options needs stream")
        if "response_format" in body:
            reading.schema = strict_schema(body["response_format"]["json_schema"])
        for function in (tool["function"] for tool in body.get("tools", ())):
            reading.add_tool(function["name"], function["description"], function["parameters"])
        for message in body["messages"]:
            _read_message(reading, message)
        reading.cache_implicitly()
        return reading

    def reply(self, answer):
        say, billed = answer.say, answer.billed
        message = {"role": "assistant", "content": say.text or None}
        if say.tool_calls:
            message["reasoning_content"] = SIGNATURE
            message["tool_calls"] = [
                {
                    "id": call_id,
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(arguments)},
                }
                for call_id, name, arguments in answer.tool_calls
            ]
        ending = {"finish_reason": STOPS[answer.stop]}
        if say.block_reason:
            ending["native_finish_reason"] = say.block_reason
        usage = {
            "prompt_tokens": billed.input_tokens,
            "prompt_tokens_details": {"cached_tokens": billed.cache_read_tokens},
            "completion_tokens": billed.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": billed.reasoning_tokens},
            "total_tokens": billed.input_tokens + billed.output_tokens,
        } | ({"cost": billed.usd} if self.server.states_cost else {})
        return {
            "id": f"chatcmpl-{answer.number}",
            "object": "chat.completion",
            "created": 0,
            "model": answer.model,
            "choices": [{"index": 0, "message": message, **ending}],
        } | ({"usage": usage} if say.usage else {})

    def events(self, answer):
        completion = self.reply(answer) | {"object": "chat.completion.chunk"}
        usage, (choice,) = completion.pop("usage", None), completion["choices"]
        calls = choice["message"].pop("tool_calls", ())
        deltas = [
            choice["message"] | {"content": ""},
            *({"content": half} for half in halves(answer.say.text)),
        ]
        for index, call in enumerate(calls):
            first, second = halves(call["function"]["arguments"])
            opening = call | {"index": index, "function": call["function"] | {"arguments": first}}
            deltas += [
                {"tool_calls": [opening]},
                {"tool_calls": [{"index": index, "function": {"arguments": second}}]},
            ]
        choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
        choices.append({"delta": {}} | {name: value for name, value in choice.items() if name != "message"})
        chunks = [completion | {"choices": [choice]} for choice in choices]
        if usage and answer.billed.call.body.get("stream_options", {}).get("include_usage"):
            chunks.append(completion | {"choices": [], "usage": usage})
        return [*chunks, "[DONE]"]

    def empty(self):
        return {"id": "chatcmpl-0", "object": "chat.completion", "choices": []}


def _read_message(reading, message):
    role, content = message["role"], message.get("content") or []
    if role == "tool":
        reading.add_tool_result(message["tool_call_id"], message["content"])
        return
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if part["type"] == "image_url":
            reading.add_data_url(part["image_url"]["url"], IMAGES)
        elif part["type"] == "file":
            reading.add_data_url(part["file"]["file_data"], PDF)
        else:
            reading.add_text(role, part["text"])
    for call in message.get("tool_calls", ()):
        require(message.get("reasoning_content") == SIGNATURE, "reasoning_content must come back")
        reading.add_tool_call(call["id"], call["function"]["name"], json.loads(call["function"]["arguments"]))
