"""Turns the name and the schema of an MCP tool into a specification that every provider accepts."""

import re
from typing import Any

from skillbench_prompts import render
from skillbench_providers.keys import digest
from skillbench_providers.types import JsonObject, Tool

MAX_NAME_CHARACTERS = 64
MAX_REFERENCES = 4
"""References are written out this many levels deep, since they can be circular."""
PROPERTY_NAME = re.compile(r"[A-Za-z0-9_.-]{1,64}")
JSON_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
PLAIN_KEYWORDS: dict[str, tuple[type, ...]] = {
    "description": (str,),
    "format": (str,),
    "pattern": (str,),
    "enum": (list,),
    "default": (str, int, float, bool, list),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), (int, float)),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems"), (int,)),
}
"""The keywords that are kept as they are, with the types that today's JSON Schema allows them."""


def mcp_tool_spec(server: str, name: str, description: str, schema: JsonObject) -> Tool:
    """Specify a tool of a real or a mock server."""
    parameters = _top_level(_simplified(schema, schema, MAX_REFERENCES))
    # Anthropic refuses a parameter such as `$filter` in a schema, so it is described in words instead.
    properties = parameters["properties"]
    odd = {key: properties.pop(key) for key in list(properties) if not PROPERTY_NAME.fullmatch(key)}
    parameters["required"] = [key for key in parameters["required"] if key in properties]
    return Tool(
        name=offered_name(f"mcp__{server}__{name}"),
        description=render("tool_mcp", server=server, name=name, description=description, parameters=odd),
        parameters=parameters,
    )


def offered_name(name: str) -> str:
    """Replace the characters that a provider may refuse, and shorten a long name with its hash."""
    name = safe_characters(name)
    if len(name) <= MAX_NAME_CHARACTERS:
        return name
    ending = f"_{digest(name)[:8]}"
    return name[: MAX_NAME_CHARACTERS - len(ending)] + ending


def safe_characters(name: str) -> str:
    """Replace every character that may not be in the name of a tool or of a file."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def server_of(name: str) -> str:
    """Return the server in a name of the form `mcp__server__tool`."""
    return name.removeprefix("mcp__").partition("__")[0]


def _top_level(schema: JsonObject) -> JsonObject:
    """Make a plain object of a schema, since providers allow no alternatives at the top."""
    properties: JsonObject = {}
    for part in (schema, *map(_top_level, schema.get("anyOf", ()))):
        for key, shape in part.get("properties", {}).items():
            known = properties.setdefault(key, shape)
            if known != shape:
                properties[key] = {"anyOf": [known, shape]}
    return {"type": "object", "properties": properties, "required": schema.get("required", [])}


def _simplified(schema: object, root: JsonObject, references: int) -> JsonObject:
    """Write out references, and keep only the keywords that all providers know."""
    if not isinstance(schema, dict):
        return {}
    simple = {key: value for key, value in schema.items() if type(value) in PLAIN_KEYWORDS.get(key, ())}
    if "const" in schema:
        simple["enum"] = [schema["const"]]
    if kinds := [kind for kind in _listed(schema.get("type")) if kind in JSON_TYPES]:
        simple["type"] = kinds if len(kinds) > 1 else kinds[0]
    if "array" in kinds:
        simple["items"] = _simplified(schema.get("items"), root, references)
    if isinstance(properties := schema.get("properties"), dict):
        simple["properties"] = {key: _simplified(each, root, references) for key, each in properties.items()}
        simple["required"] = [key for key in properties if key in _listed(schema.get("required"))]
    if isinstance(values := schema.get("additionalProperties"), dict):
        simple["additionalProperties"] = _simplified(values, root, references)
    if choices := _listed(schema.get("anyOf") or schema.get("oneOf")):
        simple["anyOf"] = [_simplified(choice, root, references) for choice in choices]
    for part in _listed(schema.get("allOf")):
        simple = _merged(_simplified(part, root, references), simple)
    if isinstance(pointer := schema.get("$ref"), str) and references:
        simple = _merged(_simplified(_resolved(pointer, root), root, references - 1), simple)
    return simple


def _merged(base: JsonObject, own: JsonObject) -> JsonObject:
    merged = base | own
    if "properties" in base and "properties" in own:
        merged["properties"] = base["properties"] | own["properties"]
        merged["required"] = list(dict.fromkeys(base["required"] + own["required"]))
    return merged


def _resolved(pointer: str, root: JsonObject) -> object:
    target: object = root if pointer.startswith("#") else None
    for step in pointer.split("/")[1:]:
        target = target.get(step) if isinstance(target, dict) else None
    return target


def _listed(value: object) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]
