"""Knows the layout of the commonest types of the C++ and Rust libraries.

Pretty printers are an optional part of a toolchain, and those of gdb can only count up from the
first item. They serve for the types that are not here.
"""

from __future__ import annotations

import itertools
import json
import re
from typing import Callable, Iterator

from vise_node import Node, Shape, Unreadable, sequence

Key = Callable[[Node], str]


def string(owner: Node, address: int, length: int, size: int) -> Shape:
    if not 0 <= length < 1 << 40:
        raise Unreadable("it is not initialised")
    start = owner.memory(address, min(length, size)) if length else b""
    rest = f"...+{length - len(start)} more" if length > len(start) else ""
    quoted = json.dumps(start.decode(errors="replace"), ensure_ascii=False)
    return Shape(text=quoted[:-1] + rest + '"', length=length, address=address)


def innermost(node: Node) -> Node:
    """Unwraps the structs that Rust puts around a pointer or a number."""
    while node.kind == "struct":
        node = node.fields()[0][1]
    return node


def rust_buffer(node: Node) -> tuple[int, int]:
    """Gives the address and the capacity of a Vec or a VecDeque."""
    buffer = dict(node.field("buf").fields())
    if "inner" in buffer:
        buffer = dict(buffer["inner"].fields())
    return innermost(buffer["ptr"]).integer(), innermost(buffer["cap"]).integer()


def rust_vec(node: Node, _size: int, _key: Key) -> Shape:
    return sequence(node.field("len").integer(), node.argument_at(0, rust_buffer(node)[0]).item)


def rust_deque(node: Node, _size: int, _key: Key) -> Shape:
    address, capacity = rust_buffer(node)
    first, head = node.argument_at(0, address), node.field("head").integer()
    return sequence(node.field("len").integer(), lambda i: first.item((head + i) % capacity))


def rust_string(node: Node, size: int, _key: Key) -> Shape:
    return string(node, rust_buffer(node.field("vec"))[0], node.field("vec", "len").integer(), size)


def rust_str(node: Node, size: int, _key: Key) -> Shape:
    return string(node, node.field("data_ptr").integer(), node.field("length").integer(), size)


def rust_slice(node: Node, _size: int, _key: Key) -> Shape:
    return sequence(node.field("length").integer(), node.field("data_ptr").item)


def rust_table(table: Node, start: int) -> Iterator[list[tuple[str, Node]]]:
    """Walks a hashbrown table. Its buckets lie backwards below the control bytes, whose top bit marks a free one."""
    control, buckets = innermost(table.field("table", "ctrl")).integer(), table.field("table", "bucket_mask").integer() + 1
    below, page = table.argument_at(0, control), 4096
    marks = (mark for at in range(0, buckets, page) for mark in table.memory(control + at, min(page, buckets - at)))
    used = (i for i, mark in enumerate(marks) if mark < 0x80)
    return (below.item(-i - 1).fields() for i in itertools.islice(used, start, None))


def rust_map(node: Node, _size: int, key: Key) -> Shape:
    table = node.field("base", "table")
    return Shape(
        brackets=("{", "}"), length=table.field("table", "items").integer(), keyed=True,
        parts=lambda start: ((f"[{key(pair[0][1])}]", pair[1][1]) for pair in rust_table(table, start)),
    )


def rust_set(node: Node, _size: int, _key: Key) -> Shape:
    table = node.field("base", "map", "table")
    return Shape(
        brackets=("{", "}"), length=table.field("table", "items").integer(),
        parts=lambda start: ((f"[{i}]", pair[0][1]) for i, pair in enumerate(rust_table(table, start), start)),
    )


def cpp_vector(node: Node, _size: int, _key: Key) -> Shape | None:
    first, end = node.field("_M_impl", "_M_start"), node.field("_M_impl", "_M_finish")
    if first.kind != "pointer":  # a vector of bits
        return None
    span = end.integer() - first.integer()
    return sequence(span and span // first.item(0).place()[1], first.item)


def cpp_array(node: Node, _size: int, _key: Key) -> Shape:
    items = node.field("_M_elems")
    return sequence(items.count(), items.item)


def cpp_string(node: Node, size: int, _key: Key) -> Shape:
    return string(node, node.field("_M_dataplus", "_M_p").integer(), node.field("_M_string_length").integer(), size)


def cpp_string_view(node: Node, size: int, _key: Key) -> Shape:
    return string(node, node.field("_M_str").integer(), node.field("_M_len").integer(), size)


SHAPES: list[tuple[str, Callable[[Node, int, Key], Shape | None]]] = [
    (r"alloc::vec::Vec<", rust_vec),
    (r"alloc::collections::vec_deque::VecDeque<", rust_deque),
    (r"alloc::string::String$", rust_string),
    (r"&(mut )?str$|alloc::boxed::Box<str,", rust_str),
    (r"&(mut )?\[|alloc::boxed::Box<\[", rust_slice),
    (r"std::collections::hash::map::HashMap<", rust_map),
    (r"std::collections::hash::set::HashSet<", rust_set),
    (r"std::vector<.*>$", cpp_vector),
    (r"std::array<.*>$", cpp_array),
    (r"std::(__cxx11::)?basic_string<char[,>][^:]*(::.*>)?$", cpp_string),
    (r"std::basic_string_view<char[,>]", cpp_string_view),
]


def shape(node: Node, size: int, key: Key) -> Shape | None:
    for pattern, read in SHAPES:
        if re.match(pattern, node.real_name):
            try:
                return read(node, size, key)
            except (Unreadable, KeyError, IndexError):
                return None  # another version of the library
    return None


def first_pointer(node: Node) -> Node | None:
    if node.kind == "pointer":
        return node
    parts = node.fields() if node.kind == "struct" else []
    return next(filter(None, (first_pointer(part) for _, part in parts)), None)


def held(node: Node) -> Node | None:
    """Gives what a smart pointer or a cell stands for: a plain pointer, or the value itself."""
    name = node.real_name
    if re.match(r"std::(\w+::)?(unique|shared|weak)_ptr<.*>$", name):
        return first_pointer(node)
    if re.match(r"alloc::(rc::Rc|sync::Arc)<", name):
        counted = innermost(node.field("ptr"))
        return counted.item(0).fields()[-1][1] if counted.kind == "pointer" and "dyn " not in name else None
    if re.match(r"core::cell::(Unsafe|Ref)?Cell<", name):
        return node.field("value")
    return None
