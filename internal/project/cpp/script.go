package cpp

import (
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
)

// script is a file in the CMake language, cut into commands. Nothing in it is evaluated.
type script struct {
	path, text string
	commands   []command
}

// command is one invocation. Its offsets are in the script's text.
type command struct {
	name       string // in lower case
	args       []argument
	start, end int  // end is after the closing parenthesis
	nested     bool // it is inside a condition, a loop, a function or a macro
}

type argument struct {
	value      string // without its quotes or brackets
	start, end int
}

func (c command) word(i int) string {
	if i < len(c.args) {
		return c.args[i].value
	}
	return ""
}

func (c command) has(word string) bool {
	return slices.ContainsFunc(c.args, func(a argument) bool { return a.value == word })
}

// declarations gives the commands that declare a program or a library of the project's own.
func (s *script) declarations() []command {
	return slices.DeleteFunc(s.named("add_executable", "add_library"), func(c command) bool { return c.has("ALIAS") || c.has("IMPORTED") })
}

func (s *script) named(names ...string) []command {
	return slices.DeleteFunc(slices.Clone(s.commands), func(c command) bool { return !slices.Contains(names, c.name) })
}

func readScript(path string) *script { return parseScript(path, files.Text(path)) }

// parseScript leaves out a last command that is not closed.
func parseScript(path, text string) *script {
	s := &script{path: path, text: text}
	var open command
	parens, blocks := 0, 0
	for at := 0; at < len(text); {
		value, end := token(text, at)
		switch first := text[at]; {
		case first == '#' || strings.IndexByte(" \t\r\n", first) >= 0:
		case first == '(':
			parens++
		case first == ')' && parens == 1:
			switch open.name {
			case "if", "foreach", "while", "function", "macro":
				blocks++
			case "endif", "endforeach", "endwhile", "endfunction", "endmacro":
				blocks--
			}
			open.end, open.nested, parens = end, blocks > 0, 0
			s.commands, open = append(s.commands, open), command{}
		case first == ')':
			parens = max(parens-1, 0)
		case parens == 0:
			open = command{name: strings.ToLower(value), start: at}
		default:
			open.args = append(open.args, argument{value, at, end})
		}
		at = end
	}
	return s
}

// token reads a comment, an argument or one character of punctuation or space.
func token(text string, at int) (value string, end int) {
	if value, end, ok := bracketed(text, at); ok {
		return value, end
	}
	switch text[at] {
	case '#':
		if _, end, ok := bracketed(text, at+1); ok {
			return "", end
		}
		return "", upTo(text, at, "\r\n", false)
	case '"':
		end = upTo(text, at+1, `"`, true)
		return text[at+1 : end], min(end+1, len(text))
	}
	end = max(upTo(text, at, " \t\r\n()#\"", true), at+1)
	return text[at:end], end
}

func upTo(text string, at int, stops string, escapes bool) int {
	for ; at < len(text) && strings.IndexByte(stops, text[at]) < 0; at++ {
		if escapes && text[at] == '\\' {
			at++
		}
	}
	return min(at, len(text))
}

// bracketed reads [[text]] or [=[text]=], with any number of equal signs.
func bracketed(text string, at int) (value string, end int, ok bool) {
	rest, opens := strings.CutPrefix(text[at:], "[")
	if !opens {
		return "", 0, false
	}
	bare := strings.TrimLeft(rest, "=")
	inner, opens := strings.CutPrefix(bare, "[")
	if !opens {
		return "", 0, false
	}
	value, after, _ := strings.Cut(inner, "]"+rest[:len(rest)-len(bare)]+"]")
	return value, len(text) - len(after), true
}

// withoutOwnDir drops the variable that stands for the script's own folder from the start of a path.
func withoutOwnDir(path string) string {
	return strings.TrimPrefix(strings.TrimPrefix(path, "${CMAKE_CURRENT_SOURCE_DIR}/"), "${CMAKE_CURRENT_LIST_DIR}/")
}
