"""Every word that is sent to a model, one Markdown template each."""

import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

FOLDER = Path(__file__).parent


def render(name: str, /, **values: object) -> str:
    """Fill in the template `name`.md. A value that it uses and is not given is an error."""
    return _template(name).render(values).strip()


def fenced(text: str, tag: str) -> str:
    """Put text between tags that carry its hash, so that the text cannot close them itself."""
    tag = f"{tag}-{_hash(text)[:16]}"
    return f"<{tag}>\n{text}\n</{tag}>"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _template(name: str) -> Template:
    template = _environment().get_template(f"{name}.md")
    # Jinja copies the globals for each rendering, and its own chain of mappings is slow to copy.
    template.globals = dict(template.globals)
    return template


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["fenced"] = fenced
    return environment
