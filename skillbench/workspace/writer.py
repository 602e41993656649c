"""Writes one model's results as an iteration folder. docs/files.md describes each file."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.encoding import on_disk
from skillbench.core.results import CaseRecord, Comparison, Results
from skillbench.core.transcript import Timing
from skillbench.core.trial import Trial
from skillbench.stats.aggregate import aggregate, difference, tally
from skillbench.stats.benchmark import METHOD_VERSION, Benchmark, CaseSummary, Tally
from skillbench.stats.lift import rounded
from skillbench.workspace import feedback
from skillbench.workspace.files import write, write_json
from skillbench.workspace.layout import PLAN_FILE, SKILL_FILE
from skillbench.workspace.schemas import AttachmentsFile, BenchmarkFile, SkillFile

SHORT_LABELS = {"with_skill": "with", "without_skill": "without"}


def model_slugs(models: Sequence[str]) -> list[str]:
    """Return a file name for each model. It includes the provider only if two models would share a name."""

    def slug(name: str) -> str:
        return re.sub(r"[^a-z0-9._]+", "-", name.lower())[-80:].strip("-.") or "model"

    short = [slug(model.partition("/")[2] or model) for model in models]
    full = [
        name if short.count(name) == 1 else slug(model) for name, model in zip(short, models, strict=True)
    ]
    return [name if full.count(name) == 1 else f"{name}-{number}" for number, name in enumerate(full, 1)]


def write_plan(folder: Path, results: Results) -> None:
    """Record which cases, arms and runs a folder is to hold, before any of them is written."""
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    write_json(folder / PLAN_FILE, BenchmarkFile(metadata=results.metadata, cases=results.cases))


def write_results(folder: Path, results: Results, benchmark: Benchmark, model_slug: str) -> None:
    """Write one model's results. If this is interrupted at any point, the folder reads as incomplete."""
    write_plan(folder, results)
    # benchmark.json is written last, and is the sign that the folder is whole.
    (folder / "benchmark.json").unlink(missing_ok=True)
    (folder / f"benchmark-{model_slug}.json").unlink(missing_ok=True)
    for role, prompt in results.system_prompts.items():
        write(folder / "prompts" / f"{role}.md", prompt)
    if results.skill_files:
        write_json(folder / SKILL_FILE, SkillFile(files=dict(results.skill_files)))
    for case in results.cases:
        _write_case(folder / f"eval-{case.eval_name}", case, results)
    for comparison in results.comparisons:
        case_folder = folder / f"eval-{comparison.case}"
        write_json(case_folder / f"ab-{model_slug}.json", _ab(comparison, results))
        if comparison.timing:
            write_json(case_folder / "timing.json", comparison.timing)
    if not (folder / feedback.FILE_NAME).exists():
        write_json(folder / feedback.FILE_NAME, feedback.Feedback())
    if confirmation := results.confirmation:
        write_results(folder / "confirmation", confirmation, aggregate(confirmation), model_slug)
    write_benchmark(folder, benchmark, model_slug)


def write_benchmark(folder: Path, benchmark: Benchmark, model_slug: str) -> None:
    """Write the figures of a folder whose trials are all there."""
    write_summary(folder, benchmark, model_slug)
    write_json(folder / "benchmark.json", benchmark)


def write_summary(folder: Path, benchmark: Benchmark, model_slug: str) -> None:
    """Write benchmark-MODEL.json, which holds the rates pooled over assertions, overall and by topic."""
    paired = [case for case in benchmark.cases if case.lift is not None]
    by_topic: dict[str, list[CaseSummary]] = {}
    for case in paired:
        by_topic.setdefault(case.category or "general", []).append(case)
    summary = {
        "format_version": benchmark.format_version,
        "method_version": METHOD_VERSION,
        "model": benchmark.metadata.model,
        "skill": benchmark.metadata.skill_name,
        "timestamp": benchmark.metadata.timestamp,
        "runs_per_eval": benchmark.metadata.runs_per_configuration,
        "overall": _pooled(paired, benchmark),
        "topic_results": {topic: _pooled(cases, benchmark) for topic, cases in by_topic.items()},
        "discriminating_assertions_failed_by_baseline": [
            {"eval": case.eval_name, "id": assertion.id, "text": assertion.text}
            for case in paired
            for assertion in case.assertions
            if benchmark.gain(assertion) > 0
        ],
        "lift": benchmark.lift,
        "skipped": benchmark.skipped,
        "metadata": benchmark.metadata,
    }
    write_json(folder / f"benchmark-{model_slug}.json", summary)


def _pooled(cases: Sequence[CaseSummary], benchmark: Benchmark) -> dict[str, object]:
    """Count each arm's verdicts over all the assertions of some cases."""
    assertions = [assertion for case in cases for assertion in case.assertions]
    arms = {arm: Tally.sum(assertion.arms[arm] for assertion in assertions) for arm in benchmark.arms}
    return {
        **arms,
        "delta": difference(arms[benchmark.subject].pass_rate, arms[benchmark.baseline].pass_rate),
    }


def _write_case(folder: Path, case: CaseRecord, results: Results) -> None:
    for arm in results.arms:
        (folder / arm).mkdir(parents=True, exist_ok=True)
        write_json(folder / arm / "eval_metadata.json", case)
        runs = {folder / arm / f"run-{trial.run}": trial for trial in results.of(arm, case.eval_name)}
        # When an iteration is continued, --runs auto may settle on fewer runs than it had begun.
        for surplus in set((folder / arm).glob("run-*")) - runs.keys():
            shutil.rmtree(surplus)
        for run_folder, trial in runs.items():
            _write_trial(run_folder, trial)
    write_json(folder / "eval_metadata.json", case)
    if attachments := results.attachments.get(case.eval_name):
        write_json(folder / "attachments.json", AttachmentsFile(attachments=attachments))


def _write_trial(folder: Path, trial: Trial) -> None:
    (folder / "outputs").mkdir(parents=True, exist_ok=True)
    if trial.answer is not None:
        write(folder / "outputs" / "response.md", trial.answer)
    for output in trial.outputs:
        # response.md holds the answer, so a produced file of that name is stored as _response.md.
        target = folder / "outputs" / re.sub(r"^(?=_*response\.md(/|$))", "_", on_disk(output.path))
        target.parent.mkdir(parents=True, exist_ok=True)
        write(target, output.source.read_bytes())
    if trial.folder or trial.steps or trial.outputs or trial.turns:
        transcript = {
            "turns": trial.turns,
            "steps": trial.steps,
            "opened_skill": trial.opened_skill,
            "removed": trial.removed,
            "unseen": trial.unseen,
            "documents": trial.documents,
        }
        write_json(folder / "transcript.json", transcript)
    outcome = {"state": trial.state, "error": trial.error, "grader": trial.grader_timing}
    write_json(folder / "timing.json", dict(trial.timing or Timing()) | outcome)
    if trial.rating:
        write_json(folder / "rating.json", trial.rating)
    _write_grades(folder, trial)


def _write_grades(folder: Path, trial: Trial) -> None:
    # Other tools take any grading.json, and every entry of its `expectations`, for a score.
    name = "uncounted.json" if trial.pass_rate is None else "grading.json"
    stale = {"grading.json", "uncounted.json"}
    if trial.grades or trial.unverified:
        grading = {
            "expectations": trial.grades,
            "unscored_verdicts": trial.unverified,
            "summary": tally(trial),
            "grader_prompt": trial.grader_prompt,
        }
        write_json(folder / name, grading)
        stale.remove(name)
    for other in stale:
        (folder / other).unlink(missing_ok=True)


def _ab(comparison: Comparison, results: Results) -> dict[str, object]:
    """Return the content of ab-MODEL.json, in which A is always the arm under test."""
    subject = results.subject
    baseline = results.baseline
    if not comparison.orders:
        return {"eval_name": comparison.case, "error": comparison.error, "blocked": comparison.blocked}
    winner = comparison.winner
    return {
        "eval_name": comparison.case,
        "a_is": SHORT_LABELS.get(subject, subject),
        "winner": {subject: "A", baseline: "B", None: "tie"}[winner],
        "with_skill_won": winner and winner == subject,
        "scores": {"A": rounded(comparison.score(subject)), "B": rounded(comparison.score(baseline))},
        "reasoning": comparison.orders[0].reasoning,
        "order_decided": comparison.order_decided,
        "orders": comparison.orders,
        "prompt": comparison.prompt,
    }
