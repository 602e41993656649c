"""Every format of a report, and the table that is kept in a README."""

import csv
import html
import io
import json
import os
import random
import re
from xml.etree import ElementTree

import comrak
import pytest
from markdown_it import MarkdownIt
from rich.console import Console

import skillbench
from skillbench.cli.printing import print_sections
from skillbench.reports import markdown, sections
from skillbench.reports.blocks import Bullets, Diff, Section, Strong, Table
from skillbench.reports.readme import END, START
from skillbench.reports.spreadsheet import spreadsheet
from tests.world import MODEL

GFM = MarkdownIt("commonmark").enable(["table", "strikethrough"])
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
PIECES = [
    *"|\n\r\t `*_~\\<>[]()!#&$:=+-@.1a\"',é\0\a\b\x7f\x85\u2028",
    *("\n\n", "    ", "```", "---", "===", "1. ", "2) ", "**", "__", "~~", "\\|", "&amp;", "&#60;"),
    *("<b>x</b>", "<img src=x>", "<!--", "]]>", "[a](b)", "![a](b)", "[a]: b", "[^1]", "[ ] "),
    *("https://example.com", "www.example.com", "me@example.com", "@octocat", "#12", "=1+1"),
    *("\x1b[31m", "\x9b2J", "\x1b]0;title\a", "[red]", "[/nothing]", START.decode(), END.decode()),
]
HOSTILE = " ".join(PIECES)
OUR_TAGS = {"h1", "h2", "p", "strong", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}


def samples(count):
    draw = random.Random(0)
    return [*PIECES, *("".join(draw.choices(PIECES, k=draw.randint(2, 6))) for _ in range(count))]


def one_line(text):
    return " ".join(CONTROL.sub(" ", text).split())


def as_on_github(source):
    """With the links that GitHub makes of bare addresses, which markdown-it does not."""
    extensions = comrak.ExtensionOptions()
    extensions.table = extensions.autolink = extensions.strikethrough = extensions.tasklist = True
    return comrak.render_markdown(source, extensions)


def tags(page):
    return re.findall(r"<([\w!]+)", page)


def shown(page):
    return html.unescape(re.sub("<[^>]*>", "", page)).replace("\u200b", "")


@pytest.fixture
def folder(world):
    return world.run(runs=1).folder


@pytest.fixture
def hostile(world):
    """A run whose skill, assertions and grader all speak in markup."""

    def grade(call, usual):
        verdicts = [v if v["passed"] else v | {"evidence": HOSTILE} for v in world.verdicts(call)]
        return json.dumps({"verdicts": verdicts})

    world.interfere("verdicts", grade)
    evals = [
        {"id": n, "prompt": f"On topic {n}.", "assertions": [f"fact-{n}-{k} {HOSTILE}" for k in (2, 4)]}
        for n in (1, 2, 3)
    ]
    file = world.skill(evals=evals) / "SKILL.md"
    file.write_text(file.read_text().replace("name: demo", r'name: "=a|<b>[red]\e[31m\r@octocat"'))
    return world.run(runs=1, compare=False).folder


def printed(world, folder, format):
    result = world.cli("report", folder, "--format", format)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_any_text_stays_text_in_every_block_of_markdown():
    def document(text):
        blocks = [text, Strong(text), Bullets([text, text]), Table([text, text], [[text, text]])]
        return markdown.document([Section(text, blocks)])

    for render in (GFM.render, as_on_github):
        usual = tags(render(document("plain")))
        for text in filter(one_line, samples(400)):
            page = render(document(text))
            assert tags(page) == usual, repr(text)
            assert [line for line in shown(page).split("\n") if line] == [one_line(text)] * 9


def test_nobody_is_mentioned_and_no_issue_is_linked():
    # GitHub looks for these in the rendered text, where a backslash is already gone.
    page = html.unescape(as_on_github(markdown.text("@octocat (@org/team) #12 owner/repo#3 model@low")))
    assert re.findall(r"\w*[@#]\w+", page) == ["model@low"]


def test_a_diff_cannot_leave_its_fence():
    for text in samples(200):
        source = markdown.blocks([Diff(f"+a\n{text}\n-b"), "after"])
        assert tags(GFM.render(source)) == ["pre", "code", "p"], repr(text)


def test_any_text_is_one_cell_of_a_csv_and_never_a_formula():
    for text in samples(400):
        output = spreadsheet([{"text": text, "lift": -0.5}])
        _, (cell, lift) = csv.reader(io.StringIO(output, newline=""))
        assert not cell.lstrip().startswith(tuple("=+-@")), repr(text)
        assert not CONTROL.search(output), repr(text)
        assert (one_line(cell).lstrip("' "), lift) == (one_line(text).lstrip("' "), "-0.5")


def test_any_text_stays_text_on_the_terminal():
    text = "[red]a[/nothing] :smile: \x1b[31m\x9b2J\x1b]0;title\a\r\b"
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=200)
    print_sections([Section(text, [text, Strong(text), Bullets([text]), Table([text], [[text]])])], console)
    assert console.file.getvalue().count("[red]a[/nothing] :smile: ?[31m?2J?]0;title???") == 6


def test_a_hostile_run_stays_text_in_every_format(world, hostile):
    output = {f: printed(world, hostile, f) for f in ("text", "md", "summary", "csv", "junit", "json")}
    output["json"] = output["json"].replace("\x7f", r"\u007f")  # JSON allows it, and terminals ignore it.
    assert [format for format, text in output.items() if CONTROL.search(text)] == []
    world.cli("report", hostile, "--readme", "README.md")
    readme = (world.folder / "README.md").read_bytes().removeprefix(START).removesuffix(END + b"\n")
    for source in (output["md"], output["summary"], readme.decode()):
        assert {*tags(GFM.render(source)), *tags(as_on_github(source))} <= OUR_TAGS
    assert one_line(HOSTILE) in shown(GFM.render(output["md"]))
    assert "<b>[red]" in output["text"]
    (row,) = csv.DictReader(io.StringIO(output["csv"]))
    assert (row["skill"][:7], row["model"], row["lift"]) == ("'=a|<b>", MODEL, "0.5")
    failures = ElementTree.fromstring(output["junit"]).findall(".//failure")
    assert ["<img src=x>" in failure.get("message") for failure in failures] == [True] * 3
    assert json.loads(output["json"])["runs"][0]["expectations"][1]["evidence"] == HOSTILE
    assert not re.search("<img src=x>|<b>x", printed(world, hostile, "html"))


def test_report_md_has_every_section_and_is_what_report_prints(world):
    world.knows = (1, 4)
    wanted = {1: (2, 3), 2: (1, 4), 3: (1, 5)}
    evals = [
        {"id": n, "prompt": f"On topic {n}.", "assertions": [f"States fact-{n}-{k}" for k in numbers]}
        for n, numbers in wanted.items()
    ]
    folder = world.run(world.skill(evals=evals), runs=2).folder
    report = (folder / "report.md").read_text(encoding="utf-8")
    assert printed(world, folder, "md") == report
    expected = {
        "Benchmark of demo — iteration 1": "3 cases, 2 runs each.",
        "Scores": "| with skill | 83.3% | 10/12 |\n| without skill | 50% | 6/12 |",
        "Cost": "| added by the skill |",
        "By case": "| 3 | 50% | 50% | 0 |",
        "Where the skill clearly helps (40 points or more)": "| 1 | +100 | Gains: States fact-1-2;",
        "Where the baseline already passes (both 95% or more)": "- 2\n",
        "Where the skill still fails": "| 3 | States fact-3-5 (2/2) | No fact-3-5. |",
        "Observations": "Neither arm ever passes 1 of 6 assertions",
        "Recommendation": "It helps on these cases.",
    }
    sections = dict(part.split("\n", 1) for part in re.split("^#+ ", report, flags=re.MULTILINE)[1:])
    assert list(sections) == list(expected)
    assert [title for title, text in expected.items() if text not in sections[title]] == []


def test_the_reviewers_agreement_is_shown_once_verdicts_are_marked(world, folder):
    assert "The reviewer" not in printed(world, folder, "md")
    marks = [{"case": "1", "arm": "with_skill", "run": 1, "assertion": n, "right": n != "4"} for n in "1234"]
    (folder / "feedback.json").write_text(json.dumps({"marks": marks}))
    for format in ("md", "text"):
        assert "agrees with the grader on 3 of 4 marked verdicts (75%)" in printed(world, folder, format)


def test_junit_has_a_test_for_the_verdict_and_one_for_each_assertion(world, folder):
    (suite,) = ElementTree.fromstring(printed(world, folder, "junit"))
    assert [suite.get(count) for count in ("tests", "failures", "errors", "skipped")] == ["17", "4", "0", "0"]
    assert suite.find("testcase[failure]").attrib == {"classname": "demo.1", "name": "States fact-1-4"}


def test_the_readme_changes_only_between_its_markers_and_only_once(world, folder):
    file, report = world.folder / "README.md", skillbench.report(folder)
    surroundings = [
        (b"", b""),
        (b"\xef\xbb\xbf# Title\n\n", b"\n\nNo final newline"),
        (b"# Title\r\n\r\n", b"\r\nEnd  \r\n\r\n"),
        (b"Caf\xe9 in Latin-1\n", b"\n\xff\n"),
    ]
    for before, after in surroundings:
        file.write_bytes(before + START + b"stale" + END + after)
        skillbench.update_readme(report, file)
        once = file.read_bytes()
        assert once.startswith(before + START)
        assert once.endswith(END + after)
        assert b"stale" not in once
        assert once.count(b"\r\n") == (once.count(b"\n") if b"\r" in before else 0)
        assert "<td>4/4 wins (6.0 against 2.0)</td>" in GFM.render(once.decode("latin-1"))
        skillbench.update_readme(report, file)
        assert file.read_bytes() == once


def test_a_readme_without_markers_gets_them_at_its_end(world, folder):
    (file := world.folder / "README.md").write_bytes(b"No final newline")
    assert world.cli("report", folder, "--readme", file).exit_code == 0
    assert file.read_bytes().startswith(b"No final newline\n\n" + START)
    assert b"- States fact-1-2 (1, +100)" in file.read_bytes()


def test_broken_markers_are_refused_and_the_readme_is_left_alone(world, folder):
    file = world.folder / "README.md"
    for broken in (START, END, END + START, START + START + END, (START + END) * 2, "a".encode("utf-16")):
        file.write_bytes(broken)
        result = world.cli("report", folder, "--readme", file)
        assert (result.exit_code, file.read_bytes()) == (2, broken)
        assert "README.md: It " in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="Links need a privilege on Windows.")
def test_a_readme_that_is_a_link_stays_one(world, folder):
    (file := world.folder / "docs.md").touch()
    (link := world.folder / "README.md").symlink_to(file)
    world.cli("report", folder, "--readme", link)
    assert (link.is_symlink(), START in file.read_bytes()) == (True, True)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permissions.")
def test_the_readme_keeps_its_permissions(world, folder):
    (file := world.folder / "README.md").touch()
    file.chmod(0o640)
    world.cli("report", folder, "--readme", file)
    assert file.stat().st_mode & 0o777 == 0o640


def test_the_readme_keeps_other_models_rows_and_renews_its_own(world):
    for model, teaches in (("gpt-6-luna", (1, 2)), (MODEL, (1, 2)), ("gpt-6-luna", (1,))):
        outcome = world.run(world.skill(teaches=teaches), model=model, runs=1, compare=False)
        skillbench.update_readme(outcome.report, "README.md")
    readme = (world.folder / "README.md").read_text(encoding="utf-8")
    assert re.findall(r"\| demo \| (\S+) \| 4 \| (\S+)", readme) == [
        ("openai/gpt-6-luna", "25%"),
        (MODEL, "50%"),
    ]
    assert re.findall(r"assertions: demo, (\S+)\*\*", readme) == [MODEL]


def test_a_sweep_fits_a_narrow_terminal_with_every_name_whole(world):
    console = Console(width=80, force_terminal=True, color_system=None, file=io.StringIO())
    print_sections(sections.of_report(world.run(model=[MODEL, "gpt-6-luna@low"], runs=1).report), console)
    lines = console.file.getvalue().splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith(MODEL) and "helps" in line and "$0." in line for line in lines)


def test_the_readme_keeps_one_list_for_each_result_whatever_its_language(world, folder):
    file, old = world.folder / "README.md", world.skill("old", teaches=(2,))
    for result, lang in ((folder, "pt-BR"), (folder, "en"), (world.run(baseline=old).folder, "en")):
        skillbench.update_readme(skillbench.report(result, lang=lang), file)
    titles = re.findall(r"^\*\*(.*):", file.read_text(encoding="utf-8"), re.MULTILINE)
    assert titles == ["Key discriminating assertions"] * 2
