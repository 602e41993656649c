"""skillbench.toml and the options."""

import pytest

import skillbench
from skillbench_providers.catalog import key_variable
from tests.world import MODEL, tree


def settle(world, text, encoding="utf-8"):
    (world.folder / "skillbench.toml").write_bytes(text.encode(encoding))
    return world.skill("skills/demo")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_found_above_the_skill_and_flags_beat_it(world, encoding):
    skill = settle(
        world,
        f'model = ["{MODEL}"]\r\nruns = 2\r\nmax-tokens = 99\r\ncompare = false\r\ntools = "none"\r\n',
        encoding,
    )
    assert skillbench.estimate(skill).calls == 34
    assert skillbench.estimate(skill, runs=1, compare=True).calls == 26


def test_a_price_from_the_file_is_used(world):
    skill = settle(world, '[prices."openai/some-llama"]\ninput = 1000000\noutput = 0')
    outcome = world.run(skill, model="openai/some-llama", runs=1)
    tokens = sum(entry.input_tokens for entry in world.server.ledger if entry.call.model == "some-llama")
    assert outcome.spend.by_stage["generate"] == tokens


def test_an_endpoint_gets_the_key_of_its_own_host_and_no_other(world, monkeypatch):
    url = f"{world.server.url}/v1"
    skill, world.server.valid_keys = settle(world, f'[endpoints.openrouter]\nbase_url = "{url}"'), None
    monkeypatch.setenv("SKILLBENCH_KEY_OPENROUTER_AI", "stand-in-router-key")
    world.run(skill, model="openrouter/llama", runs=1)
    assert not any("stand-in" in str(call.headers) for call in world.calls("answer"))
    monkeypatch.setenv(key_variable(url), "its-own-key")
    world.run(skill, model="openrouter/llama", runs=2)
    assert world.calls("answer")[-1].headers["authorization"] == "Bearer its-own-key"


def test_hosts_that_look_alike_have_different_variables():
    hosts = [
        "api.together.example",
        "api-together.example",
        "api_together.example",
        "api.together.example:8080",
    ]
    assert len({key_variable(f"https://{host}/v1") for host in hosts}) == len(hosts)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[endpoints.x]\nbase_url = "https://x.example"\napi_key_env = "OPENAI_API_KEY"', "SKILLBENCH_KEY_"),
        ('[endpoints.anthropic]\nbase_url = "https://x.example"', "built-in provider"),
        ('[endpoints.x]\nbase_url = "https://openrouter.example@x.example"', "no user name"),
        ('grader = "litellm/huggingface/https://x.example"', "cannot choose a litellm model"),
        ('workspace = "/elsewhere"', "cannot set this"),
        ('modle = "x"', "did you mean 'model'"),
        ("runs = 0", "runs: 0 is not a valid value"),
        ("runs = true", "runs: True is not a valid value"),
        ("[prices.x]\ninput = -1\noutput = 1", "prices.x.input"),
        ('[prices."x/y@high"]\ninput = 1\noutput = 1', "so write 'x/y'"),
        ("runs = ", "not TOML"),
    ],
)
def test_an_unsafe_or_mistaken_file_is_refused_by_name(world, text, cause):
    with pytest.raises(skillbench.InputError, match=rf"skillbench\.toml.*{cause}"):
        skillbench.estimate(settle(world, text), model=MODEL)


@pytest.mark.parametrize(
    "flags",
    [
        ["--runs", "0"],
        ["--runs", "many"],
        ["--max-cost", "nan"],
        ["--max-cost", "-1"],
        ["--concurrency", "0"],
        ["--lang", "xx"],
        ["--grader", "llama"],
        ["--shard", "3/2"],
        ["--evals", "missing.json"],
        ["--workspace", "demo/SKILL.md"],
        ["--workspace", "demo"],
    ],
)
def test_a_bad_flag_costs_nothing_and_exits_2(world, flags):
    before = tree(world.skill())
    result = world.cli("run", "demo", "--model", MODEL, *flags)
    assert (result.exit_code, result.stdout, world.server.calls) == (2, "", [])
    assert tree(world.folder) == before


def test_a_misspelt_keyword_is_a_type_error(world):
    with pytest.raises(TypeError, match="did you mean 'runs'"):
        world.run(run=1)
