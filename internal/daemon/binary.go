package daemon

import (
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/vise-ide/vise/internal/proc"
)

// Version is the module version that the Go toolchain stamped into this binary.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// binary identifies a build of Vise by its file. Its Size is 0 if the file is gone.
type binary struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"` // in nanoseconds
}

// ownPath is the path by which this process was started, links and all, since a package manager
// upgrades by pointing a link elsewhere. It must be taken before an upgrade can have happened.
func ownPath() string {
	resolved, _ := os.Executable() // without it, starting a server fails and says so
	named, err := proc.LookPath(os.Args[0], os.Environ())
	if err != nil {
		return resolved
	}
	if named, err = filepath.Abs(named); err != nil {
		return resolved
	}
	if info, err := os.Stat(resolved); err == nil && sameFile(info, named) {
		return named
	}
	return resolved
}

func sameFile(info os.FileInfo, path string) bool {
	now, err := os.Stat(path)
	return err == nil && os.SameFile(info, now)
}

func binaryAt(path string) binary {
	info, err := os.Stat(path)
	if err != nil {
		return binary{Path: path}
	}
	return binary{Path: path, Size: info.Size(), Modified: info.ModTime().UnixNano()}
}

// replaces reports whether a server that runs old should give way to b. Between two paths only the
// newer wins, so clients of two installations do not evict each other in turn.
func (b binary) replaces(old binary) bool {
	if b.Path == old.Path {
		return b.Size > 0 && b != old
	}
	return b.Modified > old.Modified
}
