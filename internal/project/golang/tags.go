package golang

import (
	"go/build/constraint"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
)

// givenTags are those that the go command sets by itself, and the one that by custom is never set.
const givenTags = " aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 solaris wasip1 windows zos unix" +
	" 386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 mips64p32le ppc ppc64 ppc64le" +
	" riscv riscv64 s390 s390x sparc sparc64 wasm cgo gc gccgo race msan asan ignore "

// constraintOf finds a file's //go:build line, or gives nil.
func constraintOf(source string) constraint.Expr {
	for line := range strings.Lines(source) {
		if line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")); strings.HasPrefix(line, "package ") {
			break
		}
		if constraint.IsGoBuild(line) {
			expr, _ := constraint.Parse(line)
			return expr
		}
	}
	return nil
}

// tagsOf lists the project's own tags in a file's constraint.
func tagsOf(source string) (tags []string) {
	if expr := constraintOf(source); expr != nil {
		expr.Eval(func(tag string) bool { // it asks about every tag
			if !strings.Contains(givenTags, " "+tag+" ") && !strings.Contains(tag, ".") && !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
			return false
		})
	}
	return tags
}

// withTags adds build tags to a command's flags. Of several -tags, the go command would obey only the last.
func withTags(args []string, tags ...string) []string {
	if tags = slices.DeleteFunc(tags, func(tag string) bool { return tag == "" }); len(tags) == 0 {
		return args
	}
	var rest []string
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		switch {
		case args[i] == "-args":
			rest, i = append(rest, args[i:]...), len(args)
		case flag != "-tags" && flag != "--tags" || !joined && i+1 == len(args):
			rest = append(rest, args[i])
		case joined:
			tags = append(tags, strings.Fields(value)...)
		default:
			i++
			tags = append(tags, strings.Fields(args[i])...)
		}
	}
	return append([]string{"-tags=" + strings.Join(tags, ",")}, rest...)
}

// inCategory lists the tests of the files that a build tag brings in. With only, it keeps those of them.
func inCategory(scope project.Scope, tag string, only []project.Case) []project.Case {
	cases := []project.Case{}
	for _, path := range scope.TestFiles() {
		if !slices.Contains(tagsOf(files.Text(path)), tag) {
			continue
		}
		for _, name := range testsIn(path) {
			c := project.Case{Suite: filepath.Dir(path), Name: name}
			if only == nil || slices.Contains(only, project.Case{Suite: c.Suite}) {
				cases = append(cases, c)
				continue
			}
			for _, failed := range only {
				if function, _, _ := strings.Cut(failed.Name, "/"); failed.Suite == c.Suite && function == name {
					cases = append(cases, failed)
				}
			}
		}
	}
	return cases
}
