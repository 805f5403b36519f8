package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
)

// write takes the disk from each change's Before to its After. All new content is written beside
// its file first, so that a full disk stops it before any file has changed. If it fails later, the
// caller rolls back.
func (s *Service) write(ctx context.Context, set Set) error {
	defer removeStaged(set)
	for _, c := range set {
		if err := stage(c); err != nil {
			return s.failed(c, err)
		}
	}
	// The last look is as late as can be: another program could write at any time.
	if err := s.verify(set); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return errLate // nobody is waiting to hear that it was made
	}
	for _, c := range set {
		if err := s.commit(c); err != nil {
			return s.failed(c, err)
		}
	}
	return nil
}

func (s *Service) failed(c Change, err error) error {
	return fmt.Errorf("cannot write %s: %w", s.roots.Path(c.Path).Shown, files.Cause(err))
}

// A conflict is a file that is not as a change expects.
type conflict struct{ shown string }

func (e *conflict) Error() string { return e.shown + " was changed by someone else meanwhile" }

func (s *Service) verify(set Set) error {
	for _, c := range set {
		now, err := readState(c.Path)
		if err != nil {
			return s.failed(c, err)
		}
		if !now.same(c.Before) {
			return &conflict{s.roots.Path(c.Path).Shown}
		}
	}
	return nil
}

// rollBack undoes as much of a set as was written. A file that is in neither state is someone
// else's newer work, and stays.
func (s *Service) rollBack(set Set) error {
	removeStaged(set)
	var errs []error
	for _, c := range slices.Backward(set.reversed()) {
		if now, err := readState(c.Path); err == nil && now.same(c.Before) {
			errs = append(errs, s.write(context.Background(), Set{c}))
		}
	}
	return errors.Join(errs...)
}

// stagedName is fixed by the path, so that recovery can find what a crash left. It has no source
// file's extension, and fits where the file's own name is as long as names can be.
func stagedName(path string) string {
	return filepath.Join(filepath.Dir(path), ".vise-"+home.Key(path)+".tmp")
}

func removeStaged(set Set) {
	for _, c := range set {
		_ = os.Remove(stagedName(c.Path)) // most were never made, or have been renamed
	}
}

func stage(c Change) error {
	if c.After == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o777); err != nil {
		return err
	}
	staged := stagedName(c.Path)
	if c.After.Link != "" {
		return os.Symlink(c.After.Link, staged)
	}
	mode := c.After.Mode
	existing, err := os.Lstat(c.Path)
	if err == nil {
		// A rename would get round the protection, which someone put there on purpose.
		if mode = existing.Mode(); mode&0o222 == 0 {
			return errors.New("it is read-only")
		}
	}
	if err := writeSynced(staged, os.O_CREATE|os.O_EXCL, cmp.Or(mode.Perm(), 0o666), c.After.Data); err != nil {
		return err
	}
	if existing != nil {
		copyOwner(existing, staged)
	}
	if mode == 0 {
		return nil
	}
	return os.Chmod(staged, mode) // the umask has had its say, and a change of owner clears some bits
}

func commit(c Change) error {
	if c.After == nil {
		return os.Remove(c.Path)
	}
	// A rename would part the file from its other names, or give it another owner.
	existing, err := os.Lstat(c.Path)
	staged, _ := os.Lstat(stagedName(c.Path))
	if err == nil && staged != nil && existing.Mode().IsRegular() && !replaceable(existing, staged) {
		_ = os.Remove(stagedName(c.Path)) // its space is needed now
		return writeSynced(c.Path, 0, 0, c.After.Data)
	}
	return os.Rename(stagedName(c.Path), c.Path)
}

// writeSynced returns once the data is on the disk. It truncates last, so that it never has to ask
// for space that the file had already.
func writeSynced(path string, flags int, mode fs.FileMode, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flags, mode)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil {
		err = errors.Join(f.Truncate(int64(len(data))), f.Sync())
	}
	return cmp.Or(err, f.Close())
}

// missingFolders lists, deepest first, the folders that writing a set would create.
func missingFolders(set Set) []string {
	var missing []string
	for _, c := range set {
		for dir := filepath.Dir(c.Path); c.After != nil && !slices.Contains(missing, dir); dir = filepath.Dir(dir) {
			if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			missing = append(missing, dir)
		}
	}
	slices.SortFunc(missing, func(a, b string) int { return len(b) - len(a) })
	return missing
}

func removeEmpty(folders []string) {
	for _, dir := range folders {
		if info, err := os.Lstat(dir); err == nil && info.IsDir() {
			_ = os.Remove(dir) // it stays if anyone has put something in it
		}
	}
}
