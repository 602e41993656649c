"""Writes one model's results as an iteration folder. docs/files.md describes each file."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from skillbench.core.results import Comparison, Results
from skillbench.core.trial import Timing, Trial
from skillbench.stats.aggregate import aggregate, less, tally
from skillbench.stats.benchmark import Benchmark, CaseSummary, Tally
from skillbench.stats.lift import rounded
from skillbench.workspace import feedback
from skillbench.workspace.files import write, write_json
from skillbench.workspace.schemas import AttachmentsFile

SHORT_LABELS = {"with_skill": "with", "without_skill": "without"}


def model_slugs(models: Sequence[str]) -> list[str]:
    """Safe in a file's name. The provider is left off unless it tells two models apart."""

    def slug(name: str) -> str:
        return re.sub(r"[^a-z0-9._]+", "-", name.lower())[-80:].strip("-.") or "model"

    short = [slug(model.partition("/")[2] or model) for model in models]
    full = [
        name if short.count(name) == 1 else slug(model) for name, model in zip(short, models, strict=True)
    ]
    return [name if full.count(name) == 1 else f"{name}-{number}" for number, name in enumerate(full, 1)]


def write_results(folder: Path, results: Results, benchmark: Benchmark, model_slug: str) -> None:
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    for reader, prompt in results.system_prompts.items():
        write(folder / "prompts" / f"{reader}.md", prompt)
    for case in results.cases:
        case_folder = folder / f"eval-{case.eval_name}"
        for arm in results.arms:
            (case_folder / arm).mkdir(parents=True, exist_ok=True)
            write_json(case_folder / arm / "eval_metadata.json", case)
            runs = {
                case_folder / arm / f"run-{trial.run}": trial for trial in results.of(arm, case.eval_name)
            }
            # When it is continued, --runs auto may settle on fewer runs than it had come to.
            for surplus in set((case_folder / arm).glob("run-*")) - runs.keys():
                shutil.rmtree(surplus)
            for place, trial in runs.items():
                _write_trial(place, trial)
        write_json(case_folder / "eval_metadata.json", case)
        if attachments := results.attachments.get(case.eval_name):
            write_json(case_folder / "attachments.json", AttachmentsFile(attachments=attachments))
    for comparison in results.comparisons:
        case_folder = folder / f"eval-{comparison.case}"
        write_json(case_folder / f"ab-{model_slug}.json", _ab(comparison, results))
        if comparison.timing:
            write_json(case_folder / "timing.json", comparison.timing)
    if not (folder / feedback.FILE_NAME).exists():
        write_json(folder / feedback.FILE_NAME, feedback.Feedback())
    if results.confirmation:
        write_results(
            folder / "confirmation", results.confirmation, aggregate(results.confirmation), model_slug
        )
    write_summary(folder, benchmark, model_slug)
    write_json(folder / "benchmark.json", benchmark)


def write_summary(folder: Path, benchmark: Benchmark, model_slug: str) -> None:
    """benchmark-<model>.json: rates pooled over assertions, overall and by topic."""
    paired = [case for case in benchmark.cases if case.lift is not None]
    topics = dict.fromkeys(case.category or "general" for case in paired)
    summary = {
        "format_version": benchmark.format_version,
        "model": benchmark.metadata.model,
        "skill": benchmark.metadata.skill_name,
        "timestamp": benchmark.metadata.timestamp,
        "runs_per_eval": benchmark.metadata.runs_per_configuration,
        "overall": _pooled(paired, benchmark),
        "topic_results": {
            topic: _pooled([case for case in paired if (case.category or "general") == topic], benchmark)
            for topic in topics
        },
        "discriminating_assertions_failed_by_baseline": [
            {"eval": case.eval_name, "id": assertion.id, "text": assertion.text}
            for case in paired
            for assertion in case.assertions
            if benchmark.gain(assertion) > 0
        ],
        "lift": benchmark.lift,
        "metadata": benchmark.metadata,
    }
    write_json(folder / f"benchmark-{model_slug}.json", summary)


def _pooled(cases: Sequence[CaseSummary], benchmark: Benchmark) -> dict[str, object]:
    arms = {arm: Tally.sum(a.arms[arm] for case in cases for a in case.assertions) for arm in benchmark.arms}
    return {**arms, "delta": less(arms[benchmark.subject].pass_rate, arms[benchmark.baseline].pass_rate)}


def _write_trial(folder: Path, trial: Trial) -> None:
    (folder / "outputs").mkdir(parents=True, exist_ok=True)
    if trial.answer is not None:
        write(folder / "outputs" / "response.md", trial.answer)
    for output in trial.outputs:
        # response.md is the answer's, so a file of that name gains an underscore until it is read.
        target = folder / "outputs" / re.sub(r"^(?=_*response\.md(/|$))", "_", output.path)
        target.parent.mkdir(parents=True, exist_ok=True)
        write(target, output.source.read_bytes())
    if trial.folder or trial.steps or trial.outputs:
        deeds = {
            "steps": trial.steps,
            "opened_skill": trial.opened_skill,
            "removed": trial.removed,
            "unseen": trial.unseen,
            "documents": trial.documents,
        }
        write_json(folder / "transcript.json", deeds)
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
    """A is the arm under test. Each of the two orders says which arm it showed first."""
    subject, baseline = results.subject, results.baseline
    if not comparison.orders:
        return {"eval_name": comparison.case, "error": comparison.error}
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
    }
