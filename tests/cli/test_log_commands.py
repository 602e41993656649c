import html
import json
import re
from xml.etree import ElementTree

import pytest

from skillbench.cli.streams import escape_html, escape_text, safe_streams
from tests.world import MODEL

HOSTILE = "a\n::error::X\n  ::warning::X\r::notice::X ##[error]X ##vso[task.complete]X"


def log_commands(output):
    lines = output.splitlines()
    return [line for line in lines if line.lstrip().startswith("::") or re.search(r"##\w*\[", line)]


@pytest.fixture
def skill(world):
    case = {"id": 1, "name": HOSTILE, "prompt": f"topic 1 {HOSTILE}", "assertions": [f"fact-1-4 {HOSTILE}"]}
    return world.skill(evals=[case])


@pytest.mark.parametrize("format", ["text", "md", "summary", "html", "json", "csv", "junit"])
def test_no_report_holds_a_log_command(world, skill, format):
    result = world.cli("report", world.run(skill).folder, "--format", format)
    assert result.exit_code == 0
    assert not log_commands(result.output)


def test_json_and_xml_still_say_the_same(world, skill):
    folder = world.run(skill).folder
    document = json.loads(world.cli("report", folder, "--json").stdout)
    assert json.dumps(HOSTILE)[1:-1] in json.dumps(document)
    suites = ElementTree.fromstring(world.cli("report", folder, "--format", "junit").stdout)
    assert "##vso[task.complete]X" in ElementTree.tostring(suites, encoding="unicode")


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_error_holds_a_log_command(world, options):
    result = world.cli("run", HOSTILE, "--model", MODEL, *options)
    assert "task.complete" in result.stderr
    assert not log_commands(result.output)


def test_what_a_library_prints_is_escaped_too(capsys):
    with safe_streams():
        print(HOSTILE)
    assert capsys.readouterr().out == (
        "a\n\\::error::X\n  \\::warning::X\r\\::notice::X ##\\[error]X ##vso\\[task.complete]X\n"
    )


@pytest.mark.parametrize("text", ["std::vector", "## [Unreleased]", "- ::note", "a[##]"])
def test_harmless_text_is_left_alone(text):
    assert escape_text(text) == text


def test_a_page_shows_the_same_text_and_holds_the_same_data():
    page = escape_html(f"<style>\n::selection{{}}</style>{HOSTILE}<script>{json.dumps(HOSTILE)}</script>")
    text, data = re.fullmatch(
        r"<style>\n::selection{}</style>(.*)<script>(.*)</script>", page, re.DOTALL
    ).groups()
    assert not log_commands(text + data)
    assert html.unescape(text) == json.loads(data) == HOSTILE


def test_no_usage_error_holds_a_log_command(world):
    _, errors = world.spawn("run", "demo", "--x##[error]y").communicate()
    assert "No such option" in errors
    assert not log_commands(errors)
