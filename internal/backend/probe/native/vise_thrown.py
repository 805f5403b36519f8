"""Reads the exception that __cxa_throw has been given, by the Itanium C++ ABI."""

from __future__ import annotations

import struct
from typing import Any

import vise_values as values
from vise_node import Frame, Node

WORD = 8


def word_at(program: Node, address: int) -> int:
    return int.from_bytes(program.memory(address, WORD), "little")


def demangle(name: str) -> str:
    """Reads the name of a plain class, for a type_info that has no symbol."""
    parts, rest = [], name.lstrip("*N")
    while rest[:1].isdigit():
        digits = len(rest) - len(rest.lstrip("0123456789"))
        end = digits + int(rest[:digits])
        parts.append(rest[digits:end])
        rest = rest[end:]
    return "::".join(parts) or name


def classes(frame: Frame, program: Node, info: int) -> list[tuple[str, int]]:
    """Gives the class of a type_info and all its bases, each with its offset in the object."""
    name = frame.symbol_at(info).partition("typeinfo for ")[2].partition("@")[0]
    name = name or demangle(values.c_string(program, word_at(program, info + WORD), 256, 256).text.strip('"'))
    layout, bases = frame.symbol_at(word_at(program, info)), []
    if "__si_class_type_info" in layout:
        bases = [(word_at(program, info + 2 * WORD), 0)]
    elif "__vmi_class_type_info" in layout:
        _, count = struct.unpack("<II", program.memory(info + 2 * WORD, 8))
        listed = struct.iter_unpack("<Qq", program.memory(info + 3 * WORD, 2 * WORD * min(count, 64)))
        bases = [(base, flags >> 8) for base, flags in listed]
    return [(name, 0)] + [(name, offset + inner) for base, offset in bases for name, inner in classes(frame, program, base)]


def thrown(frame: Frame) -> dict[str, Any]:
    program = frame.argument(0)
    found, message = classes(frame, program, frame.argument(1).integer()), ""
    for name, offset in found:
        # In both libstdc++ and libc++, what() of these gives the pointer that follows the vtable's.
        if name in ("std::runtime_error", "std::logic_error") and offset >= 0:
            message = values.c_string(program, word_at(program, program.integer() + offset + WORD), 600, 600).text[1:-1]
    return {"kinds": [name for name, _ in found], "message": message}
