"""Make text and JSON that can be written as UTF-8, whatever file names they hold.

Python keeps the bytes of a name that the locale cannot decode as surrogates, which UTF-8 cannot encode.
"""

import json
import os
import re
from typing import Any

UNDECODED_BYTES = re.compile("[\udc80-\udcff]+")
SURROGATE = re.compile("[\ud800-\udfff]")


def legible(text: str) -> str:
    """Decode the undecoded bytes in a text as UTF-8, and replace whatever still cannot be encoded."""
    if text.isascii():
        return text
    decoded = UNDECODED_BYTES.sub(lambda run: os.fsencode(run[0]).decode(errors="replace"), text)
    return SURROGATE.sub("\N{REPLACEMENT CHARACTER}", decoded)


def as_json(content: object, **options: Any) -> bytes:
    """Return the content as indented JSON. The options are those of pydantic's `to_json`."""
    from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

    try:
        return to_json(content, indent=2, **options)
    except PydanticSerializationError:  # It holds surrogates.
        text = json.dumps(to_jsonable_python(content), ensure_ascii=False)
        return to_json(json.loads(legible(text)), indent=2, **options)


def on_disk(text: str) -> str:
    """Spell a name or a command so that the system gets its UTF-8 bytes, whatever the locale."""
    return os.fsdecode(text.encode())
