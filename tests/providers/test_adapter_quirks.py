"""What only one adapter has to get right."""

import os
import subprocess
import sys

import grimp
import pytest

from skillbench_providers.adapters import chat_format, responses_format
from skillbench_providers.errors import Denied, Rejected, Unavailable
from skillbench_providers.types import Attachment, Reply, Tool, ToolResult, ToolResults, UserMessage
from tests.providers.subjects import ADAPTERS, SCHEMA, SKILL, only
from tests.standin import Fault, Say
from tests.standin.anthropic import FORBIDDEN_IN_SCHEMAS, AnthropicWire
from tests.standin.chat import ChatWire
from tests.standin.gemini import GeminiWire
from tests.standin.ollama import OllamaWire
from tests.standin.reading import subschemas
from tests.standin.responses import ResponsesWire


def test_an_adapter_imports_only_its_own_sdk():
    own = {name: name for name in ("anthropic", "openai", "google", "litellm")} | {"chat": "openai"}
    graph = grimp.build_graph("skillbench_providers", include_external_packages=True, cache_dir=None)
    for name in ADAPTERS:
        imported = graph.find_upstream_modules(f"skillbench_providers.adapters.{name}")
        assert imported & set(own.values()) == {own.get(name)} - {None}


@only("anthropic")
async def test_anthropic_streams_an_answer_that_may_outlast_a_silent_connection(subject, server):
    await subject.ask(max_tokens=16_000)
    await subject.ask(max_tokens=64_000)
    assert [call.stream for call in server.calls] == [False, True]


@only("anthropic")
async def test_no_effort_turns_claudes_thinking_off(subject, server):
    await subject.ask(effort="none")
    assert server.calls[0].body["thinking"] == {"type": "disabled"}


@only("anthropic")
async def test_claude_is_not_sent_its_own_blank_text(subject, server):
    server.brain = lambda call: "Done" if call.tool_results else Say("\n\n", tool_calls=[("read", {})])
    reply = await subject.ask()
    results = ToolResults(results=[ToolResult(call=reply.tool_calls[0], text="A")])
    assert (await subject.ask(later=[reply, results])).text == "Done"


@pytest.mark.parametrize(("name", "route"), [("google", ""), ("litellm", "gemini/")])
async def test_gemini_is_told_the_length_of_a_list_in_words(connect, server, name, route):
    await connect(name).ask(model=f"{route}gemini-3.8-flash", json_schema=SCHEMA)
    assert server.calls[0].schema["properties"]["marks"]["description"] == "(minItems: 2, maxItems: 2)"


@only("google")
async def test_a_job_that_fails_at_google_says_why(subject, server):
    server.batch_failure = "Out of order"
    with pytest.raises(Rejected, match="Out of order"):
        await subject.adapter.collect(await subject.adapter.submit({"a": subject.request()}))


@only("litellm")
async def test_litellms_table_tells_the_output_limit(subject):
    assert (await subject.adapter.check("openai/gpt-4-turbo")).output_tokens == 4096
    assert (await subject.adapter.check("openai/some-model")).output_tokens is None


@only("ollama")
@pytest.mark.parametrize(
    ("message", "stop"),
    [("prediction aborted, token repeat limit reached", "cut"), ("error parsing tool call: raw", "garbled")],
)
async def test_a_models_own_fault_is_no_outage_of_ollama(subject, server, message, stop):
    server.brain = lambda call: Fault("server_error", message=message)
    assert (await subject.ask()).stop == stop


@only("ollama")
async def test_a_whole_reply_that_ollama_calls_not_done_is_cut(subject, monkeypatch):
    monkeypatch.setattr(OllamaWire, "reply", lambda *_: {"message": {"content": "aaa"}, "done": False})
    reply = await subject.ask()
    assert (reply.text, reply.stop) == ("aaa", "cut")


@only("openai")
async def test_openai_is_told_to_store_nothing(subject, server):
    await subject.ask()
    assert server.calls[0].body["store"] is False


@only("openai")
@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-4o", "gpt-35-turbo", "o3", "gpt-oss-120b"])
async def test_openai_marks_no_cache_on_a_model_without_breakpoints(subject, server, model):
    await subject.ask(model=model, system=SKILL, cache="short")
    assert "prompt_cache" not in str(server.calls[0].body)


@pytest.mark.parametrize(("kind", "expected"), [("text", "Let it cool.\n\n{}"), ("json_schema", "{}")])
def test_openai_commentary_is_part_of_the_answer_unless_that_must_be_json(kind, expected):
    output = [
        {"type": "message", "phase": phase, "content": [{"type": "output_text", "text": text}]}
        for phase, text in [("commentary", "Let it cool."), ("final_answer", "{}")]
    ]
    response = {"status": "completed", "output": output, "text": {"format": {"type": kind}}}
    assert responses_format.reply(response).text == expected


def test_a_refusal_that_the_model_writes_is_an_answer():
    output = [{"type": "message", "content": [{"type": "refusal", "refusal": "I won't."}]}]
    replies = [
        responses_format.reply({"status": "completed", "output": output}),
        chat_reply({"refusal": "I won't."}),
    ]
    assert {(reply.text, reply.stop, reply.block_reason) for reply in replies} == {("I won't.", "done", None)}


@pytest.mark.parametrize(
    ("name", "wire", "missing"),
    [
        ("anthropic", AnthropicWire, "content"),
        ("openai", ResponsesWire, "output"),
        ("chat", ChatWire, "choices"),
        ("google", GeminiWire, "candidates"),
    ],
)
async def test_a_billed_reply_without_its_content_field_is_empty(connect, monkeypatch, name, wire, missing):
    usual = wire.reply
    monkeypatch.setattr(wire, "reply", lambda self, answer: usual(self, answer) | {missing: None})
    reply = await connect(name).ask()
    assert (reply.text, reply.stop, reply.usage.input_tokens) == ("", "done", 2)


@pytest.mark.parametrize(
    ("name", "model"), [("google", "gemini-3.8-flash"), ("litellm", "gemini/gemini-3.8-flash")]
)
async def test_a_prompt_that_gemini_blocks_keeps_its_category(connect, monkeypatch, name, model):
    blocked = {"promptFeedback": {"blockReason": "OTHER"}, "usageMetadata": {"promptTokenCount": 2}}
    monkeypatch.setattr(GeminiWire, "reply", lambda *_: blocked)
    reply = await connect(name).ask(model=model)
    assert (reply.stop, reply.block_reason) == ("refused", "OTHER")


@pytest.mark.parametrize(("name", "model"), [("chat", "claude"), ("litellm", "openai/claude")])
async def test_a_compatible_server_is_sent_no_bounds(connect, server, name, model):
    await connect(name).ask(model=model, json_schema=SCHEMA)
    assert not FORBIDDEN_IN_SCHEMAS & {key for part in subschemas(server.calls[0].schema) for key in part}


@only("chat")
async def test_a_server_that_wants_max_completion_tokens_gets_it_from_then_on(subject, server):
    complaint = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."
    server.brain = lambda call: Fault("bad_request", message=complaint) if call.max_tokens else "Hi"
    assert [(await subject.ask()).text for _ in range(2)] == ["Hi", "Hi"]
    assert [call.body.get("max_completion_tokens") for call in server.calls] == [None, 1000, 1000]


@only("chat")
@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 512 tokens. However, you requested 1002 tokens.",
        "max_tokens=1000 cannot be greater than max_model_len=512.",
        "Invalid max_tokens value, the valid range of max_tokens is [1, 512]",
    ],
)
async def test_a_limit_beyond_the_servers_own_is_left_to_the_server(subject, server, complaint):
    server.brain = lambda call: Fault("bad_request", message=complaint) if call.max_tokens else "Hi"
    assert (await subject.ask()).text == "Hi"


@only("ollama")
async def test_new_weights_behind_an_ollama_tag_are_a_new_version(subject, server):
    for digit in "12":
        server.digests = {"other:latest": "0" * 64, "llama:latest": digit * 64}
        assert (await subject.ask(model="llama")).model == f"llama@{digit * 12}"


async def test_weights_of_another_size_behind_llama_cpp_are_a_new_version(connect, server):
    server.reply_headers = {"server": "llama.cpp"}
    versions = []
    for size in (1, 1, 2):
        server.listed_models = [{"id": "tea", "meta": {"size": size}}]
        versions.append((await connect("chat").ask(model="tea")).model)
    assert versions[0] == versions[1] != versions[2]


@pytest.mark.parametrize(("name", "bound"), [("llama.cpp", 2), ("a gateway", None)])
async def test_only_llama_cpp_gets_a_schemas_bounds(connect, server, name, bound):
    server.reply_headers = {"server": name}
    teas = {"type": "array", "items": {"type": "string"}, "maxItems": 2}
    schema = {"type": "object", "properties": {"teas": teas}, "required": ["teas"]}
    subject = connect("chat")
    await subject.ask()
    await subject.ask(json_schema=schema | {"additionalProperties": False})
    assert server.calls[1].schema["properties"]["teas"].get("maxItems") == bound


@pytest.mark.parametrize("adapter", ["chat", "ollama"])
async def test_local_servers_are_told_what_an_argument_with_no_type_can_be(connect, server, adapter):
    server.reply_headers = {"server": "llama.cpp"}
    properties = {"room": {}, "guests": {"type": "array", "items": {}}, "floor": {"type": "integer"}}
    tool = Tool(name="book", description="", parameters={"type": "object", "properties": properties})
    subject = connect(adapter)
    await subject.ask()
    await subject.ask(tools=(tool,))
    [sent] = server.calls[1].body["tools"]
    room, guests, floor = sent["function"]["parameters"]["properties"].values()
    assert "string" in room["type"]
    assert guests["items"] == room
    assert floor == {"type": "integer"}


@pytest.mark.parametrize("key", [None, "the-servers-own-key"])
async def test_a_compatible_server_gets_nothing_meant_for_openai(connect, server, monkeypatch, key):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: private\nAuthorization: Bearer private")
    server.valid_keys = {key}
    subject = connect("chat", api_key=key)
    await subject.check()
    await subject.ask()
    assert "private" not in str(server.calls[0].headers)
    assert server.calls[0].headers.get("authorization") == (key and f"Bearer {key}")


@only("chat")
@pytest.mark.parametrize("on_begin", [None, lambda: None])
async def test_a_cost_that_the_server_states_is_kept(subject, server, on_begin):
    server.states_cost = True
    reply = await subject.ask(on_begin=on_begin)
    assert reply.cost_usd == server.billed_usd > 0


def chat_reply(message, **usage):
    return chat_format.reply({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage})


def test_a_gateways_fee_is_not_mistaken_for_the_bill():
    fee = {"cost": 0.25, "is_byok": True}
    assert chat_reply({"content": "Hi"}, **fee).cost_usd is None
    assert chat_reply({"content": "Hi"}, **fee, cost_details={"upstream_inference_cost": 5}).cost_usd == 5.25


def test_reasoning_that_is_only_in_the_total_is_counted():
    reply = chat_reply({"content": "Hi"}, prompt_tokens=10, completion_tokens=1, total_tokens=111)
    assert reply.usage.output_tokens == 101


@pytest.mark.parametrize("written", ['{"path": ', "[1]", "", None])
def test_a_tool_call_with_no_id_and_broken_arguments_still_counts(written):
    reply = chat_reply({"tool_calls": [{"function": {"name": "read", "arguments": written}}]})
    (call,) = reply.tool_calls
    assert (reply.stop, call.arguments, call.id) == ("tool", {}, reply.turn["tool_calls"][0]["id"])


@only("google")
async def test_google_rejects_an_effort_that_gemini_lacks(subject):
    assert isinstance(await subject.failure(effort="max"), Rejected)


@only("google")
async def test_a_refusal_by_google_may_have_no_text_and_no_output_count(subject, server):
    server.brain = lambda call: Say(stop="refused")
    reply = await subject.ask()
    assert (reply.stop, reply.text, reply.usage.output_tokens) == ("refused", "", 0)


@only("litellm")
@pytest.mark.parametrize("on_begin", [None, lambda: None])
async def test_token_counts_that_litellm_makes_up_are_dropped(subject, server, on_begin):
    server.brain = lambda call: Say("Hi", usage=False)
    reply = await subject.ask(model="openai/some-model", on_begin=on_begin)
    assert (reply.text, reply.usage, reply.cost_usd) == ("Hi", None, None)


@only("litellm")
async def test_half_a_reply_is_an_outage_though_litellm_calls_it_a_bad_request(subject, server):
    server.brain = lambda call: Fault("stream_ends_early")
    error = await subject.failure(model="gemini/gemini-3.8-flash")
    assert (type(error), error.maybe_billed) == (Unavailable, True)


@only("litellm")
async def test_litellm_denies_a_model_without_a_route_and_prints_nothing(subject, capsys):
    with pytest.raises(Denied, match="litellm/provider/model"):
        await subject.adapter.check("nowhere/model")
    assert capsys.readouterr().out == ""


ONE_LITELLM_CALL = """
import asyncio, os
from skillbench_providers.adapters.litellm import LiteLLM
from skillbench_providers.types import Endpoint, Request

async def main():
    adapter = LiteLLM(Endpoint())
    request = Request.of("Hi", model="anthropic/claude-sonnet-4-6", max_tokens=99, on_begin=lambda: None)
    print((await adapter.complete(request)).text, os.environ.get("STRAY"))
    await adapter.aclose()

asyncio.run(main())
"""


@only("litellm")
async def test_litellm_loads_no_dotenv_and_leaves_no_noise(subject, tmp_path):
    (tmp_path / ".env").write_text("STRAY=1")
    env = {name: value for name, value in os.environ.items() if not name.startswith("LITELLM_")}
    command = [sys.executable, "-c", ONE_LITELLM_CALL]
    finished = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert (finished.stdout, finished.stderr) == ("OK None\n", "")


@only("ollama")
async def test_ollamas_context_holds_the_skill_and_only_grows_by_doubling(subject, server):
    for system in ("", SKILL, SKILL + "more", "", SKILL * 4):
        await subject.ask(system=system, max_tokens=4000)
    assert [call.body["options"]["num_ctx"] for call in server.calls] == [8192, 16384, 16384, 16384, 32768]


@only("ollama")
async def test_ollama_rejects_a_skill_that_the_model_cannot_hold(subject, server):
    server.context_window = 4096
    with pytest.raises(Rejected, match="holds 4,096"):
        await subject.ask(system=SKILL)
    assert server.calls == []


@only("ollama")
async def test_the_bytes_of_an_image_in_a_later_turn_are_not_counted_as_text(subject):
    photo = Attachment(name="a.png", media_type="image/png", data=b"x" * 1_000_000)
    reply = await subject.ask(later=[Reply(text="Show me."), UserMessage(text="Here.", attachments=[photo])])
    assert reply.text == "OK"


@only("ollama")
async def test_an_answer_that_fills_ollamas_context_is_cut(subject, server):
    server.context_window = 4096
    server.brain = lambda call: Say("On and on", output_tokens=5000)
    reply = await subject.ask(max_tokens=16_000)
    assert (server.calls[0].body["options"]["num_ctx"], reply.stop) == (4096, "cut")


async def test_ollama_says_what_to_type(connect, server, closed_url):
    with pytest.raises(Denied, match="ollama serve"):
        await connect("ollama", base_url=closed_url).adapter.check("llama")
    server.unknown_models = {"llama"}
    with pytest.raises(Denied, match="ollama pull llama"):
        await connect("ollama").adapter.check("llama")


@pytest.mark.parametrize(
    "host", ["127.0.0.1:{port}", ":{port}", "0.0.0.0:{port}", "http://127.0.0.1:{port}/"]
)
async def test_ollama_host_is_read_as_ollama_reads_it(connect, server, monkeypatch, host):
    monkeypatch.setenv("OLLAMA_HOST", host.format(port=server.url.rpartition(":")[2]))
    assert (await connect("ollama").ask()).text == "OK"


@pytest.mark.parametrize("name", ["anthropic", "openai", "chat", "google", "ollama"])
@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "127.0.0.1:port"])
async def test_a_base_url_that_is_no_address_is_denied(connect, name, url):
    with pytest.raises(Denied, match="URL"):
        await connect(name, base_url=url).ask()
