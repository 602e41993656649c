"""skill-up's format: an `eval.yaml` that lists a file for each case."""

import re
import shlex
from collections.abc import Iterator

from skillbench.core.mocks import MockResponse, Mocks, MockTool
from skillbench.loading.documents import with_numbers
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source
from skillbench.loading.formats.builders import as_result
from skillbench.loading.formats.draft import Draft, EvalYamlFormat, files_matching
from skillbench.loading.formats.node import Node, has_line
from skillbench.loading.formats.scripts import print_command
from skillbench.loading.formats.skill_up_judges import read_expect, read_judge, searches
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import project_root, real

PARAMETER = re.compile(r"\{\{\s*params\.([\w.]+)\s*\}\}")


class SkillUpFormat(EvalYamlFormat):
    """An `eval.yaml` with `schema_version: v1alpha1`."""

    def recognises(self, source: Source) -> bool:
        return has_line(source.path, r"""schema_version:\s*["']?v1alpha""") and has_line(
            source.path, "cases:"
        )

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        suite = Node.from_file(source, findings)
        root = _skill_root(source)
        for name in suite.child("cases").texts("files"):
            base = root if any(root.path.glob(name.lstrip("/"))) else source
            for file in files_matching(base, name, findings.at("cases", "files")):
                with findings.collecting():
                    case = Node.of(file.document, findings.at(file.path.name))
                    yield _draft(case, suite, root, file.path.stem)


def _skill_root(source: Source) -> Source:
    """Return the folder from which all paths start: the skill's, or else the one that holds `evals/`."""
    folder = real(source.path.parent)
    root = project_root(folder)
    above = (each for each in (folder, *folder.parents) if each.is_relative_to(root))
    return Source(next((each for each in above if (each / "SKILL.md").is_file()), folder.parent))


def _draft(case: Node, suite: Node, root: Source, name: str) -> Draft:
    draft = Draft(case.findings, id=case.text("id") or name, name=case.text("id") or name)
    draft.user = case.child("user_simulator").text("scenario") or None
    _read_input(draft, case.child("input"))
    environment = suite.child("environment")
    draft.setup += [step.required("run") for step in environment.children("setup_steps")]
    if any("SKILL_UP_VARIANT" in command for command in draft.setup):
        draft.skip = "Its set-up differs between the arms. Give both the same."
    with draft.staging():
        _read_context(draft, case.child("context"), root)
    with draft.staging():
        servers = [*suite.child("mcp").children("servers"), *case.child("mcp").children("servers")]
        by_name = {server.required("name"): server for server in servers}
        draft.mocks = Mocks(tuple(tool for server in by_name.values() for tool in _mock_tools(server, root)))

    read_expect(draft, suite.child("cases").child("defaults").child("expect"), case.child("expect"))
    judges = [*case.children("judge"), *case.children("judges")]
    for judge in judges or [*suite.children("judge"), *suite.children("judges")]:
        read_judge(draft, judge)
    draft.ignore_unread(case, "title", "description", "tag", "tags", "constraints", "collect_artifacts")
    return draft


def _read_input(draft: Draft, given: Node) -> None:
    turns = given.children("turns")
    messages = [turn.text("content") for turn in turns] or [given.required("prompt")]
    # The simulated user answers questions by itself, so replies at the end need no script.
    while len(messages) > 1 and "respond" in turns[len(messages) - 1]:
        messages.pop()
    draft.prompt, *draft.turns = messages
    for turn in turns[: len(messages)]:
        draft.refuse(turn, "respond", "capture")
        if turn.text("role") not in ("", "user"):
            draft.skip = "Only the user's messages can be scripted. Remove the others."
    for number, turn in enumerate(turns, 1):
        if "post_condition" in turn:
            condition = turn.child("post_condition")
            with draft.translating("post_condition", condition):
                condition.allow("on_fail")
                draft.check(*searches(condition), turn=number)


def _read_context(draft: Draft, context: Node, root: Source) -> None:
    if fixture := context.text("repo_fixture"):
        draft.copy(root, fixture, ".")
    files = context.child("files")
    draft.files += [{"path": path, "content": files.text(path)} for path in files.data]
    git = context.child("git")
    if git.flag("init"):
        draft.setup.append("git init -q")
    if branch := git.text("checkout"):
        draft.setup.append(f"git checkout -q -B {shlex.quote(branch)}")
    for remote in git.children("remotes"):
        draft.setup.append(
            shlex.join(["git", "remote", "add", remote.required("name"), remote.required("url")])
        )
    if patch := git.text("apply_diff"):
        draft.setup.append("git add -A && git commit -q --allow-empty -m Start")
        draft.setup.append(f"{print_command(root.follow(patch).path)} | git apply")
    draft.refuse(git, *git.unread())
    draft.refuse(context, *context.unread())


def _mock_tools(server: Node, root: Source) -> Iterator[MockTool]:
    name = server.required("name")
    if server.text("mode") != "mocked" or "config_ref" not in server:
        raise Unsupported(f"It needs the MCP server {name}. Give that `mode: mocked` and `tool_responses`.")
    config = Node.from_file(root.follow(server.required("config_ref")), server.findings)
    responses = config.child("tool_responses")
    for tool, entry in responses.data.items():
        result = as_result(entry.get("default", entry) if isinstance(entry, dict) else entry)
        template = PARAMETER.sub(r"{{input.\1}}", result)
        if re.search(r"\{\{\s*params\.", template):
            raise Unsupported(f"The mock of {tool} has a template with a default. Remove the default.")
        listed = config.child("tools").child(tool)
        schema = with_numbers(listed.child("input_schema").data)
        response = MockResponse(template, is_template=True)
        yield MockTool(name, tool, listed.text("description"), schema or None, (response,))
