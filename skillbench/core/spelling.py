"""Spells a record for a stored hash, whatever its class is called."""


class Spelling:
    """A record that is spelt as `Name(field=value, ...)`, also inside a list or a tuple."""

    def __init__(self, name: str, /, **fields: object) -> None:
        self._text = f"{name}({', '.join(f'{key}={value!r}' for key, value in fields.items())})"

    def __repr__(self) -> str:
        return self._text
