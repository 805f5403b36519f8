package msbuild

import (
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/text"
)

// Message is an error or a warning in MSBuild's canonical format.
type Message struct {
	Origin    string // a file, or a tool such as CSC
	Line, Col int    // the column counts UTF-16 units
	IsError   bool
	Code      string
	Text      string
	Project   string // the file that was being built, or ""
}

var canonical = text.NewPattern(`^\s*(?:\d+>)?(.*?)(?:\((\d+)(?:-\d+)?(?:,(\d+)[-,\d]*)?\))? ?: (?:[^:]*? )?(error|warning) ?([A-Za-z_]+[\w-]*)?: ?(.*?)` +
	`(?: \[((?:[A-Za-z]:)?[\\/].*?\.(?i:\w*proj|sln[xf]?))(?:::.*)?\])?\s*$`)

// ParseMessage reads one line of MSBuild's console output.
func ParseMessage(line string) (Message, bool) {
	if !strings.Contains(line, "error") && !strings.Contains(line, "warning") {
		return Message{}, false
	}
	m := canonical().FindStringSubmatch(line)
	if m == nil {
		return Message{}, false
	}
	message := Message{Origin: strings.TrimSpace(m[1]), IsError: m[4] == "error", Code: m[5], Text: m[6], Project: m[7]}
	message.Line, _ = strconv.Atoi(m[2])
	message.Col, _ = strconv.Atoi(m[3])
	return message, true
}
