"""The local adapter, on a tiny model with random weights that reads and writes single bytes."""

import asyncio
import importlib.util
import json
import shutil
import sys
from contextlib import aclosing
from pathlib import Path

import pytest

import skillbench
from skillbench_providers.adapters.local import Local
from skillbench_providers.errors import Denied, Rejected, Stopped
from skillbench_providers.types import Attachment, Endpoint, Reply, Request, Tool, Usage, UserMessage

# Every worker collects this file, so the libraries are imported only where its tests run.
pytestmark = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ["llguidance", "torch", "transformers"])),
    reason="needs the local extra",
)

CONTEXT = 600
END = 256
SHAPE = {
    "vocab_size": END + 1,
    "eos_token_id": END,
    "max_position_embeddings": CONTEXT,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": 0.5,
}
EXAMPLE = Path(__file__).parents[2] / "examples/team-conventions"


def object_of(**properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    import tokenizers
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("model")
    alphabet = sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    bytewise = tokenizers.Tokenizer(tokenizers.models.BPE({byte: i for i, byte in enumerate(alphabet)}, []))
    bytewise.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
    bytewise.decoder = tokenizers.decoders.ByteLevel()
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=bytewise,
        eos_token="<end>",
        chat_template="{% for message in messages %}{{ message.content }}|{% endfor %}",
    ).save_pretrained(folder)
    config = transformers.LlamaConfig(**SHAPE)
    torch.manual_seed(0)
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    return folder


@pytest.fixture
def model_with(model, tmp_path):
    """A copy of the model with other generation settings."""
    import transformers

    def copy(**settings):
        folder = shutil.copytree(model, tmp_path / "copy")
        transformers.GenerationConfig(eos_token_id=END, **settings).save_pretrained(folder)
        return folder

    return copy


@pytest.fixture
def endless(model_with):
    return model_with(suppress_tokens=[END])


@pytest.fixture
async def local():
    async with aclosing(Local(Endpoint())) as provider:
        yield provider


def ask(model, **fields):
    return Request.of(**{"model": str(model), "prompt": "Hello", "max_tokens": 16_000} | fields)


async def test_check_gives_the_context_window_and_prints_nothing(local, model, capfd):
    assert (await local.check(str(model))).context_window == CONTEXT
    assert capfd.readouterr().out == ""


async def test_an_answer_is_cut_at_max_tokens(local, endless):
    reply = await local.complete(ask(endless, system="Be brief", max_tokens=40))
    assert reply.stop == "cut"
    assert reply.usage == Usage(input_tokens=len("Be brief|Hello|"), output_tokens=40)


async def test_the_version_follows_the_weights(local, model, model_with):
    changed = model_with()
    weights = bytearray((changed / "model.safetensors").read_bytes())
    weights[-4] ^= 1
    (changed / "model.safetensors").write_bytes(weights)
    replies = [await local.complete(ask(folder, max_tokens=1)) for folder in (model, changed)]
    assert len({reply.model.rpartition("@")[2][-12:] for reply in replies}) == 2
    assert replies[0].model.startswith(f"{model}@")


async def test_the_whole_dialogue_is_read(local, endless):
    request = ask(endless, max_tokens=1).followed_by(Reply(text="Which?"), UserMessage(text="Green"))
    assert (await local.complete(request)).usage.input_tokens == len("Hello|Which?|Green|")


async def test_an_answer_is_cut_where_the_context_ends(local, endless):
    reply = await local.complete(ask(endless, prompt="x" * (CONTEXT - 10)))
    assert reply.stop == "cut"
    assert reply.usage.input_tokens + reply.usage.output_tokens == CONTEXT


async def test_an_answer_that_ends_on_its_last_token_is_done(local, model):
    reply = await local.complete(ask(model, json_schema={"const": True}, max_tokens=5))
    assert (reply.text, reply.stop) == ("true", "done")


async def test_runs_differ_even_when_the_model_asks_to_be_greedy(local, endless):
    first, second = [await local.complete(ask(endless, max_tokens=40)) for _ in range(2)]
    assert first.text != second.text


async def test_turns_and_a_reused_system_prompt_do_not_change_the_answer(local, model_with):
    import transformers

    folder = model_with(do_sample=True, top_k=1, suppress_tokens=[END])
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    prompt = tokenizer("Be brief|Hello|", return_tensors="pt")
    plain = transformers.AutoModelForCausalLM.from_pretrained(folder).generate(**prompt, max_new_tokens=70)

    requests = [ask(folder, system="Be brief", prompt=text, max_tokens=70) for text in ("Other", "Hello")]
    _, reply = await asyncio.gather(*map(local.complete, requests))
    assert reply.text == tokenizer.decode(plain[0, -70:])


@pytest.fixture
def passes():
    """The number of rows in each pass through a model."""
    import torch

    rows = []

    def count(module, inputs):
        if isinstance(module, torch.nn.Embedding):
            rows.append(len(inputs[0]))

    with torch.nn.modules.module.register_module_forward_pre_hook(count):
        yield rows


@pytest.mark.parametrize("system", ["", "Be brief"])
@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("llama", {}),
        ("mistral", {"sliding_window": 8}),
        ("lfm2", {"layer_types": ["conv", "full_attention"], "block_auto_adjust_ff_dim": False}),
    ],
)
async def test_a_batch_gives_the_answers_that_its_requests_get_alone(
    local, model_with, passes, architecture, settings, system
):
    import torch
    import transformers

    folder = model_with()
    config = transformers.AutoConfig.for_model(architecture, **SHAPE | {"num_hidden_layers": 2} | settings)
    torch.manual_seed(0)
    plain = transformers.AutoModelForCausalLM.from_config(config).eval()
    plain.generation_config.update(do_sample=True, top_k=1, suppress_tokens=[END])
    plain.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    limits = {"Hi": 70, "Hello": 3, "An <end> in a longer prompt": 45}

    def alone(text, limit):
        prompt = tokenizer(f"{system}|{text}|".removeprefix("|"), return_tensors="pt")
        return tokenizer.decode(plain.generate(**prompt, max_new_tokens=limit)[0, -limit:])

    requests = [ask(folder, system=system, prompt=text, max_tokens=limit) for text, limit in limits.items()]
    replies = await asyncio.gather(*map(local.complete, requests))
    assert max(passes) == 3
    assert [reply.text for reply in replies] == [alone(text, limit) for text, limit in limits.items()]


async def test_each_reply_in_a_batch_follows_its_own_schema_and_fails_alone(local, model):
    schemas = [{"const": "yes"}, {"type": "no such type"}, {"const": 12}]
    calls = [local.complete(ask(model, json_schema=schema)) for schema in schemas]
    first, broken, last = await asyncio.gather(*calls, return_exceptions=True)
    assert (first.text, last.text) == ('"yes"', "12")
    assert isinstance(broken, Rejected)


async def test_prompts_that_would_take_too_much_memory_together_go_in_turn(local, model, passes, monkeypatch):
    monkeypatch.setattr("skillbench_providers.adapters.local_model.MAX_PROMPT_TOKENS_AT_ONCE", 250)
    prompts = ["x" * 100] * 3 + ["x" * 300]
    await asyncio.gather(*(local.complete(ask(model, prompt=text, max_tokens=2)) for text in prompts))
    assert max(passes) == 2


async def test_a_cancelled_request_leaves_its_batch(local, endless, passes):
    runaway = asyncio.create_task(local.complete(ask(endless)))
    await asyncio.create_task(local.complete(ask(endless, max_tokens=5)))
    runaway.cancel()
    await local.complete(ask(endless, max_tokens=1))
    passes.clear()
    await local.complete(ask(endless, max_tokens=100))
    assert len(passes) == 100


def test_a_run_is_batched_and_counts_no_waiting_as_an_answers_time(model_with, passes, tmp_path, monkeypatch):
    terse = model_with(sequence_bias=[[[0], 100.0], [[0, END], 200.0]])
    config = json.loads((terse / "config.json").read_text())
    (terse / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 4096}))
    skill = shutil.copytree(EXAMPLE, tmp_path / EXAMPLE.name)
    name = f"local/{terse}"
    # This clock moves only when the model works.
    monkeypatch.setattr("skillbench_providers.adapters.local_batch.perf_counter", lambda: len(passes))

    outcome = skillbench.run(skill, model=name, grader=name, compare=False, runs=1)

    timings = [json.loads(path.read_text()) for path in outcome.folder.rglob("timing.json")]
    assert outcome.complete
    assert max(passes) > 1
    seconds = sum(timing["total_duration_seconds"] for timing in timings)
    assert round(seconds) == len(passes) - 1  # One pass reads the skill for all the answers.


async def test_a_reply_follows_its_schema(local, model):
    schema = object_of(basis={"type": "string", "enum": ["quote", "absence"]}, passed={"type": "boolean"})
    verdict = json.loads((await local.complete(ask(model, json_schema=schema))).text)
    assert verdict["basis"] in ("quote", "absence")
    assert isinstance(verdict["passed"], bool)


@pytest.mark.parametrize(("own_bound", "length"), [({}, 240), ({"maxLength": 300}, 300)])
async def test_a_rambling_string_is_closed(local, model_with, own_bound, length):
    letter_a = ord("a") - ord("!")
    rambler = model_with(sequence_bias=[[[letter_a], 100.0]])
    reply = await local.complete(ask(rambler, json_schema=object_of(why={"type": "string"} | own_bound)))
    assert json.loads(reply.text) == {"why": "a" * length}


async def test_a_runaway_answer_does_not_hold_up_a_short_one(local, endless):
    runaway = asyncio.create_task(local.complete(ask(endless)))
    await asyncio.create_task(local.complete(ask(endless, max_tokens=5)))
    assert not runaway.done()
    runaway.cancel()


async def test_closing_stops_an_answer_under_way(local, endless):
    runaway = asyncio.create_task(local.complete(ask(endless)))
    await local.complete(ask(endless, max_tokens=5))
    await local.aclose()
    with pytest.raises(Stopped):
        await runaway


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"prompt": "x" * CONTEXT}, f"holds {CONTEXT}"),
        ({"attachments": (Attachment(name="a.png", media_type="image/png", data=b""),)}, "text only"),
        ({"tools": (Tool(name="read", description="", parameters={}),)}, "text only"),
        ({"json_schema": {"type": "no such type"}}, "schema"),
    ],
)
async def test_what_the_model_cannot_do_is_rejected(local, model, fields, reason):
    with pytest.raises(Rejected, match=reason):
        await local.complete(ask(model, **fields))


async def test_a_reasoning_effort_is_not_ignored_in_silence(local, model):
    with pytest.raises(Denied, match="effort"):
        await local.complete(ask(model, effort="high"))


@pytest.mark.parametrize("missing", ["model.safetensors", "chat_template.jinja"])
async def test_an_unusable_folder_is_denied_with_a_mend(local, model_with, missing):
    folder = model_with()
    (folder / missing).unlink()
    with pytest.raises(Denied, match="Name an instruct model"):
        await local.check(str(folder))


async def test_code_that_comes_with_a_model_is_never_run(local, model_with):
    folder = model_with()
    classes = {"AutoConfig": "custom.Config", "AutoModelForCausalLM": "custom.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "custom", "auto_map": classes}))
    (folder / "custom.py").write_text("raise SystemError('it ran')")
    with pytest.raises(Denied, match="custom code"):
        await local.check(str(folder))


async def test_without_the_extra_the_error_says_how_to_install_it(local, model, monkeypatch):
    monkeypatch.setitem(sys.modules, "skillbench_providers.adapters.local_model", None)
    with pytest.raises(Denied, match=r'pip install "\.\[local\]"'):
        await local.check(str(model))
