package tools

import (
	"context"
	"errors"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/edit"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/project"
	"github.com/vise-ide/vise/internal/workspace"
)

// testAffected runs the tests that an edit can have changed. They are a job, which outlives the call if need be.
func testAffected(ctx context.Context, ws *workspace.Workspace, outcome edit.Outcome) *jobState {
	changed := changedPaths(ws, outcome)
	j := ws.Jobs.Start(ctx, job.Spec{Kind: "job", Title: "test after " + outcome.ID, Effect: caller.Build}, func(ctx context.Context) (any, error) {
		report, err := ws.Projects.Test(ctx, project.TestRequest{Changed: changed})
		return testResult{TestReport: report}, err
	})
	select {
	case <-j.Done():
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.Canceled) {
			j.Stop()
		}
	}
	return new(stateOf(j))
}

func wordAffected(w *dispatch.Answer, tests *jobState) {
	switch result, _ := tests.Result.(testResult); {
	case result.NothingMatched:
		w.Line("No tests ran: the projects that the edit affects have none.")
	case tests.Result != nil:
		tests.Result.Word(w)
	case tests.Running:
		w.Line("Its tests are still running as %s. `output id=%[1]q` waits for their result.", tests.ID)
	default:
		w.Text(tests.sentence()+". "+tests.Error, "output shows it")
	}
}
