package java

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

// Build compiles the sources and the tests. Files in no build are compiled by javac, and the classes dropped.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	report := project.BuildReport{Projects: []project.Built{{Count: len(scope.Sources), Unit: "file"}}}
	goals := []string{"clean", "testClasses"}
	if isMaven(scope.Root) {
		goals[1] = "test-compile"
	}
	goals = map[project.Action][]string{project.Build: goals[1:], project.Clean: goals[:1], project.Rebuild: goals}[r.Action]
	spec, err := e.command(ctx, scope.Root, append(e.goals(scope, r.Configuration, goals...), r.Args...)...)
	if !e.isBuilt(scope.Root) {
		var scratch string
		if scratch, err = e.Scratch("javac"); r.Action == project.Clean {
			return project.BuildReport{}, os.RemoveAll(scratch)
		}
		defer os.RemoveAll(scratch)
		spec = e.javac(ctx, scope.Root, scratch, r.Args)
	}
	if err == nil {
		err = e.run(ctx, spec, &report)
	}
	return report, err
}

func (e *Ecosystem) javac(ctx context.Context, root, output string, args []string) proc.Spec {
	var sources []string
	for _, scope := range e.ScopesOf(ctx, e, root) {
		if scope.Root == root {
			sources = scope.Sources
		}
	}
	return proc.Spec{Command: slices.Concat([]string{"javac", "-g", "-encoding", "UTF-8", "-d", output}, args, sources), Dir: root, Env: caller.From(ctx).Env}
}

func (e *Ecosystem) run(ctx context.Context, spec proc.Spec, report *project.BuildReport) error {
	exit, output, err := project.Run(ctx, spec)
	report.Problems = append(report.Problems, e.problems(ctx, spec.Dir, output)...)
	report.Explain("the build", exit, reasonIn(output))
	return err
}

var (
	mavenError = text.NewPattern(`(?m)^\[(ERROR|WARNING)\] +/?((?:[A-Za-z]:)?[^\n\[]*?\.java):\[(\d+)(?:,(\d+))?\] (?:error: )?(.*(?:\n(?:\[ERROR\] )?  +\S.*)*)`)
	javacError = text.NewPattern(`(?m)^ *(\S[^\n]*?\.java):(\d+): (error|warning): (.*)\n(.*)\n([ \t]*)\^((?:\n +[a-z]+ ?:.*)*)`)
	advice     = text.NewPattern(`(?m)^(\[ERROR\] +(->|To see the full stack trace)|\* Try:)`)
)

// reasonIn leaves out the advice with which both tools end, and which would hide the reason.
func reasonIn(output string) string { return advice().Split(output, 2)[0] }

// problems finds javac's messages, as it prints them itself and as Maven does.
func (e *Ecosystem) problems(ctx context.Context, dir, output string) (found []problems.Problem) {
	output, reader := strings.ReplaceAll(output, "\r\n", "\n"), files.NewReader(e.Roots)
	add := func(severity, path, line string, before func(source string) int, message string) {
		number, _ := strconv.Atoi(line)
		if !project.IsFile(project.From(dir, path)) {
			path = "/" + path
		}
		file, err := reader.Open(ctx, project.From(dir, path))
		if err != nil {
			return
		}
		words := strings.Split(strings.ReplaceAll(message, "[ERROR]", ""), "\n")
		for i, part := range words {
			words[i] = strings.Join(strings.Fields(part), " ")
		}
		found = append(found, problems.Problem{
			Place: project.PlaceAfter(ctx, reader, file.Abs, number, before(file.Line(number))), Origin: "javac",
			Severity: problems.Severity(strings.ToLower(severity)), Message: text.Clip(strings.Join(words, "\n"), 1000),
		})
	}
	for _, m := range mavenError().FindAllStringSubmatch(output, -1) {
		column, _ := strconv.Atoi(m[4])
		add(m[1], m[2], m[3], func(source string) int { return unitsBefore(source, column) }, m[5])
	}
	for _, m := range javacError().FindAllStringSubmatch(output, -1) {
		// Gradle prints each a second time, indented.
		add(m[3], m[1], m[2], func(string) int { return len(m[6]) - len(text.Indent(m[0])) }, m[4]+m[7])
	}
	return problems.Sorted(found)
}

// unitsBefore undoes javac's count of columns, in which a tab reaches the next multiple of 8.
func unitsBefore(source string, column int) int {
	units := 0
	for at := 1; at < column; units, at = units+1, at+1 {
		if units < len(source) && source[units] == '\t' {
			at += 7 - (at-1)%8
		}
	}
	return units
}
