"""Evaluates names, fields, indexes and slices by looking them up, so that no operator of the program runs."""

from __future__ import annotations

import itertools
import linecache
import re

import vise_library as library
import vise_values as values
from vise_node import Frame, Local, Node, Shape, Unreadable

NAME = r"[^\W\d]\w*(?:::\w+)*"
PATH = re.compile(rf"(\**)({NAME})((?:(?:\.|->)\w+|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*)")
STEP = re.compile(r'(?:\.|->)(\w+)|\[("(?:[^"\\]|\\.)*"|(?:[^\[\]]|\[[^\[\]]*\])*)\]')


def is_shown(local: Local, frame: Frame) -> bool:
    """Is false of the compiler's own variables, and of those that hold only what the stack held before."""
    if local.name.startswith("__") or not local.name:
        return False
    if frame.is_rust:  # where a scope opens only after its let
        return local.name != "iter" or not re.search(r"\bfor\b", linecache.getline(local.file, local.line))
    return local.line < frame.line or local.line == frame.line and local.in_statement


def variables(frame: Frame) -> dict[str, Node]:
    if frame.shown is None:
        frame.shown = {local.name: local.node for local in frame.variables() if is_shown(local, frame)}
    return frame.shown


def is_unborn(frame: Frame, expression: str) -> bool:
    """Reports whether a path starts at a local that is not declared yet, of which the debugger would read garbage."""
    path = PATH.fullmatch(expression.strip())
    return path is not None and path[2] not in variables(frame) and any(local.name == path[2] for local in frame.variables())


def pointee(node: Node) -> Node:
    node = values.unwrap(node)
    if node.kind != "pointer":
        return node
    if node.integer() == 0:
        raise Unreadable("the pointer is null")
    return node.item(0)


def field(node: Node, name: str) -> Node:
    for _ in range(values.HOPS):
        node = pointee(node)
    if node.kind == "variant":
        node = node.fields()[0][1]
    if node.kind != "struct":
        raise Unreadable(f"{values.short_type(node.type_name)} has no fields")
    return node.field("__" + name if name.isdigit() else name)


def variable(frame: Frame, name: str) -> Node:
    scope = variables(frame)
    if name in scope:
        return scope[name]
    try:
        return field(scope["this"], name)
    except (KeyError, Unreadable):
        found = frame.lookup(name)
    if found is None:
        raise Unreadable(f"{name} is not in scope")
    return found


def number(frame: Frame, source: str) -> int:
    return int(source) if re.fullmatch(r"\s*-?\d+\s*", source) else values.unwrap(find(frame, source)[0]).integer()


def item(frame: Frame, node: Node, found: Shape, source: str) -> Node:
    if found.keyed and found.parts:
        key = source if re.match(r"""["'\d-]""", source) else values.key_text(find(frame, source)[0])
        match = next((part for name, part in found.parts(0) if name == f"[{key}]"), None)
        if match is None:
            raise Unreadable(f"there is no key {key}")
        return match
    index = number(frame, source)
    if found.length is None or found.parts is None:
        plain = values.unwrap(node)
        if plain.kind not in ("pointer", "array"):
            raise Unreadable(f"{values.short_type(node.type_name)} has no items that can be read without running the program's code")
        return plain.item(index)
    if not 0 <= index < found.length:
        raise Unreadable(f"index {index} is out of range: the length is {found.length}")
    return next(found.parts(index))[1]


def sliced(frame: Frame, node: Node, found: Shape, bounds: list[str]) -> Shape:
    parts, length = found.parts, found.length
    if length is None:
        raise Unreadable(f"{values.short_type(node.type_name)} has no length")
    start = min(max(number(frame, bounds[0].strip() or "0"), 0), length)
    count = max(min(number(frame, bounds[1].strip() or str(length)), length) - start, 0)
    if parts is None:
        return library.string(node, (found.address or 0) + start, count, 4 * values.SIZE)
    return Shape(
        brackets=found.brackets, length=count, keyed=found.keyed,
        parts=lambda at: itertools.islice(parts(start + at), count - at),
    )


def find(frame: Frame, expression: str) -> tuple[Node, Shape | None]:
    """Gives the value, and for a slice, the shape that it is cut to."""
    path = PATH.fullmatch(expression.strip())
    if path is None:
        raise Unreadable("that is more than names, fields and indexes. Use debug_eval")
    node, cut = variable(frame, path[2]), None
    for name, index in STEP.findall(path[3]):
        bounds = [] if index.startswith('"') else re.split(r"(?<!:):(?!:)|\.\.", index)
        if name:
            node, cut = field(node, name), None
        elif len(bounds) == 2:
            cut = sliced(frame, node, cut or values.shape(node), bounds)
        else:
            node, cut = item(frame, node, cut or values.shape(node), index.strip()), None
    for _ in path[1]:
        node = pointee(node)
    return node, cut
