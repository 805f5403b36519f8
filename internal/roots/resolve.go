package roots

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/vise-ide/vise/internal/limits"
)

const (
	maxLinks = 40 // as in Linux
)

// Resolve follows every link in an absolute path. The end of the path need not exist, and a link
// that dangles is followed to where a write through it would land.
func Resolve(path string) (string, error) {
	if len(path) > limits.PathSize || strings.ContainsRune(path, 0) {
		return "", fmt.Errorf("%.60q is not a valid path", path)
	}
	links := 0
	return resolve(path, &links)
}

func resolve(path string, links *int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return resolved, err
	}
	parent, base := filepath.Split(strings.TrimRight(path, string(filepath.Separator)))
	if parent == "" {
		return "", err
	}
	if parent, err = resolve(parent, links); err != nil {
		return "", err
	}
	path = filepath.Join(parent, base)
	target, err := os.Readlink(path)
	if err != nil {
		return path, nil //nolint:nilerr // It is no link, so it is where it will be created.
	}
	if *links++; *links > maxLinks {
		return "", fmt.Errorf("%s: too many links", path)
	}
	if !filepath.IsAbs(target) {
		target = parent + string(filepath.Separator) + target
	}
	return resolve(target, links)
}
