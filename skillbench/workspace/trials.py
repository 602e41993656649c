"""Reads the folder of one trial."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from skillbench.core.errors import InputError
from skillbench.core.grade import Grade
from skillbench.core.results import AssertionRecord
from skillbench.core.rubric import Rating
from skillbench.core.transcript import Output, Timing
from skillbench.core.trial import Trial
from skillbench.workspace.layout import TrialFolder, files_in, grading_beside
from skillbench.workspace.schemas import (
    AnswerFile,
    GradingFile,
    StoredGrade,
    TimingFile,
    TranscriptFile,
    as_fraction,
    read_stored,
)
from skillbench_providers.catalog import Catalog
from skillbench_providers.types import Usage

INPUT_SHARE = 0.75
"""When only a total of tokens is known, this share of it is guessed to be input."""


class AssertionIndex:
    """Matches stored verdicts to a case's assertions by id or text, and adds those that were not listed."""

    def __init__(self, listed: Iterable[AssertionRecord]) -> None:
        self._known = {assertion.id: assertion for assertion in listed}
        self._used: set[str] = set()

    @property
    def in_use(self) -> tuple[AssertionRecord, ...]:
        """The assertions that some verdict is about, or all of them if nothing was graded."""
        return tuple(
            assertion for assertion in self._known.values() if assertion.id in self._used or not self._used
        )

    def grades(self, verdicts: Sequence[StoredGrade]) -> tuple[Grade, ...]:
        """Turn stored verdicts into grades, each with the id of its assertion."""
        grades = []
        for verdict in verdicts:
            assertion = self._match(verdict)
            self._used.add(assertion.id)
            fields = dict(verdict) | {
                "id": assertion.id,
                "text": verdict.text or assertion.text,
                "evidence": verdict.evidence or "",
            }
            grades.append(Grade.model_validate(fields))
        return tuple(grades)

    def _match(self, verdict: StoredGrade) -> AssertionRecord:
        same_text = (assertion.id for assertion in self._known.values() if assertion.text == verdict.text)
        name = verdict.id or next(same_text, f"#{len(self._known) + 1}")
        if name not in self._known or not self._known[name].text:
            self._known[name] = AssertionRecord(id=name, text=verdict.text or name, weight=verdict.weight)
        return self._known[name]


def read_trial(
    folder: TrialFolder, case: str, assertions: AssertionIndex, model: str | None
) -> tuple[Trial, float | None]:
    """Read a trial, and the pass rate that its own summary states."""
    answer, outputs = read_outputs(folder.path)
    file = read_stored(TimingFile, folder.path / "timing.json") or TimingFile()
    trial = Trial(
        case=case,
        arm=folder.arm,
        run=folder.run,
        state=file.state,
        error=file.error,
        answer=answer,
        outputs=outputs,
        rating=read_stored(Rating, folder.path / "rating.json"),
        grader_timing=file.grader,
    )
    with suppress(InputError):  # Other tools keep transcripts in forms of their own.
        trial = replace(trial, **dict(read_stored(TranscriptFile, folder.path / "transcript.json") or ()))
    try:
        paths = (folder.path / "grading.json", folder.path / "uncounted.json", grading_beside(folder.path))
        files = (read_stored(GradingFile, path) for path in paths)
        grading = next(filter(None, files), GradingFile(expectations=[]))
    except InputError as error:
        return replace(trial, state="unreadable", error=str(error), timing=_timing(file, None, model)), None
    trial = replace(
        trial,
        timing=_timing(file, grading.seconds, model),
        grades=assertions.grades(grading.verdicts),
        unverified=assertions.grades(grading.unscored_verdicts),
    ).graded_on(grading.grader_prompt)
    stated = as_fraction(grading.stated_rate) if isinstance(grading.stated_rate, int | float) else None
    return trial.unscored_if_blank(), stated


def read_outputs(trial: Path) -> tuple[str | None, tuple[Output, ...]]:
    """Read a trial's answer, and list the files that it produced."""
    folder = trial / "outputs"
    files = {file.relative_to(folder).as_posix(): file for file in files_in(folder)}
    answer = None
    if "response.md" in files:
        answer = files.pop("response.md").read_bytes().decode("utf-8-sig", errors="replace")
    elif "output.json" in files:
        with suppress(InputError):  # Then it is only a file that was produced.
            answer = (read_stored(AnswerFile, files["output.json"]) or AnswerFile(answer="")).answer
            del files["output.json"]
    # The writer puts an underscore before a produced file that is itself named response.md.
    return answer, tuple(
        Output(re.sub(r"^_(?=_*response\.md(/|$))", "", path), file) for path, file in files.items()
    )


def _timing(file: TimingFile, seconds: float | None, model: str | None) -> Timing | None:
    """Work out the figures that another tool left out, where the others allow it."""
    known = file.model_dump(include=set(Timing.model_fields))
    if file.total_duration_seconds is None:
        known["total_duration_seconds"] = seconds if file.duration_ms is None else file.duration_ms / 1000
    if file.total_tokens is None and file.input_tokens is not None and file.output_tokens is not None:
        known["total_tokens"] = file.input_tokens + file.output_tokens
    if file.estimated_cost_usd is None and file.calls is None and known["total_tokens"]:
        known |= _priced(file, file.model or model or "")
    timing = Timing(**known)
    return None if timing == Timing() else timing


def _priced(timing: Timing, model: str) -> dict[str, object]:
    """Return the fields of a timing that give its list price, or none if the price is unknown."""
    try:
        prices = Catalog().find(model).prices
    except LookupError:
        return {}
    if timing.input_tokens is not None and timing.output_tokens is not None:
        usage = Usage(input_tokens=timing.input_tokens, output_tokens=timing.output_tokens)
        return {"estimated_cost_usd": prices.list_price(usage)}
    # Price a thousand tokens and scale up, so that a total over many turns avoids the long-context rate.
    usd = prices.list_price(
        Usage(input_tokens=round(1000 * INPUT_SHARE), output_tokens=round(1000 * (1 - INPUT_SHARE)))
    )
    if usd is None:
        return {}
    note = f"Only the total is known: priced as {INPUT_SHARE:.0%} input and {1 - INPUT_SHARE:.0%} output."
    return {"estimated_cost_usd": round(usd * (timing.total_tokens or 0) / 1000, 9), "pricing_note": note}
