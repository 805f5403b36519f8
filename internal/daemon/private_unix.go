//go:build unix

package daemon

import (
	"fmt"
	"os"
	"syscall"
)

// shortDir holds the sockets whose path under VISE_HOME would be too long. It ignores TMPDIR, on
// which a terminal and a client with a stripped environment would disagree.
func shortDir() string { return fmt.Sprintf("/tmp/vise-%d", os.Getuid()) }

// makePrivate sees to it that dir is a folder, not a link, that only this user can enter.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a folder of this user's own, so it cannot hold Vise's socket", dir)
	}
	if info.Mode().Perm() != 0o700 {
		return os.Chmod(dir, 0o700)
	}
	return nil
}

// pin keeps a folder's inode from being given to a new folder of the same name.
func pin(dir string) (release func() error, err error) {
	f, err := os.Open(dir)
	return f.Close, err
}
