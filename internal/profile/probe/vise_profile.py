"""Runs a script or a module as Python would, and writes its weighted stacks as JSON.

Usage: vise_profile.py (SCRIPT | -m MODULE) [ARGUMENT...], with VISE_PROFILE (cpu or memory),
VISE_PROFILE_FILE and VISE_PROFILE_MS set. It needs only the standard library.
"""

from __future__ import annotations

import ast
import atexit
import functools
import gc
import json
import os
import runpy
import sys
import threading
import time
import tracemalloc
from collections import Counter
from typing import Any, Tuple

Stack = Tuple[Tuple[str, str, int], ...]  # function, file and line, innermost first

DEEPEST = 200
KEPT: list[object] = []  # the program's globals, which must stay alive until they are weighed


def listed(weights: Counter[Stack]) -> list[dict[str, Any]]:
    """Gives samples without the frames that lead from this file to the program."""
    own = (listed.__code__.co_filename, runpy.run_path.__code__.co_filename)
    samples = []
    for stack, weight in weights.items():
        frames = [{"Function": name, "File": file, "Line": line} for name, file, line in stack if file not in own]
        if frames and stack[0][1] not in own:
            samples.append({"Stack": frames, "Weight": weight})
    return samples


class Time:
    """Lays the processor time that each thread has used since the last look at its present stack."""

    interval = 0.002

    def __init__(self) -> None:
        self.weights: Counter[Stack] = Counter()
        self.used: dict[int, int] = {}
        self.per_thread = hasattr(time, "pthread_getcpuclockid")
        self.used[threading.get_ident()] = self.clock(threading.get_ident())
        sys.setswitchinterval(0.001)  # or a short burst of work would be over before it could be seen

    def clock(self, thread: int) -> int:
        if self.per_thread:
            return time.clock_gettime_ns(time.pthread_getcpuclockid(thread))
        return time.process_time_ns()

    def look(self) -> None:
        frames = sys._current_frames()
        del frames[threading.get_ident()]
        for thread in threading.enumerate():  # the clock of a thread that has ended must not be asked for
            ident = thread.ident or 0
            frame = frames.get(ident)
            if frame is None or not thread.is_alive():
                continue
            try:
                now = self.clock(ident)
            except OSError:
                continue
            spent, self.used[ident] = now - self.used.get(ident, now), now
            stack = []
            while frame is not None and spent > 0 and len(stack) < DEEPEST:
                code = frame.f_code
                stack.append((getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno or code.co_firstlineno))
                frame = frame.f_back  # type: ignore[assignment]
            if stack:
                self.weights[tuple(stack)] += spent

    def result(self) -> dict[str, Any]:
        return {"Last": listed(self.weights), "Shared": not self.per_thread}


class Memory:
    """Keeps the blocks in use near the peak, in case the program frees them before it ends."""

    interval = 0.02

    def __init__(self) -> None:
        self.peak: tracemalloc.Snapshot | None = None
        self.threshold = 1 << 20
        tracemalloc.start(12)

    def look(self) -> None:
        size = tracemalloc.get_traced_memory()[0]
        if size > self.threshold:
            self.peak, self.threshold = tracemalloc.take_snapshot(), 2 * size

    def result(self) -> dict[str, Any]:
        gc.collect()
        size, last = tracemalloc.get_traced_memory()[0], tracemalloc.take_snapshot()
        tracemalloc.stop()
        return {"Last": self.weigh(last), "Peak": self.weigh(self.peak) if self.peak and size < self.threshold / 4 else []}

    @staticmethod
    def weigh(snapshot: tracemalloc.Snapshot) -> list[dict[str, Any]]:
        weights: Counter[Stack] = Counter()
        for found in snapshot.statistics("traceback"):
            weights[tuple((functions_of(f.filename).get(f.lineno, "<module>"), f.filename, f.lineno) for f in reversed(found.traceback))] += found.size
        return listed(weights)


@functools.lru_cache(maxsize=None)
def functions_of(path: str) -> dict[int, str]:
    """Names the function of each line, which tracemalloc does not record."""
    names: dict[int, str] = {}

    def visit(node: ast.AST, prefix: str) -> None:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                names.update(dict.fromkeys(range(child.body[0].lineno, (child.end_lineno or 0) + 1), prefix + child.name))
                visit(child, f"{prefix}{child.name}.")
            elif not isinstance(child, ast.expr):
                visit(child, prefix)

    try:
        with open(path, "rb") as source:
            visit(ast.parse(source.read()), "")
    except (OSError, SyntaxError, ValueError):
        pass
    return names


def record(recorder: Time | Memory) -> None:
    """Starts the thread that looks at the program, and writes the result when either ends."""
    output, process = os.environ.pop("VISE_PROFILE_FILE"), os.getpid()
    deadline = time.monotonic() + int(os.environ.pop("VISE_PROFILE_MS")) / 1000
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(recorder.interval) and time.monotonic() < deadline:
            recorder.look()
        expired = not ended.is_set()
        with open(output + ".draft", "w") as draft:
            json.dump(recorder.result(), draft)
        os.replace(draft.name, output)
        if expired:
            open(output + ".expired", "w").close()
            os._exit(0)

    def finish() -> None:
        if os.getpid() == process:  # a forked child has no watcher
            ended.set()
            watcher.join()

    watcher = threading.Thread(target=watch, name="vise", daemon=True)
    watcher.start()
    atexit.register(finish)


def main() -> None:
    record(Time() if os.environ.pop("VISE_PROFILE") == "cpu" else Memory())
    try:
        if sys.argv[1] == "-m":
            sys.argv, sys.path[0] = sys.argv[2:], os.getcwd()
            KEPT.append(runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True))
        else:
            sys.argv, sys.path[0] = sys.argv[1:], os.path.dirname(sys.argv[1])
            KEPT.append(runpy.run_path(sys.argv[0], run_name="__main__"))
    except SystemExit as leaving:
        KEPT.append(leaving.__traceback__)
        raise


if __name__ == "__main__":
    main()
