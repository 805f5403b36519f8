package debug

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/running"
)

// Watch lets a call that drives a program, and would hang behind a stop, return that stop. Its owner calls End.
// The zero value watches nothing.
type Watch struct {
	cancel   context.CancelFunc
	work     sync.WaitGroup
	sessions int
	fired    atomic.Pointer[session]
}

func untold(now status) bool { return settled(now) && !now.told }

// Watch gives a context that ends when a session stops or ends, or at once if no answer has given its stop yet.
func (s *Service) Watch(ctx context.Context) (context.Context, *Watch) {
	w := new(Watch)
	ctx, w.cancel = context.WithCancel(ctx)
	quiet := caller.WithProgress(ctx, func(string) {})
	for _, ses := range s.live() {
		was := ses.now()
		isNews := func(now status) bool {
			return untold(now) || now.state == Ended || now.state == Paused && now.stop != was.stop
		}
		fire := func() {
			if isNews(ses.now()) {
				w.fired.CompareAndSwap(nil, ses)
				w.cancel()
			}
		}
		w.sessions++
		fire()
		w.work.Go(func() {
			ses.await(quiet, isNews)
			fire()
		})
	}
	return ctx, w
}

// Watches reports whether there is any session.
func (w *Watch) Watches() bool { return w.sessions > 0 }

// Fired reports whether a session has stopped or ended.
func (w *Watch) Fired() bool { return w.fired.Load() != nil }

// Report describes that session, or gives nil.
func (w *Watch) Report(ctx context.Context) *Report {
	ses := w.fired.Load()
	if ses == nil {
		return nil
	}
	report, err := ses.report(context.WithoutCancel(ctx), true)
	if err != nil {
		report.End = &End{How: "did not start: " + err.Error()}
	}
	return &report
}

// End returns once the watch's goroutines have.
func (w *Watch) End() {
	if w.cancel != nil {
		w.cancel()
	}
	w.work.Wait()
}

// Untold reports whether a session has a stop that no answer has given.
func (s *Service) Untold() bool {
	return slices.ContainsFunc(s.live(), func(ses *session) bool { return untold(ses.now()) })
}

// Pid gives a process from which a session's program descends, or 0.
func (s *Service) Pid(id string) int {
	for _, ses := range s.live() {
		if l := ses.now().link; l != nil && ses.job.ID == id {
			return l.root()
		}
	}
	return 0
}

func (l *link) root() int {
	if pid := l.pid.Load(); pid != 0 || l.process == nil {
		return int(pid)
	}
	return l.process.Pid
}

// PausedIn names the paused session of a process, or of the page that has an inspector; with neither, any. Or it gives "".
func (s *Service) PausedIn(pid int, page string) string {
	for _, ses := range s.live() {
		now := ses.now()
		if now.state != Paused {
			continue
		}
		if l := now.link; pid == 0 && (page == "" || page == l.page) || pid != 0 && l.page == "" && running.Descends(context.Background(), pid, l.root()) {
			return ses.job.ID
		}
	}
	return ""
}
