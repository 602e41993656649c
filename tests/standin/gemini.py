"""Gemini's generateContent and its inline batches."""

import re

from aiohttp import web

from .reading import IMAGES, PDF, Reading, only, require, subschemas
from .script import Fault
from .wire import SIGNATURE, Wire, halves

STOPS = {
    "done": "STOP",
    "tool": "STOP",
    "cut": "MAX_TOKENS",
    "refused": "SAFETY",
    "garbled": "MALFORMED_RESPONSE",
}
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."
ERRORS = {
    "throttled": (429, "RESOURCE_EXHAUSTED", OVER_QUOTA),
    "overloaded": (503, "UNAVAILABLE", "The model is overloaded."),
    "server_error": (500, "INTERNAL", "An internal error has occurred."),
    "bad_key": (400, "INVALID_ARGUMENT", "API key not valid."),
    "forbidden": (403, "PERMISSION_DENIED", "Requests to this method are blocked."),
    "no_money": (429, "RESOURCE_EXHAUSTED", OVER_QUOTA),
    "bad_request": (400, "INVALID_ARGUMENT", "The input token count exceeds the maximum."),
    "unknown_model": (404, "NOT_FOUND", "models/{model} is not found for API version v1."),
}
DETAILS = {
    "throttled": (
        "QuotaFailure",
        {"violations": [{"quotaId": "GenerateRequestsPerMinutePerProjectPerModel"}]},
    ),
    "no_money": ("QuotaFailure", {"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}),
    "bad_key": ("ErrorInfo", {"reason": "API_KEY_INVALID"}),
}
RPC_CODES = {400: 3, 403: 7, 404: 5, 429: 8, 500: 13, 503: 14}


class GeminiWire(Wire):
    name = "gemini"

    def routes(self):
        model = "/{version:v1|v1beta}/models/{model:[^:]+}"
        return [
            web.post(model + ":{verb:generateContent|streamGenerateContent}", self._generate),
            web.post(model + ":batchGenerateContent", self.guarded(self._submit)),
            web.get("/{version:v1|v1beta}/batches/{id}", self.guarded(self._poll)),
        ]

    def key(self, headers):
        return headers.get("x-goog-api-key", "")

    def read(self, body):
        body = _camel(body)
        only(body, "model stream contents systemInstruction tools generationConfig")
        config = _camel(body.get("generationConfig", {}))
        only(config, "maxOutputTokens responseMimeType responseJsonSchema thinkingConfig")
        reading = Reading(body["model"], config.get("maxOutputTokens"), stream=body.get("stream", False))
        reading.effort = _camel(config.get("thinkingConfig", {})).get("thinkingLevel", "").lower() or None
        if schema := config.get("responseJsonSchema"):
            require(config["responseMimeType"] == "application/json", "A schema needs the JSON media type")
            # The real limit is on a size that is not documented, so this refuses what can reach it.
            lists = [part for part in subschemas(schema) if part.get("items", {}).get("type") == "object"]
            require(not any({"minItems", "maxItems"} & set(part) for part in lists), "Too many states")
            reading.schema = schema
        for tool in body.get("tools", ()):
            for function in map(_camel, _camel(tool)["functionDeclarations"]):
                parameters = function.get("parametersJsonSchema") or function["parameters"]
                reading.add_tool(function["name"], function["description"], parameters)
        for part in body.get("systemInstruction", {}).get("parts", ()):
            reading.add_text("system", part["text"])
        for content in body["contents"]:
            require(content["role"] in ("user", "model"), "Unknown role")
            _read_parts(reading, content["role"], list(map(_camel, content["parts"])))
        reading.cache_implicitly()
        return reading

    def reply(self, answer):
        say, billed = answer.say, answer.billed
        calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in say.tool_calls]
        if calls:
            calls[0]["thoughtSignature"] = SIGNATURE
        content = {"role": "model", "parts": ([{"text": say.text}] if say.text else []) + calls}
        counts = {
            "promptTokenCount": billed.input_tokens,
            "cachedContentTokenCount": billed.cache_read_tokens,
            "candidatesTokenCount": billed.output_tokens - billed.reasoning_tokens,
            "thoughtsTokenCount": billed.reasoning_tokens,
            "totalTokenCount": billed.input_tokens + billed.output_tokens,
        }
        usage = {"usageMetadata": {name: count for name, count in counts.items() if count}}
        candidate = {"index": 0, "content": content, "finishReason": say.block_reason or STOPS[answer.stop]}
        return {"candidates": [candidate], "modelVersion": answer.model} | (usage if say.usage else {})

    def events(self, answer):
        last = self.reply(answer)
        content = last["candidates"][0]["content"]
        content["parts"] = [part for part in content["parts"] if "text" not in part]
        early = [
            {
                "candidates": [{"content": {"role": "model", "parts": [{"text": half}]}}],
                "modelVersion": answer.model,
            }
            for half in halves(answer.say.text)
        ]
        return [*early, last]

    def error(self, fault, model, message=None):
        code, status, usual = ERRORS[fault.kind]
        details = [DETAILS[fault.kind]] if fault.kind in DETAILS else []
        if fault.retry_after is not None:
            details.append(("RetryInfo", {"retryDelay": f"{fault.retry_after:g}s"}))
        error = {
            "code": code,
            "message": message or usual.format(model=model),
            "status": status,
            "details": [
                {"@type": f"type.googleapis.com/google.rpc.{kind}", **rest} for kind, rest in details
            ],
        }
        return code, {"error": error}

    def fail(self, fault, model="", message=None):
        """With no retry-after header: the hint is in the body."""
        status, body = self.error(fault, model, message)
        return web.json_response(body, status=status)

    def describe(self, model):
        return {
            "name": f"models/{model}",
            "inputTokenLimit": self.server.context_window,
            "outputTokenLimit": self.server.output_limit,
        }

    async def _generate(self, request):
        stream = request.match_info["verb"] == "streamGenerateContent"
        return await self.complete(request, model=request.match_info["model"], stream=stream)

    async def _submit(self, request):
        data = await request.read()
        require(len(data) <= 20 * 2**20, "Request payload size exceeds the limit")
        job = self.server.parse(data)["batch"]
        items = job["inputConfig"]["requests"]["requests"]
        model = {"model": request.match_info["model"]}
        batch = await self.start_batch(
            request,
            "batches/",
            [(i["metadata"]["key"], i["request"] | model) for i in items],
            job["displayName"],
        )
        pending = {"name": batch.id, "metadata": {"state": "BATCH_STATE_PENDING"}}
        return await self.confirm_batch(web.json_response(pending))

    async def list_batches(self, request):
        jobs = [
            {"name": job.id, "metadata": {"displayName": job.label}} for job in self.own_batches("batches/")
        ]
        return web.json_response({"operations": jobs})

    async def _poll(self, request):
        batch = self.find_batch(f"batches/{request.match_info['id']}")
        if message := self.server.batch_failure:
            failed = {"metadata": {"state": "BATCH_STATE_FAILED"}, "error": {"code": 13, "message": message}}
            return web.json_response({"name": batch.id} | failed)
        metadata = {"state": "BATCH_STATE_RUNNING"}
        if self.server.batches_ready:
            # The real API expires a batch whole. Leaving out single items lets one test suit every format.
            items = [
                {"metadata": {"key": key}} | self._result(outcome, batch.calls[key].model)
                for key, outcome in batch.outcomes.items()
                if outcome != Fault("expired")
            ]
            output = {"inlinedResponses": {"inlinedResponses": items}}
            metadata = (
                {"state": "BATCH_STATE_SUCCEEDED", "output": output}
                if items
                else {"state": "BATCH_STATE_EXPIRED"}
            )
        return web.json_response({"name": batch.id, "metadata": metadata})

    def _result(self, outcome, model):
        if not isinstance(outcome, Fault):
            return {"response": self.reply(outcome)}
        status, body = self.error(outcome.in_batch(), model)
        error = body["error"]
        return {
            "error": {"code": RPC_CODES[status], "message": error["message"], "details": error["details"]}
        }


def _camel(fields):
    """Google's APIs take either spelling of a field."""
    return {re.sub(r"_(\w)", lambda match: match[1].upper(), name): value for name, value in fields.items()}


def _read_parts(reading, role, parts):
    calls = [part for part in parts if "functionCall" in part]
    require(not calls or calls[0].get("thoughtSignature") == SIGNATURE, "The thought signature is missing")
    for part in parts:
        if blob := part.get("inlineData"):
            reading.add_attachment(_camel(blob)["mimeType"], blob["data"], IMAGES | PDF)
        elif call := part.get("functionCall"):
            reading.add_tool_call(call["name"], call["name"], call["args"])
        elif result := part.get("functionResponse"):
            require("id" not in result, "No function call had that id")
            (text,) = result["response"].values()
            reading.add_tool_result(result["name"], text)
        else:
            reading.add_text(role, part["text"])
