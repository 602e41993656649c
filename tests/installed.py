"""`python -m tests.installed PROGRAM`: an installed skillbench does the main job, outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.standin import StandIn
from tests.world import MODEL, World

with StandIn() as server, TemporaryDirectory() as folder:
    skill = World(server, Path(folder)).skill()
    command = [
        sys.argv[1],
        "run",
        skill,
        "--model",
        MODEL,
        "--rubric",
        "quality",
        "--lang",
        "pt-BR",
        "--json",
    ]
    environment = server.env | {
        name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ
    }
    outcome = json.loads(subprocess.check_output(command, cwd=folder, env=environment))
    assert outcome["benchmarks"][0]["lift"]["estimate"] == 0.5
    assert (Path(outcome["folder"]) / "report.html").is_file()
print("The installed program found the planted lift.")
