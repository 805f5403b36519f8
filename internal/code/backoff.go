package code

import (
	"context"
	"fmt"
	"time"

	"github.com/vise-ide/vise/internal/limits"
)

// crashes counts how often a server has died with no answer in between.
type crashes struct {
	count int
	last  time.Time
	cause string
}

// pause is how long after the last crash the next start must wait. The first three need not.
func (c crashes) pause() time.Duration {
	if c.count < 3 {
		return 0
	}
	return min(time.Second<<min(c.count-3, 10), limits.RestartPause)
}

// backOff waits until a server may be started again, or says when that will be.
func (s *Service) backOff(ctx context.Context, key serverKey, name string) error {
	s.mu.Lock()
	c := s.crashes[key]
	s.mu.Unlock()
	next := c.last.Add(c.pause())
	if deadline, ok := ctx.Deadline(); ok && c.pause() > 0 && next.After(deadline) {
		return &unanswered{fmt.Sprintf("%s has crashed %d times in a row, and is not started again for %.0f s: it %s", name, c.count, time.Until(next).Seconds(), c.cause)}
	}
	select {
	case <-time.After(time.Until(next)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// noteCrash records the end of a server, once however many calls saw it, and gives the record.
func (s *Service) noteCrash(srv *server) crashes {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !srv.mourned {
		srv.mourned = true
		s.crashes[srv.key] = crashes{s.crashes[srv.key].count + 1, time.Now(), fmt.Sprintf("%s. %s", srv.process.Exit(), srv.process.Log.Tail(5))}
	}
	return s.crashes[srv.key]
}

// noteAnswer forgets a server's crashes.
func (s *Service) noteAnswer(srv *server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.crashes, srv.key)
}
