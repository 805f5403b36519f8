package python

import (
	"context"
	"errors"
	"os"

	"github.com/vise-ide/vise/internal/project"
)

// Build runs the type checker, which is all the build that Python has. To clean is to drop the
// bytecode that Vise's own runs have cached.
func (e *Ecosystem) Build(ctx context.Context, scope project.Scope, r project.BuildRequest) (project.BuildReport, error) {
	if len(r.Args) > 0 {
		return project.BuildReport{}, errors.New("the type checker takes no args. Its settings go in pyproject.toml or pyrightconfig.json")
	}
	if r.Action != project.Build {
		if err := os.RemoveAll(e.bytecodeDir()); err != nil || r.Action == project.Clean {
			return project.BuildReport{Projects: []project.Built{{Count: 1, Unit: "project"}}}, err
		}
	}
	return e.Check(ctx, scope)
}
