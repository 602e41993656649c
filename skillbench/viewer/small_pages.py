"""Build the two small pages: a plain document, and the editor of trigger queries."""

from collections.abc import Sequence

from pydantic_core import to_jsonable_python

from skillbench.loading.formats.queries import QueryFile
from skillbench.locales import Locale
from skillbench.reports.blocks import Section
from skillbench.viewer.page import as_json, page_pieces, render_template, storage_key

EXPORT_NAME = "trigger-evals.json"


def document(sections: Sequence[Section], locale: Locale) -> str:
    """Return a page that shows a report's sections, with no script."""
    title = sections[0].title if sections else ""
    return "".join(page_pieces(title, render_template("document", locale, sections=sections), locale))


def trigger_editor(name: str, description: str, files: Sequence[QueryFile], locale: Locale) -> str:
    """Return a page that edits the queries of these files, and exports them as one file."""
    title = locale("trigger_editor.title", skill=name)
    unique = dict.fromkeys(entry.query for file in files for entry in file.entries)
    originals = [{"query": query.prompt, "should_trigger": query.should_trigger} for query in unique]
    data = {
        "messages": {"trigger_editor": locale.sections["trigger_editor"]},
        "key": storage_key(name, originals),
        "queries": _rows(files),
        "fileFields": {key: value for file in files for key, value in file.other_fields.items()},
    }
    # YAML can hold dates and infinities, which JSON cannot.
    jsonable = to_jsonable_python(data, inf_nan_mode="null", serialize_unknown=True)
    pieces = page_pieces(
        title,
        render_template("triggers", locale, title=title, description=description),
        locale,
        styles=["triggers"],
        scripts=["dom", "triggers"],
        data=[("page", as_json(jsonable))],
    )
    return "".join(pieces)


def _rows(files: Sequence[QueryFile]) -> list[dict[str, object]]:
    """Return the editor's rows. An entry that several files hold gets one row."""
    rows: dict[str, dict[str, object]] = {}
    for file in files:
        for entry in file.entries:
            new_row: dict[str, object] = {
                "query": entry.query.prompt,
                "should_trigger": entry.query.should_trigger,
                "otherFields": entry.other_fields,
            }
            row = rows.setdefault(repr(entry), new_row)
            if file.path.name != EXPORT_NAME:
                row["otherFile"] = file.path.name  # The export does not replace it, and may contradict it.
    return list(rows.values())
