package rust

import (
	"strings"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// A suite is the run of one test executable, or of a package's doc tests, as its text tells. The
// JSON form of that text is not in stable Rust.
type suite struct {
	executable string // its file's name; or "" for the doc tests of docsOf
	docsOf     string
	results    []result
	details    map[string]*strings.Builder // what each failed test printed, and how it panicked
	started    string                      // a test that has no result, where they run one at a time
	loose      string                      // the last lines that are no test's
	began      bool
	ended      bool
	death      string // how its process ended, if Cargo says so
}

type result struct{ name, verdict string }

var (
	running  = text.NewPattern(`^\s+(?:Running .*\((?:.*[/\\])?(.*)\)|Doc-tests (\S+))$`)
	testLine = text.NewPattern(`^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. ?(ok$|FAILED$|ignored)?(.*)`)
	listed   = text.NewPattern(`^(.+): test$`)
	heading  = text.NewPattern(`^---- (.+?) stdout ----$`)
	deathOf  = text.NewPattern(`^\s+process didn't exit successfully: .* \((.*)\)$`)
)

// libtest reads the output of cargo test.
type libtest struct {
	suites []*suite
	open   *strings.Builder
}

func (l *libtest) line(line string) {
	if m := running().FindStringSubmatch(line); m != nil {
		l.suites, l.open = append(l.suites, &suite{executable: m[1], docsOf: m[2], details: map[string]*strings.Builder{}}), nil
		return
	}
	if len(l.suites) == 0 {
		return
	}
	s := l.suites[len(l.suites)-1]
	switch m := heading().FindStringSubmatch(line); {
	case m != nil:
		l.open = new(strings.Builder)
		s.details[m[1]] = l.open
	case strings.HasPrefix(line, "test result: ") || line == "failures:":
		s.ended, l.open = s.ended || line != "failures:", nil
	case l.open != nil:
		if l.open.Len() > limits.CrashDump {
			kept := l.open.String()[limits.CrashDump/2:]
			l.open.Reset()
			l.open.WriteString(kept)
		}
		l.open.WriteString(line + "\n")
	default:
		s.line(line)
	}
}

func (s *suite) line(line string) {
	if m := testLine().FindStringSubmatch(line); m != nil && m[2] != "" {
		s.results = append(s.results, result{m[1], m[2]})
	} else if m != nil {
		s.started, s.loose = m[1], m[3]+"\n"
	} else if s.started != "" && (line == "ok" || line == "FAILED") { // its own output came between
		s.results, s.started = append(s.results, result{s.started, line}), ""
	} else if m := listed().FindStringSubmatch(line); m != nil && !s.began {
		s.results = append(s.results, result{name: m[1]})
	} else if m := deathOf().FindStringSubmatch(line); m != nil {
		s.death = m[1]
	} else if strings.HasPrefix(line, "running ") && !s.began {
		s.began, s.ended = true, false
	} else if s.death == "" {
		s.loose = s.loose[max(len(s.loose)-limits.TestOutput, 0):] + line + "\n"
	}
}
