package code

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// A turn is one call's use of a server.
type turn struct {
	*server
	opened  []string // until the turn ends
	unsaved bool     // see check
}

var changeKinds = map[files.Kind]lsp.ChangeKind{files.Created: lsp.Created, files.Changed: lsp.Changed, files.Deleted: lsp.Deleted}

// catchUp tells the server of every change on disk, or stops it if it would not take one in.
func (t *turn) catchUp(ctx context.Context, s *Service) error {
	var events []lsp.Change
	var changes, others []files.Change
	for _, feed := range t.feeds {
		for _, c := range feed.Take() {
			if !t.key.lang.Concerns(c.Path) {
				others = append(others, c)
				continue
			}
			t.forget(c.Path)
			changes, events = append(changes, c), append(events, lsp.Change{Path: c.Path, Kind: changeKinds[c.Kind]})
		}
	}
	if t.row.Restarts && (t.librariesChanged() || slices.ContainsFunc(changes, t.wouldMiss)) || len(changes) > limits.CheckedFiles ||
		len(others) > 0 && knownRules[t.key.lang.BuildRules].affected(ctx, s, t.key.project, others) {
		return t.retire() // the changes have been taken, so nobody else may use it
	}
	for _, path := range t.misled {
		c := files.Change{Path: path, Kind: files.Changed}
		if files.Modified(path).IsZero() {
			c.Kind = files.Deleted
		}
		changes, events = append(changes, c), append(events, lsp.Change{Path: path, Kind: changeKinds[c.Kind]})
	}
	if t.misled = nil; len(events) == 0 {
		return t.load(ctx, s)
	}
	if t.built, t.changedSince = false, true; !t.row.KnowsFiles() {
		t.forgetAll() // it would not look again at one that imports a changed file
	}
	if err := t.client.Changed(events); err != nil {
		return err
	}
	for _, c := range changes {
		t.outdate(c.Path)
		switch c.Kind {
		case files.Created:
			t.created[c.Path] = true
		case files.Deleted:
			delete(t.created, c.Path)
		}
		if c.Kind == files.Deleted || !t.key.lang.IsSource(c.Path) {
			continue
		}
		if t.row.Load != "" && roots.Within(t.key.dir, c.Path) {
			t.unloaded[c.Path] = true
		}
		if err := t.resend(c.Path); err != nil {
			return err
		}
	}
	t.end() // what stays open would be checked even if the server's settings exclude it
	if t.row.Busy != "" {
		// By its second reply it has said whether the changes make it load anything.
		if err := cmp.Or(t.client.Ping(ctx), t.client.Ping(ctx), t.awaitReady(ctx)); err != nil {
			return err
		}
	}
	return t.load(ctx, s)
}

// retire stops the server, so that the question is put to a new one.
func (t *turn) retire() error {
	t.outdated.Store(true)
	t.process.Stop()
	return errOutdated
}

// resend gives a changed file to a server that Opens.
func (t *turn) resend(path string) error {
	if !t.row.Opens() || t.row.Knows == backend.KnowsParsed {
		return nil
	}
	if f, _ := files.Load(roots.Path{Abs: path}); f != nil {
		return t.show(f)
	}
	return nil
}

// show opens a file in such a way that the server looks again at those that use it.
func (t *turn) show(f *files.File) error {
	// clangd publishes nothing for a change that changes nothing, and is sent those others anyway.
	if err := t.open(f); err != nil || t.row.Knows == backend.KnowsParsed {
		return err
	}
	return t.client.Resend(f.Abs, f.Doc)
}

// load makes the server load the packages of changed files. What it has no time for is left to the
// next turn.
func (t *turn) load(ctx context.Context, s *Service) error {
	if len(t.unloaded) == 0 {
		return nil
	}
	excluded := s.exclusion(ctx, t.key.project)
	for path := range t.unloaded {
		if s.projectOf(ctx, t.key.lang, path) == t.key.project && excluded(path) == "" {
			// A refusal is about a file that is broken or gone, which a check will show.
			if err := t.client.Load(ctx, t.row.Load, path); errors.Is(err, lsp.ErrGone) || ctx.Err() != nil {
				return cmp.Or(ctx.Err(), err)
			}
		}
		delete(t.unloaded, path)
	}
	return nil
}

// wouldMiss reports whether a server that Restarts cannot be told of a change.
func (t *turn) wouldMiss(c files.Change) bool {
	inProject := roots.Within(t.key.dir, c.Path)
	if !t.key.lang.IsSource(c.Path) {
		return inProject
	}
	return c.Kind != files.Changed && (t.narrowed || !inProject || t.loose && t.key.lang.Syntax.Submodule != "")
}

// lists reports whether the server is sure to search a file of its project that is not open. pyright
// leaves hidden folders out by default, and a file that has gone and come back until it next lists them.
func (t *turn) lists(path string) bool {
	hidden := strings.Contains(strings.TrimPrefix(path, t.key.dir), string(filepath.Separator)+".")
	return !t.row.Opens() || t.row.KnowsFiles() && !t.narrowed && !hidden && !t.created[path]
}

// open opens a file for the rest of the turn.
func (t *turn) open(f *files.File) error {
	same := func(other *files.File) bool { return other.Abs == f.Abs && bytes.Equal(other.Raw, f.Raw) }
	if slices.ContainsFunc(t.kept, same) || slices.Contains(t.opened, f.Abs) {
		return nil
	}
	t.forget(f.Abs)
	t.opened = append(t.opened, f.Abs)
	return t.client.Open(f.Abs, t.key.lang.ID(f.Abs), f.Doc)
}

// openAll opens those of the files that can be read.
func (t *turn) openAll(paths []string) error {
	for _, path := range paths {
		if f, err := files.Load(roots.Path{Abs: path}); err == nil {
			if err := t.open(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep leaves a file that this turn has opened open until it changes. The next question about it
// then takes a millisecond, where gopls would check its package's types all over again.
func (t *turn) keep(f *files.File) {
	at := slices.Index(t.opened, f.Abs)
	if at < 0 {
		return
	}
	if len(t.kept) == limits.OpenFiles {
		t.forget(t.kept[0].Abs)
	}
	t.opened, t.kept = slices.Delete(t.opened, at, at+1), append(t.kept, f)
}

func (t *turn) keptAt(path string) int {
	return slices.IndexFunc(t.kept, func(f *files.File) bool { return f.Abs == path })
}

// forget closes a file if it is being kept open.
func (t *turn) forget(path string) {
	if at := t.keptAt(path); at >= 0 {
		t.kept = slices.Delete(t.kept, at, at+1)
		_ = t.client.Close(path) // a server that is gone has nothing open
	}
}

// forgetAll is for a check. Servers look harder at open files, and which those are is chance.
func (t *turn) forgetAll() {
	for len(t.kept) > 0 {
		t.forget(t.kept[0].Abs)
	}
}

func (t *turn) isOpen(path string) bool {
	return t.keptAt(path) >= 0 || slices.Contains(t.opened, path)
}

// closeFrom closes all but the first n files that the turn has opened.
func (t *turn) closeFrom(n int) {
	for _, path := range t.opened[n:] {
		_ = t.client.Close(path) // as in forget
	}
	t.opened = t.opened[:n]
}

func (t *turn) end() { t.closeFrom(0) }

// fileOrEmpty gives a file that is gone as an empty one, which makes a server forget what it held.
func fileOrEmpty(path string, docs lsp.Docs) *files.File {
	return &files.File{Path: roots.Path{Abs: path}, Doc: cmp.Or(docs(path), text.NewDoc(""))}
}
