"""Turns a script in a suite into set-up commands, which see no file of the project in the sandbox."""

import base64
import re
import shlex
from pathlib import Path

from skillbench.loading import limits
from skillbench.loading.documents import as_text, read_bytes
from skillbench.loading.findings import Findings
from skillbench.loading.formats.staging import Unsupported
from skillbench.loading.project import SECRET, parents_within, portable_name, project_root, real, walk

MAX_COMMAND_BYTES = 100_000
"""Linux takes no argument of over 128 kB, and the set-up is one."""
PATH_AFTER_A_VARIABLE = re.compile(r"""(?:\$\w+|[)}])["']?/([\w.][\w./-]*)""")


def commands_to_run(script: Path, hidden: re.Pattern[str]) -> list[str]:
    """Return commands that rebuild a script and its files in a temporary folder, run it, and remove them.

    Files with a `hidden` name hold the cases or their checks, and are never rebuilt.
    """
    root = project_root(script.parent)
    commands = ['scaffold="$(mktemp -d)"']
    for path in _files_used_by(script, root, hidden):
        target = f'"$scaffold"/{shlex.quote(portable_name(path.relative_to(root)))}'
        commands.append(f'mkdir -p "$(dirname {target})" && {print_command(path)} > {target}')
        if path.suffix == ".sh":
            commands.append(f"chmod +x {target}")
        if sum(len(command.encode()) for command in commands) > MAX_COMMAND_BYTES:
            limit = f"{MAX_COMMAND_BYTES // 1000} kB"
            raise Unsupported(f"Its script and the files that it uses are over {limit}. Make them smaller.")
    name = shlex.quote(portable_name(script.relative_to(root)))
    return [*commands, f'bash "$scaffold"/{name}', 'rm -rf "$scaffold"']


def print_command(path: Path) -> str:
    """Return a shell command that prints the content of a file."""
    data = read_bytes(path, limits.INPUT_FILE_BYTES)
    if (text := as_text(data)) is None:
        return f"printf %s {base64.b64encode(data).decode()} | base64 -d"
    return f"printf %s {shlex.quote(text)}"


def _files_used_by(script: Path, root: Path, hidden: re.Pattern[str]) -> list[Path]:
    """List a script, the files that it reaches by a path such as `$HERE/fixtures`, and so on from those."""

    def is_kept_out(path: Path) -> bool:
        return bool(hidden.fullmatch(path.name) or SECRET.fullmatch(path.name))

    files = [script]
    for file in files:
        if file != script and file.suffix != ".sh":
            continue
        text = as_text(read_bytes(file, limits.INPUT_FILE_BYTES)) or ""
        # The variable is the script's own folder, or one that the script has climbed to from there.
        folders = [file.parent, script.parent, *parents_within(file, root)]
        for name in dict.fromkeys(PATH_AFTER_A_VARIABLE.findall(text)):
            found = next((real(each / name) for each in folders if (each / name).exists()), script)
            if not found.is_relative_to(root) or script.is_relative_to(found):
                continue
            if not any(is_kept_out(Path(part)) for part in found.relative_to(root).parts):
                used = walk(found, [root], is_kept_out, Findings()) if found.is_dir() else [found]
                files += [path for path in used if path not in files]
    return files
