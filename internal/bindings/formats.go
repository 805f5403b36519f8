package bindings

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/text"
)

// formats follow the code that writes them: TraceData in WPF, the binding trace strings of WinUI
// (which UWP and Uno share), and TraceLogSink in Avalonia. A logger may put anything in front.
var formats = sync.OnceValue(func() (f struct{ wpf, expression, element, property, avalonia, oldAvalonia, control, hash, value *regexp.Regexp }) {
	f.wpf = regexp.MustCompile(`System\.Windows\.Data (Error|Warning): (\d+) : (.*)`)
	f.expression = regexp.MustCompile(`BindingExpression: ?(?:X?Path='(.*?)' |X?Path=(.*?); |\(no path\); )DataItem=(?:null|'(.*?)')`)
	f.element = regexp.MustCompile(`target element is '(.*?)'(?: \(Name='(.*?)'\))?`)
	f.property = regexp.MustCompile(`target property is '(.*?)' \(type '.*?'\)\.*(?: (\w*Exception):'(?:[\w.]+: )?(.*?)'?$)?`)
	f.avalonia = regexp.MustCompile(`\[Binding\] ?An error occurred binding '(.*?)' to '(.*?)'(?: at '.*?')?: '(.*?)'?$`)
	f.oldAvalonia = regexp.MustCompile(`\[Binding\] ?Error in binding to '(.*?)'\.'(.*?)': '(.*?)'?$`) // before 11.1
	f.control = regexp.MustCompile(` ?\((\S+) #(?:-?\d+|(\S+))\)$`)
	f.hash = regexp.MustCompile(` \(HashCode=-?\d+\)`)
	f.value = regexp.MustCompile(`(?i)((?:convert|value)[ =])'.*?'|\[\d+\]|-?\b\d+\b`)
	return f
})

// WPF's messages with higher ids are the extended trace of a binding that someone asked to follow.
// They are logged as warnings, and are no failures.
const lastWPFFailure = 55

// IsError reports whether a line of a log tells of a binding that has failed.
func IsError(line string) bool {
	if !marked([]byte(line)) {
		return false
	}
	_, ok := parse(strings.TrimSpace(line))
	return ok
}

func parse(line string) (g Group, ok bool) {
	if strings.Contains(line, "[Binding]") {
		g, ok = parseAvalonia(line)
	} else if m := formats().wpf.FindStringSubmatch(line); m != nil {
		id, _ := strconv.Atoi(m[2])
		g, ok = parseExpression("WPF", m[3]), m[1] == "Error" || id <= lastWPFFailure
	} else if _, rest, found := strings.Cut(line, "Error: "); found && strings.Contains(rest, "BindingExpression: Path='") {
		g, ok = parseExpression("WinUI", rest), true
	}
	// A clone lets go of the line.
	for _, field := range []*string{&g.Path, &g.Target, &g.Element, &g.Source, &g.Message} {
		*field = strings.Clone(text.Clip(text.Displayed(*field), 400))
	}
	return g, ok
}

// parseExpression reads a reason that is followed by a description of the binding and its target.
func parseExpression(framework, message string) Group {
	f, g := formats(), Group{Framework: framework}
	reason := len(message)
	if at := f.expression.FindStringIndex(message); at != nil {
		m := f.expression.FindStringSubmatch(message)
		reason, g.Path, g.Source = at[0], cmp.Or(m[1], m[2]), shortType(m[3])
	} else if at := strings.Index(message, "BindingExpression:target "); at >= 0 { // of a Multi- or PriorityBinding
		reason = strings.LastIndex(message[:at], " ") + 1
	}
	if m := f.element.FindStringSubmatch(message); m != nil {
		if g.Target = shortType(m[1]); m[2] != "null" {
			g.Element = m[2]
		}
	}
	g.Message = strings.TrimRight(f.hash.ReplaceAllString(message[:reason], ""), " .;")
	g.Message = strings.TrimPrefix(g.Message, "BindingExpression path error: ")
	if before, after, found := strings.Cut(g.Message, "'object' '"); found { // not found on 'object' ''Cart''
		g.Message = before + strings.TrimSuffix(after, "'")
	}
	if m := f.property.FindStringSubmatch(message); m != nil {
		if g.Target = strings.TrimPrefix(g.Target+"."+m[1], "."); m[2] != "" {
			g.Message += ": " + m[2] + ": " + m[3]
		}
	}
	return g
}

func parseAvalonia(line string) (Group, bool) {
	f, g := formats(), Group{Framework: "Avalonia"}
	var control string
	if m := f.control.FindStringSubmatch(line); m != nil {
		line, control, g.Element = strings.TrimSuffix(line, m[0]), m[1]+".", m[2]
	}
	if m := f.avalonia.FindStringSubmatch(line); m != nil {
		g.Target, g.Path, g.Message = control+m[1], m[2], m[3]
	} else if m := f.oldAvalonia.FindStringSubmatch(line); m != nil {
		g.Target, g.Message = shortType(m[1])+"."+m[2], m[3]
		g.Path = cmp.Or(quotedAfter(g.Message, "in expression '"), quotedAfter(g.Message, "accessor for '"))
	} else {
		return g, false
	}
	g.Source, g.Message = shortType(quotedAfter(g.Message, "' on '")), strings.TrimSuffix(g.Message, ".")
	return g, true
}

func quotedAfter(s, opening string) string {
	_, rest, _ := strings.Cut(s, opening)
	quoted, _, _ := strings.Cut(rest, "'")
	return quoted
}

// shortType drops a type's namespace, type arguments and assembly.
func shortType(name string) string {
	if end := strings.IndexAny(name, ",`["); end >= 0 {
		name = name[:end]
	}
	return name[strings.LastIndex(name, ".")+1:]
}

// kindOf drops from a message the values and indexes that differ from one row of a list to the next.
func kindOf(message string) string {
	reason, _, _ := strings.Cut(message, "Exception: ")
	return formats().value.ReplaceAllString(reason, "$1")
}
