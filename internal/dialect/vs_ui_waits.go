package dialect

import (
	"context"
	"slices"
	"time"

	"github.com/vise-ide/vise/internal/ui"
	"github.com/vise-ide/vise/internal/workspace"
)

// poll reads the app until reached says so or the time is up. No toolkit announces every change.
func poll(ctx context.Context, ws *workspace.Workspace, timeoutMs, intervalMs int, reached func(app) bool) (ok bool, elapsedMs int64, err error) {
	const leastInterval = 10
	began := time.Now()
	for late := began.Add(time.Duration(timeoutMs) * time.Millisecond); ; {
		shown, err := readApp(ctx, ws)
		if ok = err == nil && reached(shown); ok || err != nil || !time.Now().Before(late) {
			return ok, time.Since(began).Milliseconds(), err
		}
		ui.Pause(ctx, min(time.Duration(max(intervalMs, leastInterval))*time.Millisecond, time.Until(late)))
	}
}

func waitForElement(ctx context.Context, ws *workspace.Workspace, a struct {
	criteria
	State          string `json:"state" enum:"appears|disappears|enabled|focused" default:"appears"`
	TimeoutMs      int    `json:"timeoutMs" default:"10000"`
	PollIntervalMs int    `json:"pollIntervalMs" default:"200"`
}) (reply, error) {
	fits, err := a.test([3]string{})
	if err != nil || a.criteria == (criteria{}) {
		return failf("give name, automationId, className or controlType")
	}
	var element object
	found, elapsed, err := poll(ctx, ws, a.TimeoutMs, a.PollIntervalMs, func(shown app) bool {
		all := only(elements(shown.Node), fits)
		at := slices.IndexFunc(all, func(n *ui.Node) bool {
			return a.State == "appears" || a.State == "enabled" && !n.Is(ui.Disabled) || a.State == "focused" && n.Is(ui.Focused)
		})
		if at >= 0 {
			element = describeElement(all[at])
		}
		return at >= 0 || a.State == "disappears" && len(all) == 0
	})
	return reply{Data: object{"found": found, "state": a.State, "elapsedMs": elapsed, "element": element}}, err
}

func waitIdle(ctx context.Context, ws *workspace.Workspace, a struct {
	QuietMs        int `json:"quietMs" default:"500"`
	TimeoutMs      int `json:"timeoutMs" default:"5000"`
	PollIntervalMs int `json:"pollIntervalMs" default:"150"`
}) (reply, error) {
	var since time.Time
	count := -1
	idle, elapsed, err := poll(ctx, ws, a.TimeoutMs, a.PollIntervalMs, func(shown app) bool {
		if now := len(elements(shown.Node)); now != count {
			count, since = now, time.Now()
		}
		return time.Since(since).Milliseconds() >= int64(a.QuietMs)
	})
	return reply{Data: object{"idle": idle, "elapsedMs": elapsed, "finalElementCount": count}}, err
}
