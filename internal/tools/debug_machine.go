package tools

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/debug"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/text"
)

type modulesResult struct {
	Modules []debug.Module `json:"modules"`
}

func (r modulesResult) Word(w *dispatch.Answer) {
	w.Line("The program has %s, its own first.", text.Count(len(r.Modules), "module"))
	w.List(len(r.Modules), "module", "raise budget", func(i int) string {
		m := r.Modules[i]
		if strings.HasSuffix(m.Path, m.Name) {
			m.Name = ""
		}
		return strings.Join(strings.Fields(strings.Join([]string{m.Name, m.Version, m.Path, m.Symbols}, " ")), " ")
	})
}

type registersResult struct{ debug.Locals }

func (r registersResult) Word(w *dispatch.Answer) {
	const perLine = 6
	w.Line("Registers in frame %d, %s:", r.Index, wordFrame(r.Frame))
	lines := slices.Collect(slices.Chunk(r.Values, perLine))
	w.List(len(lines), "line", "raise budget", func(i int) string { return pairs(lines[i], " ") })
}

type memoryResult struct{ debug.Memory }

func (r memoryResult) Word(w *dispatch.Answer) {
	const perLine = 16
	w.Line("%s from %#x. The next are at expression=%#x.", text.Count(len(r.Bytes), "byte"), r.Address, r.Address+uint64(len(r.Bytes)))
	lines := slices.Collect(slices.Chunk(r.Bytes, perLine))
	w.List(len(lines), "line", "raise budget", func(i int) string {
		shown := slices.Clone(lines[i])
		for at, b := range shown {
			if b < ' ' || b > '~' {
				shown[at] = '.'
			}
		}
		return fmt.Sprintf("+%02x % x  %s", i*perLine, lines[i], shown)
	})
}

type instructionsResult struct{ debug.Instructions }

func (r instructionsResult) Word(w *dispatch.Answer) {
	w.Line("From the next instruction of frame %d, %s:", r.Index, wordFrame(r.Frame))
	w.List(len(r.Instructions.Instructions), "instruction", "raise budget", func(i int) string {
		one := r.Instructions.Instructions[i]
		if one.Line > 0 {
			one.Text += fmt.Sprintf("  (line %d)", one.Line)
		}
		return one.Address + " " + one.Text
	})
}

type processesResult struct {
	Processes []debug.Process `json:"processes"`
}

func (r processesResult) Word(w *dispatch.Answer) {
	w.Line("%s, newest first. debug_start attach= takes an id, a name or a :port.", text.Count(len(r.Processes), "process"))
	w.List(len(r.Processes), "process", "raise budget", func(i int) string {
		p := r.Processes[i]
		line := fmt.Sprintf("%d %s (%s)", p.Pid, p.Name, p.Runtime)
		for _, port := range p.Ports {
			line += fmt.Sprintf(" :%d", port)
		}
		if p.Session != "" {
			line += ", debugged in " + p.Session
		}
		return line
	})
}
