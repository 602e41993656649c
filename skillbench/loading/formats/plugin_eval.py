"""The format of `claude plugin eval`: a folder for each case, with its prompt and its graders."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillbench.core.check import Check
from skillbench.core.errors import InputError
from skillbench.loading.findings import Findings
from skillbench.loading.formats.base import Source, skill_name_in
from skillbench.loading.formats.builders import NO_SUCH_CHECK, call_of, file_holds, patterns, portable_pattern
from skillbench.loading.formats.draft import ANY_SKILL, Draft, TranslatedFormat
from skillbench.loading.formats.node import Node, has_line
from skillbench.loading.formats.scripts import commands_to_run
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import EVALS_FOLDERS, MANIFEST, parents_within, project_root, real
from skillbench.sandbox.arguments import is_found
from skillbench.sandbox.tool_names import SKILL_TOOL
from skillbench.scorers.checks.call_log import CallFilter
from skillbench.scorers.checks.calls import CallCountCheck, CallOrderCheck
from skillbench.scorers.checks.file import inside_trial
from skillbench.scorers.checks.shape import MatchCountCheck
from skillbench.scorers.checks.written import WrittenFileCheck, WrittenNamesCheck

MAX_GROUP_DEPTH = 3
NOT_FOR_THE_MODEL = re.compile(r"prompt\.md|case\.yaml|graders|mocks|results|SKILL\.md")
HARMLESS = ("schema_version", "description", "tags", "plugins", "runs")
RUN_SETTINGS = ("model", "max_turns", "timeout_seconds", "allowed_tools")
ABOUT_FILE = "About the file {}: {}"
SESSION_LOG = "It searches Claude Code's own log of the session, which other models do not have."


class PluginEvalFormat(TranslatedFormat):
    """`evals/<case>/prompt.md` or `case.yaml`, with `graders/*.md`."""

    def find(self, folder: Path) -> list[Path]:
        names = dict.fromkeys([*_named_in_manifest(folder), *EVALS_FOLDERS])
        return [folder / name for name in names if self.recognises(Source(folder / name))]

    def recognises(self, source: Source) -> bool:
        return source.path.is_dir() and any(map(_has_graders, _case_folders(source.path)))

    def drafts(self, source: Source, findings: Findings) -> Iterator[Draft]:
        skills = _skills_of_plugin(source.path)
        for folder in _case_folders(source.path):
            name = folder.relative_to(source.path).as_posix()
            draft = Draft(findings.at(name), id=name, name=folder.name)
            with draft.findings.collecting():
                _read_case(draft, source.follow(name), skills)
                yield draft


def _named_in_manifest(plugin: Path) -> list[str]:
    """Return the folder of evals that a plugin's manifest names, if it names one inside the plugin."""
    with suppress(InputError, OSError):
        manifest = Node.from_file(Source(plugin / MANIFEST), Findings())
        names = manifest.child("experimental").texts("evals")
        return [name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts]
    return []


def _case_folders(folder: Path, depth: int = 0) -> Iterator[Path]:
    """Yield the cases under a folder. Other folders may group them, but not those that hold a whole suite."""
    for child in sorted(folder.iterdir()):
        if (
            not child.is_dir()
            or child.name.startswith(".")
            or child.name in ("mocks", "results", "node_modules")
        ):
            continue
        if (child / "prompt.md").is_file() or (child / "case.yaml").is_file():
            yield child
        elif depth < MAX_GROUP_DEPTH and child.name not in EVALS_FOLDERS:
            yield from _case_folders(child, depth + 1)


def _has_graders(folder: Path) -> bool:
    return (folder / "graders").is_dir() or has_line(folder / "case.yaml", "graders:")


def _skills_of_plugin(evals: Path) -> dict[str, str]:
    """Return the skills of the nearest plugin, by the name with which the Skill tool opens each."""
    evals = real(evals)
    root = project_root(evals)
    for folder in parents_within(evals, root):
        files = [
            *folder.glob("SKILL.md"),
            *folder.glob("skills/*/SKILL.md"),
            *folder.glob("skills/*/*/SKILL.md"),
        ]
        names = {file.parent.name: skill_name_in(file.parent) for file in files}
        names |= {name: name for name in names.values()}
        if names:
            return names | {f"{folder.name}:{call}": name for call, name in names.items()}
    return {}


def _read_case(draft: Draft, folder: Source, skills: dict[str, str]) -> None:
    case = Node({}, draft.findings)
    if (folder.path / "case.yaml").is_file():
        case = Node.from_file(folder.follow("case.yaml"), draft.findings)
    execution = case.child("execution")
    draft.name = case.text("name") or draft.name
    draft.prompt = execution.text("prompt")
    settings = [case, execution]
    if (folder.path / "prompt.md").is_file():
        frontmatter, body = Node.from_markdown(folder.follow("prompt.md"), draft.findings)
        draft.name = frontmatter.text("name") or draft.name
        draft.prompt = body or draft.prompt
        settings.append(frontmatter)
    if "/" in draft.id and (folder.path / "mocks").is_dir():
        draft.skip = "A case in a group cannot have mocks of its own. Move it directly under evals/."
    context = case.child("context")
    # Older files have the script at the top.
    context.data.setdefault("scaffold_script", case.text("scaffold_script"))
    _read_context(draft, context, folder)

    graders = [(grader, "") for grader in case.children("graders")]
    for path in sorted(folder.path.glob("graders/*.md")):
        graders.append(Node.from_markdown(folder.follow(f"graders/{path.name}"), draft.findings))
    # A grader for the plugin's arm alone is scored in both if the case has no other.
    scores_all = all(_is_indicator(grader) for grader, _ in graders)
    for grader, body in graders:
        with draft.translating(grader.text("type") or "untyped", grader):
            if _is_trigger(grader):
                _read_trigger(draft, grader, skills)
            elif _is_indicator(grader) and not scores_all:
                raise Unsupported("It is marked `with-only`, so it has no part in a comparison.")
            else:
                _read_grader(draft, grader, body)

    for node in settings:
        draft.expected_output = node.text("expected_outcome") or draft.expected_output
        draft.refuse(node, "append_system_prompt", "append_system_prompt_file", "env")
        if "scaffold_script" in node.unread():
            draft.skip = "Its `scaffold_script` is in the wrong place. Put it under `context` in case.yaml."
        draft.ignore_unread(node, *HARMLESS, *RUN_SETTINGS)


def _read_context(draft: Draft, context: Node, folder: Source) -> None:
    for name in context.texts("add_dirs"):
        if (folder.path / name).resolve() == folder.path:
            draft.skip = "Its `add_dirs` holds its own graders. Move its files to a folder of their own."
        else:
            draft.copy(folder, name, "/".join(part for part in Path(name).parts if part != ".."))
    if script := context.text("scaffold_script"):
        with draft.staging():
            is_inline = "\n" in script
            draft.setup += (
                [script] if is_inline else commands_to_run(folder.follow(script).path, NOT_FOR_THE_MODEL)
            )
    draft.refuse(context, "history_file")
    draft.ignore_unread(context)


def _is_trigger(grader: Node) -> bool:
    return grader.text("type") == "tool_used" and grader.text("tool") == SKILL_TOOL


def _is_indicator(grader: Node) -> bool:
    return grader.text("arm") == "with-only" or _is_trigger(grader)


def _read_grader(draft: Draft, grader: Node, body: str) -> None:
    grader.allow("arm")
    kind = grader.text("type") or "llm"  # Older files leave the type out, and hold only criteria.
    weight = grader.number("weight", 1)
    if kind == "llm":
        criteria = grader.text("criteria") or body or grader.required("criteria")
        path = _file_in(grader, "focus")
        draft.criterion(ABOUT_FILE.format(path, criteria) if path else criteria, weight=weight)
    else:
        draft.check(_check(kind, grader, body), weight=weight)


def _read_trigger(draft: Draft, grader: Node, skills: dict[str, str]) -> None:
    grader.allow("weight", "arm", "withOnly")
    pattern = portable_pattern(grader.text("input_match"))
    # A pattern may spell out the plugin's name, which need not be that of its folder.
    prefixes = re.findall(r"([\w-]+):(?!\\s| )", pattern)
    calls = skills | {f"{prefix}:{name}": name for prefix in prefixes for name in skills.values()}
    names = {
        name
        for call, name in calls.items()
        if is_found(pattern, json.dumps({"skill": call}, separators=(",", ":")))
    }
    opened = grader.number("min", 1) > 0
    if grader.number("max", 1) == 0:
        opened = False
    elif not opened:
        raise Unsupported("It only limits how often a skill is opened.")
    if pattern and not names:
        raise Unsupported("It is about a skill that is not in this plugin.")
    if opened and len(names or set(skills.values())) > 1:
        raise Unsupported("It passes if any of several skills is opened, so it is no query for one of them.")
    for name in sorted(names) or [ANY_SKILL]:
        draft.expect_skill(name, opened=opened)


def _check(kind: str, grader: Node, body: str) -> Check:
    match kind:
        case "regex":
            return _search(grader, body)
        case "file_exists":
            glob = inside_trial(grader.required("path"))
            return WrittenFileCheck(glob=glob, written=grader.flag("exists", default=True))
        case "tool_used":
            most = int(grader.number("max")) if "max" in grader else None
            least = int(grader.number("min", 0 if most == 0 else 1))
            return CallCountCheck(call=_call(grader), min=least, max=most)
        case "tool_order":
            before, after = (_call_under(grader, key) for key in ("before", "after"))
            return CallOrderCheck(before=before, after=after)
    raise Unsupported(NO_SUCH_CHECK)


def _search(grader: Node, body: str) -> Check:
    flags = "".join(flag for flag in grader.text("flags") if flag in "ims")
    pattern = grader.text("pattern") or body or grader.required("pattern")
    mode = grader.text("match") or "contains"
    search = patterns(
        [f"(?{flags}){pattern}" if flags else pattern], "none" if mode == "not_contains" else "all"
    )
    path = _file_in(grader, "target")
    target = "file" if path else grader.text("target") or "last_message"
    if target in ("trace", "mock_calls"):
        raise Unsupported(SESSION_LOG)
    if (count := re.fullmatch(r"count:\s*(\d{1,9})", mode)) and target == "last_message":
        return MatchCountCheck(pattern=search.values[0], min=int(count[1]), max=int(count[1]))
    if mode not in ("contains", "not_contains") or target not in ("file", "files", "last_message"):
        raise Unsupported(f"skillbench has no `{mode}` on `{target}`.")
    if path:
        return file_holds(path, search)
    return WrittenNamesCheck(search=search) if target == "files" else search


def _file_in(grader: Node, key: str) -> str | None:
    """Return the path of the file that a grader looks at, if it looks at one."""
    return grader.child(key).required("path") if isinstance(grader.get(key), dict) else None


def _call_under(grader: Node, key: str) -> CallFilter:
    return _call(grader.child(key)) if isinstance(grader.get(key), dict) else call_of(grader.required(key))


def _call(node: Node) -> CallFilter:
    pattern = node.text("input_match")
    if re.search("(old|new)_string", pattern):
        raise Unsupported("It names an argument that only Claude Code's own Edit tool has.")
    # Our own tools call this argument `path`.
    return call_of(node.required("tool"), pattern.replace("file_path", "(?:file_)?path"))
