"""Assemble a page from templates, styles, scripts and data, with a policy that lets nothing else run."""

import base64
import hashlib
import json
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from skillbench.locales import Locale
from skillbench.reports import blocks

FOLDER = Path(__file__).parent
_ENCODER = json.JSONEncoder(separators=(",", ":"), default=lambda deferred: deferred())


def render_template(template: str, locale: Locale, /, **values: object) -> Markup:
    """Render a file of templates/, escaping every value."""
    return Markup(_templates(locale).get_template(f"{template}.html").render(values))


def page_pieces(
    title: str,
    body: Markup,
    locale: Locale,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: Sequence[tuple[str, str]] = (),
    served: bool = False,
) -> list[str]:
    """Return the pieces of a whole HTML page, which can be written out without a second copy of the data.

    The scripts are joined into one module, in order. `data` holds named texts from `as_json` or `compress`.
    Only a page that is `served` may make requests, and only to its own server.
    """
    style = _joined("styles", "css", "base", *styles)
    script = _joined("scripts", "js", *scripts)
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    )
    if served:
        policy += "; connect-src 'self'"
    head = render_template("shell", locale, title=title, body=body, policy=policy, style=style, script=script)
    # Keep the page ASCII: one emoji would make Python store all of it at four bytes a character.
    parts = [head.encode("ascii", "xmlcharrefreplace").decode()]
    for name, text in data:
        parts += [f'<script type="text/plain" data-name="{name}">', text, "</script>\n"]
    return [*parts, "</body>\n</html>\n"]


def as_json(content: object) -> str:
    """Return JSON with every `<` escaped, so that no text in it can close its script element."""
    return _ENCODER.encode(content).replace("<", "\\u003c")


def compress(content: object) -> str:
    """Return compressed JSON in base64, for `decompress` in scripts/route.js. It streams, to save memory."""
    compressor = zlib.compressobj()
    pieces = (compressor.compress(piece.encode()) for piece in _ENCODER.iterencode(content))
    return base64.b64encode(b"".join(filter(None, pieces)) + compressor.flush()).decode()


def storage_key(*identity: object) -> str:
    """Return a key for a page's drafts in the browser's storage, which all local files may share."""
    return hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]


@cache
def _templates(locale: Locale) -> Environment:
    templates = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["locale"] = locale
    templates.tests["a"] = lambda block, kind: isinstance(block, getattr(blocks, kind))
    return templates


@cache
def _joined(folder: str, suffix: str, *names: str) -> Markup:
    return Markup("\n".join((FOLDER / folder / f"{name}.{suffix}").read_text("ascii") for name in names))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
