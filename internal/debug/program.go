package debug

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// Subject says what to run. The service fills in Scratch and Near.
type Subject = project.LaunchRequest

// program is a subject that has been built. Its owner calls remove.
type program struct {
	project.Launch
	row     *backend.Adapter
	adapter backend.Found
	scratch string
	built   time.Time
}

// build prepares a subject. near is a file of interest, which decides among several candidates.
func (s *Service) build(ctx context.Context, subject Subject, near string) (_ *program, err error) {
	p := &program{built: time.Now()}
	if p.scratch, err = s.scratch.folder(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			p.remove()
		}
	}()
	subject.Scratch, subject.Near = p.scratch, near
	if p.Launch, err = s.Project.Prepare(ctx, subject); err != nil {
		return nil, err
	}
	if p.row = s.Backends.Table().Adapter[p.Language.Adapter]; p.row == nil {
		return nil, fmt.Errorf("there is no debugger for %s", p.Language.Title)
	}
	if p.row.Probe != nil {
		err = p.row.Probe.Write(p.scratch)
	}
	return p, err
}

func (p *program) remove() { os.RemoveAll(p.scratch) }

var placeholder = text.NewPattern(`\{[a-z]+(:\w+)?\}`)

// fill replaces the placeholders in a word of the row. What it puts in is not looked at again.
func (p *program) fill(word string) string {
	known := map[string]string{
		"adapter": p.adapter.Path, "library": p.adapter.Library, "toolchain": p.Toolchain,
		"program": p.Program, "module": p.Module, "dir": p.Dir, "scratch": p.scratch,
	}
	known["vise"], _ = os.Executable()
	return placeholder().ReplaceAllStringFunc(word, func(match string) string {
		name := strings.Trim(match, "{}")
		if variable, ok := strings.CutPrefix(name, "env:"); ok {
			return p.Env.Get(variable)
		}
		return known[name]
	})
}

func (p *program) fillWords(words []string) []string {
	filled := []string{}
	for _, word := range words {
		if word == "{args}" {
			filled = append(filled, p.Args...)
		} else {
			filled = append(filled, p.fill(word))
		}
	}
	return filled
}

func (p *program) fillTable(table map[string]any) map[string]any {
	filled := map[string]any{}
	for key, value := range table {
		switch v := value.(type) {
		case string:
			value = p.fill(v)
		case map[string]any:
			value = p.fillTable(v)
		case []any:
			words := make([]string, len(v))
			for i := range v {
				words[i] = fmt.Sprint(v[i])
			}
			value = p.fillWords(words)
		}
		filled[key] = value
	}
	return filled
}
