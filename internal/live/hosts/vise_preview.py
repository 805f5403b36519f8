"""Shows a GTK Builder or QML document in a window, and replaces it on request.

Each line of stdin is a JSON string with the document's text, and gets a line of JSON on stdout: {} once it has been
drawn, or a message with a line. Then the last good window stays.
"""

import importlib
import json
import os
import re
import sys
from typing import Any, Callable, Iterator, Optional

PATH = sys.argv[2]
REPLIES = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # a document may print
unread = b""


def reply(**fault: Any) -> None:
    print(json.dumps(fault), file=REPLIES, flush=True)


def texts() -> Iterator[str]:
    global unread
    part = os.read(0, 1 << 20)
    if not part:
        os._exit(0)
    *lines, unread = (unread + part).split(b"\n")
    return (json.loads(line) for line in lines)


def standalone(text: str) -> str:
    """Takes out what needs the app's own code, and keeps every line where it is."""
    text = re.sub(r"<signal\b[^>]*>|</signal>", lambda signal: "\n" * signal[0].count("\n"), text)

    def as_object(template: "re.Match[str]") -> str:
        return re.sub(r"\bparent=", "class=", re.sub(r"\bclass=", "id=", template[0])).replace("<template", "<object")

    return re.sub(r"<template\b[^>]*>", as_object, text).replace("</template>", "</object>")


def gtk(version: str) -> None:
    gi: Any = importlib.import_module("gi")
    gi.require_version("Gtk", version)
    glib: Any = importlib.import_module("gi.repository.GLib")
    toolkit: Any = importlib.import_module("gi.repository.Gtk")
    shown: list[Any] = []

    def show(text: str) -> None:
        builder = toolkit.Builder()
        before = set(toolkit.Window.list_toplevels())
        try:
            builder.add_from_string(standalone(text))
        except glib.Error as error:
            for window in set(toolkit.Window.list_toplevels()) - before:
                window.destroy()
            place = re.search(r"(?:line |:)(\d+)(?: char |:)(\d+):? ?", error.message)
            if not place:
                return reply(message=error.message)
            # The parser stands after the tag, which at the end of a line is the start of the next.
            return reply(line=max(int(place[1]) - (place[2] == "1"), 1), message=error.message[place.end() :])
        tops = [each for each in builder.get_objects() if isinstance(each, toolkit.Widget) and each.get_parent() is None]
        tops.sort(key=lambda each: (not isinstance(each, toolkit.Window), isinstance(each, (toolkit.Dialog, toolkit.Popover))))
        if not tops:
            return reply(message="it has no widget to show")
        window = tops[0] if isinstance(tops[0], toolkit.Window) else toolkit.Window(child=tops[0], title=os.path.basename(PATH))
        for old in shown:
            old.destroy()
        shown[:] = [window]
        if version == "3.0":
            tops[0].show_all() if '"visible"' not in text else tops[0].show()
        window.present()
        glib.timeout_add(30, reply, priority=glib.PRIORITY_LOW)

    def read(*_: Any) -> bool:
        for text in texts():
            show(text)
        return True

    glib.io_add_watch(0, glib.PRIORITY_DEFAULT, glib.IO_IN | glib.IO_HUP, read)
    glib.MainLoop().run()


def qml(binding: str) -> None:
    load: Callable[[str], Any] = lambda name: importlib.import_module(f"{binding}.{name}")
    core, gui, language, quick = load("QtCore"), load("QtGui"), load("QtQml"), load("QtQuick")
    app = gui.QGuiApplication([])
    app.setQuitOnLastWindowClosed(False)
    engine = language.QQmlEngine()
    shown: list[Any] = []

    def show(text: str) -> None:
        engine.trimComponentCache()
        component = language.QQmlComponent(engine)
        component.setData(text.encode(), core.QUrl.fromLocalFile(PATH))
        root: Optional[Any] = component.create() if component.isReady() else None
        if root is None:
            error = component.errors()[0]
            where = error.url().toLocalFile()
            return reply(line=max(error.line(), 0), message=error.description(), path="" if where == PATH else where)
        window = root
        if isinstance(root, quick.QQuickItem):
            window = quick.QQuickWindow()
            window.setTitle(os.path.basename(PATH))
            window.resize(int(root.width()) or 640, int(root.height()) or 480)
            root.setParentItem(window.contentItem())
        elif not isinstance(root, gui.QWindow):
            return reply(message="its root is neither an Item nor a Window")
        for old in shown:
            if isinstance(old, gui.QWindow):
                old.hide()
            old.deleteLater()
        shown[:] = list({id(each): each for each in (root, window, component)}.values())
        window.show()
        core.QTimer.singleShot(80, reply)

    notifier = core.QSocketNotifier(0, core.QSocketNotifier.Type.Read)
    notifier.activated.connect(lambda *_: [show(text) for text in texts()])
    app.exec()


gtk(sys.argv[1]) if sys.argv[1][0].isdigit() else qml(sys.argv[1])
