"""What debugpy cannot do by itself: choosing exceptions by type, holding threads, and listing tasks.

This leans on the internals of pydevd, the debugger inside debugpy.
"""

from __future__ import annotations

import copy
import json
import os
import re
import sys
import threading
import time
from types import FrameType, TracebackType
from typing import Any, Iterator

HERE = os.path.dirname(os.path.abspath(__file__))
folders = [HERE]  # the last is that of the present session, which may not be the first to attach
SUSPENDED = 2  # pydevd's state of a thread that must stop

throws = threading.local()  # the exception that this thread is raising, and the one that it has stopped for
frozen: set[str] = set()  # pydevd's ids of threads


def kinds_of(kind: type) -> list[str]:
    return [cls.__name__ if cls.__module__ in ("builtins", "__main__") else f"{cls.__module__}.{cls.__name__}" for cls in kind.__mro__[:-1]]


class Order:
    """Says which exceptions stop the program. Vise rewrites its file at any time."""

    def __init__(self) -> None:
        self.version: tuple[int, int] | None = None
        self.kinds: list[str] = []
        self.own: tuple[str, ...] = ()
        self.vendored = ""
        self.files: dict[str, bool] = {}

    def wants(self, kind: type) -> bool:
        path = os.path.join(folders[-1], "thrown.json")
        state = os.stat(path)
        if self.version != (state.st_ino, state.st_mtime_ns):
            with open(path, encoding="utf-8") as file:
                order = json.load(file)
            self.version, self.kinds, self.vendored = (state.st_ino, state.st_mtime_ns), order["kinds"], order["vendored"]
            self.own = tuple(os.path.join(folder, "") for folder in order["own"])
        return "all" in self.kinds or any(f".{name}".endswith("." + wanted) for name in kinds_of(kind) for wanted in self.kinds)

    def owns(self, frame: FrameType) -> bool:
        name = frame.f_code.co_filename
        if name not in self.files:
            path = os.path.realpath(name)
            self.files[name] = (
                not name.startswith(("<", HERE)) and path.startswith(self.own) and not re.search(self.vendored, path.replace(os.sep, "/"))
            )
        return self.files[name]


def choose_exceptions(debugger: Any) -> None:
    """Has a raised exception stop once, where it first is in the user's code, and only if its type is wanted."""
    find, exclude, order = debugger.get_exception_breakpoint, debugger.exclude_exception_by_filter, Order()

    def find_wanted(kind: type, breakpoints: dict[str, Any]) -> Any:
        found = find(kind, breakpoints)
        if found is None or breakpoints is not debugger.break_on_caught_exceptions:
            return found
        if not order.wants(kind):
            return None
        found = copy.copy(found)
        found.notify_on_first_raise_only, found.vise_kind = False, kind
        return found

    def exclude_others(breakpoint: Any, trace: TracebackType) -> bool:
        if not hasattr(breakpoint, "vise_kind"):
            throws.kinds, throws.uncaught = [], True
            return exclude(breakpoint, trace)
        inner = trace.tb_next
        while inner is not None and not order.owns(inner.tb_frame):
            inner = inner.tb_next
        if inner is not None or not order.owns(trace.tb_frame):
            return True
        throws.kinds = kinds_of(breakpoint.vise_kind)
        return False

    debugger.get_exception_breakpoint, debugger.exclude_exception_by_filter = find_wanted, exclude_others


def stop_at_failure(error: BaseException) -> None:
    """Stops where an exception began, as if nothing had caught it. A test runner calls this."""
    debugger, thread = sys.modules["pydevd"].get_global_debugger(), threading.current_thread()
    state = debugger.set_additional_thread_info(thread)
    state.is_tracing += 1
    try:
        debugger.stop_on_unhandled_exception(debugger, thread, state, (type(error), error, error.__traceback__))
    finally:
        state.is_tracing -= 1


def hold_threads(debugger: Any) -> None:
    """Keeps a frozen thread from leaving its stop. pydevd must see it resume, or it would not answer."""
    wait, id_of = debugger.do_wait_suspend, sys.modules["_pydevd_bundle.pydevd_constants"].get_thread_id

    def wait_until_thawed(thread: Any, *args: Any, **options: Any) -> None:
        wait(thread, *args, **options)
        while id_of(thread) in frozen and debugger.is_attached():
            if thread.additional_info.pydev_state == SUSPENDED:
                wait(thread, *args, **options)
            time.sleep(0.005)

    debugger.do_wait_suspend = wait_until_thawed


def freeze(threads: list[int]) -> None:
    schema = sys.modules["_pydevd_bundle._debug_adapter.pydevd_base_schema"].BaseSchema
    wanted = {schema._translate_id_from_dap(thread) for thread in threads}
    frozen.update(wanted)
    frozen.intersection_update(wanted)


def awaited(coroutine: Any) -> Iterator[FrameType]:
    """Gives the frames of a task, outermost first."""
    while True:
        prefix = {"coroutine": "cr", "generator": "gi", "async_generator": "ag"}.get(type(coroutine).__name__)
        if prefix is None or type(coroutine).__module__ != "builtins" or getattr(coroutine, prefix + "_frame") is None:
            return
        yield getattr(coroutine, prefix + "_frame")
        coroutine = getattr(coroutine, "gi_yieldfrom" if prefix == "gi" else prefix + "_await")


def tasks(most: int) -> dict[str, Any]:
    """Lists the unfinished asyncio tasks by the methods of the library's class, which no subclass can replace."""
    module = sys.modules.get("asyncio.tasks")
    if module is None:
        return {}
    known = {task for name in ("_all_tasks", "_scheduled_tasks", "_eager_tasks") for task in list(getattr(module, name, ()))}
    loop = sys.modules["asyncio.events"]._get_running_loop()
    if sys.version_info >= (3, 14) and loop is not None:  # which keeps them in no set
        known |= module.all_tasks(loop)
    base, listed = module.Task, []
    pending = [task for task in known if issubclass(type(task), base) and not base.done(task)]
    for task in sorted(pending, key=lambda task: (len(base.get_name(task)), base.get_name(task)))[:most]:
        frames = [{"name": f.f_code.co_name, "line": f.f_lineno, "source": {"path": f.f_code.co_filename}} for f in awaited(base.get_coro(task))]
        listed.append({"name": base.get_name(task), "current": getattr(base.get_coro(task), "cr_running", False), "frames": frames[::-1]})
    return {"tasks": listed, "total": len(pending)}
