package golang

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"

	"golang.org/x/tools/cover"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/project"
)

// readProfile takes in a cover profile. Its blocks also span comments and braces, so only the lines
// on which a statement starts are recorded.
func (t *tester) readProfile(path string) {
	profiles, _ := cover.ParseProfiles(path) // there is none if nothing was built
	for _, profile := range profiles {
		source, inModule := t.module.folder(profile.FileName)
		if filepath.IsAbs(profile.FileName) {
			source, inModule = profile.FileName, true
		}
		if !inModule || !project.IsFile(source) {
			continue
		}
		raw, _ := files.ReadBytes(source) // the profile's columns count a byte order mark
		for _, at := range statements(raw) {
			i, exact := slices.BinarySearchFunc(profile.Blocks, at, func(b cover.ProfileBlock, at token.Position) int {
				return cmp.Or(cmp.Compare(b.StartLine, at.Line), cmp.Compare(b.StartCol, at.Column))
			})
			if !exact {
				i--
			}
			if i >= 0 && cmp.Or(cmp.Compare(at.Line, profile.Blocks[i].EndLine), cmp.Compare(at.Column, profile.Blocks[i].EndCol)) < 0 {
				t.run.Covered.Add(source, at.Line, profile.Blocks[i].Count > 0)
			}
		}
	}
}

func statements(source []byte) (starts []token.Position) {
	positions := token.NewFileSet()
	file, _ := parser.ParseFile(positions, "", source, parser.SkipObjectResolution)
	ast.Inspect(file, func(node ast.Node) bool {
		switch node.(type) {
		case *ast.BlockStmt, *ast.CaseClause, *ast.CommClause, *ast.EmptyStmt, *ast.LabeledStmt:
		case ast.Stmt:
			starts = append(starts, positions.PositionFor(node.Pos(), false))
		}
		return true
	})
	return starts
}
