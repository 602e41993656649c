"""Keeps the journals of many workspaces usable within the system's limit on open files."""

import os
import sys
from collections import OrderedDict
from pathlib import Path

from skillbench.workspace.iterations import Workspace
from skillbench_providers.journal import Journal

FILES_PER_JOURNAL = 3
SHARE_OF_OPEN_FILES = 0.25


class OpenJournals:
    """Opens each workspace's journal once, and closes the files of those that were used longest ago."""

    def __init__(self) -> None:
        self._journals: dict[Path, Journal] = {}
        self._recently_used: OrderedDict[Journal, None] = OrderedDict()
        max_files = -1 if sys.platform == "win32" else os.sysconf("SC_OPEN_MAX")
        if max_files < 0:  # The system sets no limit.
            max_files = sys.maxsize
        self._max_open = max(1, int(max_files * SHARE_OF_OPEN_FILES / FILES_PER_JOURNAL))

    def of(self, workspace: Workspace) -> Journal:
        """Return a workspace's journal. For a folder that is not one of ours, it is kept in memory."""
        if workspace.folder not in self._journals:
            is_ours = workspace.journal_path.parent.is_dir()
            journal = Journal(workspace.journal_path, self._note_use) if is_ours else Journal(None)
            self._journals[workspace.folder] = journal
        return self._journals[workspace.folder]

    def close(self) -> None:
        for journal in self._journals.values():
            journal.close()

    def _note_use(self, journal: Journal) -> None:
        self._recently_used[journal] = None
        self._recently_used.move_to_end(journal)
        if len(self._recently_used) > self._max_open:
            oldest, _ = self._recently_used.popitem(last=False)
            oldest.close()
