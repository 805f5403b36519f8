package golang

import (
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// testState is a running test, and a bounded part of what it has printed.
type testState struct {
	name   string
	parent *testState

	paused      bool
	group       bool // it has subtests
	failedBelow bool

	messages []message // the first and the latest
	dropped  int       // messages between those
	open     bool      // an indented line continues the last message
	midLine  bool      // the last output had no line ending
	output   []byte    // the end of all else that it printed
	race     []byte    // the start of the race detector's report
}

// message is what one call of t.Error, t.Log or the like has printed.
type message struct {
	path string
	line int
	text string
}

const keptMessages = 20

var messageLine = text.NewPattern(`^(.*?) {4}((?:/|[A-Za-z]:[/\\])[^:]*\.go):(\d+): ?(.*\n?)$`)

func (t *testState) print(output string) {
	midLine := t.midLine
	t.midLine = !strings.HasSuffix(output, "\n")
	if isFraming(output) {
		return
	}
	if t.open && (midLine || strings.HasPrefix(output, "        ")) {
		if last := &t.messages[len(t.messages)-1]; len(last.text) < limits.TestMessage {
			last.text += strings.TrimPrefix(output, "        ")
		}
		return
	}
	var m []string
	if strings.Contains(output, ".go:") {
		m = messageLine().FindStringSubmatch(output)
	}
	if t.open = m != nil; t.open {
		if len(t.messages) == keptMessages {
			t.messages = slices.Delete(t.messages, keptMessages/2, keptMessages/2+1)
			t.dropped++
		}
		line, _ := strconv.Atoi(m[3])
		t.messages = append(t.messages, message{m[2], line, m[4]})
		output = strings.TrimLeft(m[1], " ")
	}
	if (t.race != nil || output == "WARNING: DATA RACE\n") && len(t.race) < limits.TestMessage {
		t.race = append(t.race, output...)
	}
	if t.output = append(t.output, output...); len(t.output) > 2*limits.TestOutput {
		t.output = slices.Clone(t.output[len(t.output)-limits.TestOutput:])
	}
}

// isFraming reports whether a line only marks the start or end of a test.
func isFraming(line string) bool {
	line = strings.TrimLeft(line, " ")
	return slices.ContainsFunc([]string{"=== RUN ", "=== PAUSE ", "=== CONT ", "=== NAME ", "--- FAIL: ", "--- PASS: ", "--- SKIP: "},
		func(prefix string) bool { return strings.HasPrefix(line, prefix) })
}

func (t *testState) lastOutput() string { return project.LastOutput(string(t.output)) }
