package project

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// CoverageReport says which lines of a target no test has run. Its JSON field names are a promise.
type CoverageReport struct {
	Target  string         `json:"target"`
	Lines   int            `json:"lines"` // that hold code and were measured
	Covered int            `json:"covered"`
	Files   []FileCoverage `json:"files"` // those with an uncovered line
}

// FileCoverage is one file's part of a CoverageReport. Its JSON field names are a promise.
type FileCoverage struct {
	Path      string `json:"path"`
	Lines     int    `json:"lines"`
	Covered   int    `json:"covered"`
	Uncovered []Gap  `json:"uncovered"`
}

// Gap is a run of lines in which no code has run. Its JSON field names are a promise.
type Gap struct {
	First  int    `json:"first"`
	Last   int    `json:"last"`
	Source string `json:"source,omitempty"` // the first line
}

// extent is a folder, a file or some lines of one.
type extent struct {
	name, path  string
	first, last int
}

func (s *Service) coverageTarget(ctx context.Context, name string) (extent, error) {
	if name == "true" { // as if it were a switch
		name = ""
	}
	target, err := text.ParseTarget(cmp.Or(name, "."))
	if err != nil {
		return extent{}, err
	}
	spot, err := s.Code.Locate(ctx, target)
	if folder, ok := errors.AsType[*code.Folder](err); ok {
		return extent{folder.Shown, folder.Abs, 0, math.MaxInt}, nil
	}
	if err != nil {
		return extent{}, err
	}
	return extent{target.Raw, spot.File.Abs, spot.First, spot.Last}, nil
}

func (s *Service) uncovered(ctx context.Context, target extent, covered Coverage) *CoverageReport {
	report := &CoverageReport{Target: target.name, Files: []FileCoverage{}}
	for _, path := range slices.Sorted(maps.Keys(covered)) {
		isTest := slices.ContainsFunc(s.Ecosystems, func(e Ecosystem) bool { return e.Language().IsSource(path) && e.IsTest(path) })
		if !roots.Within(target.path, path) || isTest && path != target.path {
			continue
		}
		file, reader, open := FileCoverage{Path: s.Shown(path)}, files.NewReader(s.Roots), false
		for _, line := range slices.Sorted(maps.Keys(covered[path])) {
			if line < target.first || line > target.last {
				continue
			}
			file.Lines++
			switch {
			case covered[path][line]:
				file.Covered++
			case open:
				file.Uncovered[len(file.Uncovered)-1].Last = line
			default:
				file.Uncovered = append(file.Uncovered, Gap{line, line, reader.Place(ctx, path, text.Pos{Line: line}).Source})
			}
			open = !covered[path][line]
		}
		if report.Lines, report.Covered = report.Lines+file.Lines, report.Covered+file.Covered; len(file.Uncovered) > 0 {
			report.Files = append(report.Files, file)
		}
	}
	return report
}
