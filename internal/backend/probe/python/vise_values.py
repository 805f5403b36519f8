"""Describes values in a bounded time and space, without running any of the program's code."""

from __future__ import annotations

import collections
import enum
import itertools
import os
import sys
import types
from typing import Any, Iterable, Iterator, Mapping

SIZE = 1000  # characters of one description, roughly
DEPTH = 3
ITEMS = 64

SEQUENCES = (list, tuple, collections.deque, set, frozenset, type({}.keys()), type({}.values()), type({}.items()))
TEXTS = (str, bytes, bytearray)
BRACKETS = {list: "[]", tuple: "()", set: "{}", dict: "{}"}
# Modules whose classes have a __repr__ that is short and calls nothing else.
PLAIN = {"datetime", "decimal", "fractions", "ipaddress", "pathlib", "pathlib._local", "re", "uuid"}
DEFINITIONS = (types.ModuleType, types.FunctionType, types.BuiltinFunctionType, type)


def base_of(value: object, bases: Iterable[type]) -> Any:
    """Finds a built-in base, whose methods no subclass can override. isinstance may run code."""
    return next((base for base in bases if issubclass(type(value), base)), None)


def length(value: object) -> int:
    base = base_of(value, (*SEQUENCES, *TEXTS, dict))
    return base.__len__(value) if base else 0


def fields(value: object) -> Iterator[tuple[str, object]]:
    for cls in type(value).__mro__:
        for name, member in list(vars(cls).items()):
            try:
                if name == "__dict__" and base_of(member, (types.GetSetDescriptorType, types.MemberDescriptorType)):
                    yield from ((str(key), item) for key, item in list(member.__get__(value).items()))
                elif type(member) is types.MemberDescriptorType and "__slots__" in vars(cls):
                    yield name, member.__get__(value)
            except AttributeError:
                continue  # a slot with no value yet


def parts(value: Any) -> Iterator[tuple[str, object]]:
    """Gives what a value holds: items by their index or key in brackets, and fields by name."""
    if base_of(value, (dict,)):
        # An OrderedDict keeps an order of its own.
        items = base_of(value, (collections.OrderedDict, dict)).items(value)
        return ((f"[{describe(key, 80, 1)}]", item) for key, item in items)
    base = base_of(value, SEQUENCES)
    names = next((vars(cls)["_fields"] for cls in type(value).__mro__ if "_fields" in vars(cls)), None)
    if base is tuple and type(names) is tuple:
        return zip(names, base.__iter__(value))
    if base:
        return ((f"[{index}]", item) for index, item in enumerate(base.__iter__(value)))
    return iter(()) if base_of(value, TEXTS) else fields(value)


def is_plain(module: str) -> bool:
    """A project may have a module of its own under one of those names."""
    if module not in PLAIN:
        return False
    file = vars(sys.modules[module]).get("__file__") if module in sys.modules else None
    return file is None or file.startswith(os.path.dirname(os.__file__) + os.sep)


def atom(value: Any, size: int) -> str | None:
    """Describes a value that is shown without its parts."""
    kind = type(value)
    if value is None or kind is bool or kind is range:
        return repr(value)
    if base_of(value, (enum.Enum,)):
        return f"{kind.__name__}.{dict(fields(value)).get('_name_')}"
    base = base_of(value, (int, float, complex))
    if base is int and int.bit_length(value) > 3 * SIZE:
        return f"<int of {int.bit_length(value)} bits>"
    if base:
        return base.__repr__(value)
    base = base_of(value, TEXTS)
    if base:
        rest = base.__len__(value) - size
        return repr(base.__getitem__(value, slice(size))) + (f"...+{rest} more" if rest > 0 else "")
    if base_of(value, (type,)):
        return type.__repr__(value)
    if kind is types.ModuleType:
        return f"<module {vars(value).get('__name__')}>"
    if kind in (types.FunctionType, types.BuiltinFunctionType, types.GeneratorType, types.CoroutineType):
        return f"<{kind.__name__} {value.__qualname__}>"
    if kind.__module__ == "_asyncio":
        return f"<{kind.__name__} {value._state.lower()}>"
    if kind is types.MethodType:
        return describe(value.__func__)
    if is_plain(kind.__module__) and kind.__repr__ is not object.__repr__ or kind.__module__ == "numpy" and not value.dtype.hasobject:
        return " ".join(repr(value).split())
    return None


def describe(value: object, size: int = SIZE, depth: int = DEPTH) -> str:
    try:
        return atom(value, max(size, 40)) or composite(value, size, depth)
    except Exception:  # half built, or changed meanwhile by another thread
        return f"<{type(value).__name__}>"


def composite(value: object, size: int, depth: int) -> str:
    kind, keyed = type(value), base_of(value, (dict,))
    held: Iterator[tuple[str, object]] = parts(value)
    if base_of(value, (BaseException,)):
        held = parts(vars(BaseException)["args"].__get__(value))
    shown: list[str] = []
    for name, part in held:
        if depth == 0 or size <= 0 or len(shown) == ITEMS:
            rest = length(value) - len(shown)
            shown.append(f"...+{rest} more" if rest > 0 else "...")
            break
        label = name[1:-1] + ": " if keyed else "" if name.startswith("[") else name + "="
        shown.append(label + describe(part, size // 2, depth - 1))
        size -= len(shown[-1]) + 2
    # Between numbers, each space would cost a model a token.
    inside = ("," if all(part.isdigit() for part in shown) else ", ").join(shown)
    if kind in BRACKETS and (shown or kind is not set):
        return BRACKETS[kind][0] + inside + ("," if kind is tuple and length(value) == 1 else "") + BRACKETS[kind][1]
    if shown or base_of(value, (*SEQUENCES, dict, BaseException)):
        return f"{kind.__name__}({inside})"
    return f"<{kind.__name__}>"


def record(name: str, value: object, size: int = SIZE) -> dict[str, Any]:
    return {"name": name, "value": describe(value, size), "type": type(value).__name__, "length": length(value)}


def failure(name: str, error: BaseException) -> dict[str, Any]:
    return {"name": name, "error": f"{type(error).__name__}: {error}"[:SIZE]}


def children(value: object) -> tuple[list[dict[str, Any]], int]:
    """Gives the first parts of a value, and how many it has."""
    held = parts(value)
    first = [record(name, part) for name, part in itertools.islice(held, ITEMS)]
    return first, length(value) or len(first) + sum(1 for _ in held)


def is_internal(name: str) -> bool:
    """Is true of the interpreter's names and the debugger's."""
    return name.startswith("__") and (name.endswith("__") or name.startswith(("__py_debug", "__pydev")))


def variables(frame: types.FrameType) -> list[dict[str, Any]]:
    """Gives a frame's locals. At the top of a module, imports and definitions are left out."""
    scope: Mapping[str, object] = frame.f_locals
    top = scope is frame.f_globals
    return [
        record(name, value)
        for name, value in list(scope.items())
        if name.isidentifier() and not is_internal(name) and not (top and base_of(value, DEFINITIONS))
    ]


def run(code: types.CodeType, frame: types.FrameType) -> object:
    """Evaluates in one namespace, so that a comprehension or a lambda sees the locals too."""
    return eval(code, {**frame.f_globals, **frame.f_locals})
