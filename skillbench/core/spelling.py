"""Writes a record as text for a stored hash, so that renaming a class does not change the hash.

It is apart from keys.py because the checks use it, and they may not import cases or arms.
"""


class Spelling:
    """A record whose `repr` is `Name(field=value, ...)`, also inside a list or a tuple."""

    def __init__(self, name: str, /, **fields: object) -> None:
        self._text = f"{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"

    def __repr__(self) -> str:
        return self._text
