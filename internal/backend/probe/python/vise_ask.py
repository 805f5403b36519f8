"""Answers Vise's requests about a paused frame. debugpy carries each as an evaluation."""

from __future__ import annotations

import ast
import builtins
import collections
import inspect
import itertools
import json
import os
import re
import sys
import threading
import types
from typing import Any, Mapping

import vise_control as control
import vise_values as values
from vise_code import comprehension

# Descriptors that read a stored field, and so run none of the program's code.
STORED = (types.MemberDescriptorType, types.GetSetDescriptorType, type(vars(collections.namedtuple("Pair", "a"))["a"]))
KEYS = (int, float, str, bytes, bool, type(None))


faults = threading.local()  # why the latest condition on this thread failed


class WouldRun(Exception):
    """Reading this would run the program's code."""


class Reply:
    """debugpy sends the repr of a result."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data

    def __repr__(self) -> str:
        return json.dumps(self.data)


def paused_frame() -> types.FrameType:
    """Finds the frame that debugpy evaluates in. After an exception it is on no stack."""
    caller = sys._getframe(3)
    while caller.f_back is not None and caller.f_code.co_name != "evaluate_expression":
        caller = caller.f_back
    return caller.f_locals["frame"]


def read_field(owner: object, name: str) -> object:
    try:
        found = inspect.getattr_static(owner, name)
    except AttributeError:
        if any("__getattr__" in vars(cls) for cls in type(owner).__mro__):
            raise WouldRun(f"{name} comes from __getattr__") from None
        for field, value in values.fields(owner):
            if field.startswith("_") and name.startswith("__") and field.endswith(name):
                return value  # a private name, which Python has mangled
        raise AttributeError(f"{type(owner).__name__} has no field {name}") from None
    if type(found) in STORED and type(found) is not property:
        return found.__get__(owner)
    if type(found) is not types.FunctionType and any("__get__" in vars(cls) for cls in type(found).__mro__):
        raise WouldRun(f"{name} is a {type(found).__name__}")
    return found


def read_item(owner: Any, key: Any) -> object:
    base = values.base_of(owner, (*values.SEQUENCES, *values.TEXTS, dict))
    pieces = (key.start, key.stop) if type(key) is slice else key if type(key) is tuple else (key,)
    if base is None or not all(type(piece) in KEYS for piece in pieces):
        raise WouldRun(f"{type(owner).__name__} is indexed by code")
    if type(key) is slice and base is dict:
        return dict(itertools.islice(dict.items(owner), key.start, key.stop))
    if type(key) is slice and base not in (list, tuple, *values.TEXTS):
        return list(itertools.islice(base.__iter__(owner), key.start, key.stop))
    if base is dict and not dict.__contains__(owner, key):
        raise KeyError(key)  # and never __missing__
    return vars(base)["__getitem__"](owner, key)


def read(node: ast.AST | None, frame: types.FrameType) -> Any:
    """Evaluates names, fields and indexes by looking them up."""
    if node is None:
        return None
    if isinstance(node, ast.Name):
        for scope in (frame.f_locals, frame.f_globals, frame.f_builtins):
            if node.id in scope:
                return scope[node.id]
        raise NameError(f"{node.id} is not in scope")
    if isinstance(node, ast.Attribute):
        return read_field(read(node.value, frame), node.attr)
    if isinstance(node, ast.Subscript):
        return read_item(read(node.value, frame), read(node.slice, frame))
    if isinstance(node, ast.Slice):
        return slice(read(node.lower, frame), read(node.upper, frame))
    return ast.literal_eval(node)


def evaluate(expression: str, may_run: bool, frame: types.FrameType) -> dict[str, Any]:
    try:
        tree = ast.parse(expression, mode="eval")
    except SyntaxError as error:
        return {"value": values.failure(expression, error), "statement": True}
    try:
        value = values.run(compile(tree, "<expression>", "eval"), frame) if may_run else read(tree.body, frame)
        parts, total = values.children(value)
        return {"value": values.record(expression, value, 4 * values.SIZE), "values": parts, "total": total}
    except WouldRun as error:
        return {"value": {"name": expression, "error": f"{error}, so reading it would run the program's code. Use debug_eval"}}
    except BaseException as error:  # SystemExit too: an expression must not end the program
        return {"value": values.failure(expression, error)}


def holds(condition: str, module: dict[str, Any], scope: Mapping[str, Any]) -> bool:
    """Tests a breakpoint's condition. One that fails stops the program; debugpy would say nothing."""
    faults.latest = ""
    try:
        return bool(eval(condition, {**module, **scope}))
    except Exception as error:
        faults.latest = values.failure(condition, error)["error"]
        return True


def starts_line(module: dict[str, Any]) -> bool:
    """Is the condition that keeps a breakpoint from stopping again for each item of a comprehension."""
    frame: types.FrameType | None = sys._getframe(2)  # beyond the condition's own
    while frame is not None and frame.f_globals is not module:
        frame = frame.f_back
    return frame is None or comprehension(frame) != frame.f_lineno


def module_files() -> dict[str, str]:
    modules = {name: module for name, module in dict(sys.modules).items() if type(module) is types.ModuleType}
    return {name: vars(module).get("__file__") or "" for name, module in modules.items() if not re.match(r"_?(pydev|vise_|debugpy)", name)}


def loaded(paths: list[str]) -> list[str]:
    """Says which of these files the program has imported or is running."""
    names = {os.path.basename(path) for path in paths}
    real = {os.path.realpath(file) for file in module_files().values() if os.path.basename(file) in names}
    return [path for path in paths if path in real]


def answer(raw: str) -> Reply:
    request = json.loads(raw)
    if request["ask"] == "loaded":
        return Reply({"paths": loaded(request["paths"])})
    if request["ask"] == "modules":  # debugpy knows only those that it has seen on a stack
        return Reply({"modules": [{"name": name, "path": path} for name, path in sorted(module_files().items())]})
    if request["ask"] == "fault":
        return Reply({"fault": vars(faults).pop("latest", "")})
    if request["ask"] == "thrown":
        return Reply({"kinds": vars(control.throws).pop("kinds", [])})
    if request["ask"] == "tasks":
        return Reply(control.tasks(request["most"]))
    if request["ask"] == "freeze":
        control.freeze(request["threads"])
        return Reply({})
    if request["ask"] == "locals":
        return Reply({"values": values.variables(paused_frame())})
    return Reply(evaluate(request["expression"], request["ask"] == "run", paused_frame()))


def serve_debugger(folder: str) -> None:
    """Puts the probe where debugpy's evaluations find it. An earlier session may have done so."""
    control.folders.append(folder)
    control.frozen.clear()
    if hasattr(builtins, "__vise__"):
        return
    if os.environ.pop("VISE_STOP_AT_FAILURE", ""):
        setattr(builtins, "__vise_failed__", control.stop_at_failure)
    setattr(builtins, "__vise__", answer)
    setattr(builtins, "__vise_holds__", holds)
    setattr(builtins, "__vise_starts_line__", starts_line)
    try:
        import socket

        debugger = sys.modules["pydevd"].get_global_debugger()
        control.choose_exceptions(debugger)
        control.hold_threads(debugger)
        # debugpy sends header and body apart, so Nagle's algorithm delays each reply by 40 ms.
        debugger.writer.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Child processes are not debugged, and a forked one would wait at a breakpoint for ever.
        os.register_at_fork(after_in_child=lambda: debugger.breakpoints.clear())
    except (AttributeError, KeyError, OSError):
        pass  # Those are internals, which a session can do without; and Windows has no fork.
