"""Edits a user's JSON or YAML in place, so that every other byte stays as it was."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

import webencodings
import yaml

Address = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


def edited(data: bytes, edit: Callable[[str], str]) -> bytes:
    """Apply an edit to a file's text, and keep its encoding, its BOM and its line ends."""
    encoding = webencodings.decode(data, "utf-8")[1].codec_info.name
    return edit(data.decode(encoding)).encode(encoding)


def address_of(place: str) -> Address:
    """Split a place such as `evals[2].assertions[0]` into its keys and indexes."""
    return tuple(int(index) if index else key for index, key in re.findall(r"\[(\d+)\]|([^.\[]+)", place))


def change_items(text: str, suffix: str, changes: Mapping[Address, tuple[str, str] | None]) -> str:
    """Change items of lists. A change is an old and a new string, or None to remove the item.

    Raises `LookupError` where the text is not laid out as the address says.
    """
    for address, change in sorted(changes.items(), key=lambda item: item[0][-1], reverse=True):
        items = _find(text, suffix, address[:-1])
        index = int(address[-1])
        if change is None:
            start, end = _span_with_separator(text, items, index)
            text = text[:start] + text[end:]
        else:
            item = items.value[index]
            values = [item] if isinstance(item, yaml.ScalarNode) else [value for _, value in item.value]
            matching = [node for node in values if _unescaped(node) == change[0]]
            text = replace_scalar(text, matching[0], change[1])
    return text


def add_key(text: str, suffix: str, address: Address, key: str, value: object) -> str:
    """Give a mapping a key, or fill in one that is empty. Raises `LookupError` if it holds anything."""
    mapping = _find(text, suffix, address)
    written = json.dumps(value, ensure_ascii=False)
    for name, node in mapping.value:
        if name.value == key:
            if node.value and not node.tag.endswith(":null"):
                raise LookupError(key)
            return f"{text[: name.end_mark.index]}: {written}{text[_end(text, node) :]}"
    first = mapping.value[0][0].start_mark
    end = _end(text, mapping.value[-1][1])
    indent = re.sub(r"\S", " ", text[first.index - first.column : first.index])
    newline = ("\r\n" if "\r\n" in text else "\n") + indent
    if not getattr(mapping, "flow_style", False):
        end += len(re.split(r"\r?\n", text[end:], maxsplit=1)[0])  # After any comment on that line.
        return f"{text[:end]}{newline}{key}: {written}{text[end:]}"
    gap = " " if first.line == mapping.start_mark.line else newline
    return f'{text[:end]},{gap}"{key}": {written}{text[end:]}'


def replace_scalar(text: str, node: yaml.Node, value: str) -> str:
    """Replace a value with a JSON string, which is valid in YAML too."""
    return text[: node.start_mark.index] + json.dumps(value, ensure_ascii=False) + text[_end(text, node) :]


def _unescaped(node: yaml.Node) -> str:
    """Return a node's text. JSON writes an emoji as two escapes, which the YAML parser does not join."""
    return str(node.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip()


def _find(text: str, suffix: str, address: Address) -> yaml.Node:
    """Return the node at an address. JSON is parsed as YAML, whose parser tells where each value lies."""
    # What that parser must not see is replaced by spaces, which keeps the offsets right.
    if suffix == ".jsonl":
        line = list(re.finditer(r"[^\s\ufeff].*", text))[int(address[0])]
        text = " " * line.start() + line[0]
        address = address[1:]
    if suffix not in (".yaml", ".yml"):
        text = re.sub("[\t\x7f-\x9f\u2028\u2029]", " ", text)
    node: Any = yaml.compose(text, yaml.SafeLoader)
    for step in address:
        if not isinstance(node, yaml.SequenceNode if isinstance(step, int) else yaml.MappingNode):
            raise LookupError(step)
        node = node.value[step] if isinstance(step, int) else {k.value: v for k, v in node.value}[step]
    return cast("yaml.Node", node)


def _end(text: str, node: yaml.Node) -> int:
    """Return the offset just after a node, without the blank lines and comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        last = node.value[-1]
        return _end(text, last[1] if isinstance(node, yaml.MappingNode) else last)
    return len(text[: node.end_mark.index].rstrip())


def _span_with_separator(text: str, items: yaml.Node, index: int) -> tuple[int, int]:
    """Return the span to delete in order to remove an item from a list."""
    item = items.value[index]
    start = item.start_mark.index
    end = _end(text, item)
    if not getattr(items, "flow_style", False):
        dash = text.rindex("-", 0, start)
        return text.rfind("\n", 0, dash) + 1, (text + "\n").index("\n", end) + 1
    if index + 1 < len(items.value):
        return start, items.value[index + 1].start_mark.index
    return (_end(text, items.value[index - 1]) if index else start), end
