package rust

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// message is a line of Cargo's JSON.
type message struct {
	Reason     string
	Manifest   string `json:"manifest_path"`
	Target     target
	Executable string
	Message    diagnostic
}

type diagnostic struct {
	Level, Message, Rendered string
	Spans                    []span
	Children                 []diagnostic
}

type span struct {
	File      string `json:"file_name"`
	Line      int    `json:"line_start"`
	Col       int    `json:"column_start"`
	Primary   bool   `json:"is_primary"`
	Label     string
	Expansion *struct{ Span span }
}

// outcome is what one run of Cargo has said.
type outcome struct {
	project.BuildReport
	exit      proc.Exit
	output    string    // its end, with messages as a person would see them
	artifacts []message // the executables
	broken    []string  // the folders of packages that have errors
}

// follower takes stdout and stderr in their order.
type follower struct{ project.Lines }

func (*follower) Clear() {}

// run runs a command of Cargo's that builds. Each line that is not Cargo's JSON also goes to plain.
func (e *Ecosystem) run(ctx context.Context, spec proc.Spec, plain func(string)) (o outcome, err error) {
	log, reader := project.Log(ctx), files.NewReader(e.Roots)
	start := log.End()
	lines := &follower{project.Lines{Each: func(line []byte) {
		var m message
		if !bytes.HasPrefix(line, []byte(`{"reason":`)) || json.Unmarshal(line, &m) != nil {
			fmt.Fprintf(log, "%s\n", line)
			plain(string(line))
			return
		}
		if fmt.Fprint(log, m.Message.Rendered); m.Executable != "" {
			o.artifacts = append(o.artifacts, m)
		}
		if m.Message.Level == "error" && !slices.Contains(o.broken, filepath.Dir(m.Manifest)) {
			o.broken = append(o.broken, filepath.Dir(m.Manifest))
		}
		e.take(ctx, reader, spec.Dir, m.Message, &o.BuildReport)
	}}}
	spec.Log = &proc.Buffer{Follower: lines}
	spec.Command = slices.Insert(slices.Clone(spec.Command), 2, "--message-format=json")
	o.exit, err = proc.Run(ctx, spec)
	lines.Flush()
	o.output, _, _ = log.Since(start)
	if m := manifestError().FindStringSubmatch(o.output); m != nil && o.exit.Code != 0 && o.Failed() == nil {
		line, _ := strconv.Atoi(m[3])
		col, _ := strconv.Atoi(m[4])
		place := reader.Place(ctx, project.From(spec.Dir, m[2]), text.Pos{Line: line, Col: col})
		o.Problems, o.broken = append(o.Problems, problems.Problem{Place: place, Severity: problems.Error, Message: m[1], Origin: "cargo"}), []string{spec.Dir}
	}
	return o, err
}

var (
	manifestError = text.NewPattern(`(?m)^error: (.*)\n\s*--> (.*Cargo\.toml):(\d+):(\d+)`)
	summary       = text.NewPattern(`^(aborting due to|\d+ warnings? emitted)`)
)

// take adds a compiler's message to a report. One inside a library's macro is placed at the user's call of it.
func (e *Ecosystem) take(ctx context.Context, reader *files.Reader, root string, d diagnostic, report *project.BuildReport) {
	severity := map[string]problems.Severity{"error": problems.Error, "warning": problems.Warning}[d.Level]
	at := slices.IndexFunc(d.Spans, func(s span) bool { return s.Primary })
	if at < 0 && severity == problems.Error && !summary().MatchString(d.Message) {
		report.Errors = append(report.Errors, project.Ending(d.Rendered))
	}
	if at < 0 || severity == "" {
		return
	}
	s := d.Spans[at]
	words := strings.TrimSpace(d.Message + "\n" + s.Label)
	for s.Expansion != nil && e.OwnFile(ctx, root, s.File) == "" {
		s = s.Expansion.Span
	}
	place := reader.Place(ctx, project.From(root, s.File), text.Pos{Line: s.Line, Col: s.Col})
	report.Problems = append(report.Problems, problems.Problem{Place: place, Severity: severity, Message: text.Clip(words, 1000), Origin: "rustc"})
}

// Build runs cargo build, and goes on past a package that fails. The language server checks files in no package.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	if !project.IsFile(scope.Root, manifestFile) {
		return e.Check(ctx, scope)
	}
	all, _ := e.crates(ctx, scope.Root) // the build says what is wrong, and where
	built := []project.Built{{Count: len(cratesIn(all, scope.Path)), Unit: "package"}}
	if r.Action != project.Build && all != nil {
		args := slices.DeleteFunc(selection(scope, all, r.Configuration), func(option string) bool { return option == "--workspace" })
		if r.Action == project.Clean {
			args = append(args, r.Args...)
		}
		// With no package named, the dependencies would go too.
		for _, c := range all {
			if scope.Path == scope.Root && r.Action == project.Rebuild {
				args = append(args, "--package="+c.Name)
			}
		}
		spec, err := e.cargo(ctx, scope.Root, append([]string{"clean"}, args...)...)
		if err == nil {
			err = project.Must(ctx, spec)
		}
		if err != nil || r.Action == project.Clean {
			return project.BuildReport{Projects: built}, err
		}
	}
	o, err := e.build(ctx, scope.Root, slices.Concat([]string{"build", "--keep-going"}, selection(scope, all, r.Configuration), r.Args))
	o.Projects = built
	return o.BuildReport, err
}

func (e *Ecosystem) build(ctx context.Context, root string, args []string) (outcome, error) {
	spec, err := e.cargo(ctx, root, args...)
	if err != nil {
		return outcome{}, err
	}
	o, err := e.run(ctx, spec, func(string) {})
	o.Explain("cargo", o.exit, o.output)
	return o, err
}

// Programs finds binaries and examples, by their own names, their packages' or their files.
func (e *Ecosystem) Programs(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) (found []project.Candidate, _ error) {
	if filepath.IsAbs(r.Program) && project.IsFile(r.Program) {
		if scopes = e.ScopesOf(ctx, e, r.Program); len(scopes) == 1 && !project.IsFile(scopes[0].Root, manifestFile) {
			return []project.Candidate{e.alone(r)}, nil
		}
	}
	for _, scope := range scopes {
		all, err := e.crates(ctx, scope.Root)
		if err != nil && r.Program == "" {
			return nil, err
		}
		for _, c := range cratesIn(all, scope.Path) {
			for _, t := range c.Targets {
				main := t.Kind[0] == "bin" && (c.DefaultRun == "" || c.DefaultRun == t.Name)
				if main && slices.Contains([]string{"", c.Name, c.dir(), c.Manifest}, r.Program) || (t.Kind[0] == "bin" || t.Kind[0] == "example") && (r.Program == t.Name || r.Program == t.Path) {
					found = append(found, e.candidate(e.Shown(t.Path), scope.Root, c, t, r, nil, "build"))
				}
			}
		}
	}
	return found, nil
}

// candidate builds one target with a command of Cargo's, and starts it as Cargo would.
func (e *Ecosystem) candidate(name, root string, c crate, t target, r project.LaunchRequest, args []string, verb ...string) project.Candidate {
	return project.Candidate{Name: name, Path: t.Path, Root: c.dir(), Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
		selected := selection(project.Scope{Root: root + "/", Path: c.Manifest}, []crate{c}, r.Configuration)
		o, err := e.build(ctx, root, slices.Concat(verb, selected, t.flags(), r.BuildArgs))
		at := slices.IndexFunc(o.artifacts, func(m message) bool { return m.Target.Path == t.Path })
		if err = cmp.Or(err, o.Failed()); err != nil || at < 0 {
			return project.Launch{}, cmp.Or(err, fmt.Errorf("cargo made no executable of %s", name))
		}
		spec, err := e.cargo(ctx, root)
		program := o.artifacts[at].Executable
		return project.Launch{
			Language: e.Language(), Toolchain: spec.Command[0], Program: program, Args: args, Dir: cmp.Or(dir, c.dir()), Compiled: true, Holds: program,
			Env: spec.Env.With("CARGO_MANIFEST_DIR="+c.dir(), "CARGO_PKG_NAME="+c.Name, "CARGO_PKG_VERSION="+c.Version),
		}, err
	}}
}

// alone compiles a file that is in no package.
func (e *Ecosystem) alone(r project.LaunchRequest) project.Candidate {
	home := filepath.Dir(r.Program)
	return project.Candidate{Name: e.Shown(r.Program), Path: r.Program, Root: home, Prepare: func(ctx context.Context, dir string) (project.Launch, error) {
		spec, err := e.cargo(ctx, home)
		if err != nil {
			return project.Launch{}, err
		}
		program := filepath.Join(r.Scratch, "main.exe")
		spec.Command = slices.Concat([]string{"rustc", "-g", "--edition=2021", "--crate-name=main", "-o", program}, r.BuildArgs, []string{r.Program})
		launch := project.Launch{Language: e.Language(), Program: program, Dir: cmp.Or(dir, home), Env: spec.Env, Compiled: true}
		return launch, project.Must(ctx, spec)
	}}
}
