"""Runs a script or a module as Python would, with Vise's probe inside.

Usage: vise_boot.py PYTHONPATH MODULE SCRIPT [ARG...], where MODULE or SCRIPT is empty.
With a trace.json beside this file it records that trace; otherwise debugpy has loaded the probe.
"""

from __future__ import annotations

import os
import runpy
import sys
from types import TracebackType

import vise_control
import vise_trace

HERE = os.path.dirname(os.path.abspath(__file__))


def restore_path(first: str, pythonpath: str) -> None:
    """Gives the program the search path, and so the modules, that it has with no debugger."""
    entries = [first] + [os.path.abspath(entry) for entry in pythonpath.split(os.pathsep) if entry]
    sys.path[:] = entries + [entry for entry in sys.path if entry != HERE]
    os.environ.pop("PYTHONPATH", None)
    if pythonpath:
        os.environ["PYTHONPATH"] = pythonpath

    def is_own(name: str) -> bool:
        stems = [os.path.join(entry, name) for entry in [*entries, os.getcwd()]]  # a test runner adds the last
        return any(os.path.isfile(stem + ".py") or os.path.isfile(os.path.join(stem, "__init__.py")) for stem in stems)

    # The debugger keeps its references to the library's modules; the program imports its own.
    loaded = list(sys.modules)
    later = loaded[loaded.index("site") + 1 :] if "site" in loaded else loaded
    own = {name for name in later if "." not in name and is_own(name)} - {"__main__", "debugpy"}
    for name in later:
        if name.partition(".")[0] in own:
            del sys.modules[name]


def print_uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """Leaves the frames of the debugger and of this file out of the traceback."""
    # A full stack ends the debugger's tracing, so it has not seen this one.
    if kind is RecursionError and "pydevd" in sys.modules and not hasattr(vise_control.throws, "uncaught"):
        vise_control.stop_at_failure(error)
    inner = trace
    while inner is not None and inner.tb_frame.f_code is not main.__code__:
        inner = inner.tb_next
    while inner is not None and (inner.tb_frame.f_code is main.__code__ or inner.tb_frame.f_globals is vars(runpy)):
        inner = inner.tb_next
    sys.__excepthook__(kind, error.with_traceback(inner), inner)


def main() -> None:
    pythonpath, module, script, *args = sys.argv[1:]
    sys.excepthook = print_uncaught
    order = os.path.join(HERE, "trace.json")
    if os.path.exists(order):
        vise_trace.start(order)
    restore_path(os.getcwd() if module else os.path.dirname(os.path.realpath(script)), pythonpath)
    sys.argv[:] = [module or script, *args]
    if module:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(script, run_name="__main__")


if __name__ == "__main__":
    main()
