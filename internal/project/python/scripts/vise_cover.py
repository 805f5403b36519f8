"""Measures which lines of the project's files run, with no package but Python's own."""

from __future__ import annotations

import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any


def lines_of(code: CodeType) -> set[int]:
    """Gives the lines that hold code. A function's first line runs when it is defined, not when it is called."""
    lines = {line for _, _, line in code.co_lines() if line}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            lines |= lines_of(constant)
    return lines


class Cover:
    def __init__(self, paths: list[str]) -> None:
        self.ran: dict[str, set[int]] = {path: set() for path in paths}
        self.known: dict[str, set[int] | None] = {}
        threading.settrace(self.enter)
        sys.settrace(self.enter)

    def enter(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        name = frame.f_code.co_filename
        if name not in self.known:
            self.known[name] = self.ran.get(os.path.realpath(name))
        ran = self.known[name]
        if ran is None:
            return None

        def step(frame: FrameType, event: str, _argument: Any) -> Any:
            if event == "line":
                ran.add(frame.f_lineno)
            return step

        return step

    def report(self) -> str:
        """Gives the counts as LCOV."""
        sys.settrace(None)
        records: list[str] = []
        for path, ran in self.ran.items():
            try:
                with open(path, "rb") as file:
                    lines = lines_of(compile(file.read(), path, "exec", dont_inherit=True))
            except (OSError, SyntaxError, ValueError):
                continue
            records += [f"SF:{path}", *(f"DA:{line},{int(line in ran)}" for line in sorted(lines)), "end_of_record"]
        return "\n".join(records) + "\n"
