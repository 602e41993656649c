"""promptfoo's plain tests: variables and assertions, in a configuration or in files of their own."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from skillbench.loading.documents import SUFFIXES, TABLE_SUFFIXES
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source, skills_named_in
from skillbench.loading.formats.builders import RUNS_CODE
from skillbench.loading.formats.draft import ANY_SKILL, Draft, TranslatedFormat, files_matching
from skillbench.loading.formats.node import Node, has_line, read_text
from skillbench.loading.formats.promptfoo_assertions import translate_assertion
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.formats.unknown_keys import FIXTURES
from skillbench.loading.listings import paths_named
from skillbench.loading.project import EVALS_FOLDERS, SKILL_FOLDERS, parents_within, project_root, real
from skillbench.loading.reading import once
from skillbench.scorers.checks.file import matches_glob

FILE = "file://"
CONFIGURATION = "promptfooconfig.y*ml"
PLACEHOLDER = re.compile(r"\{\{\s*(\w+)\s*\}\}")
MESSAGE_VARIABLES = (
    "prompt",
    "question",
    "task",
    "query",
    "request",
    "message",
    "user_prompt",
    "user_message",
)
SHORT_TEMPLATE = 200
"""A template of up to this many characters only frames its variables."""
NO_ROUTE = "none"
SKILL_HOMES = (".", "skills", "skills/*", "*/skills", "*/*/skills")
TEXT_FILES = (".txt", ".md", ".j2")


class PromptfooFormat(TranslatedFormat):
    """`promptfooconfig.yaml`, or a list of tests that have `vars`."""

    def find(self, folder: Path) -> list[Path]:
        return paths_named(folder, (*EVALS_FOLDERS, "evals/promptfoo", "."), [CONFIGURATION])

    def recognises(self, source: Source) -> bool:
        if source.path.is_dir() or source.path.suffix.lower() in TABLE_SUFFIXES:
            return False
        if source.path.name.startswith("promptfooconfig.") or has_line(
            source.path, "providers:|defaultTest:"
        ):
            return True
        document = source.document
        tests = document.get("tests") if isinstance(document, dict) else document
        return isinstance(tests, list) and any(isinstance(test, dict) and "vars" in test for test in tests)

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        home = source
        if isinstance(tests := source.document, list):
            home = _configuration_of(source) or source
            settings = {} if home is source else Node.from_file(home, findings).data
            config = Node.of(settings | {"tests": tests, "scenarios": None}, findings)
        else:
            config = Node.from_file(source, findings)
        if config.get("scenarios"):
            findings.at("scenarios").warn(
                "The tests under `scenarios` are not read.", "Move them to `tests`."
            )
        for test, base in _tests(config, source):
            with test.findings.collecting():
                draft = _draft(test, base, config, home)
                if base is not source:
                    # That file is the suite of its skills, and this one must not rival it.
                    draft.skills = []
                yield draft


def _configuration_of(tests: Source) -> Source | None:
    """Return the configuration above a file of tests that lists it, and so holds its prompt and defaults."""
    file = real(tests.path)
    root = project_root(file.parent)
    for folder in parents_within(file, root):
        for path in sorted(folder.glob(CONFIGURATION)):
            config = Source(folder).follow(path.name)
            listed = (item for item, _ in Node.from_file(config, Findings()).items("tests"))
            globs = (item.removeprefix(FILE).removeprefix("./") for item in listed if isinstance(item, str))
            if any(matches_glob(list(file.relative_to(folder).parts), glob.split("/")) for glob in globs):
                return config
    return None


def _tests(config: Node, source: Source) -> Iterator[tuple[Node, Source]]:
    """Yield each test, with the file that holds it."""
    for item, here in config.items("tests"):
        if not isinstance(item, str):
            yield Node.of(item, here), source
        elif not item.endswith(SUFFIXES):
            here.warn(f"The tests in {item} are not read.", "Write them as YAML or JSON.")
        else:
            for file in files_matching(source, item.removeprefix(FILE), here):
                with here.collecting():
                    tests = Node.of({file.path.name: file.document}, config.findings)
                    yield from ((test, file) for test in tests.children(file.path.name))


def _draft(test: Node, base: Source, config: Node, source: Source) -> Draft:
    draft = Draft(test.findings, name=test.text("description"))
    defaults = Node.of(_loaded(config.get("defaultTest"), source), config.findings.at("defaultTest"))
    options = Node.of(defaults.child("options").data | test.child("options").data, test.findings)
    variables: dict[str, object] = {}
    with draft.staging():
        for node, home in ((defaults, source), (test, base)):
            written = Node.of(_loaded(node.get("vars"), home), node.findings.at("vars"))
            variables |= written.data
        if _count_skills(variables) > 1:
            raise Unsupported("It puts several skills into its prompt. Keep only the one that it tests.")
        draft.prompt = _prompt(config, variables, source, draft.findings)
        _refuse_unsent_input(variables, draft.prompt)
    named = skills_named_in(variables) or skills_named_in(test.get("metadata"))
    draft.skills = [name for name in named if re.fullmatch(r"[\w-]+", name)]
    if [provider for provider, _ in config.items("providers")] in (["echo"], [{"id": "echo"}]):
        draft.skip = "Its provider is `echo`, so its checks are about the prompt, and not about any answer."
    draft.refuse(options, "prefix", "suffix", "transformVars")
    draft.refuse(test, "providerOutput", "prompts")

    inherited = [] if options.flag("disableDefaultAsserts") else defaults.children("assert")
    for assertion in _flattened([*inherited, *test.children("assert")]):
        kind = assertion.text("type") or "untyped"
        with draft.translating(kind, assertion):
            if options.get("transform"):
                raise Unsupported("It is about what a `transform` makes of the answer.")
            if not kind.endswith("-json"):  # Their value is a schema, which is never read.
                assertion.data["value"] = _value(assertion.get("value"), variables, source)
            if kind == "equals" and _is_route(assertion.text("value"), draft, source):
                assertion.allow("weight", "metric")
                _expect_route(draft, assertion.text("value"))
            else:
                translate_assertion(draft, kind, assertion)
    draft.ignore_unread(test, "metadata", "threshold", "provider", "providers")
    return draft


def _count_skills(variables: dict[str, object]) -> int:
    """Count the variables that load a SKILL.md."""
    return sum(str(value).endswith("SKILL.md") for value in variables.values())


def _refuse_unsent_input(variables: dict[str, object], prompt: str) -> None:
    """Raise `Unsupported` for a variable such as `scaffold_files`, which only a provider's code reads."""
    for name, value in variables.items():
        is_sent = str(value).strip() in prompt or str(value).startswith(FILE)
        if value and FIXTURES.search(name) and not is_sent:
            raise Unsupported(f"Its variable `{name}` does not reach the model. Put it into the template.")


def _flattened(assertions: list[Node]) -> Iterator[Node]:
    """Put the members of each `assert-set` in its place, with their shares of its weight.

    A set with a threshold stays, and is left out: it may well list alternatives, of which one is enough.
    """
    for assertion in assertions:
        members = assertion.children("assert") if assertion.text("type") == "assert-set" else []
        total = sum(member.number("weight", 1) for member in members)
        if not total or assertion.number("threshold", 1) < 1:
            yield assertion
            continue
        for member in members:
            share = assertion.number("weight", 1) * member.number("weight", 1) / total
            yield from _flattened([Node.of(member.data | {"weight": share}, member.findings)])


def _is_route(value: str, draft: Draft, source: Source) -> bool:
    """Return whether an expected answer is the name of a skill, as the answer of a router would be."""
    if value == NO_ROUTE:
        return bool(draft.skills)
    root = project_root(source.path.parent)
    files = (file for home in SKILL_HOMES for file in root.glob(f"{home}/*/SKILL.md"))
    return value in once(("skill names", root), lambda: {file.parent.name for file in files})


def _expect_route(draft: Draft, skill: str) -> None:
    draft.expect_skill(ANY_SKILL, opened=False)
    if skill != NO_ROUTE:
        draft.expect_skill(skill, opened=True)
        draft.skills = draft.skills or [skill]


def _loaded(value: object, source: Source) -> object:
    """Return a value, or the content of the JSON or YAML file that it names."""
    return source.follow(value.removeprefix(FILE)).document if isinstance(value, str) else value


def _prompt(config: Node, variables: dict[str, object], source: Source, findings: Findings) -> str:
    """Fill in the configuration's one template, or else take the variable that holds the user's message."""
    templates = [item for item, _ in config.items("prompts")]
    if len(templates) == 1 and (template := _plain_template(templates[0], source)):
        if _count_skills(variables) and len(PLACEHOLDER.sub("", template)) > SHORT_TEMPLATE:
            mend = "If it repeats the skill's rules, it hides the lift. Keep only the user's message in it."
            findings.warn("The baseline gets the text of the template too, without SKILL.md.", mend)
        return _filled(template, variables, source)
    if not (name := next((name for name in MESSAGE_VARIABLES if name in variables), None)):
        found = f"are {len(templates)} templates" if len(templates) > 1 else "are not one plain template"
        raise Unsupported(f"Its `prompts` {found}. Keep one, or put the user's message in `vars.prompt`.")
    if templates:
        findings.warn(f"The `prompts` are not one plain template, so `vars.{name}` is sent by itself.")
    return _filled("{{" + name + "}}", variables, source)


def _plain_template(template: object, source: Source) -> str | None:
    """Return the text of a template, unless it is code, a list of messages or the skill itself."""
    if isinstance(template, dict):
        template = template.get("raw", template.get("id"))
    if not isinstance(template, str):
        return None
    if template.startswith(FILE) or re.fullmatch(r"[\w./*:-]+", template):
        if not template.endswith(TEXT_FILES) or template.endswith("SKILL.md") or "*" in template:
            return None
        template = read_text(source.follow(template.removeprefix(FILE)))
    is_plain = PLACEHOLDER.search(template) and not re.search(
        r"\A\s*(\[\s*\{|- role:)|^---$", template, re.MULTILINE
    )
    return template if is_plain else None


def _filled(template: str, variables: dict[str, object], source: Source) -> str:
    def value_of(placeholder: re.Match[str]) -> str:
        value = variables.get(placeholder[1])
        if value is None or isinstance(value, list | dict):
            raise Unsupported(f"Its variable `{placeholder[1]}` is not one text. Give it one.")
        text = value if isinstance(value, str) else json.dumps(value)
        if text.startswith(FILE) and text.endswith("SKILL.md"):
            return ""  # Only the skill's arm gets the skill.
        if text.startswith(FILE) and re.search("skill|agent|system", placeholder[1]):
            raise Unsupported(f"It tests {text.removeprefix(FILE)}, which is not a skill's SKILL.md.")
        return _file_text(text, source)

    if re.search(r"\{\{|\{%", PLACEHOLDER.sub("", template)):
        raise Unsupported("Its template has more than variables. Write the text out.")
    return PLACEHOLDER.sub(value_of, template)


def _file_text(text: str, source: Source) -> str:
    if not text.startswith(FILE):
        return text
    if re.search(r"\.([cm]?js|ts|py|rb)(:\w+)?$", text):
        raise Unsupported(RUNS_CODE)
    file = source.follow(text.removeprefix(FILE))
    if any(
        (folder.parent / "SKILL.md").is_file() and folder.name in SKILL_FOLDERS
        for folder in file.path.parents
    ):
        raise Unsupported(
            f"It would give {file.path.name}, which is part of a skill, to both arms. Remove it."
        )
    return read_text(file).strip()


def _value(value: object, variables: dict[str, object], source: Source) -> object:
    if isinstance(value, list):
        return [_value(item, variables, source) for item in value]
    return _filled(_file_text(value, source), variables, source) if isinstance(value, str) else value
