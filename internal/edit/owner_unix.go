//go:build unix

package edit

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner gives a new file the owner and group of another, where this user may.
func copyOwner(from fs.FileInfo, path string) {
	stat := from.Sys().(*syscall.Stat_t)
	_ = os.Lchown(path, int(stat.Uid), int(stat.Gid)) // replaceable sees whether it worked
}

// replaceable reports whether renaming staged over existing would change only the content.
func replaceable(existing, staged fs.FileInfo) bool {
	old, fresh := existing.Sys().(*syscall.Stat_t), staged.Sys().(*syscall.Stat_t)
	return old.Nlink == 1 && old.Uid == fresh.Uid && old.Gid == fresh.Gid
}
