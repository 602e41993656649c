"""The small pages: a document, and the editor of a trigger set."""

from collections.abc import Sequence

from skillbench.core.case import Query
from skillbench.locales import Locale
from skillbench.reports.blocks import Section
from skillbench.viewer.page import as_json, fill, page, storage_key


def document(sections: Sequence[Section], locale: Locale) -> str:
    return page(sections[0].title if sections else "", fill("document", locale, sections=sections), locale)


def trigger_editor(name: str, description: str, queries: Sequence[Query], locale: Locale) -> str:
    title = locale("trigger_editor.title", skill=name)
    rows = [{"query": query.prompt, "should_trigger": query.should_trigger} for query in queries]
    data = {
        "words": {"trigger_editor": locale.sections["trigger_editor"]},
        "key": storage_key(name, rows),
        "queries": rows,
    }
    return page(
        title,
        fill("triggers", locale, title=title, description=description),
        locale,
        styles=["triggers"],
        scripts=["dom", "triggers"],
        data=[("page", as_json(data))],
    )
