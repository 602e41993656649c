"""Plays `claude` or `codex`: replays the events in plan.json, and writes what it was given to seen.json."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

here, arguments = Path(sys.argv[1]), sys.argv[2:]
plan = json.loads((here / "plan.json").read_text())


def end(out="", error="", code=0):
    print(out)
    print(error, file=sys.stderr)
    sys.exit(code)


match arguments[0]:
    case "--version":
        end(plan["version"])
    case "auth":
        end(
            json.dumps({"loggedIn": plan["logged_in"], "authMethod": "claude.ai"}), code=not plan["logged_in"]
        )
    case "login":
        end(error="Logged in using ChatGPT") if plan["logged_in"] else end(error="Not logged in", code=1)
    case "sandbox":
        end(error=plan["sandbox_error"], code=bool(plan["sandbox_error"]))

config = Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.environ["CODEX_HOME"])
if arguments[0] == "debug":
    names = {path.name for path in (config / "skills").iterdir()} - set(plan["unlisted"]) | set(
        plan["strangers"]
    )
    listing = "\n".join(f"- {name}: Facts. (file: r0/{name}/SKILL.md)" for name in names)
    end(json.dumps([{"role": "developer", "content": [{"type": "input_text", "text": listing}]}]))

for name, text in plan["writes"].items():
    Path(name).write_text(text)
if plan["session_log"]:
    (config / "sessions").mkdir()
    (config / "sessions/rollout.jsonl").write_text(plan["session_log"])
if plan["hangs"]:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
files = {
    path.relative_to(config).as_posix(): path.read_text() for path in config.rglob("*") if path.is_file()
}
seen = {"arguments": arguments, "env": dict(os.environ), "input": sys.stdin.read(), "files": files}
seen |= {"config": str(config), "pids": [os.getpid(), child.pid] if plan["hangs"] else []}
(here / "seen.part").write_text(json.dumps(seen))
(here / "seen.part").replace(here / "seen.json")
for event in plan["events"]:
    print(json.dumps(event), flush=True)
if plan["hangs"]:
    time.sleep(600)
end(error=plan["complaint"], code=plan["code"])
