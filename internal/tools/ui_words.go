package tools

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/ui"
)

// uiResult is the answer of every call that opens, drives or reads a view.
type uiResult struct {
	ui.Outcome
	Closed bool `json:"closed,omitempty"`
}

func (r uiResult) Images() (images []dispatch.Image) {
	for _, p := range r.Pictures {
		images = append(images, dispatch.Image{PNG: p.PNG, File: p.File})
	}
	return images
}

func (r uiResult) Word(w *dispatch.Answer) { r.word(w, true) }

// word puts first what keeps the view from going on, then what went wrong, and last its elements, which take the room that is left.
func (r uiResult) word(w *dispatch.Answer, sayUnchanged bool) {
	if r.Closed {
		w.Line("Closed %s.", r.View)
		return
	}
	if r.Gone != "" {
		w.Line("%s is gone: %s.", text.Capital(r.View), r.Gone)
	}
	wordHalt(w, r.Halt)
	switch stopped := r.Session != nil && r.Session.Stop != nil; {
	case stopped && r.View == "":
		w.Line("There is no window yet. After `debug_step action=continue`, ui_open waits on.")
	case stopped && (r.Done > 0 || r.Steps == 0):
		w.Line("`debug_step action=continue` then gives what changes in %s.", r.View)
	case r.Dialog != nil:
		w.Line("%s shows %s %q. A step with accept or dismiss answers it.", text.Capital(r.View), r.Dialog.Kind, text.Clip(r.Dialog.Text, 1000))
	case r.Paused != "":
		w.Line("%s is paused in %s. ui_screenshot shows it.", text.Capital(r.View), r.Paused)
	}
	if r.Done+1 == r.Steps {
		w.Line("Step %d was not taken.", r.Steps)
	} else if r.Done < r.Steps {
		w.Line("Steps %d to %d were not taken.", r.Done+1, r.Steps)
	}
	if r.Whole || r.Moved {
		w.Line("%s", wordView(r.Summary))
	}
	w.Within(w.Room()*2/3, func() {
		w.List(len(r.Values), "value", "raise budget", func(i int) string { return "Value: " + r.Values[i] })
	})
	r.wordNews(w)
	var lines, onward []string
	for _, n := range r.Tree {
		lines = nodeLines(lines, "", n)
		onward = onwardFrom(onward, "", n)
	}
	for _, c := range r.Changes {
		first := len(lines)
		lines = nodeLines(lines, "  ", c.Node)
		lines[first] = map[string]string{"added": "+", "removed": "-", "changed": "~", "reordered": "Reordered:"}[c.Kind] + lines[first][1:]
	}
	if r.Focus != nil {
		lines = append(lines, "Focus: "+nodeLine(r.Focus))
	}
	switch {
	case r.Whole && len(lines) == 0:
		w.Line("It shows nothing.")
	case sayUnchanged && !r.Unread && !r.Whole && !r.Moved && len(r.Changes)+len(r.Values)+len(r.Pictures) == 0:
		w.Line("Nothing changed in %s.", r.View)
	}
	if shown := w.Fit(len(lines), func(i int) string { return lines[i] }); shown < len(onward) && onward[shown] != "" {
		w.Line("[%s: find, or %s]", text.Count(len(lines)-shown, "more line"), onward[shown])
	} else if shown < len(lines) {
		w.Line("[%s: ui_snapshot with find or element]", text.Count(len(lines)-shown, "more line"))
	}
}

// onwardFrom gives, for each of an element's lines, the arguments with which a snapshot goes on from there.
func onwardFrom(onward []string, parent string, n *ui.Node) []string {
	if onward = append(onward, ""); n.From > 0 {
		onward[len(onward)-1] = fromWords(parent, n.From)
	}
	for _, child := range n.Children {
		if !isClosedList(n) {
			onward = onwardFrom(onward, n.Ref, child)
		}
	}
	return onward
}

func fromWords(parent string, from int) string {
	return strings.TrimPrefix(fmt.Sprintf("element=%s from=%d", parent, from), "element= ")
}

// isClosedList reports whether an element's options share its line. They are short, and are chosen by name.
func isClosedList(n *ui.Node) bool {
	return n.Role == "combobox" && len(n.Children) > 0 && !n.Is("expanded") &&
		!slices.ContainsFunc(n.Children, func(option *ui.Node) bool { return option.Role != "option" && option.Role != ui.More })
}

func (r uiResult) wordNews(w *dispatch.Answer) {
	const most = 5
	some := func(count int, noun, more string, line func(int) string) {
		w.Within(w.Room()/3, func() {
			if shown := w.Fit(min(count, most), line); shown < count {
				w.Line("[%s: %s]", text.Count(count-shown, "more "+noun), more)
			}
		})
	}
	some(len(r.Errors), "error", "ui_snapshot show=console", func(i int) string { return "Console error: " + wordMessage(r.Errors[i], 300) })
	some(len(r.Failed), "failure", "ui_snapshot show=network", func(i int) string { return "Failed: " + wordRequest(r.Failed[i], r.URL) })
	some(len(r.Pending), "request", "ui_snapshot show=network", func(i int) string { return "Still waiting: " + wordRequest(r.Pending[i], r.URL) })
	some(len(r.Opened), "tab", "status", func(i int) string { return "Also open, to give as view: " + wordView(r.Opened[i]) })
	r.wordPictures(w)
}

func (r uiResult) wordPictures(w *dispatch.Answer) {
	for _, p := range r.Pictures {
		cut := ""
		if p.Cut {
			cut = ", which is only its start"
		}
		w.Line("A picture of %s, %dx%d%s.", r.View, p.Width, p.Height, cut)
	}
}

func wordHalt(w *dispatch.Answer, h ui.Halt) {
	w.Within(w.Room()*3/4, func() {
		if h.Session != nil {
			sessionResult{Report: *h.Session}.Word(w)
		}
		for _, ended := range h.Ended {
			w.Text(text.Capital(ended), "output")
		}
	})
}

func wordView(s ui.Summary) string {
	if s.Title == "" {
		return strings.TrimSpace(s.View + " " + s.URL)
	}
	return strings.TrimSpace(fmt.Sprintf("%s %q %s", s.View, s.Title, s.URL))
}

func wordMessage(m ui.Message, size int) string {
	line := text.Clip(strings.ReplaceAll(m.Text, "\n", "\n  "), size)
	if m.Place != "" {
		line += " (" + m.Place + ")"
	}
	if m.Count > 1 {
		line += fmt.Sprintf(" ×%d", m.Count)
	}
	return line
}

// wordRequest leaves out the origin that a request shares with its page.
func wordRequest(r ui.Request, page string) string {
	if u, err := url.Parse(page); err == nil && u.Host != "" && strings.HasPrefix(r.URL, u.Scheme+"://"+u.Host+"/") {
		r.URL = r.URL[len(u.Scheme+"://"+u.Host):]
	}
	line := fmt.Sprintf("%s %s %s", r.ID, r.Method, text.Clip(r.URL, 200))
	switch {
	case r.Cancelled && r.Status == 0:
		return line + " cancelled"
	case r.Error != "" && !r.Cancelled:
		return line + " " + r.Error
	case r.Status == 0:
		return line + " pending"
	}
	return strings.TrimSpace(fmt.Sprintf("%s %d %s", line, r.Status, r.Type))
}

func nodeLines(lines []string, indent string, n *ui.Node) []string {
	line := indent + nodeLine(n)
	if isClosedList(n) {
		var names []string
		for _, option := range n.Children {
			if names = append(names, strings.Join(append([]string{text.Clip(option.Name, 60)}, option.States...), " ")); option.Role == ui.More {
				names[len(names)-1] = nodeLine(option)
			}
		}
		return append(lines, line+" of: "+strings.Join(names, ", "))
	}
	lines = append(lines, line)
	for _, child := range n.Children {
		lines = nodeLines(lines, indent+" ", child)
	}
	return lines
}

func nodeLine(n *ui.Node) string {
	if n.Role == ui.More {
		count := text.Count(n.Count, "more "+cmp.Or(n.Name, "element"))
		if n.From == 0 {
			return "[" + count + "]"
		}
		return fmt.Sprintf("[%s: find, or %s]", count, fromWords(n.In, n.From))
	}
	var words []string
	add := func(holds bool, format string, args ...any) {
		if holds {
			words = append(words, fmt.Sprintf(format, args...))
		}
	}
	add(n.Role != ui.Text, "%s %s", cmp.Or(n.Ref, "the"), n.Role)
	add(n.Name != "", "%q", n.Name)
	add(n.ID != "" && (n.Name == "" && len(n.Children) == 0 || n.Box != nil || n.Role == ui.Generic), "#%s", text.Clip(n.ID, 60))
	add(n.Value != "", "= %q", n.Value)
	words = append(words, n.States...)
	if b := n.Box; b != nil {
		add(true, "at %d,%d %dx%d", b.X, b.Y, b.Width, b.Height)
	}
	add(n.Color != "", "%s", n.Color)
	add(n.Background != "", "on %s", n.Background)
	add(n.In != "", "in %s", n.In)
	return strings.Join(words, " ")
}
