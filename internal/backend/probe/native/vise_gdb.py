"""Vise's probe inside gdb: the command `vise REQUEST`."""

from __future__ import annotations

import contextlib
import functools
import importlib
import itertools
import os
import re
import signal
import sys
from typing import Any, Callable, Iterable, Iterator

import gdb

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))

import vise_native as native
from vise_native import Json
from vise_node import Frame, Local, Node, Shape, Unreadable

KINDS = {
    gdb.TYPE_CODE_PTR: "pointer", gdb.TYPE_CODE_REF: "reference", gdb.TYPE_CODE_RVALUE_REF: "reference",
    gdb.TYPE_CODE_ARRAY: "array", gdb.TYPE_CODE_STRUCT: "struct", gdb.TYPE_CODE_UNION: "struct",
}


@contextlib.contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:  # which gdb.error is
        raise Unreadable(str(error)) from None


class GdbNode(Node):
    def __init__(self, value: gdb.Value) -> None:
        self.value, self.type = value, value.type.strip_typedefs().unqualified()
        self.type_name, self.real_name = str(value.type), self.type.name or str(self.type)
        self.kind = KINDS.get(self.type.code, "scalar")
        if self.real_name == "char" and self.type.sizeof == 1:
            self.kind = "byte"
        elif self.kind == "pointer" and self.real_name.startswith(("&", "alloc::boxed::Box<")):
            self.kind = "reference"
        elif self.kind == "struct" and self.type.code == gdb.TYPE_CODE_STRUCT:
            # Of a Rust enum, gdb lists the tag and the one variant that it selects.
            held: list[Any] = self.type.fields()
            if 0 < len(held) <= 2 and held[-1].name and held[-1].type.name == f"{self.real_name}::{held[-1].name}":
                self.kind = "variant"

    def text(self) -> str:
        with reading():
            if self.type.code == gdb.TYPE_CODE_FUNC:
                raise Unreadable("a function")
            shown = self.value.format_string(raw=True)
        if self.type.code == gdb.TYPE_CODE_ENUM:
            return shown.rpartition("::")[2]
        number, _, character = shown.partition(" '")
        return "'" + character if character and self.real_name == "char" else number

    def integer(self) -> int:
        with reading():
            return int(self.value)

    def place(self) -> tuple[int, int]:
        if self.value.address is None:
            raise Unreadable("it is not in memory")
        return int(self.value.address), self.type.sizeof

    def again(self) -> Node:
        return GdbNode(gdb.Value(self.place()[0]).cast(self.value.type.pointer()).dereference())

    def fields(self) -> list[tuple[str, Node]]:
        found: list[tuple[str, Node]] = []
        with reading():
            for field in self.type.fields():
                if field.artificial or not hasattr(field, "bitpos"):  # the latter is static
                    continue
                part = GdbNode(self.value[field])
                found += part.fields() if field.is_base_class or not field.name and part.kind == "struct" else [(field.name or "", part)]
        return found

    def item(self, index: int) -> Node:
        with reading():
            if self.kind == "array":
                return GdbNode(self.value[index])
            value = (self.value + index).dereference() if index else self.value.referenced_value()
            if not index and value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT and value.dynamic_type != value.type:
                value = value.cast(value.dynamic_type)
            return GdbNode(value)

    def count(self) -> int:
        low, high = self.type.range()
        return max(high - low + 1, 0)

    def argument_at(self, index: int, address: int) -> Node:
        with reading():
            return GdbNode(gdb.Value(address).cast(self.type.template_argument(index).pointer()))

    def memory(self, address: int, size: int) -> bytes:
        with reading():
            return bytes(gdb.selected_inferior().read_memory(address, size))

    def pretty(self, key: Callable[[Node], str]) -> Shape | None:
        if native.is_rust_library(self.real_name):
            load_rust_printers()
        printer: Any = gdb.default_visualizer(self.value)
        if printer is None:
            return None
        said: Any = printer.to_string() if hasattr(printer, "to_string") else ""
        if not hasattr(printer, "children"):
            return Shape(text=str(said.value() if hasattr(said, "value") else said))
        counted = re.search(r"(?:with|length|size=) ?(\d+)", str(said))
        keyed = hasattr(printer, "display_hint") and printer.display_hint() == "map"

        def parts(start: int) -> Iterator[tuple[str, Node]]:
            children = ((name, child) for name, child in printer.children())
            for at in itertools.count():
                taken = list(itertools.islice(children, 2 if keyed else 1))
                if not taken:
                    return
                if at >= start:
                    nodes = [GdbNode(gdb.Value(child)) for _, child in taken]
                    name = taken[0][0]
                    yield f"[{key(nodes[0])}]" if keyed else f"[{at}]" if re.fullmatch(r"\[?\d+\]?", name) else name, nodes[-1]

        listed = not keyed and all(name.startswith("[") for name, _ in itertools.islice(parts(0), 1))
        length = int(counted[1]) if counted else sum(1 for _ in itertools.islice(parts(0), 10_000)) if listed or keyed else None
        return Shape(brackets=("[", "]") if listed else ("{", "}"), length=length, parts=parts, keyed=keyed)


class GdbFrame(Frame):
    def __init__(self, frame: gdb.Frame | None = None) -> None:
        self.frame = frame or gdb.selected_frame()
        self.line, self.is_rust = self.frame.find_sal().line, self.frame.language() == "rust"

    def variables(self) -> Iterable[Local]:
        found: list[Local] = []
        try:
            block = self.frame.block()
        except RuntimeError:  # code with no debug information
            return found
        while block is not None:
            entered = block.function is None and self.frame.pc() > block.start and gdb.find_pc_line(block.start).line == self.line
            found[:0] = [
                Local(symbol.name, GdbNode(symbol.value(self.frame)), symbol.symtab.fullname(), 0 if symbol.is_argument else symbol.line, entered)
                for symbol in block
                if symbol.is_argument or symbol.is_variable
            ]
            block = None if block.function else block.superblock
        return found

    def lookup(self, name: str) -> Node | None:
        with contextlib.suppress(RuntimeError), gdb.with_parameter("may-call-functions", False):
            return GdbNode(gdb.parse_and_eval(name))
        return None

    def run(self, expression: str) -> Node | None:
        muted = [point for point in gdb.breakpoints() if point.enabled and "(" in expression]
        try:
            for point in muted:
                point.enabled = False
            with reading():
                value = gdb.parse_and_eval(expression)
                value.fetch_lazy()
        finally:
            for point in muted:
                point.enabled = True
        return None if value.type.code == gdb.TYPE_CODE_VOID else GdbNode(value)

    def argument(self, index: int) -> Node:
        for name in native.ARGUMENT_REGISTERS[index]:
            with contextlib.suppress(ValueError):
                return GdbNode(self.frame.read_register(name))
        raise Unreadable("the arguments of a function cannot be found on this processor")

    def position(self) -> tuple[int, str, int]:
        return gdb.selected_thread().global_num, self.frame.name() or "", self.frame.pc()

    def caller_stack(self) -> int:
        return int((self.frame.older() or self.frame).read_register("sp"))

    def symbol_at(self, address: int) -> str:
        return re.sub(r"( \+ \d+)? in section .*", "", gdb.execute(f"info symbol {address}", to_string=True).strip())


def frame_of(request: Json) -> Frame:
    """Selects a frame by its thread and its index. The adapter's own ids do not outlive a call."""
    if request["thread"] != gdb.selected_thread().global_num:
        next(thread for thread in gdb.selected_inferior().threads() if thread.global_num == request["thread"]).switch()
    frame = gdb.newest_frame()
    for _ in range(request["frame"]):
        frame = frame.older() or frame
    frame.select()
    return GdbFrame(frame)


def watch(address: int, size: int) -> gdb.Breakpoint:
    with gdb.with_parameter("language", "c"):
        return gdb.Breakpoint(f"*(char(*)[{size}]){address}", gdb.BP_WATCHPOINT, gdb.WP_WRITE)


watches = native.Watches(watch, gdb.Breakpoint.delete)
latest: dict[str, Any] = {}  # about the latest stop
logged: list[gdb.Breakpoint] = []


class Logpoint(gdb.Breakpoint):
    def __init__(self, log: native.Log, target: int, path: str, line: int) -> None:
        super().__init__(source=path, line=line)
        self.log, self.target = log, target

    def stop(self) -> bool:
        return self.log.hit(self.target, GdbFrame())


def log(request: Json) -> Json:
    if "targets" in request:
        events = native.Log(request)
        logged.extend(Logpoint(events, i, target["path"], target["first"]) for i, target in enumerate(request["targets"]))
    return {"unbound": [i for i, point in enumerate(logged) if point.pending]}


def signalled(_request: Json) -> Json:
    killed = gdb.convenience_variable("_exitsignal")
    return {"message": latest.get("signal", ""), "killed": signal.Signals(int(killed)).name if killed else ""}


def on_stop(event: gdb.StopEvent) -> None:
    details = getattr(event, "details", {})
    latest["signal"] = f"{details['signal-name']}: {details['signal-meaning']}" if "signal-name" in details else ""
    latest["result"] = details.get("finish-value")


@functools.lru_cache(maxsize=None)
def load_rust_printers() -> None:
    scripts = native.rust_scripts()
    if os.path.isfile(os.path.join(scripts, "gdb_lookup.py")):
        sys.path.append(scripts)
        importlib.import_module("gdb_lookup").register_printers(gdb.current_progspace())


class Command(gdb.Command):
    def invoke(self, argument: str, from_tty: bool) -> None:
        own: dict[str, native.Handler] = {
            "watch": lambda r: watches.answer(r, frame_of),
            "log": log,
            "signal": signalled,
            "returned": lambda _: native.returned(None if latest["result"] is None else GdbNode(latest["result"])),
            "memory": lambda r: {"bytes": bytes(gdb.selected_inferior().read_memory(r["address"], r["size"])).hex()},
        }
        gdb.write(native.answer(argument, frame_of, own) + "\n")


Command("vise", gdb.COMMAND_DATA)
gdb.events.stop.connect(on_stop)
for setting in (
    "set debuginfod enabled off", "set print thread-events off", "set breakpoint pending on", "set disable-randomization off",
    # A gdb from elsewhere does not look for the printers of the system's own libraries.
    "add-auto-load-scripts-directory /usr/share/gdb/auto-load", "add-auto-load-safe-path /usr/share/gdb/auto-load",
    "set unwindonsignal on", f"set direct-call-timeout {native.CALL_SECONDS}", "set unwind-on-timeout on",
    "skip -rfunction ^<?(std|core|alloc|__gnu_cxx)::", "handle SIGPIPE nostop noprint pass",
):
    with contextlib.suppress(gdb.error):  # a setting that an older gdb lacks
        gdb.execute(setting, to_string=True)
