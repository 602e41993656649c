import json

import pytest

from tests.world import MODEL


@pytest.mark.parametrize(
    ("command", "flag"),
    [
        ("run demo --task a --task b --task c", "--task"),
        ("run demo --summary a --summary=b", "--summary"),
        ("optimize body demo --proposer a --proposer b", "--proposer"),
        ("report demo --format md --format csv", "--format"),
        ("package demo --output a --output b", "--output"),
    ],
)
def test_an_option_that_takes_one_value_is_refused_when_repeated(world, command, flag):
    world.skill()
    process = world.spawn(*command.split(), "--json")
    output, _ = process.communicate()
    assert process.returncode == 2
    assert json.loads(output)["errors"][0].startswith(f"{flag} takes one value")
    assert not world.server.calls


def test_options_that_may_be_repeated_still_are(world):
    process = world.spawn(
        "estimate", world.skill(), "--model", MODEL, "--model", "gpt-6-luna", "--json", "--json"
    )
    output, _ = process.communicate()
    assert process.returncode == 0
    assert "gpt-6-luna" in output


@pytest.mark.parametrize(
    "options", ["--grader m", "--skill demo", "--max-cost 1", "--previous elsewhere --analyze"]
)
def test_report_refuses_an_option_that_it_would_not_use(world, options):
    result = world.cli("report", "anywhere", *options.split())
    assert result.exit_code == 2
    assert options.split()[0] in result.stderr
    assert "--analyze" in result.stderr
