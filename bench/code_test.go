package bench

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
	"github.com/vise-ide/vise/internal/visetest"
)

// A subject is a function in outside code, with one of its calls.
type subject struct {
	name, language string
	copy           func(*visetest.Workspace)
	file, symbol   string
	call           string // text in that file that starts with the function's name, in a call
	opening        string // of its declaration, up to the first parameter
	parameter      string // a new one, which takes a number to make it unique
	callers        int
}

var subjects = []subject{
	{"cobra", "go", (*visetest.Workspace).CopyCobra, "command.go", "Command.Find", "Find(args)", ") Find(", "extra%d int, ", 11},
	{
		"asyncio", "python", func(w *visetest.Workspace) { w.CopyPython("asyncio", "asyncio") },
		"asyncio/tasks.py", "ensure_future", "ensure_future(fut, ", "def ensure_future(", "extra%d, ", 5,
	},
}

func eachSubject(b *testing.B, run func(*testing.B, subject, *visetest.Workspace)) {
	for _, s := range subjects {
		b.Run(s.name, func(b *testing.B) {
			visetest.Needs(b, backend.Builtin().Language[s.language].Servers[0])
			w := visetest.New(b)
			s.copy(w)
			run(b, s, w)
		})
	}
}

// direct starts a second copy of a language server, and opens a file in it as an editor would.
func direct(b *testing.B, w *visetest.Workspace, s subject) (*lsp.Client, *files.File) {
	ctx, table := caller.With(b.Context(), caller.Caller{Env: w.Env}), backend.Builtin()
	language := table.Language[s.language]
	row, finder := table.Server[language.Servers[0]], backend.Finder{Home: home.Dir(w.Home), Workspace: w.Dir}
	program, findErr := finder.Find(ctx, row.Program, w.Dir)
	toolchain, toolchainErr := finder.Toolchain(ctx, language, w.Dir)
	file, loadErr := files.Load(roots.Path{Abs: w.Path(s.file)})
	if err := errors.Join(findErr, toolchainErr, loadErr); err != nil {
		b.Fatal(err)
	}
	process, err := proc.Start(proc.Spec{Command: append([]string{program.Path}, row.Args...), Dir: w.Dir, Env: w.Env, Pipes: true})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(process.Stop)
	client := lsp.Connect(process.Stdout, process.Stdin, lsp.Options{Root: w.Dir, Settings: backend.Values{"toolchain": {toolchain}}.In(row.Settings), OnNotice: func(string) {}})
	if err := errors.Join(client.Initialize(ctx), client.Open(file.Abs, language.Name, file.Doc)); err != nil {
		b.Fatal(err)
	}
	return client, file
}

// BenchmarkWarmRead asks Vise and the bare language server the same question in turn.
func BenchmarkWarmRead(b *testing.B) {
	eachSubject(b, func(b *testing.B, s subject, w *visetest.Workspace) {
		c := w.Connect()
		server, file := direct(b, w, s)
		use := lsp.Point{Path: file.Abs, Doc: file.Doc, Pos: file.Pos(strings.Index(file.Text, s.call))}
		place := text.Place{Path: s.file, Pos: use.Pos}.String()
		word := s.symbol[strings.LastIndex(s.symbol, ".")+1:]
		for _, job := range []struct {
			name, tool string
			args       visetest.Args
			shows      string
			ask        func() (right bool, err error)
		}{
			{"symbol", "read", visetest.Args{"target": s.symbol, "wait": cold}, s.opening, func() (bool, error) {
				symbols, err := server.Symbols(b.Context(), file.Abs, file.Doc)
				return slices.ContainsFunc(symbols, func(sym lsp.Symbol) bool { return strings.HasSuffix(sym.Name, word) }), err
			}},
			{"definition", "navigate", visetest.Args{"target": place, "wait": cold}, s.opening, func() (bool, error) {
				found, err := server.Locations(b.Context(), lsp.Definition, use, func(string) *text.Doc { return nil })
				return len(found) == 1, err
			}},
			{"references", "navigate", visetest.Args{"target": place, "to": "references", "wait": cold}, s.call, func() (bool, error) {
				found, err := server.Locations(b.Context(), lsp.References, use, func(string) *text.Doc { return nil })
				return len(found) > 0, err
			}},
		} {
			b.Run(job.name, func(b *testing.B) {
				var through, bare samples
				round := func() {
					var answer string
					through.time(func() { answer = c.OK(job.tool, job.args) })
					bare.time(func() {
						if right, err := job.ask(); !right || err != nil || !strings.Contains(answer, job.shows) {
							b.Fatalf("%v, %v: %s", right, err, answer)
						}
					})
				}
				for range 50 {
					round()
				}
				for through, bare = nil, nil; b.Loop(); {
					round()
				}
				through.report(b)
				b.ReportMetric(bare.percentile(50), "direct-ms")
				b.ReportMetric(through.percentile(50)-bare.percentile(50), "extra-ms")
			})
		}
	})
}

// BenchmarkEdit adds a parameter to a function and gets its broken callers. The parameter is new each
// time, so no cache holds the result. The undo between two edits is not timed.
func BenchmarkEdit(b *testing.B) {
	eachSubject(b, func(b *testing.B, s subject, w *visetest.Workspace) {
		c := w.Connect()
		var first, times samples
		round := func(into *samples) {
			parameter := fmt.Sprintf(s.parameter, time.Now().UnixNano())
			into.time(func() {
				c.OK("edit", visetest.Args{"target": s.symbol, "old": s.opening, "new": s.opening + parameter, "wait": cold},
					fmt.Sprintf(`: %d new errors, 0 fixed[^(]*$`, s.callers))
			})
			c.OK("changes", visetest.Args{"action": "undo"}, fmt.Sprintf(`: 0 new errors, %d fixed`, s.callers))
		}
		for round(&first); b.Loop(); {
			round(&times)
		}
		times.report(b)
		b.ReportMetric(first.percentile(50), "cold-ms")
	})
}
