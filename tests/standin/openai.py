"""What OpenAI's two formats share."""

from .reading import require, subschemas
from .wire import Wire

ERRORS = {
    "throttled": (429, "requests", "rate_limit_exceeded", "Rate limit reached for {model}."),
    "overloaded": (503, "server_error", "server_is_overloaded", "The server is overloaded."),
    "server_error": (500, "server_error", None, "The server had an error."),
    "bad_key": (401, "invalid_request_error", "invalid_api_key", "Incorrect API key provided."),
    "forbidden": (403, "invalid_request_error", None, "You have insufficient permissions."),
    "no_money": (429, "insufficient_quota", "insufficient_quota", "You exceeded your current quota."),
    "bad_request": (400, "invalid_request_error", "context_length_exceeded", "The input is too long."),
    "unknown_model": (404, "invalid_request_error", "model_not_found", "The model '{model}' does not exist"),
}


class OpenAIWire(Wire):
    def error(self, fault, model, message=None):
        status, kind, code, usual = ERRORS[fault.kind]
        error = {"message": message or usual.format(model=model), "type": kind, "param": None, "code": code}
        return status, {"error": error}

    def describe(self, model):
        return {"id": model, "object": "model", "created": 0, "owned_by": "stand-in"}


def strict_schema(output_format):
    schema = output_format["schema"]
    require(output_format["name"] and schema["type"] == "object", "A schema needs a name and an object root")
    for part in subschemas(schema) if output_format.get("strict") else ():
        if part.get("type") == "object":
            require(part.get("additionalProperties") is False, "additionalProperties must be false")
            require(set(part.get("required", ())) == set(part["properties"]), "Every field must be required")
    return schema
