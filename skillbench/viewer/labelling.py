"""Build the data of the Label view, which deals the grader's work to the reviewer in a random order."""

from skillbench.reports.report import ReportEntry
from skillbench.stats.correction import MIN_LABELS, labelling_order

MAX_DEALT = 200


def data(entry: ReportEntry) -> dict[str, object]:
    """Return the items to label, and the references that the grader was shown with them."""
    results = entry.results
    items = labelling_order(results)[:MAX_DEALT]
    cases = {item.case for item in items}
    return {
        "items": items,
        "hasVerdict": entry.benchmark.lift.verdict != "incomplete",
        "needed": MIN_LABELS,
        "references": {
            case.eval_name: [reference.model_dump() for reference in case.grader_references]
            for case in results.cases
            if case.eval_name in cases and case.grader_references
        },
    }
