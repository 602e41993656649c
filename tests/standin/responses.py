"""OpenAI's Responses API and its batches."""

import json
import re

from aiohttp import web

from .openai import OpenAIWire, strict_schema
from .reading import IMAGES, PDF, Reading, only, require
from .script import Fault
from .wire import SIGNATURE, halves

CHARGES_FOR_WRITES = re.compile(r"gpt-(5\.[6-9]|[6-9])")
STATUSES = {"cut": "incomplete", "refused": "incomplete", "garbled": "failed"}
INCOMPLETE = {"cut": {"reason": "max_output_tokens"}, "refused": {"reason": "content_filter"}}


class ResponsesWire(OpenAIWire):
    name = "responses"

    def __init__(self, server):
        super().__init__(server)
        self._uploads = {}
        self._enqueued = {}

    def routes(self):
        return [
            web.post("/v1/responses", self.complete),
            web.post("/v1/files", self.guarded(self._upload)),
            web.post("/v1/batches", self.guarded(self._submit)),
            web.get("/v1/batches/{id:batch_.+}", self.guarded(self._poll)),
            web.get("/v1/files/{id}.{part:output|errors}/content", self.guarded(self._results)),
        ]

    def read(self, body):
        only(body, "model input max_output_tokens store stream tools text reasoning prompt_cache_options")
        reading = Reading(body["model"], body.get("max_output_tokens"), stream=body.get("stream", False))
        require((reading.max_tokens or 16) >= 16, "max_output_tokens must be at least 16")
        reading.effort = body.get("reasoning", {}).get("effort")
        if "text" in body:
            reading.schema = strict_schema(body["text"]["format"])
        for tool in body.get("tools", ()):
            reading.add_tool(tool["name"], tool["description"], tool["parameters"])
        options = body.get("prompt_cache_options", {})
        mark = {"30m": "short", "12h": "12h"}[options.get("ttl", "30m")]
        _read_items(reading, body["input"], mark)
        if not CHARGES_FOR_WRITES.match(reading.model):
            require(not options and not any(m for _, m in reading.segments), "This model has no breakpoints")
            reading.cache_implicitly()
        elif options.get("mode") != "explicit":
            reading.mark(mark)
        return reading

    def reply(self, answer):
        say, billed, number = answer.say, answer.billed, answer.number
        output = []
        if say.reasoning_tokens or say.tool_calls:
            output.append(
                {"type": "reasoning", "id": f"rs_{number}", "summary": [], "encrypted_content": SIGNATURE}
            )
        if say.text:
            part = {"type": "output_text", "text": say.text, "annotations": []}
            output.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]})
        output += [
            {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(arguments)}
            for call_id, name, arguments in answer.tool_calls
        ]
        usage = {
            "input_tokens": billed.input_tokens,
            "input_tokens_details": {
                "cached_tokens": billed.cache_read_tokens,
                "cache_write_tokens": billed.cache_write_tokens,
            },
            "output_tokens": billed.output_tokens,
            "output_tokens_details": {"reasoning_tokens": billed.reasoning_tokens},
            "total_tokens": billed.input_tokens + billed.output_tokens,
        }
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 0,
            "model": answer.model,
            "status": STATUSES.get(say.stop, "completed"),
            "incomplete_details": INCOMPLETE.get(say.stop),
            "error": {"code": "server_error", "message": "Invalid output"} if say.stop == "garbled" else None,
            "text": billed.call.body.get("text", {"format": {"type": "text"}}),
            "output": output,
            "usage": usage if say.usage else None,
        }

    def events(self, answer):
        response = self.reply(answer)
        begun = response | {"status": "in_progress", "output": [], "usage": None, "error": None}
        events = [
            {"type": "response.created", "response": begun},
            *({"type": "response.output_text.delta", "delta": half} for half in halves(answer.say.text)),
            {"type": f"response.{response['status']}", "response": response},
        ]
        return [event | {"sequence_number": number} for number, event in enumerate(events)]

    def error_event(self, error):
        return error["error"] | {"type": "error"}

    async def _upload(self, request):
        form = await request.post()
        require(form["purpose"] == "batch" and form["file"].filename.endswith(".jsonl"), "Not a batch file")
        file_id = f"file-{len(self._uploads)}"
        self._uploads[file_id] = [self.server.parse(line) for line in form["file"].file]
        return web.json_response({"id": file_id, "object": "file", "purpose": "batch"})

    async def _submit(self, request):
        body = await request.json()
        lines = self._uploads[body["input_file_id"]]
        require(body["completion_window"] == "24h", "Unknown completion_window")
        require(all((i["method"], i["url"]) == ("POST", body["endpoint"]) for i in lines), "Wrong endpoint")
        require(len({line["body"]["model"] for line in lines}) == 1, "A batch is for one model")
        room = self.server.batch_queue
        if room is not None and sum(self._enqueued.values()) + len(lines) > room:
            refused = f"batch_overflow{body['input_file_id']}"
            return web.json_response({"id": refused, "object": "batch", "status": "validating"})
        batch = await self.start_batch(
            request, "batch_", [(line["custom_id"], line["body"]) for line in lines], body.get("metadata")
        )
        self._enqueued[batch.id] = len(lines)
        return await self.confirm_batch(
            web.json_response({"id": batch.id, "object": "batch", "status": "validating"})
        )

    async def list_batches(self, request):
        data = [{"id": batch.id, "metadata": batch.label} for batch in self.own_batches("batch_")]
        return web.json_response({"object": "list", "data": data, "has_more": False})

    async def _poll(self, request):
        if request.match_info["id"].startswith("batch_overflow"):
            errors = {"data": [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]}
            return web.json_response({"id": request.match_info["id"], "status": "failed", "errors": errors})
        batch = self.find_batch(request.match_info["id"])
        status = {"id": batch.id, "object": "batch", "status": "in_progress"}
        if self.server.batches_ready:
            self._enqueued.pop(batch.id, None)
            status["status"] = "expired" if Fault("expired") in batch.outcomes.values() else "completed"
            status["output_file_id"] = f"{batch.id}.output" if self._lines(batch, "output") else None
            status["error_file_id"] = f"{batch.id}.errors" if self._lines(batch, "errors") else None
        return web.json_response(status)

    async def _results(self, request):
        lines = self._lines(self.find_batch(request.match_info["id"]), request.match_info["part"])
        return web.Response(body="".join(json.dumps(line) + "\n" for line in lines).encode())

    def _lines(self, batch, part):
        return [
            {"custom_id": key} | self._result(outcome, batch.calls[key].model)
            for key, outcome in batch.outcomes.items()
            if isinstance(outcome, Fault) == (part == "errors")
        ]

    def _result(self, outcome, model):
        if outcome == Fault("expired"):
            return {"response": None, "error": {"code": "batch_expired", "message": "It ran out of time."}}
        is_fault = isinstance(outcome, Fault)
        status, body = self.error(outcome.in_batch(), model) if is_fault else (200, self.reply(outcome))
        return {"response": {"status_code": status, "body": body}, "error": None}


def _read_items(reading, items, mark):
    signed = False
    for item in items:
        match item.get("type", "message"):
            case "message":
                for part in item["content"]:
                    _read_part(reading, item["role"], part, mark)
            case "reasoning":
                signed = item["encrypted_content"] == SIGNATURE
            case "function_call":
                require(signed, "A function call must come back with its reasoning item")
                reading.add_tool_call(item["call_id"], item["name"], json.loads(item["arguments"]))
            case other:
                require(other == "function_call_output", f"Unknown item type: {other}")
                signed, output = False, item["output"]
                parts = [{"text": output}] if isinstance(output, str) else output
                reading.add_tool_result(item["call_id"], "".join(part["text"] for part in parts))
                if "prompt_cache_breakpoint" in parts[-1]:
                    reading.mark(mark)


def _read_part(reading, role, part, mark):
    if part["type"] == "input_image":
        reading.add_data_url(part["image_url"], IMAGES)
    elif part["type"] == "input_file":
        require(part["filename"], "A file needs a name")
        reading.add_data_url(part["file_data"], PDF)
    else:
        require(part["type"] == ("output_text" if role == "assistant" else "input_text"), "Wrong part type")
        reading.add_text(role, part["text"])
    if "prompt_cache_breakpoint" in part:
        reading.mark(mark)
