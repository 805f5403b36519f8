package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// Mode is what an Op does in place of replacing.
type Mode string

// The modes.
const (
	Before Mode = "before"
	After  Mode = "after"
	Delete Mode = "delete"
	Move   Mode = "move"
)

// Enum lists the values for a tool's schema.
func (Mode) Enum() []string { return []string{"before", "after", "delete", "move"} }

// Op is one requested edit. All the ops of a call refer to the text as it was before the call.
type Op struct {
	Target text.Target
	Old    string  // text to find within the target; "" means the target itself
	New    *string // nil if not given
	All    bool
	Regex  bool
	Mode   Mode
	Create bool // old was given as "", by which other tools mean that the file is new

	loose bool // old is matched whatever its white space
}

// whole reports whether the target could be a path and nothing more.
func (op Op) whole() bool { return op.Target.Path == op.Target.Raw }

func (op Op) validate() error {
	switch {
	case op.Mode == Delete && op.New != nil && *op.New != "":
		return errors.New("mode=delete takes no new text")
	case op.Mode != Delete && op.New == nil:
		return errors.New("give new, or mode=delete")
	case op.Old == "" && op.Regex:
		return errors.New("give old, the regular expression")
	case op.Mode == Move && (op.Old != "" || !op.whole()):
		return errors.New("mode=move takes a whole file or folder as its target, and its new path as new")
	case op.New != nil && strings.ContainsRune(*op.New, 0):
		return errors.New("the new text holds a NUL character, which would make the file binary")
	}
	return nil
}

// A draft is what a call is about to do to one name on disk.
type draft struct {
	path    roots.Path
	before  *State
	doc     *text.Doc // with splices
	splices []splice
	created *State
	removed bool
	source  *draft // the file that is moved here
}

type planner struct {
	*Service
	drafts       []*draft
	byPath       map[string]*draft
	size         int
	replacements int
	match        string   // see Outcome
	imports      string   // likewise
	emptied      []string // folders that are moved, deepest first
}

func (s *Service) newPlanner() *planner { return &planner{Service: s, byPath: map[string]*draft{}} }

func (p *planner) addOps(ctx context.Context, ops []Op) error {
	for i, op := range ops {
		if ctx.Err() != nil {
			return errLate
		}
		if err := p.add(ctx, op); err != nil && len(ops) > 1 {
			return fmt.Errorf("%w\nThat is item %d of edits", err, i+1)
		} else if err != nil {
			return err
		}
	}
	return p.followMoves(ctx)
}

// set gives the changes that have been planned.
func (p *planner) set() (Set, error) {
	var set Set
	for _, d := range p.drafts {
		c := Change{Path: d.path.Abs, Before: d.before}
		var err error
		switch {
		case d.source != nil:
			c.From = d.source.path.Abs
			c.After, err = d.source.edited()
		case !d.removed:
			c.After, err = d.edited()
		}
		if err == nil {
			err = p.count(c.After.size())
		}
		if err != nil {
			return nil, fmt.Errorf("cannot edit %s: %w", d.path.Shown, err)
		}
		if !c.After.same(c.Before) {
			set = append(set, c)
		}
	}
	return set, nil
}

func (p *planner) count(size int) error {
	if size > limits.FileSize {
		return files.ErrTooLarge
	}
	if p.size += size; p.size > limits.ChangeSize {
		return fmt.Errorf("the files of one edit may total %d MB, before and after together", limits.ChangeSize>>20)
	}
	return nil
}

func (p *planner) add(ctx context.Context, op Op) error {
	if err := op.validate(); err != nil {
		return err
	}
	if op.Mode == Delete {
		op.New = new("")
	}
	// A link is moved or deleted as itself, so that is settled before any link is followed.
	if op.Old == "" && op.whole() && (op.Mode == Move || op.Mode == Delete) {
		if done, err := p.remove(ctx, op); done || err != nil {
			return err
		}
	}
	spot, err := p.code.Locate(ctx, op.Target)
	if _, folder := errors.AsType[*code.Folder](err); folder && op.Target.Bare() && op.Mode != Delete {
		spot, err = p.code.LocateCode(ctx, op.Target)
	}
	if _, missing := errors.AsType[*code.NotFound](err); missing && op.whole() {
		switch {
		case files.IsGlob(op.Target.Raw) && op.Old != "":
			return p.exactlyOrNot(op, func(op Op) error { return p.addGlob(ctx, op) })
		case strings.ContainsAny(op.Target.Raw, "*?"):
			return errors.New("a glob as the target needs old, the text to find in its files")
		case op.Old != "" || op.Mode != "":
		case looksLikeFile(op.Target):
			return p.create(ctx, op)
		default:
			return fmt.Errorf("%w\nTo create a file of that name, give the target as ./%s", err, op.Target.Raw)
		}
	}
	if err != nil {
		return err
	}
	if op.Mode == Move {
		return errors.New("mode=move takes a file, not a symbol")
	}
	// The path as it was written, since a link may give a protected name to another file.
	name := op.Target.Path
	if spot.Symbol != nil {
		name = spot.File.Abs
	}
	return p.exactlyOrNot(op, func(op Op) error { return p.addIn(ctx, name, spot, op) })
}

// The ways in which old can match.
const (
	Exact = "exact"
	Loose = "ignoring_whitespace"
)

// exactlyOrNot adds an op, and tries again blind to white space if its old text is nowhere.
func (p *planner) exactlyOrNot(op Op, add func(Op) error) error {
	if op.Old == "" {
		return add(op)
	}
	p.match = cmp.Or(p.match, Exact)
	err := add(op)
	if absent, ok := errors.AsType[*noMatch](err); ok && !op.Regex && !absent.elsewhere() {
		op.loose, p.match = true, Loose
		return add(op)
	}
	return err
}

// By these extensions and names a bare word is taken for a new file. Any other is more likely a
// misspelt symbol.
var (
	fileExtensions = strings.Fields(`bash bat c cc cfg conf cpp cs csproj css csv env go h hpp htm html ini java js json jsonc jsx kt
		lock md mjs mod php proto ps1 py pyi rb rs rst scss sh sln sql sum svg swift tf tmpl toml ts tsv tsx txt typed vue work xml yaml yml`)
	fileNames = strings.Fields(`Dockerfile Justfile LICENSE Makefile README`)
)

func looksLikeFile(t text.Target) bool {
	extension := strings.TrimPrefix(path.Ext(t.Raw), ".")
	if t.Bare() {
		return slices.Contains(fileNames, t.Raw) || slices.Contains(fileExtensions, extension)
	}
	return strings.ContainsAny(t.Raw, `/\`) || extension != "" && !strings.ContainsAny(extension, " ()")
}

func (p *planner) addIn(ctx context.Context, name string, spot code.Spot, op Op) error {
	splices, err := splicesFor(spot, op)
	if err != nil {
		return err
	}
	if op.Old != "" {
		p.replacements += len(splices)
	}
	return p.addSplices(ctx, name, spot.File, splices)
}

func (p *planner) addGlob(ctx context.Context, op Op) error {
	// Only a folder outside the workspace is listed for itself: within it, ignore rules hold.
	base, below := doublestar.SplitPattern(filepath.ToSlash(op.Target.Raw))
	dir, err := p.roots.Own(ctx, base)
	if err != nil {
		return err
	}
	paths, pattern := p.tree.Matching("*"), op.Target.Raw
	if !roots.Within(p.roots.Workspace, dir.Abs) {
		paths, pattern = p.tree.Under(dir.Abs), "./"+below
	} else {
		dir.Abs = p.roots.Workspace
	}
	paths, err = files.Glob(p.roots, dir.Abs, paths, pattern)
	if err != nil {
		return err
	}
	before := p.replacements
	for _, abs := range paths {
		f, err := files.Load(p.roots.Path(abs))
		if errors.Is(err, text.ErrBinary) {
			continue
		}
		if err == nil {
			err = cmp.Or(ctx.Err(), p.addIn(ctx, abs, code.Spot{File: f, First: 1, Last: f.Lines()}, op))
		}
		if _, absent := errors.AsType[*noMatch](err); err != nil && !absent {
			return err
		}
	}
	if p.replacements == before {
		return &noMatch{op: op, files: len(paths)}
	}
	return nil
}

func (p *planner) create(ctx context.Context, op Op) error {
	d, err := p.vacant(ctx, op.Target.Raw)
	if err == nil {
		d.created = &State{Data: []byte(*op.New)}
	}
	return err
}

// vacant starts the draft of a file that must not exist yet.
func (p *planner) vacant(ctx context.Context, name string) (*draft, error) {
	if strings.HasSuffix(name, "/") || strings.HasSuffix(name, `\`) {
		return nil, fmt.Errorf("%s names a folder; give the file's whole path", name)
	}
	writable, err := p.roots.Write(ctx, name)
	if err != nil {
		return nil, err
	}
	d, err := p.draft(writable)
	if err == nil && (d.before != nil || d.created != nil || d.source != nil) {
		err = fmt.Errorf("%s exists already", d.path.Shown)
	}
	return d, err
}

// remove deletes or moves a file. It reports false if there is none by the target's name: it may be
// a symbol, and Locate words the error if not.
func (p *planner) remove(ctx context.Context, op Op) (bool, error) {
	if op.Mode == Move {
		return p.move(ctx, op.Target.Raw, strings.TrimSpace(*op.New))
	}
	d, err := p.removal(ctx, op.Target.Raw)
	return d != nil, err
}

func (p *planner) draft(file roots.Path) (*draft, error) {
	if d := p.byPath[file.Abs]; d != nil {
		return d, nil
	}
	before, err := readState(file.Abs)
	if err == nil {
		err = p.count(before.size())
	}
	if err != nil {
		return nil, fmt.Errorf("cannot edit %s: %w", file.Shown, files.Cause(err))
	}
	d := &draft{path: file, before: before}
	p.byPath[file.Abs], p.drafts = d, append(p.drafts, d)
	return d, nil
}

// edited gives the file's new content.
func (d *draft) edited() (*State, error) {
	if d.doc == nil {
		return cmp.Or(d.created, d.before), nil
	}
	edited, err := apply(d.doc, d.splices)
	if err != nil {
		return nil, err
	}
	data, err := d.doc.Encode(edited)
	return &State{Data: data, Mode: d.before.Mode}, err
}
