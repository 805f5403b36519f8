package daemon

import (
	"os"
	"path/filepath"
)

// shortDir holds the sockets whose path under VISE_HOME would be too long.
func shortDir() string { return filepath.Join(os.TempDir(), "vise") }

// makePrivate relies on the folder's inheriting the access list of the user's profile.
func makePrivate(dir string) error { return os.MkdirAll(dir, 0o700) }

// pin holds nothing: an open folder could not be removed, and NTFS does not reuse a file's id.
func pin(string) (release func() error, err error) { return func() error { return nil }, nil }
