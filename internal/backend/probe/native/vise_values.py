"""Describes native values in a bounded time and space, in the same form under every debugger."""

from __future__ import annotations

import itertools
import json
import re
from typing import Any

import vise_library as library
from vise_node import Node, Shape, Unreadable, sequence

SIZE = 1000  # characters of one description, roughly
DEPTH = 3
ITEMS = 64
HOPS = 3  # pointers that are followed in a row


def short_type(name: str) -> str:
    """Leaves out the paths and the arguments that are all but always the same."""
    name = re.sub(r"\b(std|core|alloc)::(\w+::)*", "", name)
    name = re.sub(r"basic_string<char(, char_traits<char>, allocator<char> ?)?>", "string", name)
    for _ in range(4):
        name = re.sub(r", ?(Global|RandomState|(allocator|less|hash|equal_to|default_delete)<([^<>]|<[^<>]*>)*> ?)(?=[,>])", "", name)
    return name.replace(" >", ">")


def bare_type(name: str) -> str:
    return "" if name.startswith("(") else name.partition("<")[0].rpartition("::")[2]


def c_string(pointer: Node, address: int, most: int, size: int) -> Shape:
    raw = b""
    while len(raw) < min(most, size) and b"\0" not in raw:
        at = address + len(raw)
        raw += pointer.memory(at, min(most - len(raw), 256 - at % 256))  # never into the next page
    start, end, _ = raw.partition(b"\0")
    quoted = json.dumps(start.decode(errors="replace"), ensure_ascii=False)
    return Shape(text=quoted if end or len(raw) >= most else quoted[:-1] + '..."', address=address)


def record_shape(name: str, fields: list[tuple[str, Node]]) -> Shape:
    if fields and all(re.fullmatch(r"__\d+", label) for label, _ in fields):
        numbered = [(label[2:], part) for label, part in fields]
        return Shape(brackets=(name + "(", ")"), parts=lambda start: iter(numbered[start:]))
    if not fields:
        return Shape(text=name or "()")
    return Shape(brackets=(name + "{", "}"), parts=lambda start: iter(fields[start:]))


def unwrap(node: Node) -> Node:
    """Passes through references, smart pointers and cells."""
    while True:
        inner = node.item(0) if node.kind == "reference" else library.held(node) if node.kind == "struct" else None
        if inner is None:
            return node
        node = inner


def shape(node: Node, size: int = SIZE, hops: int = HOPS) -> Shape:
    node = unwrap(node)
    if node.kind == "pointer":
        return pointer_shape(node, size, hops)
    if node.kind == "array":
        if node.count() and node.item(0).kind == "byte":
            return c_string(node, node.place()[0], node.count(), size)
        return sequence(node.count(), node.item)
    if node.kind == "variant":
        name, held = node.fields()[0]
        return record_shape(name, held.fields())
    if node.kind != "struct":
        return Shape(text=node.text())
    known = library.shape(node, size, key_text) or node.pretty(key_text)
    return known or record_shape(bare_type(node.real_name), node.fields())


def pointer_shape(node: Node, size: int, hops: int) -> Shape:
    address = node.integer()
    if address == 0:
        return Shape(text="null")
    try:
        node.memory(address, 1)
        target = node.item(0)
        if target.kind == "byte":
            return c_string(node, address, 1 << 40, size)
        found = shape(target, size, hops - 1) if hops else None
    except Unreadable:
        found = None
    if found is None:
        return Shape(text=hex(address))
    if found.parts is None and found.length is None:
        found.text = "&" + found.text
    return found


def key_text(node: Node) -> str:
    return describe(node, 80, 1)


def describe(node: Node, size: int = SIZE, depth: int = DEPTH) -> str:
    try:
        return word(shape(node, max(size, 40)), size, depth)
    except Exception as error:  # a debugger and its pretty printers raise what they like
        return f"<{error}>"


def word(found: Shape, size: int, depth: int) -> str:
    if found.parts is None:
        return found.text
    shown: list[str] = []
    for name, part in found.parts(0):
        if depth == 0 or size <= 0 or len(shown) == ITEMS:
            rest = (found.length or 0) - len(shown)
            shown.append(f"...+{rest} more" if rest > 0 else "...")
            break
        label = name[1:-1] + ": " if found.keyed else "" if name.startswith("[") or name.isdigit() else name + ": "
        shown.append(label + describe(part, size // 2, depth - 1))
        size -= len(shown[-1]) + 2
    # Between numbers, each space would cost a model a token.
    inside = ("," if all(part.lstrip("-").isdigit() for part in shown) else ", ").join(shown)
    return found.brackets[0] + inside + found.brackets[1]


def record(name: str, node: Node, size: int = SIZE, found: Shape | None = None) -> dict[str, Any]:
    value = {"name": name, "type": short_type(node.type_name), "length": 0}
    try:
        found = found or shape(node, size)
        return {**value, "value": word(found, size, DEPTH), "length": found.length or 0}
    except Exception as error:
        return {**value, "value": f"<{error}>"}


def detail(name: str, node: Node, found: Shape | None = None) -> dict[str, Any]:
    """Gives a value with its first parts."""
    found = found or shape(node, 4 * SIZE)
    parts = found.parts(0) if found.parts else iter(())
    first = [record(label, part) for label, part in itertools.islice(parts, ITEMS)]
    total = len(first) + sum(1 for _ in parts) if found.length is None or found.parts is None else found.length
    return {"value": record(name, node, 4 * SIZE, found), "values": first, "total": total}
