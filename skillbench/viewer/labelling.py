"""Build the data of the Label view, which deals the grader's work to the reviewer in a random order."""

from skillbench.core.results import Results
from skillbench.stats.correction import MIN_LABELS, labelling_order

MAX_DEALT = 200


def data(results: Results) -> dict[str, object]:
    """Return the items to label, and the references that the grader was shown with them."""
    items = labelling_order(results)[:MAX_DEALT]
    cases = {item.case for item in items}
    return {
        "items": items,
        "needed": MIN_LABELS,
        "references": {
            case.eval_name: [reference.model_dump() for reference in case.grader_references]
            for case in results.cases
            if case.eval_name in cases and case.grader_references
        },
    }
