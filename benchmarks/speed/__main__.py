"""python -m benchmarks.speed [SCENARIO...] [--inspect PATH]. Exits with 1 if a target is missed."""

import argparse
import os
import sys
from pathlib import Path

from benchmarks.speed.rig import rig
from benchmarks.speed.scenarios import SCENARIOS, Figure


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--inspect", type=Path, metavar="PATH", help="the `inspect` program of Inspect AI")
    given = parser.parse_args()
    if unknown := set(given.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is named {unknown.pop()}. Choose from: {', '.join(SCENARIOS)}")
    inspect = given.inspect and given.inspect.absolute()

    compile_bytecode(inspect)
    missed = False
    for name in given.scenarios or SCENARIOS:
        print(f"{name} (load {os.getloadavg()[0]:.1f})", flush=True)
        for figure in SCENARIOS[name](inspect):
            print(row(figure), flush=True)
            missed |= figure.missed
    return missed


def compile_bytecode(inspect: Path | None) -> None:
    """A first run of one case, so that each tool is measured as it is on every run but the first."""
    with rig(cases=1, latency=0) as small:
        small.run()
        if inspect:
            small.inspect(inspect)


def row(figure: Figure) -> str:
    target = (
        "" if figure.most is None else f"  at most {figure.most:<6.4g}{'MISSED' if figure.missed else 'met'}"
    )
    return f"  {figure.name:<40}{figure.value:>8.4g}{target}"


if __name__ == "__main__":
    sys.exit(main())
