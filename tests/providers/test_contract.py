"""What every adapter must do alike, through its real SDK."""

import asyncio
import socket
import threading

import pytest

from skillbench_providers.errors import Denied, Rejected, Throttled, Unavailable
from skillbench_providers.types import Attachment, Reply, Tool, ToolResult, ToolResults, Usage, UserMessage
from tests.providers.subjects import ADAPTERS, SCHEMA, SKILL, every, every_but, only
from tests.standin import Fault, Say

READ = Tool(
    name="read",
    description="Read a file.",
    parameters={"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
IMAGE = Attachment(name="a.png", media_type="image/png", data=b"\x89PNG\xff\xfe")
PDF = Attachment(name="a.pdf", media_type="application/pdf", data=b"%PDF\xff\xfe")
both_ways = pytest.mark.parametrize("on_begin", [None, lambda: None], ids=["whole", "streamed"])


@every
@both_ways
async def test_a_request_arrives_intact_and_its_answer_comes_back(subject, server, on_begin):
    server.brain = lambda call: "Olá,\u2028mundo"
    reply = await subject.ask(system="Be brief.", prompt="Greet me.", max_tokens=321, on_begin=on_begin)
    (call,) = server.calls
    assert (call.system, call.prompt, call.max_tokens) == ("Be brief.", "Greet me.", 321)
    assert call.stream == bool(on_begin)
    assert (reply.text, reply.stop, reply.cost_usd, reply.turn) == ("Olá,\u2028mundo", "done", None, None)


@every
@both_ways
async def test_the_reply_names_the_version_that_served_it(subject, server, on_begin):
    server.brain = lambda call: Say("Hi", served=f"{call.model}-0102")
    reply = await subject.ask(on_begin=on_begin)
    is_lost = subject.name == "litellm" and on_begin  # Unknown, then, and not the name that we asked for.
    assert reply.model == (None if is_lost else f"{server.calls[0].model}-0102")


@every
async def test_nothing_is_sent_unasked(subject, server):
    await subject.ask()
    sent = str(server.calls[0].body).lower()
    unasked = ("temperature", "top_", "think", "reasoning", "effort", "cache_control", "breakpoint", "tools")
    assert [word for word in unasked if word in sent] == []


@every
async def test_effort_is_passed_on(subject, server):
    await subject.ask(effort="low", max_tokens=4000)
    assert server.calls[0].effort == "low"


@every
async def test_a_schema_arrives_in_a_form_that_the_api_takes(subject, server):
    server.brain = lambda call: '{"marks": []}'
    reply = await subject.ask(json_schema=SCHEMA)
    mark = server.calls[0].schema["properties"]["marks"]["items"]
    assert mark["properties"]["id"]["enum"] == ["a", "b"]
    assert "10" in str(mark["properties"]["score"])
    assert (reply.text, reply.stop) == ('{"marks": []}', "done")
    assert SCHEMA["properties"]["marks"]["maxItems"] == 2


@every
@both_ways
async def test_the_same_usage_in_each_shape_counts_the_same(subject, server, on_begin):
    server.brain = lambda call: Say("Hi", output_tokens=550, reasoning_tokens=200)
    await subject.ask(system=SKILL, cache="short")
    reply = await subject.ask(system=SKILL, prompt="Twelve chars", cache="short", on_begin=on_begin)
    details = {} if subject.name == "ollama" else {"cache_read_tokens": 5000, "reasoning_tokens": 200}
    assert reply.usage == Usage(input_tokens=5003, output_tokens=550, **details)


@only("anthropic", "openai", "litellm")
@both_ways
async def test_a_cache_write_is_counted_once(subject, on_begin):
    reply = await subject.ask(system=SKILL, prompt="Twelve chars", cache="short", on_begin=on_begin)
    assert reply.usage == Usage(input_tokens=5003, output_tokens=1, cache_write_tokens=5000)


@only("anthropic", "openai", "litellm")
async def test_an_unmarked_request_pays_for_no_cache_write(subject, server):
    await subject.ask(system=SKILL)
    assert server.ledger[0].cache_write_tokens == 0


@only("anthropic", "litellm")
async def test_a_long_cache_lasts_an_hour(subject, server):
    await subject.ask(system=SKILL, cache="long")
    assert server.calls[0].body["system"][0]["cache_control"]["ttl"] == "1h"


@every_but("litellm")  # Its Anthropic route insists on usage. Its other routes have a test of their own.
@both_ways
async def test_missing_usage_is_unknown_and_not_zero(subject, server, on_begin):
    server.brain = lambda call: Say("Hi", usage=False)
    reply = await subject.ask(on_begin=on_begin)
    assert (reply.text, reply.usage) == ("Hi", None)


@every
@both_ways
@pytest.mark.parametrize("stop", ["cut", "refused", "garbled"])
async def test_an_unusable_reply_keeps_its_text_and_its_bill(subject, server, stop, on_begin):
    server.brain = lambda call: Say("So far", stop=stop)
    reply = await subject.ask(on_begin=on_begin, json_schema=SCHEMA if stop == "garbled" else None)
    has_no_word_for_it = (subject.name, stop) == ("ollama", "refused")
    assert reply.stop == ("done" if has_no_word_for_it else stop)
    assert (reply.text, reply.usage.output_tokens) == ("So far", 2)


@pytest.mark.parametrize(
    ("name", "model", "category"),
    [
        ("anthropic", "claude-sonnet-4-6", "cyber"),
        ("openai", "gpt-6-luna", "content_filter"),
        ("chat", "gemini", "RECITATION"),
        ("google", "gemini-3.8-flash", "RECITATION"),
        ("litellm", "anthropic/claude-sonnet-4-6", "cyber"),
        ("litellm", "gemini/gemini-3.8-flash", "RECITATION"),
    ],
)
@both_ways
async def test_a_block_keeps_its_category_and_its_bill(connect, server, name, model, category, on_begin):
    server.brain = lambda call: Say(stop="refused", block_reason=category)
    reply = await connect(name).ask(model=model, on_begin=on_begin)
    assert (reply.stop, reply.block_reason, reply.usage.input_tokens) == ("refused", category, 2)


@every
@both_ways
async def test_a_reply_with_no_content_is_empty_and_keeps_its_bill(subject, server, on_begin):
    server.brain = lambda call: ""
    reply = await subject.ask(on_begin=on_begin)
    assert (reply.text, reply.stop, reply.block_reason, reply.usage.input_tokens) == ("", "done", None, 2)


@every
async def test_a_connection_has_keep_alive_on(subject, monkeypatch):
    options = []
    usual = socket.socket.setsockopt

    def record(connection, *option):
        # The stand-in sets options too, from a thread of its own.
        if threading.current_thread() is threading.main_thread():
            options.append(option)
        usual(connection, *option)

    monkeypatch.setattr(socket.socket, "setsockopt", record)
    await subject.ask()
    assert (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1) in options


@every_but("ollama")  # A run never streams from it.
async def test_a_stream_that_stalls_is_an_outage(subject, server, monkeypatch):
    monkeypatch.setattr("skillbench_providers.adapters.sockets.STREAM_IDLE_SECONDS", 0.2)
    server.brain = lambda call: Say("A long answer", seconds=600)
    error = await asyncio.wait_for(subject.failure(on_begin=lambda: None), timeout=30)
    assert (type(error), error.maybe_billed) == (Unavailable, True)


@every
async def test_tool_calls_in_a_cut_reply_are_not_offered(subject, server):
    server.brain = lambda call: Say(tool_calls=[("read", {"path": "a"})], stop="cut")
    reply = await subject.ask(tools=[READ])
    assert (reply.stop, reply.tool_calls) == ("cut", ())


@every
async def test_begin_is_announced_before_the_reply_ends(subject, server):
    server.brain = lambda call: Say("A long answer", seconds=600)
    begun = asyncio.Queue()
    answer = asyncio.create_task(subject.ask(on_begin=lambda: begun.put_nowait(True)))
    await asyncio.wait_for(begun.get(), timeout=30)
    assert not answer.done()
    answer.cancel()
    with pytest.raises(asyncio.CancelledError):
        await answer


@every
@pytest.mark.parametrize("schema", [None, SCHEMA])
async def test_begin_is_announced_once(subject, schema):
    announcements = []
    await subject.ask(json_schema=schema, on_begin=lambda: announcements.append("begun"))
    assert announcements == ["begun"]


async def use_tools(subject, rounds, **fields):
    """Answer each tool call, storing and reloading the reply as the journal would."""
    later = []
    for _ in range(rounds):
        reply = await subject.ask(tools=[READ], later=later, **fields)
        reply = Reply.model_validate_json(reply.model_dump_json())
        results = [ToolResult(call=call, text=f"in {call.arguments['path']}") for call in reply.tool_calls]
        later += [reply, ToolResults(results=results)]
    return later[::2]


def read_twice_then_answer(call):
    paths = {0: ["a", "b"], 2: ["c"], 3: []}[len(call.tool_results)]
    return Say("Reading." if paths else "Done.", tool_calls=[("read", {"path": path}) for path in paths])


@every
@both_ways
async def test_tool_calls_and_their_results_make_the_round_trip(subject, server, on_begin):
    server.brain = read_twice_then_answer
    replies = await use_tools(subject, 3, on_begin=on_begin)
    assert [(reply.stop, reply.text) for reply in replies] == [("tool", "Reading.")] * 2 + [("done", "Done.")]
    assert len({call.id for call in replies[0].tool_calls}) == 2
    assert (server.calls[-1].tools, server.calls[-1].tool_results) == (["read"], ["in a", "in b", "in c"])


@only("anthropic", "openai", "litellm")
async def test_with_tools_each_round_reads_the_last_from_the_cache(subject, server):
    server.brain = read_twice_then_answer
    _, second, third = await use_tools(subject, 3, system=SKILL, cache="short")
    assert third.usage.cache_read_tokens == second.usage.input_tokens


@every
async def test_a_dialogue_arrives_turn_by_turn(subject, server):
    await subject.ask(later=[Reply(text="Which tea?"), UserMessage(text="Sencha")])
    (call,) = server.calls
    assert call.turns == [("user", "Hello"), ("assistant", "Which tea?"), ("user", "Sencha")]
    assert call.prompt == "Hello"


@only("anthropic", "openai", "litellm")
@pytest.mark.parametrize("attachments", [(), (IMAGE,)])
async def test_each_turn_of_a_dialogue_reads_the_last_from_the_cache(subject, attachments):
    turn = [Reply(text="Which tea?"), UserMessage(text="Sencha", attachments=attachments)]
    second = await subject.ask(system=SKILL, cache="short", later=turn)
    third = await subject.ask(system=SKILL, cache="short", later=turn * 2)
    assert third.usage.cache_read_tokens == second.usage.input_tokens


@every
async def test_each_label_comes_just_before_its_image(subject, server):
    images = [
        Attachment(name="chart.png", media_type="image/png", data=data, label=label)
        for label, data in [("From A:", b"aaaaaa"), ("From B:", b"bbbbbb")]
    ]
    await subject.ask(attachments=images)
    in_order = ["From A:", "YWFhYWFh", "From B:", "YmJiYmJi", "Hello"]
    assert sorted(in_order, key=str(server.calls[0].body).index) == in_order


@every
async def test_an_image_is_attached(subject, server):
    await subject.ask(attachments=[IMAGE])
    assert server.calls[0].attachments == ["image/png"]


@every_but("ollama")
async def test_a_pdf_is_attached(subject, server):
    await subject.ask(attachments=[PDF, IMAGE])
    assert server.calls[0].attachments == ["application/pdf", "image/png"]


@only("ollama")
async def test_a_pdf_is_rejected_where_the_api_has_no_way(subject, server):
    with pytest.raises(Rejected, match="PDF"):
        await subject.ask(attachments=[PDF])
    assert server.calls == []


@every
@both_ways
async def test_each_fault_has_its_class_after_exactly_one_attempt(subject, server, on_begin):
    expected = {
        "throttled": (Throttled, False),
        "overloaded": (Unavailable, False),
        "server_error": (Unavailable, False),
        "bad_key": (Denied, False),
        "forbidden": (Denied, False),
        "no_money": (Denied, False),
        "unknown_model": (Denied, False),
        "bad_request": (Rejected, False),
        "dropped": (Unavailable, True),
        "stream_ends_early": (Unavailable, True),
        "error_in_200": (Unavailable, True),
        "empty_200": (Unavailable, True),
    }
    server.brain = lambda call: Fault(call.prompt)
    failures = {kind: await subject.failure(prompt=kind, on_begin=on_begin) for kind in expected}
    assert {kind: (type(error), error.maybe_billed) for kind, error in failures.items()} == expected
    assert [call.prompt for call in server.calls] == list(expected)
    assert not any("\n" in str(error) for error in failures.values())


@every
@both_ways
async def test_an_error_is_in_the_providers_words(subject, server, on_begin):
    server.unknown_models = {subject.model.removeprefix("anthropic/")}
    message = str(await subject.failure(on_begin=on_begin))
    assert message.startswith("HTTP 404: ")
    assert subject.model.removeprefix("anthropic/") in message
    assert "{" not in message


@every
async def test_the_wait_that_the_server_asks_for_is_passed_on(subject, server):
    server.brain = lambda call: Fault("throttled", retry_after=7)
    assert (await subject.failure()).retry_after == 7


@every_but("google", "ollama")  # These send no rate-limit headers.
@both_ways
async def test_a_spent_allowance_asks_for_a_pause(subject, server, on_begin):
    assert (await subject.ask(on_begin=on_begin)).pause_seconds is None
    server.reply_headers = {"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "1m30s"}
    assert (await subject.ask(on_begin=on_begin)).pause_seconds == 90


@pytest.mark.parametrize("name", ADAPTERS)
async def test_a_failure_to_connect_is_not_billed(connect, name, closed_url):
    error = await connect(name, base_url=closed_url).failure()
    assert (type(error), error.maybe_billed) == (Unavailable, False)


@pytest.mark.parametrize("name", ADAPTERS)
async def test_a_key_that_the_server_echoes_is_kept_out_of_the_message(connect, server, name):
    key = "secret-0123456789"
    server.valid_keys, server.unknown_models = {key}, {key}
    error = await connect(name, api_key=key).failure(model=f"anthropic/{key}" if name == "litellm" else key)
    assert "[key]" in str(error)
    assert key not in str(error)
    assert error.__cause__ is None


@pytest.mark.parametrize("name", ADAPTERS)
async def test_a_key_with_a_line_break_is_denied_and_not_shown(connect, name):
    error = await connect(name, api_key="secret-0123\n456789").failure()
    assert isinstance(error, Denied)
    assert "secret" not in str(error)
