package home

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Scratch hands out folders, such as for debug binaries. They lie in one folder for each server,
// beside a lock that the server holds; so a folder whose lock is free is left from a crash.
type Scratch struct {
	dir  string
	lock *flock.Flock
	open func() error
}

// NewScratch removes what crashed servers have left under parent. Its owner calls Close.
func NewScratch(parent string) *Scratch {
	locks, _ := os.ReadDir(parent)
	for _, entry := range locks {
		if name, ok := strings.CutSuffix(entry.Name(), ".lock"); ok {
			left := scratchAt(filepath.Join(parent, name))
			if free, _ := left.lock.TryLock(); free {
				left.Close()
			}
		}
	}
	return scratchAt(filepath.Join(parent, rand.Text()[:8]))
}

func scratchAt(dir string) *Scratch {
	s := &Scratch{dir: dir, lock: flock.New(dir + ".lock")}
	s.open = sync.OnceValue(func() error {
		if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
			return err
		}
		return s.lock.Lock()
	})
	return s
}

// Folder makes an empty folder, which its user removes.
func (s *Scratch) Folder() (string, error) {
	if err := s.open(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(s.dir, "")
}

// Close removes the folder. Where that fails, the lock file stays, and the next server tries again.
func (s *Scratch) Close() {
	if !s.lock.Locked() {
		return
	}
	err := os.RemoveAll(s.dir)
	s.lock.Close()
	if err == nil {
		os.Remove(s.lock.Path())
	}
}
