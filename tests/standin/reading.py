"""What the formats share in reading a request: its parts, and the checks on them."""

import base64
import json
import re
from dataclasses import dataclass, field

from .billing import CHARACTERS_PER_TOKEN, Segment

ATTACHMENT_TOKENS = 250
IMAGES = {"image/png", "image/jpeg", "image/gif", "image/webp"}
PDF = {"application/pdf"}


class Invalid(Exception):
    """The real API would answer 400."""


def require(condition, complaint):
    if not condition:
        raise Invalid(complaint)


def only(body, allowed):
    require(not (extra := set(body) - set(allowed.split())), f"Unknown parameters: {sorted(extra)}")


def subschemas(schema):
    yield schema
    children = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for child in children + ([schema["items"]] if "items" in schema else []):
        yield from subschemas(child)


@dataclass
class Reading:
    """A request taken apart. Each format adds the same parts, so all count the same tokens."""

    model: str
    max_tokens: int | None = None
    schema: dict | None = None
    effort: str | None = None
    stream: bool = False
    systems: list[str] = field(default_factory=list)
    turns: list[tuple[str, str]] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    tool_results: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    unanswered: list[str] = field(default_factory=list)

    def add_text(self, role, text):
        if role in ("system", "developer"):
            self.systems.append(text)
        else:
            self._add_to_turn("assistant" if role == "model" else role, text)
        self.segments.append(Segment(text))

    def _add_to_turn(self, role, text):
        if self.turns and self.turns[-1][0] == role:
            self.turns[-1] = (role, f"{self.turns[-1][1]}\n{text}")
        else:
            self.turns.append((role, text))

    def add_tool(self, name, description, parameters):
        require(re.fullmatch(r"[\w-]{1,64}", name), f"Invalid tool name: {name}")
        require(parameters.get("type") == "object", "A tool's parameters must be an object")
        self.tools.append(name)
        self.segments.append(Segment(name + description + json.dumps(parameters)))

    def add_attachment(self, media_type, data, allowed):
        require(media_type in allowed, f"Unsupported media type: {media_type}")
        require(base64.b64decode(data, altchars=b"-_"), "An attachment is empty")
        self.attachments.append(media_type)
        size = ATTACHMENT_TOKENS * CHARACTERS_PER_TOKEN
        self.segments.append(Segment(str(hash(data)).ljust(size)))

    def add_data_url(self, url, allowed):
        match = re.fullmatch(r"data:([^;]+);base64,(.*)", url)
        require(match, "Expected a base64 data URL")
        self.add_attachment(*match.groups(), allowed)

    def add_tool_call(self, call_id, name, arguments):
        self.unanswered.append(call_id)
        self.segments.append(Segment(name + json.dumps(arguments)))

    def add_tool_result(self, call_id, text):
        require(call_id in self.unanswered, f"No tool call {call_id} for this result")
        self.unanswered.remove(call_id)
        self.tool_results.append(text)
        self.turns.append(("tool", text))
        self.segments.append(Segment(text))

    def mark(self, mark):
        """Ask to cache everything added so far."""
        self.segments[-1] = self.segments[-1]._replace(mark=mark)

    def cache_implicitly(self):
        self.segments = [Segment(text, "free") for text, _ in self.segments]
