package python

import (
	"cmp"
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var testDef = text.NewPattern(`(?m)^\s*(?:async +)?def +(test\w*)`)

// Tests finds a test by its node id or by the end of one. Only pytest knows which tests a file has,
// inherited ones included, so it collects the files that mention the name.
func (e *Ecosystem) Tests(ctx context.Context, scopes []project.Scope, r project.LaunchRequest) ([]project.Candidate, []string, error) {
	file, name := splitName(scopes, r.Test)
	if file != "" {
		path, err := e.Roots.Own(ctx, file)
		if err != nil {
			return nil, nil, err
		}
		if project.IsFile(path.Abs) {
			file, scopes = filepath.ToSlash(path.Abs), []project.Scope{e.ScopeOfFile(ctx, e, path.Abs)}
		}
	}
	var found []project.Candidate
	var others []string
	var failure error
	for _, scope := range scopes {
		suspects := suspects(scope, file, name)
		if len(suspects) == 0 {
			for _, path := range scope.TestFiles() {
				for _, m := range testDef().FindAllStringSubmatch(files.Text(path), -1) {
					others = append(others, m[1])
				}
			}
			continue
		}
		tests, err := e.collect(ctx, scope.Root, suspects)
		failure = cmp.Or(failure, err)
		for _, test := range tests {
			id, ok := selects(name, test.Name)
			shown := strings.TrimSuffix(e.Shown(test.Path)+"::"+id, "::")
			switch {
			case !ok && file != "":
				others = append(others, e.Shown(test.Path)+"::"+test.Name)
			case !ok:
				others = append(others, test.Name)
			case !slices.ContainsFunc(found, func(c project.Candidate) bool { return c.Name == shown }):
				found = append(found, e.testCandidate(scope.Root, test.Path, id, shown, r))
			}
		}
	}
	// "test_a.py::test_x" is the whole id of a function, even if a class there has such a method.
	exact := slices.DeleteFunc(slices.Clone(found), func(c project.Candidate) bool { return c.Name != e.Shown(c.Path)+"::"+name })
	if file != "" && len(exact) > 0 {
		found = exact
	}
	return found, others, failure
}

// splitName takes the file off a test's name: that of a node id, or the module that unittest puts first.
func splitName(scopes []project.Scope, test string) (file, name string) {
	if first, rest, _ := strings.Cut(test, "::"); strings.HasSuffix(first, ".py") {
		return strings.ReplaceAll(first, `\`, "/"), rest
	}
	parts := strings.Split(test, ".")
	for n := len(parts) - 1; n > 0 && moduleName().MatchString(test); n-- {
		file = strings.Join(parts[:n], "/") + ".py"
		if slices.ContainsFunc(scopes, func(scope project.Scope) bool { return len(suspects(scope, file, "")) > 0 }) {
			return file, strings.Join(parts[n:], "::")
		}
	}
	return "", test
}

// suspects lists the files of a scope that may hold a test.
func suspects(scope project.Scope, file, name string) []string {
	if file != "" {
		return slices.DeleteFunc(slices.Clone(scope.Sources), func(path string) bool {
			return !strings.HasSuffix("/"+filepath.ToSlash(path), "/"+strings.TrimPrefix(file, "./"))
		})
	}
	word := name
	if end := strings.IndexAny(name, ":[."); end >= 0 {
		word = name[:end]
	}
	definition := regexp.MustCompile(`\b(def|class) +` + regexp.QuoteMeta(strings.ToValidUTF8(word, "")) + `\s*[(:\[]`)
	defining := func(list []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(path string) bool { return !definition.MatchString(files.Text(path)) })
	}
	list := defining(scope.TestFiles())
	if len(list) == 0 && strings.HasPrefix(strings.ToLower(word), "test") { // the project may name its test files otherwise
		list = defining(scope.Sources)
	}
	return list
}

// selects reports whether a name as it was typed means a collected test, and gives the node id that
// it stands for. The name may leave out classes at the start, and the method or parameters at the end.
func selects(typed, test string) (id string, ok bool) {
	if typed == "" {
		return "", true
	}
	if head, _, _ := strings.Cut(typed, "["); strings.Contains(head, ".") { // Class.test_x, as unittest writes it
		typed = strings.ReplaceAll(head, ".", "::") + typed[len(head):]
	}
	for from := 0; ; {
		if rest, found := strings.CutPrefix(test[from:], typed); found && (rest == "" || rest[0] == '[' || strings.HasPrefix(rest, "::")) {
			return test[:from+len(typed)], true
		}
		head, _, _ := strings.Cut(test[from:], "[")
		next := strings.Index(head, "::")
		if next < 0 {
			return "", false
		}
		from += next + len("::")
	}
}

// collect lists the tests in some files. An error leaves the tests of the other files listed.
func (e *Ecosystem) collect(ctx context.Context, root string, paths []string) ([]event, error) {
	var tests []event
	var broken []problems.Problem
	reader, log := files.NewReader(e.Roots), new(proc.Buffer)
	exit, err := e.pytest(ctx, pytestRun{root: root, args: append([]string{"--collect-only", "-q"}, paths...), log: log, each: func(ev event) {
		switch ev.Event {
		case "collected":
			tests = append(tests, ev)
		case "broken":
			broken = append(broken, e.problem(ctx, reader, root, ev))
		}
	}})
	if err == nil && (broken != nil || exit.Code != 0 && exit.Code != exitNoTests) {
		err = &project.BuildError{Problems: problems.Sorted(broken), Output: log.Tail(15)}
	}
	return tests, err
}

// exitNoTests is pytest's exit code where it collected nothing.
const exitNoTests = 5

func (e *Ecosystem) testCandidate(root, file, id, shown string, r project.LaunchRequest) project.Candidate {
	prepare := func(ctx context.Context, cwd string) (project.Launch, error) {
		launch, err := e.pytestLaunch(ctx, root, cmp.Or(cwd, root), r.Scratch)
		launch.Args = append(launch.Args, "--capture=no", "-q", "--no-header", "--tb=line", "-rN", strings.TrimSuffix(file+"::"+id, "::"))
		return launch, err
	}
	return project.Candidate{Name: shown, Path: file, Root: root, Prepare: prepare}
}
