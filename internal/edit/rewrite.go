package edit

import (
	"bytes"
	"context"
	"fmt"

	"github.com/vise-ide/vise/internal/files"
)

// Rewrite is a change to one file that Vise's own code has worked out, as an Op is one that a
// client asked for. Patch, Replace, Create and Remove make them.
type Rewrite struct {
	path    string
	base    *files.File // what splices refer to
	splices []splice
	created *State
}

// Splice replaces the bytes from Start up to End of a file's Text, which has no byte order mark.
type Splice struct {
	Start, End int
	Text       string // its lines get the file's own endings
}

// Patch changes parts of a file. It is refused if the file is no longer as f holds it.
func Patch(f *files.File, splices ...Splice) Rewrite {
	r := Rewrite{path: f.Abs, base: f}
	for _, s := range splices {
		r.splices = append(r.splices, splice{s.Start, s.End, s.Text})
	}
	return r
}

// Replace gives a file other text. Its encoding stays, and so do the bytes of each line that is kept.
func Replace(f *files.File, text string) Rewrite { return Patch(f, Splice{0, len(f.Text), text}) }

// Create makes a file, and its folders. It is refused if the file exists.
func Create(path string, content []byte) Rewrite {
	return Rewrite{path: path, created: &State{Data: content}}
}

// Remove deletes a file.
func Remove(path string) Rewrite { return Rewrite{path: path} }

// Commit makes all the rewrites or none, as one edit that can be undone.
func (s *Service) Commit(ctx context.Context, rewrites ...Rewrite) (Outcome, error) {
	return s.rewrite(ctx, false, rewrites)
}

// Stage is Preview for rewrites.
func (s *Service) Stage(ctx context.Context, rewrites ...Rewrite) (Outcome, error) {
	return s.rewrite(ctx, true, rewrites)
}

func (s *Service) rewrite(ctx context.Context, preview bool, rewrites []Rewrite) (Outcome, error) {
	return s.make(ctx, preview, func(ctx context.Context, p *planner) error {
		for _, r := range rewrites {
			if err := p.addRewrite(ctx, r); err != nil {
				return err
			}
		}
		return nil
	})
}

func (p *planner) addRewrite(ctx context.Context, r Rewrite) error {
	switch {
	case r.base != nil:
		for _, s := range r.splices {
			if s.start < 0 || s.end < s.start || s.end > len(r.base.Text) {
				return fmt.Errorf("cannot edit %s: bytes %d to %d are not in it", r.base.Shown, s.start, s.end)
			}
		}
		return p.addSplices(ctx, r.path, r.base, r.splices)
	case r.created != nil:
		d, err := p.vacant(ctx, r.path)
		if err == nil {
			d.created = r.created
		}
		return err
	}
	d, err := p.removal(ctx, r.path)
	if d == nil && err == nil {
		err = fmt.Errorf("cannot delete %s: there is no such file", p.roots.Path(r.path).Shown)
	}
	return err
}

// addSplices edits the file f, which the caller knows by that name.
func (p *planner) addSplices(ctx context.Context, name string, f *files.File, splices []splice) error {
	writable, err := p.roots.Write(ctx, name)
	if err != nil {
		return err
	}
	d, err := p.draft(writable)
	if err != nil {
		return err
	}
	if d.before == nil || d.doc != f.Doc && !bytes.Equal(d.before.Data, f.Raw) {
		return &conflict{d.path.Shown}
	}
	d.doc, d.splices = f.Doc, append(d.splices, splices...)
	return nil
}
