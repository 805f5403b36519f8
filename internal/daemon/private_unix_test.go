//go:build unix

package daemon

import (
	"os"
	"path/filepath"
	"testing"
)

func TestSocketFolderMustBeTheUsersOwn(t *testing.T) {
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(t.TempDir(), link); err != nil {
		t.Fatal(err)
	}
	if makePrivate(link) == nil {
		t.Error("a link was accepted")
	}
	// Only root can give a folder away.
	if foreign := t.TempDir(); os.Chown(foreign, os.Getuid()+1, -1) == nil && makePrivate(foreign) == nil {
		t.Error("another user's folder was accepted")
	}
}
