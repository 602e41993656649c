"""The program behind every mock command. A copy of it runs in the sandbox, so it imports nothing of ours."""

import json
import os
import re
import sys
from pathlib import Path
from typing import Any


def main() -> int:
    program = Path(sys.argv[0]).resolve()
    arguments = sys.argv[1:]
    mock = json.loads(program.with_name(f".{program.name}.json").read_text(encoding="utf-8"))
    with Path(os.environ.get(mock["trace_variable"], os.devnull)).open(
        "a", encoding="utf-8", errors="replace"
    ) as trace:
        print(mock["trace_line"] % json.dumps([program.name, *arguments], ensure_ascii=False), file=trace)
    response = next(each for each in mock["responses"] if _matches(each, arguments))
    sys.stdout.buffer.write(response["stdout"].encode())
    sys.stderr.buffer.write(response["stderr"].encode())
    return int(response["exit_code"])


def _matches(response: dict[str, Any], arguments: list[str]) -> bool:
    if response["args"] not in (None, arguments):
        return False
    patterns = response["args_regex"]
    if patterns is not None and (
        len(patterns) != len(arguments) or not all(map(re.fullmatch, patterns, arguments))
    ):
        return False
    return re.search(response["pattern"] or "", " ".join(arguments)) is not None


if __name__ == "__main__":
    sys.exit(main())
