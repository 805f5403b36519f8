//go:build linux

package e2e

import (
	"encoding/json"
	"fmt"
	"image/color"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/visetest"
)

// document is one kind: a text in which WORD is shown on green, and a slip that breaks it at a line.
type document struct {
	path, text, slip, broken string
	line                     int
	module                   string // that Python needs for it
}

const builder = "<interface>\n<requires lib=\"%s\" version=\"%s\"/>\n<template class=\"Own\" parent=\"GtkBox\"><child>\n<object class=\"GtkLabel\">\n<signal name=\"show\" handler=\"own\"/>" +
	"<property name=\"label\">WORD</property><attributes><attribute name=\"background\" value=\"#00ff00\"/></attributes></object></child></template></interface>"

var documents = []document{
	{path: "my pagé.html", text: `<link rel="stylesheet" href="green.css"><p>WORD`},
	{path: "notes.md", text: "# WORD\n\n| a |\n|---|\n| b |\n\n<div style='background:#0f0'>&nbsp;</div>"},
	{path: "logo.svg", text: "<svg xmlns='http://www.w3.org/2000/svg'>\n<rect width='99' height='99' fill='#0f0'/>\n<text y='20'>WORD</text></svg>", slip: "</text>", broken: "</txet>", line: 3},
	{path: "cart.gohtml", text: "{{template \"head\"}}\n{{range .Items}}{{if eq .Count 2}}<p>{{shout .Name}}</p>{{end}}{{end}}\n<p>WORD</p>", slip: "{{end}}\n", broken: "{{end}}\n{{index .Items 7}}", line: 3},
	{path: "three.ui", text: fmt.Sprintf(builder, "gtk+", "3.0"), slip: "GtkLabel", broken: "GtkLable", line: 4, module: "gi"},
	{path: "four.ui", text: fmt.Sprintf(builder, "gtk", "4.0"), slip: "</child>", broken: "</chidl>", line: 5, module: "gi"},
	{path: "Main.qml", text: "import QtQuick\nRectangle { width: 200; height: 99; color: '#00ff00'\n  Text { text: 'WORD'; Accessible.role: Accessible.StaticText; Accessible.name: text } }", slip: "Text {", broken: "Txet {", line: 3, module: "PyQt6.QtQuick"},
}

func TestEachKindOfDocumentHasAPreview(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "chromium")
	all := drive(t, "form")
	all.w.Write("green.css", "p { background: #0f0 }")
	all.w.Write("head.gohtml", `{{define "head"}}<link rel="stylesheet" href="green.css">{{end}}`)
	all.w.Write("cart.json", "\uFEFF{\r\n// a sample\r\n\"Items\": [{\"Name\": \"<b>Tea\", \"Count\": 2},]}")
	for _, doc := range documents {
		t.Run(doc.path, func(t *testing.T) {
			if doc.module != "" {
				needsDesktop(t, doc.module)
			}
			d := all.in(t)
			saying := func(word string) string { return strings.Replace(doc.text, "WORD", word, 1) }
			shows := func(word string) { t.Helper(); d.OK("ui_wait", visetest.Args{"element": `"` + word + `"`}) }
			d.w.Write(doc.path, "\uFEFF"+strings.ReplaceAll(saying("Saved"), "\n", "\r\n"))
			if colours(d.Picture("preview", patient(visetest.Args{"action": "start", "path": doc.path})))[color.RGBA{0, 255, 0, 255}] < 100 {
				t.Error("the picture has no green")
			}
			shows("Saved")
			if doc.path == "cart.gohtml" {
				shows("<b>Tea")
			}
			d.OK("edit", editing(doc.path, "Saved", "Edited"), `^The preview of .* shows text \d, as (page|app) \d`, `^A picture of`)
			shows("Edited")
			d.OK("preview", patient(visetest.Args{"action": "reload", "text": saying("Unsaved")}), `^A picture of`)
			if doc.slip != "" {
				broken := strings.Replace(saying("Broken"), doc.slip, doc.broken, 1)
				d.Fails("preview", patient(visetest.Args{"action": "reload", "text": broken}), `The last good view stays`, fmt.Sprintf(`^%s:%d \S`, doc.path, doc.line))
			}
			shows("Unsaved")
			d.OK("preview", visetest.Args{"action": "stop"}, `^Stopped the preview`)
			lacks(t, d.OK("status", nil), `^(page|app) \d`)
		})
	}
	all.Fails("preview", visetest.Args{"action": "reload"}, `^There is no preview`)
	all.Fails("preview", visetest.Args{"path": "form_qt.py"}, `is no kind that has a preview`)
	all.Fails("preview", visetest.Args{"path": "../outside.html", "text": "x"}, `^Access denied`)
	all.OK("preview", patient(visetest.Args{"path": "new/absent.html", "text": "<script>\nnope()</script>"}), `^Console error: Uncaught ReferenceError: nope .*absent.html:2`)
	all.Fails("preview", patient(visetest.Args{"path": "t.tmpl", "text": "{{.}}", "data": "{"}), `Nothing is shown yet`, `sample data is not JSON`)
	all.OK("preview", patient(visetest.Args{"text": "{{.}}", "data": `"given"`}))
	all.find("given", `^1 match`)
	all.OK("preview", patient(visetest.Args{"path": "old.md", "text": "# Head\r\rBody\r"}))
	all.find(`heading "Head"`, `^1 match`)

	// A reload in the background leaves the client with the page that it has opened.
	all.OK("preview", patient(visetest.Args{"path": "notes.md"}))
	all.open(visetest.Args{"url": "form.html"})
	all.OK("edit", editing("notes.md", "Edited", "Again"), `^The preview of notes.md shows`)
	all.OK("ui_snapshot", nil, `^page \d+ "Sign up"`)
}

func TestAPreviewsNotificationsComeInOrder(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "chromium")
	for _, way := range []string{"stdio 2025-11-25", "stdio 2026-07-28", "http 2025-11-25", "http 2026-07-28"} {
		t.Run(way, func(t *testing.T) {
			w, inbox := visetest.New(t), new(visetest.Inbox)
			transport, revision, _ := strings.Cut(way, " ")
			var c *visetest.Client
			if transport == "stdio" {
				c = w.ConnectWith(inbox.Options(revision), "--allow", "run")
			} else {
				c = startServe(t, w, "--http", "127.0.0.1:0", "--allow", "run").connect(t, inbox.Options(revision))
			}
			listed := func() bool {
				list, err := c.Session.ListResources(t.Context(), nil)
				raw, _ := json.Marshal(list)
				return err == nil && strings.Contains(string(raw), "vise://preview/current")
			}
			c.Resource("preview/status", `"phase":"idle"`)
			c.Subscribe("preview/status", "preview/events", "jobs/events")
			// In the newest revision, a client cannot know when its subscriptions have begun.
			visetest.Eventually(t, "a first notification", func() bool {
				c.Call("build", nil)
				return len(inbox.Lines("jobs/events")) > 0
			})
			c.OK("preview", patient(visetest.Args{"action": "start", "path": "a.svg", "text": "<svg xmlns='http://www.w3.org/2000/svg'/>"}))
			inbox.Await(t, "list_changed", "")
			c.Fails("preview", patient(visetest.Args{"action": "reload", "text": "<svg"}))
			c.Resource("preview/current", `"phase":"failed"`, `"shown":1`, `"line":1`)
			if !listed() {
				t.Error("the preview is not listed")
			}
			for i := 1; i <= 100; i++ {
				c.OK("preview", visetest.Args{"action": "update", "text": fmt.Sprintf("<svg xmlns='http://www.w3.org/2000/svg'><text y='20'>Text %d</text></svg>", i)}, `is on its way`)
			}
			visetest.Eventually(t, "the last update", func() bool {
				return strings.Contains(c.Resource("preview/status"), `"requested":102,"settled":102,"shown":102`)
			})
			c.OK("ui_snapshot", nil, `"Text 100"`)
			changes := len(inbox.Lines("list_changed"))
			c.OK("preview", visetest.Args{"action": "stop"})
			inbox.Await(t, "preview/events", "stopped")
			visetest.Eventually(t, "word of the shorter list", func() bool { return len(inbox.Lines("list_changed")) > changes && !listed() })

			var kinds []string
			for i, line := range inbox.Lines("preview/events") {
				kinds = append(kinds, found(t, line, fmt.Sprintf(`^preview/events %d (\w+)$`, i+1)))
			}
			visetest.Match(t, strings.Join(kinds, " "), `^starting started applied requested failed (requested (applied )?){100}(applied )?stopped$`)
			if len(inbox.Lines("preview/status")) == 0 {
				t.Error("the status was never updated")
			}
		})
	}
}

func TestASlowSubscriberHoldsUpNobodyAndIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	w, inbox := visetest.New(t), new(visetest.Inbox)
	slow, other := w.ConnectWith(inbox.Options("2025-11-25")), w.Connect()
	other.Call("build", nil)
	slow.Subscribe("jobs/events")
	slow.Resource("jobs/events", `"last":2,"missed":0`)
	thaw := visetest.Freeze(t, slow.Pid)
	for range limits.Events {
		other.Call("build", nil)
	}
	thaw()
	last := 2 + 2*limits.Events
	inbox.Await(t, fmt.Sprint("jobs/events ", last), "")
	lines, missed := inbox.Lines("jobs/events"), 0
	for _, line := range lines {
		if words := strings.Fields(line); len(words) == 4 {
			missed, _ = strconv.Atoi(words[3])
		}
	}
	if missed == 0 || missed+len(lines) != last-2 {
		t.Errorf("it got %d notifications, and was told of %d more", len(lines), missed)
	}
	slow.Resource("jobs/events", fmt.Sprintf(`"last":%d,"missed":%d`, last, limits.Events))
	slow.Resource(fmt.Sprint("jobs/events?after=", last-1), `^\{"events":\[\{"sequence":\d+,[^{]*\}\],"last":\d+,"missed":0\}$`)

	// A subscription outlasts the server, and does not start another.
	visetest.Signal(t, w.ServerPid(), syscall.SIGKILL)
	visetest.Eventually(t, "the server's end", func() bool { return len(w.Servers()) == 0 })
	other.Call("build", nil)
	visetest.Eventually(t, "the new server's events", func() bool { return slices.Contains(inbox.Lines("jobs/events"), "jobs/events 1 started") })
}

func TestDiagnosticsAndTheDebuggerAsResources(t *testing.T) {
	t.Parallel()
	visetest.Needs(t, "gopls", "dlv")
	w, inbox := visetest.New(t), new(visetest.Inbox)
	w.Write("go.mod", "module shop\n")
	w.Write("main.go", "package main\n\nfunc main() {\n\tprintln(1)\n}\n")
	c := w.ConnectWith(inbox.Options("2025-11-25"), "--allow", "run")
	c.Subscribe("diagnostics/events", "debugger/events")
	c.OK("diagnostics", patient(visetest.Args{}))
	inbox.Await(t, "diagnostics/events 1", "changed")
	w.Write("more.go", "package main\n\nvar n int = \"\"\n")
	inbox.Await(t, "diagnostics/events 2", "changed")
	c.Resource("diagnostics/status", `"errors":1,.*"path":"more.go"`)
	w.Write("more.go", "package main\n")
	c.OK("debug_start", patient(visetest.Args{"program": "main.go", "breakpoints": "main.go:4"}))
	c.Resource("debugger/status", `"state":"paused"`)
	c.OK("debug_step", step("continue"))
	inbox.Await(t, "debugger/events", "ended")
	c.Resource("debugger/events", `"running".*"kind":"paused","source":"session 1","message":"main.go:4".*"running".*"ended"`)
}
