// Package daemon keeps one server for each workspace: it finds the workspace, starts its server on
// demand, carries calls to it over a private socket, and replaces it after a crash or an upgrade.
package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/roots"
)

// Site is one workspace under one VISE_HOME, and so the place of at most one server.
//
// Its server holds the life lock from before it touches the socket or the record until after its
// last child is gone. Only a holder of that lock writes or removes those two. The lock files
// themselves are never removed, since two processes could then hold two files of the same name.
type Site struct {
	Root string // absolute, with links resolved
	Home home.Dir
}

// Record says who serves a workspace.
type Record struct {
	Workspace string    `json:"workspace"`
	Pid       int       `json:"pid"`
	Version   string    `json:"version"`
	Started   time.Time `json:"started"`
	Log       string    `json:"log"`
	// Namespace is where Pid has its meaning. A container that shares VISE_HOME has another.
	Namespace string `json:"namespace,omitempty"`
	// Solutions are those that clients have chosen for themselves.
	Solutions []string `json:"solutions,omitempty"`
}

const (
	// maxSocketPath is the shortest limit of any platform: 104 bytes on macOS, with the final zero.
	maxSocketPath = 103
	// poll is the pause between looks at what has no event: a lock, or a socket that is not there yet.
	poll = 3 * time.Millisecond
)

// File names a file in the workspace's own folder under VISE_HOME.
func (s Site) File(name string) string { return filepath.Join(s.Home.Workspace(s.Root), name) }

func (s Site) logPath() string { return s.File("server.log") }

func (s Site) recordPath() string { return filepath.Join(s.Home.Run(), home.Key(s.Root)+".json") }

func (s Site) lifeLock() *flock.Flock { return flock.New(s.File("server.lock")) }

// Prepare makes the folders of the workspace's files.
func (s Site) Prepare() error {
	if err := os.MkdirAll(s.Home.Workspace(s.Root), 0o700); err != nil {
		return fmt.Errorf("cannot make Vise's own folder (%w). Set VISE_HOME to one that can be written", err)
	}
	return nil
}

// socket gives the path of the server's socket, in a folder that only this user can enter.
func (s Site) socket() (string, error) {
	run, err := roots.Resolve(s.Home.Run())
	if err != nil {
		return "", err
	}
	path := filepath.Join(run, home.Key(s.Root)+".sock")
	if err := makePrivate(run); err != nil || len(path) <= maxSocketPath {
		return path, err
	}
	return filepath.Join(shortDir(), home.Key(path)+".sock"), makePrivate(shortDir())
}

// running reports whether a server is alive here. It clears away what a dead one has left.
func (s Site) running() bool {
	if _, err := os.Stat(s.recordPath()); err != nil {
		return false
	}
	return s.held()
}

// held reports whether a server may hold the life lock, and tidies up if none does. It takes the
// lock shared, so that two who look at once do not mistake each other for a server.
func (s Site) held() bool {
	lock := s.lifeLock()
	defer lock.Close()
	if free, err := lock.TryRLock(); !free && !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	s.clear()
	return false
}

func (s Site) clear() {
	if socket, err := s.socket(); err == nil {
		_ = os.Remove(socket) // it may be gone already
	}
	_ = os.Remove(s.recordPath())
}

func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(poll):
		return true
	}
}

func readRecord(path string) (Record, error) {
	var record Record
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	return record, err
}

func pidNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid") // only Linux has them
	return name
}
