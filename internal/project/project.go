// Package project finds a workspace's projects, and builds, tests and launches them with each
// ecosystem's own tools. What is particular to an ecosystem is in a subpackage, behind Ecosystem.
package project

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/roots"
)

// Ecosystem is one language's way to lay out, build, test and start code. Its children take their
// environment from the context's caller, and their output goes to Log(ctx). It may also be a Marker,
// Describer, TestLister, TaskLister, Editor, PackageManager, ResultReader or Sparer.
type Ecosystem interface {
	Language() *backend.Language
	// Root gives the folder of the project that the code in dir belongs to, no higher than top, and
	// whether a project file says so. It gives "" for installed code, which is in no project.
	Root(dir, top string) (root string, declared bool)
	// IsTest reports whether a source file has the name of one that holds tests.
	IsTest(path string) bool

	// Build builds, cleans or rebuilds. An error means that it could not try.
	Build(ctx context.Context, scope Scope, r BuildRequest) (BuildReport, error)
	// Test runs tests, and tells run what comes of them. An error means that it could not try.
	Test(ctx context.Context, scope Scope, run *TestRun) error

	// Programs finds the programs that r.Program can mean; with none named, every main program.
	Programs(ctx context.Context, scopes []Scope, r LaunchRequest) ([]Candidate, error)
	// Tests finds the tests that r.Test can mean. Where there is none, it names those that it saw.
	Tests(ctx context.Context, scopes []Scope, r LaunchRequest) (found []Candidate, others []string, err error)
}

// Marker is an Ecosystem whose projects are found by their files too, and not only by their sources.
type Marker interface {
	// Markers gives patterns for the base names of those files. Root has the last word on each one's
	// folder. A project with no source in or below it, such as a Makefile beside Go code, is listed and
	// lends its tasks, but is built or tested only if the call names its file or there is no other.
	Markers() []string
}

// ErrUnsupported is an ecosystem's answer to a request that it has no way to meet.
var ErrUnsupported = errors.ErrUnsupported

// Host is what an ecosystem can use of the workspace.
type Host struct {
	Roots    *roots.Roots
	Files    *files.Tree
	Backends *backend.Finder
	Code     *code.Service
	Edits    *edit.Service
	StateDir string // outside the workspace; it need not exist
}

// Shown gives an absolute path as answers print it.
func (h Host) Shown(abs string) string { return h.Roots.Path(abs).Shown }

// Service runs the ecosystems of one workspace.
type Service struct {
	Host
	Ecosystems []Ecosystem
	Built      *problems.Built

	failing  history
	holders  holders
	last     atomic.Pointer[finished] // the latest test run
	choosing sync.Mutex               // orders the changes to the stored choices
}

// Log is where the output of a build or test goes: the log of the context's job.
func Log(ctx context.Context) *proc.Buffer {
	if j := job.From(ctx); j != nil {
		return j.Log
	}
	return new(proc.Buffer)
}

// Run runs a command with its output going to Log(ctx), and gives that output too: its end, if there
// is more than a log holds. With no Env, the command gets the caller's.
func Run(ctx context.Context, spec proc.Spec) (exit proc.Exit, output string, err error) {
	if spec.Log = Log(ctx); spec.Env == nil {
		spec.Env = caller.From(ctx).Env
	}
	start := spec.Log.End()
	exit, err = proc.Run(ctx, spec)
	output, _, _ = spec.Log.Since(start)
	return exit, output, err
}

// Must runs a command as Run does. If it fails, the error shows the end of its output.
func Must(ctx context.Context, spec proc.Spec) error {
	exit, output, err := Run(ctx, spec)
	if err == nil && exit.Code != 0 {
		return errors.New(Ending(fmt.Sprintf("%s %s\n%s", filepath.Base(spec.Command[0]), exit, output)))
	}
	return err
}

// Scratch makes a new folder for the files of one run. The caller removes it.
func (h Host) Scratch(name string) (string, error) {
	if err := os.MkdirAll(h.StateDir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(h.StateDir, name+"-")
}

// Title names a scope in a sentence: "Go in cart", or "Go" for the whole workspace.
func (h Host) Title(s Scope) string {
	if s.Path == h.Roots.Workspace {
		return s.Ecosystem.Language().Title
	}
	return s.Ecosystem.Language().Title + " in " + h.Shown(s.Path)
}

// withEnv adds a call's own variables to its caller's environment.
func withEnv(ctx context.Context, extra caller.Env) (context.Context, error) {
	if err := extra.Check(); err != nil {
		return nil, err
	}
	return caller.WithEnv(ctx, extra...), nil
}

// IsFile reports whether a path leads to a regular file.
func IsFile(path ...string) bool {
	info, err := os.Stat(filepath.Join(path...))
	return err == nil && info.Mode().IsRegular()
}

// From gives the absolute form of a path in a project file or a report, which may have either slash.
func From(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, dir); ok && filepath.IsAbs(dir) && (rest == "" || os.IsPathSeparator(rest[0])) {
		path = "." + rest // a backslash in dir is a part of its name
	}
	if path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/")); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Above finds the nearest folder, from dir up, that holds a file.
func Above(dir, name string) (string, bool) {
	return roots.Nearest(dir, func(dir string) bool { return IsFile(dir, name) })
}
