"""What the rest of the probe needs from a native debugger. vise_gdb and vise_lldb each provide it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Callable, Iterable, Iterator


class Unreadable(Exception):
    """A value, a name or an address cannot be read."""


@dataclass
class Shape:
    """How a value is shown: as text, or by its parts between brackets."""

    text: str = ""
    brackets: tuple[str, str] = ("", "")
    length: int | None = None  # of a collection or a string
    parts: Callable[[int], Iterator[tuple[str, Node]]] | None = None  # from an index on
    keyed: bool = False  # its parts are named by keys, in brackets
    address: int | None = None  # of a string's bytes


def sequence(length: int, item: Callable[[int], Node]) -> Shape:
    return Shape(brackets=("[", "]"), length=length, parts=lambda start: ((f"[{i}]", item(i)) for i in range(start, length)))


class Node(ABC):
    """A value in the program. No method runs the program's code."""

    kind: str  # scalar, byte, pointer, reference, array, struct or variant
    type_name: str  # as it was declared
    real_name: str  # without typedefs and qualifiers

    @abstractmethod
    def text(self) -> str:
        """Words a scalar."""

    @abstractmethod
    def integer(self) -> int: ...

    @abstractmethod
    def place(self) -> tuple[int, int]:
        """Gives its address and its size."""

    @abstractmethod
    def again(self) -> Node:
        """Gives what lies in its place now."""

    @abstractmethod
    def fields(self) -> list[tuple[str, Node]]:
        """Gives the fields of a struct, with those of its bases; or the one that a variant holds."""

    @abstractmethod
    def item(self, index: int) -> Node:
        """Gives an item of an array, or what a pointer or a reference points to."""

    @abstractmethod
    def count(self) -> int:
        """Gives the length of an array."""

    @abstractmethod
    def argument_at(self, index: int, address: int) -> Node:
        """Gives a pointer, with this address, to one of the type's template arguments."""

    @abstractmethod
    def memory(self, address: int, size: int) -> bytes:
        """Reads the memory of the program that it lives in."""

    @abstractmethod
    def pretty(self, key: Callable[[Node], str]) -> Shape | None:
        """Gives what the debugger's pretty printers make of it, if anything."""

    def field(self, *path: str) -> Node:
        node = self
        for name in path:
            found = next((part for label, part in node.fields() if label == name), None)
            if found is None:
                raise Unreadable(f"{node.type_name} has no field {name}")
            node = found
        return node


@dataclass
class Local:
    name: str
    node: Node
    file: str
    line: int  # where it is declared; 0 for an argument
    in_statement: bool  # its scope opens on that line and has been entered, as in a for loop


class Frame(ABC):
    """A frame of the paused program."""

    line: int
    is_rust: bool
    shown: dict[str, Node] | None = None  # its variables, once they have been read

    @abstractmethod
    def variables(self) -> Iterable[Local]:
        """Gives the arguments and the locals, outer ones first."""

    @abstractmethod
    def lookup(self, name: str) -> Node | None:
        """Finds a global."""

    @abstractmethod
    def run(self, expression: str) -> Node | None:
        """Has the debugger evaluate, with calls and assignments. A void result is None."""

    @abstractmethod
    def argument(self, index: int) -> Node:
        """Gives the register that holds an argument, at the start of a function."""

    @abstractmethod
    def position(self) -> tuple[int, str, int]:
        """Gives its thread, its function and its address."""

    @abstractmethod
    def caller_stack(self) -> int:
        """Gives the top of the stack at the time of this frame's call."""

    @abstractmethod
    def symbol_at(self, address: int) -> str:
        """Gives the demangled name of the symbol that holds an address."""
