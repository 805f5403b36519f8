package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// LaunchRequest names a program or a test as a developer would. With neither, it means the one
// main program. With both, Program says where the test is.
type LaunchRequest struct {
	Program, Test, Project string
	Args, BuildArgs        []string
	Env                    caller.Env // added to the caller's
	Cwd                    string
	Scratch                string // the folder for what is built, outside the workspace
	Near                   string // the absolute path of a file that picks among several candidates, or ""
	Configuration          string // as in a BuildRequest
	Plain                  bool   // no debugger will run it, so build it as the user would
	GoProbe                string // Go source, less its package clause, to compile into a Go program
}

// Launch says how to start what was built.
type Launch struct {
	Language  *backend.Language
	Title     string // the name that selects it alone
	Toolchain string
	Program   string // an executable or a script
	Module    string // for python -m, in place of Program
	Args      []string
	Dir       string
	Env       caller.Env // the whole environment
	Compiled  bool       // it was built for this launch, with the request's BuildArgs
	// Runner goes before Program where no debugger starts it: an interpreter with its options.
	Runner []string
	// Holds is the absolute path of the build output in the workspace that it runs from, or "" if all
	// is in Scratch. A build of a project around that path first stops it.
	Holds string
}

// Command gives the words that run it without a debugger, in Dir and with Env.
func (l Launch) Command() []string {
	switch {
	case l.Module != "":
		return slices.Concat(l.Runner, []string{"-m", l.Module}, l.Args)
	case l.Program == "":
		return slices.Concat(l.Runner, l.Args)
	}
	return slices.Concat(l.Runner, []string{l.Program}, l.Args)
}

// Candidate is a program or test that a name can mean.
type Candidate struct {
	Name string // selects it alone
	Path string // absolute: the file that declares it
	Root string // its project's folder
	// Prepare builds it. It sets all but the Title, and only those Args that come before the
	// request's own. With dir as "", it picks the working directory.
	Prepare func(ctx context.Context, dir string) (Launch, error)
	// Translate, if set, turns the request's arguments into those that what was built takes.
	Translate func(args []string) ([]string, error)
}

// NoProgramError says that no ecosystem knows the program that was named.
type NoProgramError struct{ message string }

func (e *NoProgramError) Error() string { return e.message }

// BuildError says that a program or test did not build.
type BuildError struct {
	Problems []problems.Problem
	Output   string // the end of the log
}

func (e *BuildError) Error() string {
	const most = 10
	if len(e.Problems) == 0 {
		return "the build failed:\n" + e.Output
	}
	var out strings.Builder
	fmt.Fprintf(&out, "the build failed with %s:", text.Count(len(e.Problems), "error"))
	for _, p := range e.Problems[:min(len(e.Problems), most)] {
		fmt.Fprintf(&out, "\n%s\n  %s", strings.TrimSpace(p.String()+"  "+p.Source), text.Clip(strings.Join(strings.Fields(p.Message), " "), 600))
	}
	if left := len(e.Problems) - most; left > 0 {
		fmt.Fprintf(&out, "\n[%d more: build lists them]", left)
	}
	return out.String()
}

// Prepare builds what a developer would name, for debugging.
func (s *Service) Prepare(ctx context.Context, r LaunchRequest) (Launch, error) {
	ctx, err := withEnv(ctx, r.Env)
	if err != nil {
		return Launch{}, err
	}
	var dir roots.Path
	if r.Cwd != "" {
		if dir, err = s.Roots.Own(ctx, r.Cwd); err != nil {
			return Launch{}, err
		}
		if info, err := os.Stat(dir.Abs); err != nil || !info.IsDir() {
			return Launch{}, fmt.Errorf("there is no folder %s to use as cwd", dir.Shown)
		}
	}
	if r.Program, r.Test = strings.TrimSpace(r.Program), strings.TrimSpace(r.Test); r.Program+r.Test+r.Project == "" {
		r.Program = s.Active().Startup
	}
	candidate, err := s.find(ctx, r)
	if err != nil {
		return Launch{}, err
	}
	if candidate.Translate != nil {
		if r.Args, err = candidate.Translate(r.Args); err != nil {
			return Launch{}, err
		}
	}
	caller.Progress(ctx, "building "+candidate.Name)
	launch, err := candidate.Prepare(ctx, dir.Abs)
	if err != nil {
		return Launch{}, err
	}
	if len(r.BuildArgs) > 0 && !launch.Compiled {
		return Launch{}, fmt.Errorf("%s is not compiled, so build_args would have no effect. Its own arguments go in args", candidate.Name)
	}
	launch.Title, launch.Args = candidate.Name, slices.Concat(launch.Args, r.Args)
	s.holders.add(ctx, launch)
	return launch, nil
}

// find looks for a program or test in the open solution first, and then in the whole workspace.
func (s *Service) find(ctx context.Context, r LaunchRequest) (Candidate, error) {
	find := s.findProgram
	if r.Test != "" {
		find = s.findTest
	}
	candidate, err := find(ctx, r)
	if err != nil && r.Project == "" && r.Program+r.Test != "" && s.Solution(ctx) != "" {
		r.Project = "."
		return find(ctx, r)
	}
	return candidate, err
}

// configured gives a request the configuration that it has in an ecosystem.
func (s *Service) configured(ctx context.Context, e Ecosystem, scopes []Scope, r LaunchRequest) LaunchRequest {
	if r.Configuration = cmp.Or(r.Configuration, s.Active().Configuration); r.Configuration == "" {
		return r
	}
	if scopes == nil { // the request names a file
		scopes = s.ScopesOf(ctx, e, s.Roots.Workspace)
	}
	each, _ := s.configurations(ctx, only(e, scopes), r.Configuration)
	r.Configuration = cmp.Or(each...)
	return r
}

func (s *Service) findProgram(ctx context.Context, r LaunchRequest) (Candidate, error) {
	scopes, err := s.scopes(ctx, r.Project)
	if err != nil && (r.Project != "" || r.Program == "") { // an executable needs no project
		return Candidate{}, err
	}
	named := r.Program
	path, exists, err := s.locate(ctx, r)
	if err != nil {
		return Candidate{}, err
	}
	if exists && IsFile(path) {
		r.Program, scopes = path, nil
	} else if exists {
		r.Program, scopes = path, s.scopesAt(ctx, path)
	}
	found, err := s.programs(ctx, scopes, r)
	if err == nil && len(found) == 0 && named != "" { // a folder or project with programs in it
		name := named
		if exists {
			name = path
		}
		if scopes, _ = s.scopes(ctx, name); len(scopes) > 0 && !scopes[0].IsFile() {
			r.Program = ""
			found, err = s.programs(ctx, scopes, r)
		}
	}
	switch {
	case err != nil:
		return Candidate{}, err
	case len(found) > 0:
		return choose(found, r.Near, "program")
	case named == "":
		return Candidate{}, errors.New("there is no main program here. Give program, or test to run a test")
	}
	r.Program = ""
	mains, _ := s.programs(ctx, s.scopesAt(ctx, s.Roots.Workspace), r)
	hint := "Give test to run a test"
	if len(mains) > 0 {
		hint = "The programs are: " + text.Some(namesOf(mains), 20)
	}
	if exists {
		return Candidate{}, &NoProgramError{fmt.Sprintf("%s is not a program that Vise can start. %s", s.Shown(path), hint)}
	}
	return Candidate{}, &NoProgramError{fmt.Sprintf("there is no program %.200q. %s", named, hint)}
}

// locate finds the file or folder that r.Program names, in the project or in the workspace.
func (s *Service) locate(ctx context.Context, r LaunchRequest) (abs string, exists bool, err error) {
	if r.Program == "" {
		return "", false, nil
	}
	names := []string{r.Program}
	if r.Project != "" && !filepath.IsAbs(r.Program) && !IsFile(s.Roots.Workspace, r.Project) {
		names = []string{r.Project + "/" + r.Program, r.Program}
	}
	for _, name := range names {
		path, err := s.Roots.Own(ctx, name)
		if err != nil {
			return "", false, err
		}
		if _, err := os.Stat(path.Abs); err == nil {
			return path.Abs, true, nil
		}
	}
	return "", false, nil
}

func (s *Service) programs(ctx context.Context, scopes []Scope, r LaunchRequest) ([]Candidate, error) {
	if r.Program == "" && r.Near == "" {
		scopes = projectsOf(scopes)
	}
	var all []Candidate
	for _, e := range s.Ecosystems {
		found, err := e.Programs(ctx, only(e, scopes), s.configured(ctx, e, scopes, r))
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

func (s *Service) findTest(ctx context.Context, r LaunchRequest) (Candidate, error) {
	scopes, err := s.scopes(ctx, cmp.Or(r.Program, r.Project))
	if err != nil {
		return Candidate{}, err
	}
	var all []Candidate
	var others []string
	var failures []error
	for _, e := range s.Ecosystems {
		found, names, err := e.Tests(ctx, only(e, scopes), s.configured(ctx, e, scopes, r))
		all, others, failures = append(all, found...), append(others, names...), append(failures, err)
	}
	if len(all) > 0 {
		return choose(all, r.Near, "test")
	}
	if err := cmp.Or(failures...); err != nil {
		return Candidate{}, err
	}
	if near := text.Nearest(r.Test, others); near != "" && near != r.Test {
		return Candidate{}, fmt.Errorf("there is no test %.200q. Did you mean %q?", r.Test, near)
	}
	if len(others) == 0 {
		return Candidate{}, fmt.Errorf("there is no test %.200q, and no other test was found", r.Test)
	}
	return Candidate{}, fmt.Errorf("there is no test %.200q. The tests are: %s", r.Test, text.Some(others, 20))
}

func only(e Ecosystem, scopes []Scope) []Scope {
	return slices.DeleteFunc(slices.Clone(scopes), func(s Scope) bool { return s.Ecosystem != e })
}

// choose takes the one candidate, or the one that is closest to the file near.
func choose(found []Candidate, near, noun string) (Candidate, error) {
	for _, fits := range []func(Candidate) bool{
		func(Candidate) bool { return true },
		func(c Candidate) bool { return c.Path == near },
		func(c Candidate) bool { return sameKind(c.Path, near) && filepath.Dir(c.Path) == filepath.Dir(near) },
		func(c Candidate) bool { return sameKind(c.Path, near) && roots.Within(c.Root, near) },
		func(c Candidate) bool { return sameKind(c.Path, near) },
	} {
		if left := slices.DeleteFunc(slices.Clone(found), func(c Candidate) bool { return !fits(c) }); len(left) == 1 {
			return left[0], nil
		}
	}
	return Candidate{}, fmt.Errorf("there are %s to choose from. Repeat with one as %s:\n%s",
		text.Count(len(found), noun), noun, strings.Join(namesOf(found), "\n"))
}

func sameKind(a, b string) bool { return b != "" && filepath.Ext(a) == filepath.Ext(b) }

func namesOf(candidates []Candidate) []string {
	var names []string
	for _, c := range candidates {
		names = append(names, c.Name)
	}
	return names
}
