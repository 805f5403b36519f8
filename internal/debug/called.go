package debug

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/text"
)

var (
	callee = text.NewPattern(`([\pL_$][\pL\pN_$]*)\(`)
	// testStart matches the first line of a function or of a test.
	testStart = text.NewPattern(`^\s*(?:\w+ )*(?:def|func|fn|function|void|Task) |^\s*(?:test|it)[.(]|^\S`)
	keywords  = []string{"if", "for", "while", "switch", "func", "function", "len", "return", "assert"}
)

// called names, as targets, the functions of the user's that the frames of a test have called so far,
// those nearest to the stop first. Tests and their helpers are left out.
func (s *Service) called(ctx context.Context, l *link, frames []Frame) (targets []string) {
	const mostFrames, mostNames = 3, 30
	own := slices.DeleteFunc(slices.Clone(frames), func(f Frame) bool { return f.Library })
	var names []string
	for _, f := range own[:min(len(own), mostFrames)] {
		file, err := files.NewReader(s.Roots).Open(ctx, f.abs)
		if err != nil || f.Line > file.Lines() {
			continue
		}
		for line := f.Line; line > 0 && len(names) < mostNames; line-- {
			source := file.Line(line)
			if testStart().MatchString(source) && len(text.Indent(source)) < max(len(text.Indent(file.Line(f.Line))), 1) {
				break
			}
			for _, at := range callee().FindAllStringSubmatchIndex(source, -1) {
				name := source[at[2]:at[3]]
				if slices.Contains(names, name) || slices.Contains(keywords, name) {
					continue
				}
				names = append(names, name)
				use := text.Target{Raw: file.Shown, Path: file.Abs, Line: line, Col: utf8.RuneCountInString(source[:at[2]]) + 1}
				if path := s.declaredIn(ctx, l, use); path != "" && !slices.ContainsFunc(own, func(f Frame) bool { return lastName(f.In) == name }) {
					targets = append(targets, path+"#"+name)
				}
			}
		}
	}
	return targets
}

// declaredIn gives the file of the user's, other than a test's, that declares what is used at a place; or "".
func (s *Service) declaredIn(ctx context.Context, l *link, use text.Target) string {
	found, _ := s.Code.Navigate(ctx, use, code.Definition) // a name that cannot be resolved is left out
	for _, place := range found.Places {
		path := project.From(s.Roots.Workspace, place.Path)
		inside := !strings.HasPrefix(place.Path, "/") && path != place.Path && !l.Language.Debug.Vendored.Matches(place.Path)
		isTest := slices.ContainsFunc(s.Project.Ecosystems, func(e project.Ecosystem) bool { return e.Language().IsSource(path) && e.IsTest(path) })
		if inside && !isTest {
			return place.Path
		}
	}
	return ""
}
