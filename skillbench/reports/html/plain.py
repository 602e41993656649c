"""The small pages: a document, and the editor of a trigger set."""

from collections.abc import Sequence

from skillbench.inputs.case import Query
from skillbench.reports.blocks import Section
from skillbench.reports.html.shell import as_json, fill, page, storage_key
from skillbench.words import Words


def document(sections: Sequence[Section], words: Words) -> str:
    return page(sections[0].title if sections else "", fill("document", words, sections=sections), words)


def trigger_editor(name: str, description: str, queries: Sequence[Query], words: Words) -> str:
    title = words("trigger_editor.title", skill=name)
    rows = [{"query": query.prompt, "should_trigger": query.should_trigger} for query in queries]
    data = {
        "words": {"trigger_editor": words.sections["trigger_editor"]},
        "key": storage_key(name, rows),
        "queries": rows,
    }
    return page(
        title,
        fill("triggers", words, title=title, description=description),
        words,
        styles=["triggers"],
        scripts=["dom", "triggers"],
        data=[("page", as_json(data))],
    )
