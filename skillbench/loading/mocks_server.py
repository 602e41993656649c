"""Reads the folder that holds the mock tools of one server."""

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillbench.core.errors import InputError, Problem
from skillbench.core.mocks import MockResponse, MockRole, MockTool
from skillbench.loading import limits
from skillbench.loading.documents import parse_yaml, read_bytes, read_document, require_text
from skillbench.loading.findings import Findings
from skillbench.loading.frontmatter import FRONTMATTER
from skillbench.loading.mocks_forms import ListedToolForm, ResponseForm, ServerForm, ToolForm, read_each
from skillbench.loading.project import confine, portable_name, walk
from skillbench.sandbox.arguments import pattern_in
from skillbench.sandbox.mock_templates import INPUT_IN_PATH, files_in
from skillbench.scorers.checks.text import valid_pattern

SERVER_FILE = "_server.md"
TOOLS_FILE = "_tools.json"
RESPONSES_FILE = re.compile(r"(.+)\.responses\.(?i:json|ya?ml)")
MISNAMED = re.compile(r"(_?tools|.+[._-]responses?)\.(json|ya?ml)", re.IGNORECASE)


@dataclass
class ServerFolder:
    folder: Path
    root: Path
    """The project, outside which no file is read."""
    findings: Findings
    _tools: dict[str, MockTool] = field(default_factory=dict)

    def tools(self) -> list[MockTool]:
        """Read the tools. Each kind of file builds on the kinds that are read before it."""
        files = [path for path in sorted(self.folder.iterdir()) if not path.name.startswith(".")]
        readers = [
            (self._read_server, [path for path in files if path.name == SERVER_FILE]),
            (self._read_tool, [path for path in files if _is_tool_file(path)]),
            (self._read_responses, [path for path in files if RESPONSES_FILE.fullmatch(path.name)]),
            (self._read_listing, [path for path in files if path.name == TOOLS_FILE]),
        ]
        for read, paths in readers:
            for path in paths:
                here = replace(self.findings, file=path)
                with here.collecting():
                    confine(path, self.root)
                    read(path, here)
        for path in files:
            if (
                self._tools
                and MISNAMED.fullmatch(path.name)
                and not any(path in paths for _, paths in readers)
            ):
                mend = f"Did you mean {TOOLS_FILE} or <tool>.responses.yaml?"
                replace(self.findings, file=path).warn("This file is not read as a mock.", mend)
        return [self._tools[name] for name in sorted(self._tools)]

    def _read_server(self, path: Path, findings: Findings) -> None:
        fields, body = _read_markdown(path)
        if form := ServerForm.read(fields, findings):
            role = _role(body, form.abort_when)
            fixtures = self._fixtures(body)
            for name in form.tools:
                self._tools[name] = replace(self._tool(name), role=role, fixtures=fixtures)

    def _read_tool(self, path: Path, findings: Findings) -> None:
        fields, body = _read_markdown(path)
        if not (form := ToolForm.read(fields, findings)):
            return
        for key, expected in form.expect.items():
            with findings.at("expect", key).collecting():
                valid_pattern(pattern_in(expected) or "")
        if form.type == "agent" and form.error:
            findings.at("error").error(
                "`error` is only for a fixed result.", "Describe the error in the body."
            )
        if form.type == "fixed" and form.abort_when:
            findings.at("abort_when").error("`abort_when` needs `type: agent`.", "Add that, or use `expect`.")
        name = portable_name(Path(path.stem))
        tool = replace(
            self._tool(name), description=form.description, expect=form.expect, fixtures=self._fixtures(body)
        )
        if form.type == "agent":
            self._tools[name] = replace(tool, role=_role(body, form.abort_when))
        else:
            response = MockResponse(body, form.error, is_template=True)
            self._tools[name] = replace(tool, role=None, responses=(response,))

    def _read_responses(self, path: Path, findings: Findings) -> None:
        """Put the responses that depend on the arguments before the one that answers any call."""
        tool = self._tool(portable_name(Path(path.stem)).removesuffix(".responses"))
        responses = []
        fixtures = dict(tool.fixtures)
        for form, here in read_each(ResponseForm, read_document(path), findings):
            with here.collecting():
                patterns = {key: valid_pattern(pattern) for key, pattern in form.match_regex.items()}
                if not form.literal:
                    fixtures |= self._fixtures(form.result)
                responses.append(
                    MockResponse(form.result, form.error, form.match, patterns, form.exact, not form.literal)
                )
        self._tools[tool.name] = replace(tool, responses=(*responses, *tool.responses), fixtures=fixtures)

    def _read_listing(self, path: Path, findings: Findings) -> None:
        read_document(path)  # This reports faults, but reads decimals as text, which would spoil a schema.
        listing = json.loads(_read_text(path))
        for key in ("result", "tools"):
            if isinstance(listing, dict) and key in listing:
                listing = listing[key]
                findings = findings.at(key)
        for form, _ in read_each(ListedToolForm, listing, findings):
            tool = self._tool(form.name)
            description = tool.description or form.description
            self._tools[form.name] = replace(tool, description=description, schema=form.input_schema)

    def _tool(self, name: str) -> MockTool:
        return self._tools.get(name) or MockTool(portable_name(Path(self.folder.name)), name)

    def _fixtures(self, template: str) -> dict[str, str]:
        """Read every file that a template could insert, so that a change to one is noticed."""
        return {
            portable_name(name): _read_text(confine(self.folder / name, self.root))
            for pattern in files_in(template)
            for name in self._files_like(pattern)
        }

    def _files_like(self, pattern: str) -> list[Path]:
        if pattern.startswith(("/", "..")):
            raise InputError(
                Problem(f"{pattern} is outside the server's folder.", "Move it to fixtures/ there.")
            )
        fixed_parts = INPUT_IN_PATH.split(pattern)[::2]
        shape = re.compile(".+".join(map(re.escape, fixed_parts)))
        files = walk(self.folder, [self.root], lambda path: path.name.startswith("."), self.findings)
        names = [path.relative_to(self.folder) for path in files]
        paths = sorted(name for name in names if shape.fullmatch(portable_name(name)))
        if not paths:
            raise InputError(
                Problem(f"No file in {self.folder} matches {pattern}.", "Add it, or mend the name.")
            )
        return paths


def _is_tool_file(path: Path) -> bool:
    return path.suffix.lower() == ".md" and path.name != SERVER_FILE and path.stem != "README"


def _read_text(path: Path) -> str:
    return require_text(read_bytes(path, limits.EVALS_BYTES), path)


def _read_markdown(path: Path) -> tuple[object, str]:
    """Return the frontmatter and the body of a file."""
    text = _read_text(path)
    if match := FRONTMATTER.match(text):
        fields = parse_yaml(f"\n{match[1]}", path)  # The newline keeps the file's line numbers.
        return fields or {}, text[match.end() :].strip()
    if text.lstrip().startswith("---\n"):
        raise InputError(
            Problem("The frontmatter has no end.", "Close it with a `---` line.", path, "line 1")
        )
    return {}, text.strip()


def _role(body: str, abort_when: str) -> MockRole:
    if not body:
        raise InputError(
            Problem("A model cannot play a tool with no instructions.", "Write them as the body.")
        )
    return MockRole(body, abort_when.strip())
