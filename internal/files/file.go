// Package files knows what is on disk: the contents of files, which ones ignore rules hide, and
// what has changed since anyone last asked. It never writes.
package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// ErrTooLarge says that a file is past limits.FileSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MB", limits.FileSize>>20)

// File is a text file as it was on disk a moment ago.
type File struct {
	roots.Path
	*text.Doc
}

// Place describes a position in the file for an answer.
func (f *File) Place(p text.Pos) text.Place { return f.Doc.Place(f.Shown, p) }

// Load reads a text file. Nothing is cached, so it is right even after a write that made no event.
func Load(path roots.Path) (*File, error) {
	raw, err := ReadBytes(path.Abs)
	var doc *text.Doc
	if err == nil {
		doc, err = text.Decode(raw)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path.Shown, Cause(err))
	}
	return &File{path, doc}, nil
}

// Content gives the text of a file that Vise itself has found. One that is not there is empty.
func Content(abs string) (string, error) {
	f, err := Load(roots.Path{Abs: abs, Shown: filepath.Base(abs)})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	}
	return f.Text, nil
}

// Modified gives the time of a file's last change, or the zero time.
func Modified(abs string) time.Time {
	if info, err := os.Stat(abs); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// Text is Content where a file that cannot be read may count as empty.
func Text(abs string) string {
	content, _ := Content(abs)
	return content
}

// ReadBytes reads a regular file of a size within the limit. Opening a pipe or a device could block.
func ReadBytes(abs string) ([]byte, error) {
	info, err := os.Stat(abs)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("it is a folder")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	case info.Size() > limits.FileSize:
		return nil, ErrTooLarge
	}
	return os.ReadFile(abs)
}

// Cause strips the operation and the absolute path from a file error, for a message that names
// the file in its own way.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// Reader opens the files that a back end names during one call. It reads each once, and only
// those that the caller may read. It is not for concurrent use.
type Reader struct {
	roots *roots.Roots
	files map[string]loaded
}

type loaded struct {
	file *File
	err  error
}

// NewReader makes a reader for one call.
func NewReader(r *roots.Roots) *Reader { return &Reader{r, map[string]loaded{}} }

// Open reads a file by an absolute path, or one relative to the workspace.
func (r *Reader) Open(ctx context.Context, name string) (*File, error) {
	l, ok := r.files[name]
	if !ok {
		var path roots.Path
		if path, l.err = r.roots.Read(ctx, name); l.err == nil {
			l.file, l.err = Load(path)
		}
		r.files[name] = l
	}
	return l.file, l.err
}

// Assume makes the reader give this text for a file, whatever is on disk.
func (r *Reader) Assume(f *File) { r.files[f.Abs] = loaded{file: f} }

// Place describes a position for an answer, with its source line where that can be read.
func (r *Reader) Place(ctx context.Context, name string, p text.Pos) text.Place {
	if f, err := r.Open(ctx, name); err == nil {
		return f.Place(p)
	}
	return text.Place{Path: r.roots.Path(filepath.Clean(name)).Shown, Pos: p}
}

// Stem gives a file's name without its folder and its extension.
func Stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
