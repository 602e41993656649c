"""Output that may hold paths. Python keeps the bytes of a path that the locale cannot read as surrogates."""

import json
import os
import re
from typing import Any

UNDECODED = re.compile("[\udc80-\udcff]+")


def legible(text: str) -> str:
    return UNDECODED.sub(lambda run: os.fsencode(run[0]).decode(errors="replace"), text)


def as_json(content: object, **options: Any) -> bytes:
    from pydantic_core import PydanticSerializationError, to_json, to_jsonable_python

    try:
        return to_json(content, indent=2, **options)
    except PydanticSerializationError:
        text = json.dumps(to_jsonable_python(content), ensure_ascii=False)
        return to_json(json.loads(legible(text)), indent=2, **options)
