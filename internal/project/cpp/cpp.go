// Package cpp builds, tests and launches C and C++: a CMake project, a Makefile's, or files alone.
package cpp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

const (
	listsFile = "CMakeLists.txt"
	cacheFile = "CMakeCache.txt"
)

// Ecosystem is C and C++. A project is a top CMakeLists.txt with all that it adds, or else a Makefile.
type Ecosystem struct {
	project.Host
	// turns has a channel of one place for each folder. Neither CMake nor Make locks what it builds.
	turns sync.Map
}

// Language gives the row of C and C++.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["cpp"] }

// Root gives the folder of the CMake project that holds dir, else that of its Makefile, else top.
func (e *Ecosystem) Root(dir, top string) (string, bool) {
	var lists, makes []string // nearest first
	for at := dir; roots.Within(top, at); at = filepath.Dir(at) {
		listed := project.IsFile(at, listsFile)
		if name := filepath.Base(at); at != top && (name == "CMakeFiles" || name == "node_modules" || !listed && project.IsFile(at, cacheFile)) {
			return "", false
		}
		if listed {
			lists = append(lists, at)
		} else if makefileIn(at) != "" {
			makes = append(makes, at)
		}
		if at == filepath.Dir(at) {
			break
		}
	}
	if len(lists) > 0 {
		return topOfLists(lists), true
	}
	if root := topOfMakes(makes); root != "" {
		return root, true
	}
	if len(makes) > 0 && makes[0] == dir { // a list of chores
		return dir, false
	}
	return top, false
}

// topOfLists follows a chain of CMake folders outwards, up to a project that nothing above adds.
func topOfLists(chain []string) string {
	for i, dir := range chain[:len(chain)-1] {
		if len(readScript(filepath.Join(dir, listsFile)).named("project")) > 0 && !slices.ContainsFunc(chain[i+1:], func(outer string) bool { return adds(outer, dir) }) {
			return dir
		}
	}
	return chain[len(chain)-1]
}

// adds reports whether the CMakeLists.txt in outer may add a folder.
func adds(outer, dir string) bool {
	return slices.ContainsFunc(readScript(filepath.Join(outer, listsFile)).named("add_subdirectory"), func(c command) bool {
		fixed, _, variable := strings.Cut(withoutOwnDir(c.word(0)), "${")
		return filepath.Join(outer, fixed) == dir || variable && strings.HasPrefix(dir, filepath.Join(outer, fixed))
	})
}

var testName = text.NewPattern(`(^|[_./-])(?i:(unit)?tests?)($|[_./-])|[a-z]Tests?($|\.)`)

// IsTest goes by the file's name and its folder's. A file in no project has nothing to run it.
func (e *Ecosystem) IsTest(path string) bool {
	dir := filepath.Dir(path)
	if !isUnit(path) || !testName().MatchString(filepath.Base(dir)+"/"+filepath.Base(path)) {
		return false
	}
	_, declared := e.Root(dir, e.Roots.Workspace)
	return declared
}

// isUnit reports whether a file is compiled, and not included.
func isUnit(path string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx", ".c++"}, strings.ToLower(filepath.Ext(path)))
}

func isCMake(root string) bool { return project.IsFile(root, listsFile) }

// command describes a run of a build tool. Its messages are asked for in English, to be parsed.
func (e *Ecosystem) command(ctx context.Context, dir, tool string, args ...string) (proc.Spec, error) {
	env := caller.From(ctx).Env.With("LANGUAGE=en", "VSLANG=1033")
	path, err := proc.LookPath(tool, env)
	if err != nil && (tool == "cmake" || tool == "ctest") {
		err = fmt.Errorf("%w. Install CMake: https://cmake.org/download", err)
	}
	return proc.Spec{Command: append([]string{path}, args...), Dir: dir, Env: env}, err
}

// inTurn runs a command once no other of Vise's is at work in its folder.
func (e *Ecosystem) inTurn(ctx context.Context, spec proc.Spec) (proc.Exit, error) {
	turn, _ := e.turns.LoadOrStore(spec.Dir, make(chan struct{}, 1))
	place, _ := turn.(chan struct{})
	select {
	case place <- struct{}{}:
		defer func() { <-place }()
		return proc.Run(ctx, spec)
	case <-ctx.Done():
		return proc.Exit{}, context.Cause(ctx)
	}
}

// mentions reports whether one of the files is named for a word, or holds it.
func mentions(paths []string, holds func(text string) bool, word string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return files.Stem(path) == word }) ||
		slices.ContainsFunc(paths, func(path string) bool { return holds(files.Text(path)) })
}
