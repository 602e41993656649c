"""Saves the tools and the replies of a real MCP server as mocks."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from skillbench.core.encoding import as_json
from skillbench.core.errors import InputError, Problem
from skillbench.loading.mocks import mocks_folder
from skillbench.loading.mocks_server import SERVER_FILE, TOOLS_FILE
from skillbench.loading.suites import find_evals
from skillbench.planning.plan import Plan
from skillbench.runtime.context import RunContext
from skillbench.sandbox.tool_specs import safe_characters
from skillbench.workspace.reader import read_results
from skillbench_prompts import render
from skillbench_providers.types import Step

if TYPE_CHECKING:
    from skillbench.sandbox.server_tools import ServerTools

MAX_VARYING_EXAMPLES = 20
UNFINISHED = ("not_run", "failed", "missing")


@dataclass(frozen=True)
class Recording:
    """The mocks to write for one server, from the trials in some workspaces."""

    server: "ServerTools"
    folder: Path
    workspaces: frozenset[Path]

    def save(self, context: RunContext[Any]) -> None:
        """Write the mocks from the stored trials, which include those that an earlier command paid for."""
        announce = context.observer.announced
        steps = self._steps(context)
        if steps is None:
            announce(f"{self.server.address.name} was not recorded, since the run did not finish.")
            return
        self.folder.mkdir(parents=True)  # This fails rather than write into a folder that exists.
        for name, content in self._files(steps).items():
            (self.folder / name).write_bytes(content + b"\n")
        announce(f"Recorded {self.folder}. Check it for private data before you commit it.")

    def _steps(self, context: RunContext[Any]) -> list[Step] | None:
        """Return the calls of the server's tools, or None if the run did not finish."""
        try:
            folders = [context.iterations[workspace].folder for workspace in sorted(self.workspaces)]
            results = [stored.results for folder in folders for stored in read_results(folder)]
        except (KeyError, InputError):
            return None
        trials = [trial for each in results for trial in each.trials]
        if not trials or any(trial.state in UNFINISHED for trial in trials):
            return None
        return [step for trial in trials for step in trial.steps if step.tool in self.server.real_names]

    def _files(self, steps: Sequence[Step]) -> dict[str, bytes]:
        """Replay each call that always got the same reply, and leave every other call to a model."""
        replies: dict[tuple[str, str], dict[str, Step]] = defaultdict(dict)
        for step in steps:
            replies[step.tool, json.dumps(step.arguments, sort_keys=True)][step.result] = step
        responses = defaultdict(list)
        varying: list[Step] = []
        for _, by_result in sorted(replies.items()):
            step, *others = by_result.values()
            if others:
                varying += [step, *others]
            else:
                name = safe_characters(self.server.real_names[step.tool])
                responses[f"{name}.responses.json"].append(
                    {"match": step.arguments, "exact": True, "literal": True, "result": step.result}
                )
        listing = [tool | {"name": safe_characters(tool["name"])} for tool in self.server.listing]
        names = json.dumps([tool["name"] for tool in listing])
        body = render(
            "recorded_server", server=self.server.address.name, varying=varying[:MAX_VARYING_EXAMPLES]
        )
        return {
            TOOLS_FILE: as_json({"tools": listing}),
            SERVER_FILE: f"---\ntype: agent\ntools: {names}\n---\n\n{body}".encode(),
            **{name: as_json(items) for name, items in responses.items()},
        }


def recordings_for(plans: Sequence[Plan], servers: Sequence["ServerTools"]) -> list[Recording]:
    """Choose a new folder for each server beside each skill's evals, and refuse one that exists."""
    workspaces = defaultdict[Path, set[Path]](set)
    for plan in plans:
        skill = plan.arms[0].needed_skill
        evals = plan.options.evals or skill.folder
        if evals.is_dir():
            evals = find_evals(evals) or evals
        workspaces[mocks_folder(evals, skill)].add(plan.workspace)
    recordings = [
        Recording(server, folder / server.address.name, frozenset(used))
        for folder, used in workspaces.items()
        for server in servers
    ]
    for recording in recordings:
        if os.path.lexists(recording.folder):
            mend = "Move or delete them to record anew."
            raise InputError(Problem("This server has mocks already.", mend, recording.folder))
    return recordings
