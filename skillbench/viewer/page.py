"""What all pages share: the templates, and a frame in which only our own script and styles can run."""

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


def fill(template: str, locale: Locale, /, **values: object) -> Markup:
    return Markup(_templates(locale).get_template(f"{template}.html").render(values))


def page(
    title: str,
    body: Markup,
    locale: Locale,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: Sequence[tuple[str, str]] = (),
    served: bool = False,
) -> str:
    """The scripts are joined into one module, in order. `data` names texts from `as_json` or `packed`."""
    style, script = _joined("styles", "css", "base", *styles), _joined("scripts", "js", *scripts)
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
        f"style-src {_hash(style)}; script-src {_hash(script)}"
    ) + "; connect-src 'self'" * served
    head = fill("shell", locale, title=title, body=body, policy=policy, style=style, script=script)
    # One wide character would make Python hold the whole page at up to four bytes a character.
    parts = [head.encode("ascii", "xmlcharrefreplace").decode()]
    for name, text in data:
        parts += [f'<script type="text/plain" data-name="{name}">', text, "</script>\n"]
    return "".join([*parts, "</body>\n</html>\n"])


def as_json(content: object) -> str:
    """With no `<` in it, nothing can end its element early."""
    return _ENCODER.encode(content).replace("<", "\\u003c")


def packed(content: object) -> str:
    """For `unpacked` in scripts/route.js. Piece by piece, so that the JSON is never held whole."""
    packer = zlib.compressobj(level=1)
    pieces = (packer.compress(piece.encode()) for piece in _ENCODER.iterencode(content))
    return base64.b64encode(b"".join(filter(None, pieces)) + packer.flush()).decode()


def storage_key(*identity: object) -> str:
    """Names what a page keeps in the browser, where all local files may share one store."""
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
