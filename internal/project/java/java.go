// Package java builds, tests and launches Java with Maven or Gradle.
package java

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

const pomFile = "pom.xml"

var (
	gradleSettings = []string{"settings.gradle.kts", "settings.gradle"}
	gradleBuilds   = []string{"build.gradle.kts", "build.gradle"}
)

// Ecosystem is Java. A scope is a Maven or Gradle build with all its modules.
type Ecosystem struct {
	project.Host
	daemons proc.Daemons // Gradle's
}

// Language gives Java's row.
func (e *Ecosystem) Language() *backend.Language { return e.Backends.Table().Language["java"] }

// Markers finds a build's root, which may have no source.
func (e *Ecosystem) Markers() []string {
	return slices.Concat([]string{pomFile}, gradleSettings, gradleBuilds)
}

// firstIn gives the first of some files that a folder has, or "".
func firstIn(dir string, names ...string) string {
	for _, name := range names {
		if project.IsFile(dir, name) {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// Root gives the folder of the outermost build that the nearest module is a part of.
func (e *Ecosystem) Root(dir, top string) (root string, declared bool) {
	for at, below := dir, ""; roots.Within(top, at) && at != below; at, below = filepath.Dir(at), at {
		switch name := filepath.Base(below); {
		case firstIn(at, e.Markers()...) == "":
		case root == "" && (name == "target" || name == "build"):
			return "", false
		case root == "" || isMaven(root) && slices.Contains(modulesOf(at), root) || !isMaven(root) && firstIn(root, gradleSettings...) == "" && firstIn(at, gradleSettings...) != "":
			root = at
		}
	}
	if root == "" {
		return top, false
	}
	return root, true
}

func isMaven(root string) bool { return project.IsFile(root, pomFile) }

func (e *Ecosystem) isBuilt(root string) bool { return firstIn(root, e.Markers()...) != "" }

// moduleOf gives the folder of the module around a path.
func (e *Ecosystem) moduleOf(root, path string) string {
	for path != root && roots.Within(root, path) && !e.isBuilt(path) && filepath.Base(path) != "src" {
		path = filepath.Dir(path)
	}
	if filepath.Base(path) == "src" && path != root { // a module of Gradle's need have no file
		return filepath.Dir(path)
	}
	return path
}

// IsTest reports whether a file is among a module's test sources.
func (e *Ecosystem) IsTest(path string) bool {
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if filepath.Base(dir) == "test" && filepath.Base(filepath.Dir(dir)) == "src" {
			return true
		}
	}
	return false
}

// command describes a run of the build's tool, by its wrapper if it has one.
func (e *Ecosystem) command(ctx context.Context, root string, args ...string) (proc.Spec, error) {
	// Vise ends its daemon, so it shares none with anybody else's builds.
	options := []string{"--console=plain", "-Dorg.gradle.daemon.registry.base=" + filepath.Join(e.StateDir, "gradle")}
	spec := proc.Spec{Dir: root, Env: caller.From(ctx).Env, Daemons: &e.daemons}
	tool, suffix, from := "gradle", ".bat", "https://gradle.org/install"
	if isMaven(root) {
		spec.Daemons = nil
		tool, options, suffix, from = "mvn", []string{"--batch-mode", "-Dstyle.color=never"}, ".cmd", "https://maven.apache.org/install"
	}
	if runtime.GOOS != "windows" {
		suffix = ""
	}
	path, err := proc.LookPath(filepath.Join(root, tool+"w"+suffix), spec.Env)
	if err != nil {
		if path, err = proc.LookPath(tool, spec.Env); err != nil {
			return spec, fmt.Errorf("%w. A person can install it from %s", err, from)
		}
	}
	spec.Command = slices.Concat([]string{path}, options, args)
	return spec, nil
}

// goals gives the words that run some goals or tasks for the module of a scope, or for all.
func (e *Ecosystem) goals(scope project.Scope, profile string, goals ...string) []string {
	module := e.moduleOf(scope.Root, scope.Path)
	if !isMaven(scope.Root) {
		if module != scope.Root {
			goals = append(goals, "--project-dir="+module)
		}
		return append([]string{"--continue"}, goals...)
	}
	if goals = append(goals, "--fail-at-end"); module != scope.Root {
		goals = append(goals, "--also-make", "--projects=./"+project.Slashed(scope.Root, module))
	}
	if profile != "" {
		goals = append(goals, "--activate-profiles="+profile)
	}
	return goals
}
