package code

import (
	"context"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/text"
)

// Imagined is what a file would hold after a change.
type Imagined struct {
	Path string
	Doc  *text.Doc // nil where the file would be gone
}

// Imagine is After for a change that is not on disk. Only the language servers see the texts, and
// only for as long as they check them.
func (b *Baseline) Imagine(ctx context.Context, texts []Imagined, moved map[string]string) Impact {
	s, c := b.service, b.service.newCheck(true)
	c.gone, c.unsaved = map[string]bool{}, true
	// Errors that only the compiler finds would otherwise seem cured.
	for l := range b.scope {
		if slices.ContainsFunc(l.Servers, func(name string) bool { return s.backends.Table().Server[name].Diagnostics == backend.OfBuild }) {
			b.before = s.newCheck(true)
			b.before.unsaved = true
			b.errors = b.check(ctx, b.before)
			break
		}
	}
	var gaps []string
	for _, imagined := range texts {
		l, doc, path := s.backends.Table().LanguageOf(imagined.Path), imagined.Doc, s.roots.Path(imagined.Path)
		if l == nil {
			continue
		}
		if !l.IsSource(path.Abs) {
			gaps = append(gaps, "what "+path.Shown+" changes is known only once it is written")
			continue
		}
		if doc == nil {
			// No server can be told that a file on disk is not there.
			c.gone[path.Abs], doc = true, text.NewDoc("")
			if l.Syntax.Namespace != "" {
				doc = text.NewDoc(compiled(l.Syntax.Namespace).FindString(files.Text(path.Abs)) + "\n")
			}
			gaps = append(gaps, path.Shown+" was checked as empty, so an import of it may still break")
		}
		f := &files.File{Path: path, Doc: doc}
		c.imagined = append(c.imagined, f)
		c.reader.Assume(f)
	}
	return b.compare(ctx, c, moved, gaps)
}

// ask asks a server that sees the check's imagined files in place of those on disk.
func (c *check) ask(ctx context.Context, p project, question func(*turn) error) error {
	return c.Service.ask(ctx, p, func(t *turn) error {
		t.forgetAll()
		for _, f := range c.imagined {
			if !p.lang.IsSource(f.Abs) {
				continue
			}
			t.misled = append(t.misled, f.Abs)
			t.outdate(f.Abs)
			if err := t.show(f); err != nil {
				return err
			}
		}
		t.unsaved, c.gaps = c.unsaved, append(c.gaps, t.gaps()...)
		if t.row.Diagnostics == backend.OfBuild && t.reporting() != backend.OfBuild {
			c.gaps = append(c.gaps, "the compiler was not run, and "+t.row.Name+"'s own checks miss some errors")
		}
		err := question(t)
		c.gaps = append(c.gaps, t.notices.takeDoubts()...)
		return err
	})
}

// exists reports whether a file is there to be checked.
func (c *check) exists(path string) bool {
	return !c.gone[path] && (!files.Modified(path).IsZero() || slices.ContainsFunc(c.imagined, func(f *files.File) bool { return f.Abs == path }))
}
