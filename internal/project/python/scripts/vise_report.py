"""A pytest plugin that selects tests for Vise and reports on them, one JSON object to a line.

A test is named by its file's absolute path and by what follows the file in its node id, so a name
does not depend on the folder that pytest takes as its root.
"""

from __future__ import annotations

import builtins
import json
import os
import re
import traceback
from collections.abc import Generator
from typing import Any

import pytest

TEXT_LIMIT = 4000
FRAME_LIMIT = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--vise-request", help="the JSON file that says what to run and where to report")


def pytest_configure(config: pytest.Config) -> None:
    path = config.getoption("--vise-request")
    if path:
        with open(path, encoding="utf-8") as file:
            config.pluginmanager.register(Reporter(config, json.load(file)))


def pytest_exception_interact(call: pytest.CallInfo[Any]) -> None:
    """Hands a failure to Vise's debugger, if that is waiting for one."""
    if call.excinfo and hasattr(builtins, "__vise_failed__"):
        getattr(builtins, "__vise_failed__")(call.excinfo.value)


def name_of(node_id: str) -> str:
    return node_id.partition("::")[2]


def leaves(error: BaseException) -> list[BaseException]:
    """Gives the exceptions in a group, whose own message says nothing; or the one exception."""
    if not any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__):
        return [error]
    return [leaf for member in getattr(error, "exceptions") for leaf in leaves(member)]


def word(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error.msg}"
    if isinstance(error, pytest.FixtureLookupError):
        return error.msg or f"fixture {error.argname!r} not found"
    message = "".join(traceback.format_exception_only(type(error), error)).strip()
    return message[len("AssertionError: ") :] if message.startswith("AssertionError: assert ") else message


def describe(error: BaseException) -> dict[str, Any]:
    """Gives an exception's message, and the places that it came through, innermost last."""
    # pytest wraps what it meets while importing a test file.
    while isinstance(error, pytest.Collector.CollectError) and (cause := error.__cause__ or error.__context__):
        error = cause
    errors = leaves(error)
    first = errors[0]
    frames = [
        {"path": os.path.abspath(frame.f_code.co_filename), "line": line or 0}
        for raised in ([error] if first is error else [error, first])
        for frame, line in traceback.walk_tb(raised.__traceback__)
    ]
    if isinstance(first, SyntaxError) and first.filename:
        frames.append({"path": os.path.abspath(first.filename), "line": first.lineno or 0})
    lines = [word(leaf) for leaf in errors]
    if first.__cause__:
        lines.insert(1, "caused by " + word(first.__cause__))
    # The outermost frames hold the test's own line, and the innermost the fault.
    del frames[FRAME_LIMIT:-FRAME_LIMIT]
    return {"message": "\n".join(dict.fromkeys(lines))[:TEXT_LIMIT], "frames": frames}


class Reporter:
    def __init__(self, config: pytest.Config, request: dict[str, Any]) -> None:
        self.config = config
        self.request = request
        self.paths: dict[str, str] = {}
        self.errors: dict[str, dict[str, Any]] = {}
        # Under pytest-xdist the workers select, and the process that started them reports.
        self.events = None if hasattr(config, "workerinput") else open(request["events"], "a", encoding="utf-8")
        # A test may replace these with mocks.
        self.encode = json.JSONEncoder().encode
        try:
            self.filter = re.compile(request["filter"])
            self.skip = re.compile(request["skip"])
        except re.error as error:
            raise pytest.UsageError(f"{error.pattern!r} is not a regular expression: {error}") from None

    def emit(self, event: str, node_id: str, **fields: Any) -> None:
        if self.events:
            path = self.paths.get(node_id) or os.path.join(str(self.config.rootpath), node_id.partition("::")[0])
            self.events.write(self.encode({"event": event, "path": path, "name": name_of(node_id), **fields}) + "\n")
            self.events.flush()

    def wanted(self, item: pytest.Item) -> bool:
        path, name = self.paths[item.nodeid], name_of(item.nodeid)
        shown = os.path.relpath(path, self.request["base"]).replace(os.sep, "/") + "::" + name

        def matches(pattern: re.Pattern[str]) -> bool:
            # A name that is pasted back has brackets that mean themselves.
            forms = [shown, name, item.name, name.replace("::", ".")]
            return any(pattern.search(form) for form in forms) or pattern.pattern in forms

        only = self.request["only"]
        if only is not None and not {"", name} & set(only.get(path, [])):
            return False
        return matches(self.filter) and not (self.skip.pattern and matches(self.skip))

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        kept: list[pytest.Item] = []
        dropped: list[pytest.Item] = []
        for item in items:
            self.paths[item.nodeid] = os.path.realpath(item.path)
            (kept if self.wanted(item) else dropped).append(item)
        self.config.hook.pytest_deselected(items=dropped)
        items[:] = kept

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            self.emit("collected", item.nodeid)

    def pytest_exception_interact(self, call: pytest.CallInfo[Any], report: object) -> None:
        if isinstance(report, pytest.CollectReport) and call.excinfo:
            self.errors[report.nodeid] = describe(call.excinfo.value)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            error = self.errors.pop(report.nodeid, None) or {"message": report.longreprtext[-TEXT_LIMIT:]}
            self.emit("broken", report.nodeid, **error)
        elif report.skipped:
            self.emit("skipped_file", report.nodeid)

    def pytest_runtest_logstart(self, nodeid: str, location: tuple[str, int | None, str]) -> None:
        line = location[1]
        place = {"path": os.path.join(str(self.config.rootpath), location[0]), "line": 0 if line is None else line + 1}
        self.emit("start", nodeid, frames=[place])

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if call.excinfo:
            report.vise_error = describe(call.excinfo.value)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            error = dict(getattr(report, "vise_error", None) or {"message": report.longreprtext[-TEXT_LIMIT:]})
            if report.when in ("setup", "teardown"):
                error["message"] = f"in {report.when}: {error['message']}"
            elif getattr(report, "context", None):
                error["message"] = f"in subtest {report.head_line}: {error['message']}"
            output = report.capstdout[-TEXT_LIMIT:] + report.capstderr[-TEXT_LIMIT:]
            self.emit("failed", report.nodeid, output=output, **error)
        elif report.skipped and not getattr(report, "context", None):
            self.emit("skipped", report.nodeid)
        elif report.when == "call" and not getattr(report, "context", None):
            self.emit("passed", report.nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.emit("finish", nodeid)

    def pytest_unconfigure(self) -> None:
        self.emit("end", "")
        if self.events:
            self.events.close()
