package tools

import (
	"errors"
	"fmt"
	"strings"

	"github.com/vise-ide/vise/internal/console"
	"github.com/vise-ide/vise/internal/dispatch"
	"github.com/vise-ide/vise/internal/job"
	"github.com/vise-ide/vise/internal/proc"
	"github.com/vise-ide/vise/internal/text"
)

// jobState is how a job stands. Its JSON field names are a promise.
type jobState struct {
	ID       string          `json:"id"`
	Title    string          `json:"title"`
	Running  bool            `json:"running"`
	Result   dispatch.Result `json:"result,omitempty"`   // of a job, as its tool gives it
	Ended    string          `json:"ended,omitempty"`    // how a program or session ended
	Exit     *proc.Exit      `json:"exit,omitempty"`     // of a program
	Building bool            `json:"building,omitempty"` // a program that has not started yet
	Error    string          `json:"error,omitempty"`
	Stopped  bool            `json:"stopped,omitempty"`
}

func stateOf(j *job.Job) jobState {
	state := jobState{ID: j.ID, Title: j.Title, Running: j.Running()}
	if j.Kind == console.PaneKind {
		return jobState{ID: j.ID, Title: j.Title}
	} else if state.Running {
		state.Building = j.Kind == console.Kind && j.Terminal() == nil
		return state
	}
	result, err := j.Result()
	exit, isExit := result.(proc.Exit)
	worded, isResult := result.(dispatch.Result)
	ending, isEnding := result.(fmt.Stringer)
	switch {
	case errors.Is(err, job.ErrStopped):
		state.Stopped = true
	case err != nil:
		state.Error = dispatch.Sentence(err)
	case isExit:
		state.Exit, state.Ended = &exit, exit.String()
	case isResult && j.Kind == "job":
		state.Result = worded
	case isEnding:
		state.Ended = ending.String()
	}
	return state
}

// sentence says how the job stands, with no full stop.
func (s jobState) sentence() string {
	name := fmt.Sprintf("%s (%s)", text.Capital(s.ID), s.Title)
	switch _, isPane := console.PaneName(s.ID); {
	case isPane:
		return "Pane " + s.Title
	case s.Building:
		return name + " is still being built"
	case s.Exit != nil:
		return name + " " + s.Ended
	case s.Running:
		return name + " is still running"
	case s.Stopped:
		return name + " was stopped"
	case s.Error != "":
		return name + " failed"
	case s.Ended != "":
		return name + " has ended: " + strings.TrimSuffix(s.Ended, ".")
	}
	return name + " has ended"
}
