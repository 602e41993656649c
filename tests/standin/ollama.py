"""Ollama's native API."""

import base64
import json

from aiohttp import web

from .reading import IMAGES, Reading, only
from .wire import Wire, halves

# It has no way to report a refusal.
STOPS = {"done": "stop", "tool": "stop", "refused": "stop", "cut": "length", "garbled": "unload"}
ERRORS = {
    "throttled": (429, "too many requests"),
    "overloaded": (503, "server busy, please try again"),
    "server_error": (500, "the model runner has stopped"),
    "bad_key": (401, "unauthorized"),
    "forbidden": (403, "forbidden"),
    "no_money": (402, "payment required"),
    "bad_request": (400, "the input length exceeds the context length"),
    "unknown_model": (404, "model '{model}' not found"),
}


class OllamaWire(Wire):
    name = "ollama"
    keyless = True
    stream_type = "application/x-ndjson"

    def routes(self):
        return [
            web.post("/api/chat", self.complete),
            web.post("/api/show", self._show),
            web.get("/api/tags", self._tags),
        ]

    def read(self, body):
        only(body, "model messages stream tools format think options truncate shift")
        limit = body.get("options", {}).get("num_predict")
        reading = Reading(body["model"], limit, body.get("format"), stream=body.get("stream", True))
        reading.effort = "none" if body.get("think") is False else body.get("think")
        for function in (tool["function"] for tool in body.get("tools", ())):
            reading.add_tool(function["name"], function["description"], function["parameters"])
        for message in body["messages"]:
            _read_message(reading, message)
        return reading

    def reply(self, answer):
        say, billed = answer.say, answer.billed
        message = {"role": "assistant", "content": say.text}
        if say.tool_calls:
            message["tool_calls"] = [{"function": {"name": n, "arguments": a}} for n, a in say.tool_calls]
        counts = {"prompt_eval_count": billed.input_tokens, "eval_count": billed.output_tokens}
        reply = {"model": answer.model, "message": message, "done": True, "done_reason": STOPS[answer.stop]}
        return reply | (counts if say.usage else {})

    def events(self, answer):
        last = self.reply(answer)
        pieces = [{"role": "assistant", "content": half} for half in halves(answer.say.text)]
        pieces.append(last["message"] | {"content": ""})
        early = [{"model": answer.model, "message": piece, "done": False} for piece in pieces]
        return [*early, last | {"message": {"role": "assistant", "content": ""}}]

    def encode(self, event):
        return json.dumps(event, ensure_ascii=False) + "\n"

    def error(self, fault, model, message=None):
        status, usual = ERRORS[fault.kind]
        return status, {"error": message or usual.format(model=model)}

    def describe(self, model):
        info = {"general.architecture": "llama", "llama.context_length": self.server.context_window}
        return {"model_info": info}

    async def _tags(self, request):
        models = [{"name": name, "digest": digest} for name, digest in self.server.digests.items()]
        return web.json_response({"models": models})

    async def _show(self, request):
        return self.look_up(request, (await request.json())["model"])


def _read_message(reading, message):
    if message["role"] == "tool":
        reading.add_tool_result(message["tool_name"], message["content"])
        return
    for image in message.get("images", ()):
        # An image comes with no media type, so it is told by its first bytes.
        is_jpeg = base64.b64decode(image).startswith(b"\xff\xd8")
        reading.add_attachment("image/jpeg" if is_jpeg else "image/png", image, IMAGES)
    if message.get("content"):
        reading.add_text(message["role"], message["content"])
    for function in (call["function"] for call in message.get("tool_calls", ())):
        reading.add_tool_call(function["name"], function["name"], function["arguments"])
