"""Records a trace. It writes one JSON event a line on stdout; the program's own goes to stderr."""

from __future__ import annotations

import atexit
import dis
import gc
import inspect
import itertools
import json
import os
import sys
import threading
import types
from typing import Any, Callable, Dict, List, Optional, Tuple

import vise_values as values
from vise_code import COMPREHENSIONS, comprehension, inlined, operation

Tracer = Callable[[types.FrameType, str, Any], Any]
Targets = List[Tuple[int, Dict[str, Any]]]
Match = Tuple[Optional[int], Dict[int, int]]

AWAITS = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
SUSPENDS = AWAITS | inspect.CO_GENERATOR
RAISES = {"RAISE_VARARGS", "RERAISE", "END_FINALLY"}


def code_lines(code: types.CodeType) -> set[int]:
    lines = {line for _, line in dis.findlinestarts(code) if line}
    return lines.union(*(code_lines(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def match(code: types.CodeType, targets: Targets) -> Match:
    """Finds the target function that holds some code, and the target lines in that code."""
    own = {line for _, line in dis.findlinestarts(code)}
    whole, lines = None, {}
    for index, target in targets:
        if not target["function"]:
            if target["first"] in own and not (code.co_name in COMPREHENSIONS and code.co_firstlineno == target["first"]):
                lines[target["first"]] = index
        elif target["first"] <= code.co_firstlineno <= target["last"]:
            if code.co_flags & inspect.CO_OPTIMIZED and code.co_name not in COMPREHENSIONS:
                whole = index
    return whole, lines


class Trace:
    """The order from Vise, and the stream of events back to it."""

    def __init__(self, order: dict[str, Any]) -> None:
        self.targets: list[dict[str, Any]] = order["targets"]
        self.expressions: list[str] = order["expressions"]
        self.condition: str = order["condition"]
        self.calls_only: bool = order["calls"]
        self.numbers = itertools.count(1)
        self.by_file: dict[str, Targets] = {}
        self.by_code: dict[tuple[str, types.CodeType], Match] = {}
        self.compiled: dict[str, types.CodeType] = {}
        self.complained = False
        self.pid = os.getpid()
        self.lock = threading.RLock()
        self.out = os.fdopen(os.dup(1), "w", encoding="ascii", buffering=1)
        os.dup2(2, 1)

    def emit(self, kind: str, **event: Any) -> None:
        if os.getpid() == self.pid:  # a forked child is not traced
            with self.lock:
                self.out.write(json.dumps({"kind": kind, **event}) + "\n")

    def check_targets(self) -> None:
        for index, target in enumerate(self.targets):
            try:
                with open(target["path"], "rb") as source:
                    lines = code_lines(compile(source.read(), target["path"], "exec", dont_inherit=True))
            except (OSError, SyntaxError, ValueError) as error:
                self.emit("unbound", target=index, text=str(error))
                continue
            if not any(target["first"] <= line <= target["last"] for line in lines):
                self.emit("unbound", target=index, text="there is no code on that line")

    def run(self, source: str, frame: types.FrameType) -> object:
        if source not in self.compiled:
            self.compiled[source] = compile(source, "<expression>", "eval")
        return values.run(self.compiled[source], frame)

    def holds(self, frame: types.FrameType) -> bool:
        try:
            return not self.condition or bool(self.run(self.condition, frame))
        except Exception as error:
            if not self.complained:
                self.complained = True
                self.emit("condition", text=values.failure("", error)["error"])
            return False

    def observe(self, frame: types.FrameType, expressions: list[str]) -> list[dict[str, Any]]:
        if not self.expressions:
            return values.variables(frame)
        seen = []
        for source in expressions:
            try:
                seen.append(values.record(source, self.run(source, frame)))
            except (Exception, SystemExit) as error:
                seen.append(values.failure(source, error))
        return seen

    def on_call(self, frame: types.FrameType, _event: str, _arg: object) -> Tracer | None:
        code = frame.f_code
        targets = self.by_file.get(code.co_filename)
        if targets is None:
            path = os.path.realpath(code.co_filename)
            targets = self.by_file[code.co_filename] = [pair for pair in enumerate(self.targets) if pair[1]["path"] == path]
        if not targets:
            return None
        if frame.f_trace is not None:
            return frame.f_trace  # a generator or a coroutine resumes
        key = code.co_filename, code  # like code in two files compares equal
        if key not in self.by_code:
            self.by_code[key] = match(code, targets)
        whole, lines = self.by_code[key]
        return Call(self, frame, whole, lines) if lines or whole is not None else None

    def check_still_on(self) -> None:
        if sys.gettrace() != self.on_call:
            self.emit("note", text="Tracing was turned off on the way, so rows may be missing. A coverage tool or a stack overflow does that.")


class Call:
    """Follows one frame: as a whole if it is in a target function, and at its target lines."""

    def __init__(self, trace: Trace, frame: types.FrameType, whole: int | None, lines: dict[int, int]) -> None:
        self.trace, self.whole, self.lines = trace, whole, lines
        self.number = next(trace.numbers)
        self.line_open = False  # a recorded line has yet to show what it changed
        self.hit_open: int | None = None  # likewise the target that was hit
        self.inlines = bool(inlined(frame.f_code))
        self.line = 0  # of the latest line event, or 0 after an exception
        self.raised = ""  # the latest exception, which finally and with pass on without an event
        self.raised_at = (-1, 0)  # its offset and line
        if whole is not None:
            self.enter(frame)

    def enter(self, frame: types.FrameType) -> None:
        code, trace, scope = frame.f_code, self.trace, frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount
        count += bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
        outer = frame.f_back
        while outer is not None and not (isinstance(outer.f_trace, Call) and outer.f_trace.whole is not None):
            outer = outer.f_back
        trace.emit(
            "call",
            call=self.number,
            parent=getattr(outer and outer.f_trace, "number", 0),
            target=self.whole,
            line=code.co_firstlineno,
            text=getattr(code, "co_qualname", code.co_name).rpartition("<locals>.")[2],
            holds=trace.holds(frame),
            args=[values.record(name, scope[name]) for name in code.co_varnames[:count] if name in scope],
            values=trace.observe(frame, trace.expressions) if trace.expressions else [],
        )

    def __call__(self, frame: types.FrameType, event: str, arg: Any) -> Tracer:
        if event == "exception":
            # The interpreter ends every await and every loop over a generator with one of these.
            if arg[2] is not None or not issubclass(arg[0], (StopIteration, StopAsyncIteration)):
                self.line, self.raised, self.raised_at = 0, values.describe(arg[1]), (frame.f_lasti, frame.f_lineno)
        elif event == "line":
            self.line = frame.f_lineno
            self.on_line(frame)
        elif event == "return":
            self.on_return(frame, arg)
        return self

    def close_hit(self, frame: types.FrameType) -> None:
        if self.hit_open is not None:
            seen = self.trace.observe(frame, self.trace.targets[self.hit_open]["assigned"])
            self.trace.emit("after", call=self.number, values=seen)
            self.hit_open = None

    def on_line(self, frame: types.FrameType) -> None:
        trace, target = self.trace, self.lines.get(frame.f_lineno)
        start = comprehension(frame) if self.inlines else 0
        if start and (target is None or start == frame.f_lineno):
            return  # it only goes on to the next item
        self.close_hit(frame)
        stepped = self.whole is not None and not trace.calls_only and not start
        holds = (stepped or target is not None) and trace.holds(frame)
        if not holds and not self.line_open:
            return
        seen = trace.observe(frame, trace.expressions)
        if stepped:
            trace.emit("line", call=self.number, line=frame.f_lineno, holds=holds, values=seen)
            self.line_open = holds
        if holds and target is not None:
            trace.emit("hit", call=self.number, target=target, line=frame.f_lineno, values=seen)
            self.hit_open = target if trace.targets[target]["assigns"] else None

    def ending(self, frame: types.FrameType) -> str:
        """Says how the frame is being left. The interpreter reports all three ways as a return."""
        last = operation(frame)
        if last.startswith("RETURN"):
            return "return"
        if not frame.f_code.co_flags & SUSPENDS or last in RAISES or self.raised and not self.line:
            return "raise"
        # After its cleanup, a with block puts the frame back at the place of the exception.
        offset, line = self.raised_at
        return "raise" if frame.f_lasti == offset and self.line != line else "yield"

    def on_return(self, frame: types.FrameType, result: object) -> None:
        code, kind = frame.f_code, self.ending(frame)
        if kind == "yield":
            if type(result).__name__ == "async_generator_wrapped_value":
                result = gc.get_referents(result)[0]
            elif code.co_flags & AWAITS:
                return  # it awaits, and the same line goes on later
        if kind != "yield":
            self.close_hit(frame)
        if self.whole is not None:
            seen = self.trace.observe(frame, self.trace.expressions) if self.line_open else []
            text = self.raised or "an exception" if kind == "raise" else values.describe(result)
            self.trace.emit(kind, call=self.number, line=frame.f_lineno, text=text, values=seen)


def start(order_path: str) -> None:
    with open(order_path, encoding="utf-8") as order:
        trace = Trace(json.load(order))
    trace.check_targets()
    atexit.register(trace.check_still_on)
    threading.settrace(trace.on_call)
    sys.settrace(trace.on_call)
