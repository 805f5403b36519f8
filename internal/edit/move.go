package edit

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
)

// move moves a file, a link or a folder. It reports false if there is none by that name.
func (p *planner) move(ctx context.Context, from, to string) (bool, error) {
	entry, err := p.roots.Entry(ctx, from)
	if err != nil {
		return false, err
	}
	if info, _ := os.Lstat(entry.Abs); info != nil && info.IsDir() {
		return true, p.moveFolder(ctx, entry, to)
	}
	d, err := p.removal(ctx, from)
	if d == nil {
		return false, err
	}
	moved, err := p.vacant(ctx, to)
	if err == nil {
		moved.source = d
	}
	return true, err
}

// moveFolder moves each file in a folder, ignored ones too, since they would otherwise be left alone in it.
func (p *planner) moveFolder(ctx context.Context, from roots.Path, name string) error {
	to, err := p.roots.Write(ctx, name)
	if err != nil {
		return err
	}
	if roots.Within(from.Abs, to.Abs) {
		return fmt.Errorf("cannot move %s into itself", from.Shown)
	}
	count := 0
	return filepath.WalkDir(from.Abs, func(path string, entry fs.DirEntry, err error) error {
		if count++; count > limits.MovedFiles {
			return fmt.Errorf("%s holds more than %d files and folders, which is the limit for a move", from.Shown, limits.MovedFiles)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if entry.IsDir() {
			p.emptied = slices.Insert(p.emptied, 0, path)
			return nil
		}
		_, err = p.move(ctx, path, to.Abs+path[len(from.Abs):])
		return err
	})
}

// removal starts the draft of a file that is to go, or gives nil if there is none by that name.
func (p *planner) removal(ctx context.Context, name string) (*draft, error) {
	entry, err := p.roots.Entry(ctx, name)
	if err != nil {
		return nil, err
	}
	if info, _ := os.Lstat(entry.Abs); info == nil || info.IsDir() {
		return nil, nil
	}
	d, err := p.draft(entry)
	if err != nil {
		return nil, err
	}
	if d.removed {
		return nil, fmt.Errorf("%s is moved or deleted twice", d.path.Shown)
	}
	d.removed = true
	return d, nil
}
