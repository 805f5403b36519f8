package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/home"
)

const (
	// heedPatience is how long a server has to take an order to stop, and leavePatience to carry it out.
	heedPatience  = 2 * time.Second
	leavePatience = 10 * time.Second
)

// List gives the live servers by workspace, and clears away the records of dead ones.
func List(dir home.Dir) ([]Record, error) {
	entries, err := os.ReadDir(dir.Run())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	live := []Record{}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		record, err := readRecord(filepath.Join(dir.Run(), entry.Name()))
		if err == nil && (Site{Root: record.Workspace, Home: dir}).running() {
			live = append(live, record)
		}
	}
	slices.SortFunc(live, func(a, b Record) int { return strings.Compare(a.Workspace, b.Workspace) })
	return live, nil
}

// Stop ends the workspace's server, by force if it does not leave when told, and reports whether
// there was one.
func Stop(ctx context.Context, site Site) (bool, error) {
	record, err := readRecord(site.recordPath())
	if !site.running() || errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	socket, err := site.socket()
	if err != nil {
		return true, err
	}
	heed, cancel := context.WithTimeout(ctx, heedPatience)
	defer cancel()
	_, _ = greet(heed, socket, hello{Stop: true}) // it answers by hanging up
	if heed.Err() == nil && site.awaitGone(ctx, record) {
		return true, nil
	}
	if ctx.Err() != nil {
		return true, ctx.Err()
	}
	if record.Namespace != pidNamespace() {
		return true, fmt.Errorf("the server of %s does not answer, and runs in another container. End it there", site.Root)
	}
	if site.servedBy(record) {
		if process, err := os.FindProcess(record.Pid); err == nil {
			_ = process.Kill() // the wait below says whether it worked
		}
	}
	if !site.awaitGone(ctx, record) {
		return true, fmt.Errorf("could not end process %d, the server of %s", record.Pid, site.Root)
	}
	return true, nil
}

// servedBy reports whether the server of a record is still there, and not a successor.
func (s Site) servedBy(record Record) bool {
	if !s.held() {
		return false
	}
	now, err := readRecord(s.recordPath())
	return err != nil || now.Pid == record.Pid
}

func (s Site) awaitGone(ctx context.Context, record Record) bool {
	ctx, cancel := context.WithTimeout(ctx, leavePatience)
	defer cancel()
	for s.servedBy(record) {
		if !pause(ctx) {
			return false
		}
	}
	return true
}
