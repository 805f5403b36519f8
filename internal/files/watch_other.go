//go:build !linux

package files

import "errors"

// Other systems deliver events late, with no way to wait for them all, so every folder is swept.
func newWatcher(func()) (watcher, error) {
	return nil, errors.New("watching is built for Linux only")
}
