package code

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Spot is what a target names: a whole file, some lines of it, or a symbol.
type Spot struct {
	File        *files.File
	First, Last int      // lines; a symbol's begin at its doc comment
	Pos         text.Pos // a symbol's name, or the position given; Line is 0 for a whole file

	// These are set only for a symbol.
	Symbol *Symbol
	Head   Head
	Syntax backend.Syntax
	of     declaration
}

// Doubt says why a symbol's lines may hold more than the symbol, or "" if they do not.
func (s Spot) Doubt() string { return s.of.doubt() }

// An ambiguity is a name that fits several declarations.
type ambiguity struct {
	message string
	twins   []Spot // if they are all of one name in one file, as a property and its setter are
}

func (e *ambiguity) Error() string { return e.message }

// Each takes what Locate gave, for a use that changes nothing. Where a name is declared several
// times over, it gives each declaration in place of the error.
func Each(spot Spot, err error) ([]Spot, error) {
	if several, ok := errors.AsType[*ambiguity](err); ok && several.twins != nil {
		return several.twins, nil
	}
	return []Spot{spot}, err
}

// NotFound says that a target names nothing that exists.
type NotFound struct{ message string }

func (e *NotFound) Error() string { return e.message }

// Folder says that a target names a folder.
type Folder struct{ roots.Path }

func (e *Folder) Error() string { return e.Shown + " is a folder" }

// Locate finds what a target names. A bare word is a file or folder if one has that name.
func (s *Service) Locate(ctx context.Context, t text.Target) (Spot, error) {
	path, err := s.roots.Read(ctx, t.Path)
	if err != nil {
		return Spot{}, err
	}
	info, err := os.Stat(path.Abs)
	missing := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	switch {
	case missing && t.Bare():
		return s.lookUp(ctx, t)
	case missing:
		return Spot{}, s.Missing(path)
	case err == nil && info.IsDir() && t.Symbol != "" && !t.Bare():
		return s.lookUpIn(ctx, t, s.Sources(s.tree.Under(path.Abs)))
	case err == nil && info.IsDir():
		return Spot{}, &Folder{path}
	case t.Symbol != "" && !t.Bare():
		return s.lookUpIn(ctx, t, []string{path.Abs})
	}
	f, err := loadOnce(ctx, path)
	if err != nil {
		return Spot{}, err
	}
	if t.Line == 0 {
		return Spot{File: f, First: 1, Last: f.Lines()}, nil
	}
	if t.Line > max(f.Lines(), 1) {
		return Spot{}, fmt.Errorf("%s has only %s, so there is no line %d", f.Shown, text.Count(f.Lines(), "line"), t.Line)
	}
	return Spot{File: f, First: t.Line, Last: max(min(t.EndLine, f.Lines()), t.Line), Pos: text.Pos{Line: t.Line, Col: t.Col}}, nil
}

type snapshotKey struct{}

// Snapshot gives a context in which Locate reads each file only once, so that many targets in one
// file see the same text and do not each pay for it. It is not for concurrent use.
func Snapshot(ctx context.Context) context.Context {
	return context.WithValue(ctx, snapshotKey{}, map[roots.Path]*files.File{})
}

func loadOnce(ctx context.Context, path roots.Path) (*files.File, error) {
	loaded, _ := ctx.Value(snapshotKey{}).(map[roots.Path]*files.File)
	if f := loaded[path]; f != nil {
		return f, nil
	}
	f, err := files.Load(path)
	if loaded != nil {
		loaded[path] = f
	}
	return f, err
}

// LocateCode finds a line, a range or a symbol. A bare word is a symbol, even beside a folder or a
// program of the same name. A line needs no language server.
func (s *Service) LocateCode(ctx context.Context, t text.Target) (Spot, error) {
	if t.Bare() && s.backends.Table().LanguageOf(t.Path) == nil {
		return s.lookUp(ctx, t)
	}
	spot, err := s.Locate(ctx, t)
	if err == nil && spot.Pos.Line == 0 {
		err = fmt.Errorf("%s is a whole file. Name a line (%[1]s:12) or a symbol (%[1]s#Name)", spot.File.Shown)
	}
	return spot, err
}
