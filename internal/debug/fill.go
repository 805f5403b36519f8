package debug

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

var placeholder = text.NewPattern(`\{[a-z]+(:\w+)?\}`)

// fill replaces the placeholders in a word of the row. What it puts in is not looked at again.
func (p *program) fill(word string) string {
	return placeholder().ReplaceAllStringFunc(word, func(match string) string {
		name := strings.Trim(match, "{}")
		if variable, ok := strings.CutPrefix(name, "env:"); ok {
			return p.Env.Get(variable)
		}
		return p.valueOf(name)
	})
}

func (p *program) valueOf(name string) (value string) {
	switch name {
	case "vise":
		value, _ = proc.Self()
	case "adapter:real":
		value, _ = filepath.EvalSymlinks(p.adapter.Path)
	case "executable":
		value = cmp.Or(p.Command()...)
	case "pid", "port":
		value = strconv.Itoa(p.numbers()["{"+name+"}"])
	default:
		value = map[string]string{
			"adapter": p.adapter.Path, "library": p.adapter.Library, "toolchain": p.Toolchain, "program": p.Program,
			"module": p.Module, "dir": p.Dir, "scratch": p.scratch, "terminal": p.terminal, "page": p.page,
		}[name]
	}
	return value
}

func (p *program) numbers() map[string]int {
	numbers := map[string]int{"{pid}": p.target, "{port}": 0}
	if p.attached != nil {
		numbers["{port}"] = p.attached.Port
	}
	return numbers
}

func (p *program) fillWords(words []string) []string {
	filled := []string{}
	for _, word := range words {
		switch word {
		case "{args}":
			filled = append(filled, p.Args...)
		case "{arguments}":
			filled = append(filled, p.Command()[1:]...)
		default:
			filled = append(filled, p.fill(word))
		}
	}
	return filled
}

// adapterCommand includes the arguments that the row of the adapter's program puts first.
func (p *program) adapterCommand() []string {
	words := p.fillWords(p.row.Command)
	if strings.HasPrefix(p.row.Command[0], "{adapter") {
		return slices.Insert(words, 1, p.adapter.Args...)
	}
	return words
}

func (p *program) fillTable(table map[string]any) map[string]any {
	filled := map[string]any{}
	for key, value := range table {
		switch v := value.(type) {
		case string:
			if number, ok := p.numbers()[v]; ok {
				value = number
			} else {
				value = p.fill(v)
			}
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
