"""The stand-in server, widened for the agent CLIs, which use far more of each API than our adapters do."""

from aiohttp import web

from tests.standin import StandIn
from tests.standin.anthropic import AnthropicWire
from tests.standin.reading import Reading
from tests.standin.responses import ResponsesWire


class AgentStandIn(StandIn):
    def _app(self):
        app = web.Application(client_max_size=256 * 2**20)
        for wire in (Messages(self), Responses(self)):
            app.add_routes(wire.routes())
        return app


class Messages(AnthropicWire):
    def read(self, body):
        config = body.get("output_config", {})
        reading = Reading(body["model"], body["max_tokens"], stream=body.get("stream", False))
        reading.effort = config.get("effort")
        reading.schema = config.get("format", {}).get("schema")
        reading.tools = [tool["name"] for tool in body.get("tools", ())]
        for message in [{"role": "system", "content": body.get("system", [])}, *body["messages"]]:
            for part in _parts(message["content"]):
                if part["type"] == "tool_result":
                    reading.tool_results.append(_text(part.get("content", "")))
                elif "source" in part:
                    reading.attachments.append(part["source"]["media_type"])
                elif "text" in part:
                    reading.add_text(message["role"], part["text"])
        return reading


class Responses(ResponsesWire):
    def read(self, body):
        reading = Reading(body["model"], body.get("max_output_tokens"), stream=body.get("stream", False))
        reading.effort = (body.get("reasoning") or {}).get("effort")
        reading.schema = body.get("text", {}).get("format", {}).get("schema")
        reading.add_text("system", body.get("instructions", ""))
        tools = list(body.get("tools", ()))
        for item in body["input"]:
            tools += item.get("tools", ())
            if "output" in item:
                reading.tool_results.append(_text(item["output"]))
            for part in _parts(item.get("content") or []):
                if "image_url" in part:
                    reading.attachments.append(part["image_url"].removeprefix("data:").partition(";")[0])
                elif "text" in part:
                    reading.add_text(item["role"], part["text"])
        reading.tools = [
            tool.get("name", tool["type"]) for group in tools for tool in group.get("tools", [group])
        ]
        return reading

    def reply(self, answer):
        """A tool that takes free text is scripted as a call whose only argument is `input`."""
        response = super().reply(answer)
        for item, (_, _, arguments) in zip(response["output"][::-1], answer.tool_calls[::-1], strict=False):
            if list(arguments) == ["input"]:
                del item["arguments"]
                item |= {"type": "custom_tool_call", **arguments}
        return response

    def events(self, answer):
        """Codex reads each item from an event of its own, and not from the finished response."""
        first, *_, last = super().events(answer)
        items = [{"type": "response.output_item.done", "item": item} for item in last["response"]["output"]]
        return [first, *items, last]


def _parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "".join(part.get("text", "") for part in _parts(content))
