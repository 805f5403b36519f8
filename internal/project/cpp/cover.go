package cpp

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/roots"
)

// measured is a tree like t, whose programs count the lines that they run.
func (e *Ecosystem) measured(t tree) tree {
	t = e.variant(t, "coverage", debugType)
	t.options, t.counts = append(t.options, "-DCMAKE_C_FLAGS_DEBUG=-g --coverage", "-DCMAKE_CXX_FLAGS_DEBUG=-g --coverage"), true
	return t
}

func (t tree) filesEnding(suffix string) (paths []string) {
	_ = filepath.WalkDir(t.dir, func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, suffix) && !strings.Contains(path, "CompilerId") {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

// forgetCounts removes the counts of earlier runs, to which a program would add its own.
func (t tree) forgetCounts() {
	for _, path := range t.filesEnding(".gcda") {
		os.Remove(path)
	}
}

// readCounts asks gcov about every object, so that one which never ran is uncovered too.
func (t *tester) readCounts(ctx context.Context) error {
	for notes := range slices.Chunk(t.tree.filesEnding(".gcno"), 50) {
		spec, err := t.command(ctx, t.tree.dir, "gcov", append([]string{"--json-format", "--stdout"}, notes...)...)
		if err != nil {
			return err
		}
		var out bytes.Buffer
		spec.Stdout, spec.Log = &out, t.log
		if _, err := proc.Run(ctx, spec); err != nil {
			return err
		}
		for decoder := json.NewDecoder(&out); ; {
			var object struct {
				Dir   string `json:"current_working_directory"`
				Files []struct {
					File  string
					Lines []struct {
						Number int `json:"line_number"`
						Count  float64
					}
				}
			}
			if decoder.Decode(&object) != nil {
				break
			}
			for _, file := range object.Files {
				path, _ := roots.Resolve(project.From(object.Dir, file.File))
				for _, line := range file.Lines {
					t.Covered.Add(path, line.Number, line.Count > 0)
				}
			}
		}
	}
	return nil
}
