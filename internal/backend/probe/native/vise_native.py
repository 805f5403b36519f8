"""Answers Vise's requests about a native program. The debugger carries each as a command."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any, Callable, Dict

import vise_paths as paths
import vise_thrown
import vise_values as values
from vise_node import Frame, Node, Unreadable

Json = Dict[str, Any]
Handler = Callable[[Json], Json]

# Where a function gets its first arguments, on x86-64 and on ARM.
ARGUMENT_REGISTERS = [("rdi", "x0"), ("rsi", "x1")]
CALL_SECONDS = 10  # after which the debugger gives up a call that an expression has made


def evaluate(frame: Frame, expression: str, may_run: bool, whole: bool = True) -> Json:
    try:
        if paths.PATH.fullmatch(expression.strip()) or not may_run:
            try:
                node, cut = paths.find(frame, expression)
                return values.detail(expression, node, cut) if whole else {"value": values.record(expression, node, found=cut)}
            except Unreadable:
                if not may_run or paths.is_unborn(frame, expression):
                    raise
        result = frame.run(expression)
        return {"value": {"name": expression}} if result is None else values.detail(expression, result)
    except Unreadable as error:
        return {"value": {"name": expression, "error": str(error)}}


def place(frame: Frame, expression: str) -> Json:
    """Gives the address of what a value holds or points to."""
    node = paths.find(frame, expression)[0]
    found = values.shape(node)
    if found.address is not None:
        return {"address": found.address}
    return {"address": (next(found.parts(0))[1] if found.length and found.parts else paths.pointee(node)).place()[0]}


class Watches:
    """Watches for writes, which the adapters do not offer. arm and disarm are the debugger's part."""

    WIDEST = 32  # bytes; beyond the processor's registers for it, gdb would run the program step by step

    def __init__(self, arm: Callable[[int, int], Any], disarm: Callable[[Any], object]) -> None:
        self.arm, self.disarm = arm, disarm
        self.places: dict[int, Node] = {}
        self.armed: dict[int, Any] = {}

    def answer(self, request: Json, frame_of: Callable[[Json], Frame]) -> Json:
        if "add" in request:
            node = values.unwrap(paths.find(frame_of(request), request["expression"])[0])
            if node.place()[1] > self.WIDEST:
                raise Unreadable(f"it has {node.place()[1]} bytes, and at most {self.WIDEST} can be watched. Name a field or an element")
            self.places[request["add"]] = node
        if "armed" in request:
            for number in set(self.armed) - set(request["armed"]):
                self.disarm(self.armed.pop(number))
            for number in set(request["armed"]) - set(self.armed):
                self.armed[number] = self.arm(*self.places[number].place())
        return {"values": [values.record(str(number), self.places[number].again()) for number in self.armed]}


class Log:
    """Records the hits of a trace's lines without a stop."""

    def __init__(self, order: Json) -> None:
        self.order, self.rows = order, 0
        self.reached: tuple[object, int] = None, 0
        self.file = open(order["file"], "w", encoding="utf-8", buffering=1)

    def hit(self, target: int, frame: Frame) -> bool:
        """Reports whether the trace is full, and the program must stop."""
        (thread, function, address), last = frame.position(), self.reached
        self.reached = (target, thread, function), address
        if last[0] == self.reached[0] and last[1] < address:  # a macro gives a line several places
            return False
        if self.order["condition"]:
            verdict = value(frame, self.order["condition"])
            if "error" in verdict:
                print(json.dumps({"kind": "condition", "text": verdict["error"]}), file=self.file)
            if verdict.get("value", "0") in ("0", "false", "null"):
                return False
        found = [value(frame, expression) for expression in self.order["expressions"]] or local_values(frame)
        print(json.dumps({"kind": "hit", "target": target, "line": frame.line, "values": found}), file=self.file)
        self.rows += 1
        return self.rows > self.order["limit"]


def value(frame: Frame, expression: str) -> Json:
    return evaluate(frame, expression, may_run=True, whole=False)["value"]


def local_values(frame: Frame) -> list[Json]:
    return [values.record(name, node) for name, node in paths.variables(frame).items()]


def returned(result: Node | None) -> Json:
    return {"value": values.record("", result)} if result else {}


def answer(raw: str, frame_of: Callable[[Json], Frame], own: dict[str, Handler]) -> str:
    """Gives one line of JSON. own has the requests that each debugger answers in its own way."""
    request = json.loads(json.loads(raw))
    shared: dict[str, Handler] = {
        "locals": lambda r: {"values": local_values(frame_of(r))},
        "read": lambda r: evaluate(frame_of(r), r["expression"], may_run=False),
        "run": lambda r: evaluate(frame_of(r), r["expression"], may_run=True),
        "place": lambda r: place(frame_of(r), r["expression"]),
        "depth": lambda r: {"depth": -frame_of(r).caller_stack()},
        "thrown": lambda r: vise_thrown.thrown(frame_of(r)),
    }
    try:
        return json.dumps({**shared, **own}[request["ask"]](request))
    except Exception as error:  # or the debugger would print a traceback in place of an answer
        return json.dumps({"error": str(error) or type(error).__name__})


def is_rust_library(type_name: str) -> bool:
    return type_name.startswith(("alloc::", "core::", "std::path::", "std::ffi::"))


def rust_scripts() -> str:
    """Gives the folder of the Rust toolchain's pretty printers, which need not exist."""
    try:
        sysroot = subprocess.run(["rustc", "--print", "sysroot"], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=20).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.path.join(sysroot.strip() or os.sep, "lib", "rustlib", "etc")
