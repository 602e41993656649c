"""Runs a command and writes down what it used: python meter.py REPORT COMMAND...

A process of its own, since a child's peak memory starts at its parent's, and the benchmark holds the server.
SIGTERM kills the command outright.
"""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

report, *command = sys.argv[1:]
started = time.perf_counter()
child = subprocess.Popen(command)
signal.signal(signal.SIGTERM, lambda *_: child.kill())
child.wait()
used = resource.getrusage(resource.RUSAGE_CHILDREN)
figures = {
    "exit_code": child.returncode,
    "wall_seconds": time.perf_counter() - started,
    "cpu_seconds": used.ru_utime + used.ru_stime,
    "peak_mb": used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6,
}
Path(report).write_text(json.dumps(figures))
