"""`package`: zips a skill into a `.skill` file."""

import io
import zipfile
from pathlib import Path

from skillbench.commands.paths import PathLike
from skillbench.core.errors import InputError
from skillbench.loading.frontmatter import spec_violations, syntax_violations
from skillbench.loading.packing import own_files
from skillbench.loading.project import local_path
from skillbench.loading.skills import read_skill
from skillbench.workspace.files import write


def package(path: PathLike, /, *, output: PathLike = ".") -> Path:
    """Zip a skill that meets the agentskills.io rules. `output` is a folder or a .skill file."""
    skill = read_skill(Path(path))
    if problems := [*syntax_violations(skill), *spec_violations(skill)]:
        raise InputError(*problems)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as zipped:
        for name, file in sorted(own_files(skill, with_evals=False).items()):
            zipped.write(file, f"{skill.name}/{name}")
    target = Path(output)
    if target.suffix != ".skill":
        target /= local_path(f"{skill.name}.skill")
    target.parent.mkdir(parents=True, exist_ok=True)
    write(target, archive.getvalue())
    return target
