"""Reads answers and grades that were made elsewhere, as trials of a skill's cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from skillbench.core.case import Case
from skillbench.core.errors import InputError, Problem
from skillbench.core.grade import Grade
from skillbench.core.results import CaseRecord, Results
from skillbench.core.trial import Trial
from skillbench.loading.names import slugify
from skillbench.workspace.layout import files_in, standard_arm
from skillbench.workspace.reader import read_results
from skillbench.workspace.schemas import StoredFile, StoredGrade, problem_in, read_text


class _Pair(StoredFile):
    eval_name: str
    response_with_skill: str | None
    response_without_skill: str | None


class _Answers(StoredFile):
    model: str | None = None
    outputs: list[_Pair]


class _Graded(StoredFile):
    eval_id: str | None = None
    eval_name: str | None = None
    variant: str
    assertions: list[StoredGrade]


@dataclass
class ImportedTrials:
    """Collects trials from several sources. A second answer or grading of a case and arm is its next run."""

    cases: Sequence[Case]
    unwanted: set[str]
    """The names of the cases that will be left out, whose prompts therefore need not match."""
    models: set[str] = field(default_factory=set)
    """The models that the sources name."""
    trials: dict[tuple[str, str, int], Trial] = field(default_factory=dict)
    _counts: Counter[tuple[str, str, bool]] = field(default_factory=Counter)
    _sources: set[Path] = field(default_factory=set)

    def read(self, source: Path) -> None:
        """Add the trials in a file or a folder."""
        before = self._counts.total()
        if source.is_dir():
            self._read_folder(source)
        else:
            self._read_file(source)
        if self._counts.total() == before:
            raise InputError(
                Problem("It holds no answers or grades.", "See docs/files.md for the forms.", source)
            )

    def _read_file(self, source: Path) -> None:
        text = read_text(self._refuse_repeat(source))
        try:
            if text.lstrip().startswith("["):
                for graded in TypeAdapter(list[_Graded]).validate_json(text):
                    case = self._case(source, graded.eval_name, graded.eval_id)
                    self._add(case, _arm(graded.variant, source), grades=tuple(_grades(graded, case, source)))
                return
            answers = _Answers.model_validate_json(text)
        except ValidationError as error:
            raise InputError(problem_in(source, error)) from error
        self.models.update(filter(None, [answers.model]))
        for pair in answers.outputs:
            case = self._case(source, pair.eval_name)
            self._add(case, "with_skill", pair.response_with_skill)
            self._add(case, "without_skill", pair.response_without_skill)

    def _read_folder(self, source: Path) -> None:
        files = [
            file
            for file in files_in(source)
            if file.suffix in (".md", ".txt") and file.parent.parent == source
        ]
        if any(source.glob("*/*/**/outputs")) or not files:
            self._read_results(source)
            return
        for file in files:
            is_arm_first = standard_arm(file.parent.name)  # It is either ARM/CASE.md or CASE/ARM.md.
            arm = file.parent.name if is_arm_first else file.stem
            case = file.stem if is_arm_first else file.parent.name
            self._add(self._case(file, case), _arm(arm, file), read_text(self._refuse_repeat(file)))

    def _read_results(self, source: Path) -> None:
        stored, *others = read_results(source)
        if others:
            raise InputError(Problem("It holds several models' answers.", "Import one at a time.", source))
        self._refuse_repeat(stored.folder)
        results = stored.results
        self.models.update(filter(None, [results.metadata.model]))
        cases = {record.eval_name: self._case_for(record, results, source) for record in results.cases}
        for trial in results.trials:
            self._add_stored(cases[trial.case], _arm(trial.arm, source), trial)

    def _refuse_repeat(self, place: Path) -> Path:
        if place.resolve() in self._sources:
            raise InputError(
                Problem("It is given twice, and would pass for another run.", "Give it once.", place)
            )
        self._sources.add(place.resolve())
        return place

    def _case_for(self, record: CaseRecord, results: Results, source: Path) -> Case:
        """Find a stored case among the evals by its prompt, since a case named by position can move."""
        if alike := [case for case in self.cases if case.prompt == record.prompt]:
            return next((case for case in alike if case.slug == record.eval_name), alike[0])
        # Other tools may not keep the prompt as it was written.
        if results.metadata.cases_hash and record.eval_name not in self.unwanted:
            message = f"The evals no longer have the prompt that case {record.eval_name} answered."
            raise InputError(Problem(message, "Give the evals of that time with --evals.", source))
        return self._case(source, record.eval_name)

    def _add_stored(self, case: Case, arm: str, trial: Trial) -> None:
        """Add a stored trial to be graded again. If it had no answer, it keeps its state and its error."""
        answered = trial.answer is not None or trial.outputs
        lost = trial.state in ("cut", "failed", "blocked", "empty", "superseded")
        state = "done" if answered else "missing"
        kept = {
            "state": trial.state if lost else state,
            "error": trial.error if lost else None,
            "timing": trial.timing,
            "outputs": trial.outputs,
            "removed": trial.removed,
            "turns": trial.turns,
            "steps": trial.steps,
        }
        self._add(case, arm, trial.answer or "", **kept)

    def _add(self, case: Case, arm: str, answer: str | None = None, **known: object) -> None:
        """Add an answer or a grading as the next run of a case and arm."""
        if answer is None and "grades" not in known:
            return
        # Answers and grades are counted apart, so that the first grading goes with the first answer.
        self._counts[case.slug, arm, answer is None] += 1
        run = self._counts[case.slug, arm, answer is None]
        key = (case.slug, arm, run)
        trial = self.trials.get(key, Trial(case=case.slug, arm=arm, run=run))
        if trial.state == "empty":  # An empty answer has no score, whatever its grades.
            return
        trial = replace(trial, answer=trial.answer if answer is None else answer, **known)  # type: ignore[arg-type]
        self.trials[key] = trial.unscored_if_blank()

    def _case(self, source: Path, *names: str | None) -> Case:
        """Find the case that has one of these names as its slug or its id."""
        for name in filter(None, names):
            spellings = {name, name.removeprefix("eval-"), slugify(name)}
            for identify in (lambda case: case.slug, lambda case: str(case.id)):
                if found := next((case for case in self.cases if identify(case) in spellings), None):
                    return found
        known = ", ".join(case.slug for case in self.cases[:20])
        raise InputError(
            Problem(f"The evals have no case {names[0] or names[-1]!r}.", f"They have: {known}.", source)
        )


def _arm(name: str, source: Path) -> str:
    if not (label := standard_arm(name)):
        raise InputError(Problem(f"{name!r} is not an arm.", "Write with_skill or without_skill.", source))
    return label


def _grades(graded: _Graded, case: Case, source: Path) -> Iterator[Grade]:
    verdicts = {verdict.id: verdict for verdict in graded.assertions}
    expected = [assertion.id for assertion in case.assertions]
    if sorted(str(verdict.id) for verdict in graded.assertions) != sorted(expected):
        message = f"The verdicts are for {', '.join(map(str, verdicts))}."
        mend = f"Give one for each of the case's assertions: {', '.join(expected)}."
        raise InputError(Problem(message, mend, source, f"case {case.id}"))
    for assertion in case.assertions:
        verdict = verdicts[assertion.id]
        yield Grade(
            id=assertion.id,
            text=assertion.text,
            weight=assertion.weight,
            passed=verdict.passed,
            evidence=verdict.evidence or "",
        )
