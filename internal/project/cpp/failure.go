package cpp

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

type failureFormats struct {
	checks         []*regexp.Regexp
	end, sanitizer *regexp.Regexp
	frame, thrown  *regexp.Regexp
}

var failureFormat = sync.OnceValue(func() failureFormats {
	const path = `(?P<path>(?:[A-Za-z]:)?[^:\n]+\.\w+)`
	return failureFormats{
		checks: []*regexp.Regexp{
			regexp.MustCompile(`(?m)^(?:[^:\n]*: )?` + path + `:(?P<line>\d+): .*?: (?P<says>Assertion .* failed)`),             // glibc
			regexp.MustCompile(`(?m)^(?P<says>Assertion failed: .*?), (?:function .*, )?file ` + path + `, line (?P<line>\d+)`), // macOS and Windows
			// GoogleTest, Catch2, doctest, Boost.Test, Unity and UBSan
			regexp.MustCompile(`(?m)^` + path + `[:(](?P<line>\d+)(?::\d+)?\)?: ?(?:\w+:)?(?:Failure|FAILED:|FAIL:?|(?:FATAL )?ERROR:|(?:fatal |runtime )?error:)(?P<says>(?s:.*))`),
		},
		end:       regexp.MustCompile(`(?m)^(\[ +[A-Z]+ +\]|[-=~]{10}|\*\*\* |\S+[:(]\d+\)?:)`),
		sanitizer: regexp.MustCompile(`(?m)^(?:==\d+==)?(?:ERROR|WARNING): (\w+Sanitizer: .*?)(?: on (?:unknown )?address .*| \(pid=.*)?$`),
		frame:     regexp.MustCompile(`(?m)(?:^ +#\d+ .*\n)+`),
		thrown:    regexp.MustCompile(`(?m)^(?:terminate called|libc\+\+abi: terminating|C\+\+ exception with).*(?:\n +what\(\):.*)?`),
	}
})

// describe finds a failure's message and place in what its test printed. A failed assert aborts the
// program, but is no crash.
func (t *tester) describe(ctx context.Context, f *project.Failure, output string) {
	forms := failureFormat()
	output = format().colour.ReplaceAllString(strings.ReplaceAll(output[max(len(output)-limits.CrashDump, 0):], "\r\n", "\n"), "")
	f.Output = project.LastOutput(output)
	if f.Outcome == project.TimedOut {
		return
	}
	if m := forms.sanitizer.FindStringSubmatchIndex(output); m != nil {
		f.Outcome, f.Message, f.Output = project.Crashed, output[m[2]:m[3]], project.LastOutput(output[:m[0]])
		f.Locate(t.Stack(ctx, t.reader, t.root, forms.frame.FindString(output[m[1]:])))
		return
	}
	for i, check := range forms.checks {
		m := check.FindStringSubmatch(output)
		if m == nil {
			continue
		}
		says := m[check.SubexpIndex("says")]
		if end := forms.end.FindStringIndex(says); end != nil {
			says = says[:end[0]]
		}
		if says = strings.TrimSpace(says); f.Outcome == project.Crashed && i == len(forms.checks)-1 {
			says += "\nthen: " + f.Message
		} else {
			f.Outcome = project.Failed
		}
		before, _, _ := strings.Cut(output, m[0])
		f.Message, f.Output = strings.ReplaceAll(says, "\n\n", "\n"), project.LastOutput(ownOutput(before))
		if file := t.OwnFile(ctx, t.root, m[check.SubexpIndex("path")]); file != "" {
			f.Place = t.reader.Place(ctx, file, text.Pos{Line: number(m[check.SubexpIndex("line")])})
		}
		return
	}
	if thrown := forms.thrown.FindString(output); thrown != "" {
		f.Message, f.Output = thrown, project.LastOutput(strings.Replace(ownOutput(output), thrown, "", 1))
	} else if f.Outcome == project.Failed {
		f.Locate(t.Stack(ctx, t.reader, t.root, f.Output))
	}
}

// ownOutput leaves out what GoogleTest prints before a test.
func ownOutput(output string) string {
	if at := strings.LastIndex(output, "[ RUN      ]"); at >= 0 {
		_, output, _ = strings.Cut(output[at:], "\n")
	}
	return output
}
