package tools

import (
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
)

type threadsResult struct {
	debug.Threads
	noun string
}

func (r threadsResult) Word(w *dispatch.Answer) {
	count := text.Count(r.Total, r.noun)
	if r.More {
		count = "more than " + count + "; show=stacks groups them"
	}
	w.Line("The program has %s.", count)
	w.List(len(r.Threads.Threads), r.noun, "show=stacks groups them", func(i int) string {
		t := r.Threads.Threads[i]
		line := strings.TrimPrefix(fmt.Sprintf("%d %s", t.ID, t.Name), "0 ")
		if t.Frame != nil {
			line += " in " + wordFrame(*t.Frame)
		}
		if t.Current {
			line += " (current)"
		}
		if t.Frozen {
			line += " (frozen)"
		}
		if t.Value != nil {
			line += ": " + pairs([]debug.Value{*t.Value}, "")
		}
		return line
	})
}

func wordFrame(f debug.Frame) string {
	return strings.TrimSpace(fmt.Sprintf("%s %s%s", f.In, f.Place, times(f)))
}

type stacksResult struct{ *debug.Stacks }

func (r stacksResult) Word(w *dispatch.Answer) {
	more := ""
	if r.More {
		more = "; there are more, which were not read"
	}
	w.Line("%s in %s, innermost frame first%s.", text.Count(r.Read, "stack"), text.Count(len(r.Groups), "group"), more)
	w.List(len(r.Groups), "group", "raise budget", func(i int) string { return fmt.Sprintf("%d. %s", i+1, wordGroup(r.Groups[i])) })
}

func wordGroup(g debug.Group) string {
	const mostThreads, mostFrames = 4, 8
	var names, frames []string
	for _, t := range g.Threads {
		if t.ID == 0 {
			names = append(names, t.Name)
		} else {
			names = append(names, fmt.Sprint(t.ID))
		}
	}
	for _, f := range g.Frames {
		if f.Library {
			f.Place = text.Place{In: f.In}
		}
		frames = append(frames, wordFrame(f))
	}
	if len(frames) > mostFrames {
		frames = append(frames[:mostFrames-1], "…", frames[len(frames)-1])
	}
	noun := "thread"
	if g.Threads[0].ID == 0 {
		noun = "task"
	}
	line := fmt.Sprintf("%s (%s): %s", text.Count(len(names), noun), text.Some(names, mostThreads), strings.Join(frames, " < "))
	if g.Joins > 0 {
		line += fmt.Sprintf(" < as in %d", g.Joins)
	}
	return line
}
