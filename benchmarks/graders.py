"""Checks `calibrate` and the corrected lift on the real errors of hosted graders.

    python -m benchmarks.graders DATA                   replays the stored verdicts, and needs no key
    python -m benchmarks.graders DATA --grader MODEL    measures a real grader on the same labels

DATA is data/eval_benchmark_data.json from https://github.com/salesforce/summary-of-a-haystack (Apache-2.0).
Its summaries, labels and judges' verdicts are the work of Laban, Fabbri, Xiong and Wu, "Summary of a
Haystack" (2024). Only full coverage of an insight counts as a pass here.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from skillbench.core.grade import Grade
from skillbench.core.results import ArmRecord, Metadata, Results
from skillbench.core.trial import Trial
from skillbench.stats.correction import Item, corrected_lift, labelling_order
from skillbench.stats.lift import lift

# The accuracy of each judge's stored verdicts, counted straight from the data.
ACCURACIES = {"gemini-1.5-pro": 0.823, "gpt-4o": 0.815, "claude3-haiku": 0.675}
ARMS = ("with_skill", "without_skill")
JUDGES_BY_ARM = [
    ("gemini-1.5-pro", "gemini-1.5-pro"),
    ("claude3-haiku", "claude3-haiku"),
    ("claude3-haiku", "gemini-1.5-pro"),
    ("gemini-1.5-pro", "claude3-haiku"),
]
CASES_AND_RUNS = [(6, 3), (20, 1), (20, 3)]
LABEL_COUNTS = (50, 100)
MIN_COVERAGE = 0.93


@dataclass(frozen=True)
class Summary:
    task: str
    answer: str
    assertions: list[str]
    labels: list[bool]
    verdicts: dict[str, list[bool]]


def read_summaries(path):
    return [_summary(record) for record in json.loads(path.read_bytes())]


def _summary(record):
    insights = record["reference_insights"]

    def passes(key):
        coverage = {each["insight_id"]: each["coverage"] for each in record[key]}
        return [coverage[each["insight_id"]] in ("fully_covered", "FULL_COVERAGE") for each in insights]

    return Summary(
        task=f"Summarise what the documents say on this subject: {record['subtopic']}",
        answer="\n".join(record["summary"]),
        assertions=[f"States all of this: {' '.join(each['insight'].split())}" for each in insights],
        labels=passes("annotation"),
        verdicts={judge: passes(f"predictions_prompted_{judge}") for judge in ACCURACIES},
    )


def write_labels(summaries, path):
    lines = [
        json.dumps({"task": summary.task, "answer": summary.answer, "assertion": text, "passed": passed})
        for summary in summaries
        for text, passed in zip(summary.assertions, summary.labels, strict=True)
    ]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return [sys.executable, "-m", "skillbench", "calibrate", str(path)]


def replay(summaries):
    """Run the real command against a server on loopback that gives each judge's stored verdicts."""
    # These need the development tools, which measuring a real grader does not.
    from tests.standin import StandIn
    from tests.world import asked, fenced, role

    by_answer = {summary.answer.strip(): summary for summary in summaries}

    def judge(call):
        if role(call) == "needs_quote":
            return json.dumps({"needs_quote": True})
        summary = by_answer.get(fenced(call)[0].strip())
        passes = summary.verdicts[call.model] if summary else [False] * len(asked(call))
        # The stored verdicts have no quotes, so each pass cites the summary's longest line.
        quote = max(fenced(call)[0].splitlines(), key=len)
        verdicts = [
            {"id": number, "basis": "quote", "evidence": quote, "passed": passed}
            for number, passed in zip(asked(call), passes, strict=True)
        ]
        return json.dumps({"verdicts": verdicts})

    with StandIn(judge) as server, TemporaryDirectory() as folder:
        command = write_labels(summaries, Path(folder, "labels.jsonl"))
        graders = [f"--grader=openai/{name}" for name in ACCURACIES]
        environment = os.environ | server.env
        done = subprocess.run(
            [*command, *graders, "--json"], env=environment, check=True, stdout=subprocess.PIPE
        )
    return json.loads(done.stdout)["graders"]


def check_accuracies(summaries):
    print("Judge            verdicts  accuracy  false passes  false fails  kappa")
    scores = replay(summaries)
    for name, score in zip(ACCURACIES, scores, strict=True):
        rates = f"{score['accuracy']:9.1%} {score['false_pass']:13.1%} {score['false_fail']:12.1%}"
        print(f"{name:16} {score['graded']:8} {rates} {score['kappa']:6.2f}")
    return [round(score["accuracy"], 3) for score in scores] == list(ACCURACIES.values())


def pools_by_case(summaries):
    """Make a case of each subject. One arm draws from its better summaries, and the other from all."""
    by_task = defaultdict(list)
    for summary in summaries:
        by_task[summary.task].append(summary)
    ranked = [sorted(pool, key=true_score) for pool in by_task.values()]
    return [dict(zip(ARMS, (pool[len(pool) // 2 :], pool), strict=True)) for pool in ranked]


def true_score(summary):
    return fmean(summary.labels)


def simulate(pools, runs, judges, generator):
    """Return the results of one benchmark, and the true label of each of its verdicts."""
    trials = []
    truth = {}
    for case, by_arm in enumerate(pools):
        for arm, judge in zip(ARMS, judges, strict=True):
            for run, summary in enumerate(generator.choices(by_arm[arm], k=runs), 1):
                grades = [
                    Grade(id=str(n), text="", passed=passed)
                    for n, passed in enumerate(summary.verdicts[judge])
                ]
                # The order of labelling is a hash of the answer, and must differ in each simulation.
                answer = str(generator.random())
                trials.append(Trial(case=str(case), arm=arm, run=run, answer=answer, grades=tuple(grades)))
                truth |= {Item(str(case), arm, run, str(n)): label for n, label in enumerate(summary.labels)}
    metadata = Metadata(skill_name="haystack", arms=[ArmRecord(label=arm) for arm in ARMS])
    return Results(metadata=metadata, cases=(), trials=tuple(trials)), truth


def coverage(pools, judges, cases, runs, repeats):
    """Return how often each interval holds the true lift, and its mean width, by the number of labels."""
    generator = random.Random(f"{judges} {cases} {runs}")
    found = defaultdict(list)
    for _ in range(repeats):
        suite = generator.sample(pools, cases)
        ours, theirs = (fmean(fmean(map(true_score, case[arm])) for case in suite) for arm in ARMS)
        results, truth = simulate(suite, runs, judges, generator)
        order = labelling_order(results)
        intervals = {0: lift(results)}
        for count in LABEL_COUNTS:
            intervals[count] = corrected_lift(results, {item: truth[item] for item in order[:count]})
        for count, interval in intervals.items():
            found[count].append(
                (interval.low <= ours - theirs <= interval.high, interval.high - interval.low)
            )
    return {count: tuple(map(fmean, zip(*rows, strict=True))) for count, rows in found.items()}


def check_coverage(summaries, repeats):
    print("\nHow often the interval holds the true lift, and its half-width in points")
    print(
        f"{'Judge of each arm':32} suite {'raw':>12}" + "".join(f"{count:6} labels" for count in LABEL_COUNTS)
    )
    pools = pools_by_case(summaries)
    corrected = []
    for judges in JUDGES_BY_ARM:
        for cases, runs in CASES_AND_RUNS:
            found = coverage(pools, judges, cases, runs, repeats)
            cells = "".join(f"{held:8.1%} ±{50 * width:3.0f}" for held, width in found.values())
            print(f"{', '.join(judges):31} {cases:2} x {runs}{cells}", flush=True)
            corrected += [found[count][0] for count in LABEL_COUNTS]
    return min(corrected) >= MIN_COVERAGE


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--grader", action="append", help="A real grader. Other options go to `calibrate`.")
    parser.add_argument("--sample", type=int, help="Give a real grader only this many summaries.")
    parser.add_argument("--repeats", type=int, default=1000, help="The simulations for each row.")
    options, others = parser.parse_known_args()
    summaries = read_summaries(options.data)
    if options.grader:
        chosen = random.Random(0).sample(summaries, options.sample) if options.sample else summaries
        command = write_labels(chosen, options.data.with_name("haystack-labels.jsonl"))
        return subprocess.call([*command, *(f"--grader={name}" for name in options.grader), *others])
    checks = [check_accuracies(summaries), check_coverage(summaries, options.repeats)]
    return 0 if all(checks) else 1


if __name__ == "__main__":
    sys.exit(main())
