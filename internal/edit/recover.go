package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Recover rolls back an edit that a crash cut short, so that no call reads half of it. If it cannot,
// the next edit tries again and says why it fails.
func (s *Service) Recover() {
	if unfinished, _ := s.unfinished(); len(unfinished) == 0 {
		return
	}
	// A lock that stays held belongs to an edit that is alive in another process.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if release, err := s.takeTurn(ctx); err == nil {
		release()
	}
}

func (s *Service) unfinished() ([]record, error) {
	records, err := s.history.list()
	return slices.DeleteFunc(records, func(r record) bool {
		return !slices.Contains([]phase{applying, undoing, redoing}, r.phase)
	}), err
}

var errBusy = errors.New("another edit is still being made. Repeat the call")

// takeTurn waits for other edits, those of an --in-process server too, and clears up after any
// that crashed.
func (s *Service) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case s.turn <- struct{}{}:
	case <-ctx.Done():
		if len(s.turn) == 0 {
			return nil, errLate
		}
		return nil, errBusy
	}
	lock := flock.New(filepath.Join(s.history.dir, "lock"))
	release = func() {
		lock.Close()
		<-s.turn
	}
	if err = os.MkdirAll(s.history.dir, 0o700); err == nil {
		var mine bool
		if mine, err = lock.TryLock(); !mine && err == nil {
			if _, err = lock.TryLockContext(ctx, 10*time.Millisecond); ctx.Err() != nil {
				err = errBusy
			}
		}
	}
	var unfinished []record
	if err == nil {
		unfinished, err = s.unfinished()
	}
	for _, r := range unfinished {
		if failed := s.abandon(r); failed != nil {
			err = fmt.Errorf("%s was cut short, and cannot be taken back: %w. A person can repair the files and delete %s",
				r.name(), failed, s.history.path(r))
		}
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// abandon takes the disk and a record back to where they were before it began to be written.
func (s *Service) abandon(r record) error {
	var set Set
	head, err := s.history.read(r, &set)
	if err != nil {
		return err
	}
	if r.phase == undoing {
		set = set.reversed()
	}
	if err := s.rollBack(set); err != nil {
		return err
	}
	removeEmpty(head.Folders)
	switch r.phase {
	case undoing:
		return s.history.enter(&r, applied)
	case redoing:
		return s.history.enter(&r, undone)
	}
	return os.Remove(s.history.path(r))
}
