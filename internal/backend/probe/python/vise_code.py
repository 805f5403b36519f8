"""Tells from its bytecode what a frame is doing, where the interpreter's events are ambiguous."""

from __future__ import annotations

import dis
import functools
import types

COMPREHENSIONS = {"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"}


def operation(frame: types.FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]


@functools.lru_cache(maxsize=1024)
def inlined(code: types.CodeType) -> list[tuple[range, int]]:
    """Gives the offsets and first line of each comprehension that is part of its function, as since 3.12."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in ("GET_ITER", "EXTENDED_ARG")]
    return [
        (range(swap.offset + 1, loop.argval), getattr(build, "positions").lineno)
        for build, swap, loop in zip(steps, steps[1:], steps[2:])
        if build.opname in ("BUILD_LIST", "BUILD_SET", "BUILD_MAP") and swap.opname == "SWAP" and loop.opname == "FOR_ITER"
    ]


def comprehension(frame: types.FrameType) -> int:
    """Gives the first line of the comprehension whose items a frame is going through, or 0."""
    if frame.f_code.co_name in COMPREHENSIONS:
        return frame.f_code.co_firstlineno
    return next((line for offsets, line in reversed(inlined(frame.f_code)) if frame.f_lasti in offsets), 0)
