"""Converts requests and replies to and from the types of Gemini's generateContent."""

from collections.abc import Sequence

from google.genai import types

from skillbench_providers.adapters.encoding import LIST_BOUNDS, user_parts, without_bounds
from skillbench_providers.adapters.failures import BLOCK_REASONS, unfinished
from skillbench_providers.errors import Rejected
from skillbench_providers.types import (
    Attachment,
    Reply,
    Request,
    Stop,
    ToolCall,
    ToolResults,
    Usage,
    UserMessage,
)

_STOPS: dict[str, Stop] = {
    "STOP": "done",
    "MAX_TOKENS": "cut",
    "CONTINUATION": "cut",
}


def contents(request: Request) -> list[types.Content]:
    """Return the conversation in Gemini's types."""
    contents: list[types.Content] = []
    for message in request.messages:
        match message:
            case UserMessage():
                content = types.Content(role="user", parts=user_parts(message, _text, _attachment))
            case Reply(turn=None):
                content = types.Content(role="model", parts=[_text(message.text)])
            case Reply():
                content = types.Content.model_validate(message.turn)
            case ToolResults():
                content = _tool_results(message, calls=contents[-1])
        contents.append(content)
    return contents


def _text(text: str) -> types.Part:
    return types.Part(text=text)


def _attachment(attachment: Attachment) -> types.Part:
    return types.Part.from_bytes(data=attachment.data, mime_type=attachment.media_type)


def _tool_results(message: ToolResults, calls: types.Content) -> types.Content:
    # Gemini refuses an id that we made up for a call that had none.
    own_ids = {part.function_call.id for part in calls.parts or () if part.function_call}
    responses = [
        types.FunctionResponse(
            id=result.call.id if result.call.id in own_ids else None,
            name=result.call.name,
            response={"output": result.text},
        )
        for result in message.results
    ]
    return types.Content(role="user", parts=[types.Part(function_response=each) for each in responses])


def config(request: Request) -> types.GenerateContentConfig:
    """Return a request's settings. Gemini caches by itself, so nothing is marked for that."""
    functions = [
        types.FunctionDeclaration(name=t.name, description=t.description, parameters_json_schema=t.parameters)
        for t in request.tools
    ]
    return types.GenerateContentConfig(
        system_instruction=request.system or None,
        max_output_tokens=request.max_tokens,
        response_mime_type="application/json" if request.json_schema else None,
        # Bounds on lists can take a schema past Gemini's limit on its size.
        response_json_schema=request.json_schema and without_bounds(request.json_schema, LIST_BOUNDS),
        tools=[types.Tool(function_declarations=functions)] if functions else None,
        thinking_config=_thinking(request.effort),
        # With either of these, the SDK would make billed calls that the budget does not know of.
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        automatic_continuation=False,
    )


def _thinking(effort: str | None) -> types.ThinkingConfig | None:
    if effort is None:
        return None
    if effort == "none":
        return types.ThinkingConfig(thinking_budget=0)
    if effort.upper() not in types.ThinkingLevel.__members__:
        raise Rejected(f"Gemini has no effort called {effort}")
    return types.ThinkingConfig(thinking_level=types.ThinkingLevel[effort.upper()])


def reply(chunks: Sequence[types.GenerateContentResponse], *, streamed: bool = False) -> Reply:
    """Read a reply from its chunks. One that was not streamed is a single chunk."""
    candidates = [chunk.candidates[0] for chunk in chunks if chunk.candidates]
    parts = [part for candidate in candidates if candidate.content for part in candidate.content.parts or ()]
    reasons = [candidate.finish_reason.value for candidate in candidates if candidate.finish_reason]
    counts = [chunk.usage_metadata for chunk in chunks if chunk.usage_metadata]
    feedback = [chunk.prompt_feedback for chunk in chunks if chunk.prompt_feedback]
    blocks = [each.block_reason.value for each in feedback if each.block_reason]
    blocks += [reason for reason in reasons if reason.lower() in BLOCK_REASONS]
    block_reason = blocks[0] if blocks else None
    stop: Stop
    if block_reason:
        stop = "refused"
    elif reasons:
        stop = _STOPS.get(reasons[-1], "garbled")
    elif counts and not parts and not streamed:
        stop = "done"  # The reply is empty, but it was billed.
    else:
        raise unfinished()
    calls = [part.function_call for part in parts if part.function_call and stop == "done"]
    return Reply(
        text="".join(part.text for part in parts if part.text and not part.thought),
        stop="tool" if calls else stop,
        block_reason=block_reason,
        usage=_usage(counts[-1]) if counts else None,
        model=chunks[-1].model_version,
        tool_calls=tuple(
            ToolCall(id=call.id or f"call_{number}", name=call.name or "", arguments=call.args or {})
            for number, call in enumerate(calls)
        ),
        turn=types.Content(role="model", parts=parts).to_json_dict() if calls else None,
    )


def _usage(counts: types.GenerateContentResponseUsageMetadata) -> Usage | None:
    if counts.prompt_token_count is None:
        return None
    thoughts = counts.thoughts_token_count or 0
    return Usage(
        input_tokens=counts.prompt_token_count + (counts.tool_use_prompt_token_count or 0),
        # Alone among the providers, Google leaves reasoning out of its output count.
        output_tokens=(counts.candidates_token_count or 0) + thoughts,
        cache_read_tokens=counts.cached_content_token_count or 0,
        reasoning_tokens=thoughts,
    )
