package text

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// Target is a parsed name for some code: a path, a line, a position or a range of lines in it, a
// symbol, or a symbol in a file. A bare word such as "score.go" or "Cart.Close" sets both Path and
// Symbol, since only the workspace can tell which it is.
type Target struct {
	Raw     string
	Path    string
	Symbol  string
	Line    int // with Symbol, any line inside the one that is meant among several of that name
	Col     int
	EndLine int
	Kind    string // of the symbol, where a tool's own argument narrows it
}

var (
	lineSuffix = NewPattern(`:(\d{1,9})(?::(\d{1,9})|-(\d{1,9}))?:?$`)
	symbolName = NewPattern(`^[\pL_$][\pL\pN\pM_$]*(\.~?[\pL_$][\pL\pN\pM_$]*)*$`)

	// Other tools write lines as a.go#L3-L5, and a symbol as a.go:Fee or a.py::Cart::close.
	linkRange   = NewPattern(`#L(\d+)-L?(\d+)$`)
	colonSymbol = NewPattern(`^([^:#]+\.\w+)::?([\pL_](?:[\pL\pN_.]|::)*)$`)

	// Stack traces and language servers write a Go method as (*Cart).Close, and others as Cart::close.
	receiverMarks = strings.NewReplacer("(*", "", "(", "", ")", "", "::", ".")
)

// ParseTarget splits a target into its parts.
func ParseTarget(raw string) (Target, error) {
	t := Target{Raw: strings.TrimSpace(raw)}
	rest := linkRange().ReplaceAllString(t.Raw, ":$1-$2")
	if m := colonSymbol().FindStringSubmatch(rest); m != nil {
		rest = m[1] + "#" + strings.ReplaceAll(m[2], "::", ".")
	}
	if m := lineSuffix().FindStringSubmatch(rest); m != nil {
		rest = strings.TrimSuffix(rest, m[0])
		t.Line, _ = strconv.Atoi(m[1])
		t.Col, _ = strconv.Atoi(m[2])
		t.EndLine, _ = strconv.Atoi(m[3])
		if t.Line == 0 || m[2] != "" && t.Col == 0 {
			return t, fmt.Errorf("in %q: lines and columns count from 1", t.Raw)
		}
		if m[3] != "" && t.EndLine < t.Line {
			return t, fmt.Errorf("in %q: the range ends before it starts", t.Raw)
		}
	}
	if rest == "" {
		return t, errors.New("a target is a path, path:line, path:line-line, a symbol or path#Symbol")
	}
	t.Path = rest
	if at := strings.LastIndexByte(rest, '#'); at > 0 {
		if symbol := receiverMarks.Replace(rest[at+1:]); symbolName().MatchString(symbol) {
			t.Path, t.Symbol = rest[:at], symbol
		}
	} else if symbol := receiverMarks.Replace(rest); t.Line == 0 && symbolName().MatchString(symbol) {
		t.Symbol = symbol
	}
	return t, nil
}

// UnmarshalText lets a tool declare an argument as a Target.
func (t *Target) UnmarshalText(raw []byte) (err error) {
	*t, err = ParseTarget(string(raw))
	return err
}

// Bare reports whether the target is one word that could be a path or a symbol.
func (t Target) Bare() bool { return t.Symbol != "" && t.Path == t.Raw }

// String gives the target as it was written.
func (t Target) String() string { return t.Raw }
