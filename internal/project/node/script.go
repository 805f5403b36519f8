package node

import (
	"strings"

	"github.com/google/shlex"

	"github.com/vise-ide/vise/internal/text"
)

// command is one of those that && joins in a script.
type command struct {
	env, words []string
}

var assignment = text.NewPattern(`^\w+=`)

// splitScript takes a script apart, and reports whether it means the same without a shell.
func splitScript(script string) (commands []command, plain bool) {
	words, err := shlex.Split(strings.ReplaceAll(script, "&&", " && "))
	var next command
	for _, word := range append(words, "&&") {
		switch first := next.words == nil; {
		case word == "&&" && !first:
			commands, next = append(commands, next), command{}
		case word == "&&" || first && (word == "cross-env" || word == "npx"):
		case first && assignment().MatchString(word):
			next.env = append(next.env, word)
		default:
			next.words = append(next.words, word)
		}
	}
	return commands, err == nil && len(commands) > 0 && !strings.ContainsAny(script, "$`|;<>*?~(#\\") && !strings.Contains(strings.ReplaceAll(script, "&&", ""), "&")
}
