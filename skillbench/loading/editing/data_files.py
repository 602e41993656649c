"""Edits a user's JSON or YAML in place, so that every other byte stays as it was."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import webencodings
import yaml

Address = tuple[str | int, ...]


def edited(data: bytes, edit: Callable[[str], str]) -> bytes:
    """A file's new content, in its own encoding. The text keeps its BOM and its line ends."""
    encoding = webencodings.decode(data, "utf-8")[1].codec_info.name
    return edit(data.decode(encoding)).encode(encoding)


def address_of(place: str) -> Address:
    """`evals[2].assertions[0]`, step by step."""
    return tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([^.\[]+)", place))


def change_items(text: str, suffix: str, changes: Mapping[Address, tuple[str, str] | None]) -> str:
    """Remove items of lists (None), or replace an old string in them by a new one.

    Raises `LookupError` where the text is not laid out as the address says.
    """
    for address, change in sorted(changes.items(), key=lambda item: item[0][-1], reverse=True):
        items, index = _find(text, suffix, address[:-1]), int(address[-1])
        if change is None:
            start, end = _extent_with_separator(text, items, index)
            text = text[:start] + text[end:]
        else:
            item = items.value[index]
            values = [item] if isinstance(item, yaml.ScalarNode) else [value for _, value in item.value]
            matching = [node for node in values if _unescaped(node) == change[0]]
            text = replace_scalar(text, matching[0], change[1])
    return text


def add_key(text: str, suffix: str, address: Address, key: str, value: object) -> str:
    """Give a mapping a key, or a new value for one that it has."""
    mapping, written = _find(text, suffix, address), json.dumps(value, ensure_ascii=False)
    for name, node in mapping.value:
        if name.value == key:
            return f"{text[: name.end_mark.index]}: {written}{text[_end(text, node) :]}"
    first, end = mapping.value[0][0].start_mark, _end(text, mapping.value[-1][1])
    newline = ("\r\n" if "\r\n" in text else "\n") + re.sub(
        r"\S", " ", text[first.index - first.column : first.index]
    )
    if not getattr(mapping, "flow_style", False):
        end += len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])  # After any comment on that line.
        return f"{text[:end]}{newline}{key}: {written}{text[end:]}"
    gap = " " if first.line == mapping.start_mark.line else newline
    return f'{text[:end]},{gap}"{key}": {written}{text[end:]}'


def replace_scalar(text: str, node: yaml.Node, value: str) -> str:
    """A JSON string is a YAML string too."""
    return text[: node.start_mark.index] + json.dumps(value, ensure_ascii=False) + text[_end(text, node) :]


def _unescaped(node: yaml.Node) -> str:
    """JSON spells an emoji as two escapes, which YAML leaves as two halves."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _find(text: str, suffix: str, address: Address) -> yaml.Node:
    # JSON is read as YAML, whose parser tells where each value lies. Blanking keeps the offsets.
    if suffix == ".jsonl":
        line = list(re.finditer(r"[^\s\ufeff].*", text))[int(address[0])]
        text, address = " " * line.start() + line[0], address[1:]
    if suffix not in (".yaml", ".yml"):
        text = re.sub("[\t\x7f-\x9f\u2028\u2029]", " ", text)
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for step in address:
        node = node.value[step] if isinstance(step, int) else {k.value: v for k, v in node.value}[step]
    return cast("yaml.Node", node)


def _end(text: str, node: yaml.Node) -> int:
    """Just after its last character. A block's own mark runs on over blank lines and comments."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, yaml.MappingNode) else last)
    return len(text[: node.end_mark.index].rstrip())


def _extent_with_separator(text: str, items: yaml.Node, index: int) -> tuple[int, int]:
    item = items.value[index]
    start, end = item.start_mark.index, _end(text, item)
    if not getattr(items, "flow_style", False):
        dash = text.rindex("-", 0, start)
        return text.rfind("\n", 0, dash) + 1, (text + "\n").index("\n", end) + 1
    if index + 1 < len(items.value):
        return start, items.value[index + 1].start_mark.index
    return (_end(text, items.value[index - 1]) if index else start), end
