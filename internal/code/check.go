package code

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/caller"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/problems"
	"github.com/vise-ide/vise/internal/text"
)

// A check gathers problems from the servers of one project after another.
type check struct {
	*Service
	reader *files.Reader
	// insist checks a file even where the server's own settings exclude it.
	insist bool
	// imagined stands in for files on disk. Those that are gone are among them, as empty files.
	imagined []*files.File
	unsaved  bool // it is, or is to be compared with, a check of imagined files
	gone     map[string]bool

	found    []finding
	checked  map[string]*backend.Language
	skipped  []string // files, each with its reason
	gaps     []string
	failures []error
}

type finding struct {
	lsp.Diagnostic
	origin string
}

func (f finding) problem(file *files.File) problems.Problem {
	// pyright indents the lines of a message with no-break spaces.
	message := strings.ReplaceAll(f.Message, "\u00a0", " ")
	return problems.Problem{Place: file.Place(f.Pos), Severity: problems.Severities[f.Severity-1], Message: message, Origin: f.origin}
}

func (s *Service) newCheck(insist bool) *check {
	return &check{Service: s, reader: files.NewReader(s.roots), insist: insist, checked: map[string]*backend.Language{}}
}

func (c *check) run(ctx context.Context, l *backend.Language, paths []string) {
	projects, byProject := c.group(ctx, l, paths)
	for _, p := range projects {
		var included []string
		excluded := c.exclusion(ctx, p)
		for _, path := range byProject[p] {
			if reason := excluded(path); reason == "" {
				included = append(included, path)
			} else if c.insist || !l.IsOutside(p.dir, path) {
				c.skip(path, reason)
			}
		}
		if len(included) == 0 {
			continue
		}
		checkProject := c.pull
		if row, _, err := c.serverFor(ctx, p); err == nil && c.checksWhole(p, row) {
			checkProject = c.whole
		}
		if err := checkProject(ctx, p, included); err != nil {
			c.failures = append(c.failures, err)
		}
	}
}

func (c *check) checksWhole(p project, row *backend.Server) bool {
	if row.Diagnostics == backend.OfBuild {
		return !c.unsaved && hasRootAbove(p.lang, p.dir)
	}
	return row.Diagnostics == backend.OfProject || row.Diagnostics == backend.OfWorkspace
}

func (c *check) skip(path, reason string) {
	c.skipped = append(c.skipped, fmt.Sprintf("%s (%s)", c.roots.Path(path).Shown, reason))
}

// whole has the server check all of a project, which paths are in.
func (c *check) whole(ctx context.Context, p project, paths []string) error {
	probe := c.anySource(ctx, p, paths)
	if probe == nil {
		return nil
	}
	return c.ask(ctx, p, func(t *turn) error {
		var found []lsp.Diagnostic
		var err error
		switch t.row.Diagnostics {
		case backend.OfWorkspace:
			found, err = t.client.PullAll(ctx, c.docs(ctx, c.reader))
		case backend.OfBuild:
			err = t.build(ctx)
			found = t.client.Published(c.docs(ctx, c.reader))
		default:
			found, err = t.client.Check(ctx, t.row.Check, probe.Abs, c.docs(ctx, c.reader))
		}
		if err != nil {
			return err
		}
		// A project that fails to load has no problems either.
		if len(found) == 0 && t.row.Load != "" {
			if err := t.client.Load(ctx, t.row.Load, probe.Abs); err != nil {
				return fmt.Errorf("%s could not load the project (%w); `build` may say why", t.row.Name, err)
			}
		}
		c.record(t, found)
		for _, path := range paths {
			c.checked[path] = p.lang
		}
		return nil
	})
}

// anySource finds a source file that is part of a project's build, preferring one of paths.
func (c *check) anySource(ctx context.Context, p project, paths []string) *files.File {
	excluded := c.exclusion(ctx, p)
	first := func(paths []string) *files.File {
		for _, path := range paths {
			if p.lang.IsSource(path) && c.projectOf(ctx, p.lang, path) == p && excluded(path) == "" {
				if f, err := c.reader.Open(ctx, path); err == nil {
					return f
				}
			}
		}
		return nil
	}
	if f := first(paths); f != nil {
		return f
	}
	return first(files.Below(c.treeOf(p.dir).Matching(p.lang.Sources...), p.dir))
}

// first gives the problems of the first of some files. Known is false if the server's settings exclude it.
func (c *check) first(ctx context.Context, t *turn, paths []string) (_ []lsp.Diagnostic, known bool, err error) {
	path, docs := paths[0], c.docs(ctx, c.reader)
	if t.row.Knows == backend.KnowsParsed {
		if p, ok := t.parsed[path]; !ok || p.stale {
			err = t.parse(ctx, paths[:min(len(paths), parsedAtOnce)], docs)
		}
		return t.parsed[path].problems, true, err
	}
	if t.row.KnowsFiles() && t.row.Diagnostics == backend.Pulled {
		found, known, err := t.client.Pull(ctx, path, docs)
		if err == nil && !known && t.created[path] {
			return nil, false, t.retire() // only a new server can tell an excluded file from one not yet listed
		}
		if err != nil || known || !c.insist {
			return found, known, err
		}
	}
	f := fileOrEmpty(path, docs)
	defer t.closeFrom(len(t.opened))
	if err := t.open(f); err != nil {
		return nil, false, err
	}
	found, err := t.problemsOf(ctx, f, docs)
	return found, true, err
}

// pull asks for the problems of each file in turn. What it has when time runs out is kept.
func (c *check) pull(ctx context.Context, p project, paths []string) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !p.lang.IsSource(path) || !c.exists(path) })
	total := len(paths)
	if total == 0 {
		return nil
	}
	err := c.ask(ctx, p, func(t *turn) error {
		for ; len(paths) > 0; paths = paths[1:] {
			caller.Progress(ctx, fmt.Sprintf("%s has checked %d of %d files", t.row.Name, total-len(paths), total))
			if _, err := c.reader.Open(ctx, paths[0]); err != nil {
				c.skip(paths[0], "it cannot be read")
				continue
			}
			found, known, err := c.first(ctx, t, paths)
			if err != nil {
				return err
			}
			if !known {
				c.skip(paths[0], t.row.Name+" excludes it")
				continue
			}
			c.record(t, found)
			c.checked[paths[0]] = p.lang
		}
		return nil
	})
	if _, late := errors.AsType[*unanswered](err); late && len(paths) < total {
		return fmt.Errorf("%d of %d files were not checked: %w", len(paths), total, err)
	}
	return err
}

func (c *check) record(t *turn, found []lsp.Diagnostic) {
	for _, d := range found {
		c.found = append(c.found, finding{d, t.row.Name})
	}
}

// problems gives the findings in the files that keep accepts and the caller may read.
func (c *check) problems(ctx context.Context, keep func(path string) bool) []problems.Problem {
	list := []problems.Problem{}
	for _, f := range c.found {
		file, err := c.reader.Open(ctx, f.Path)
		if err != nil || !keep(f.Path) || c.tree.Foreign(f.Path) {
			continue
		}
		list = append(list, f.problem(file))
	}
	return problems.Sorted(list)
}

func (c *check) partial() string {
	notes := slices.Clone(c.gaps)
	for _, err := range c.failures {
		notes = append(notes, err.Error())
	}
	if len(c.skipped) > 0 {
		notes = append(notes, "not checked: "+text.Some(c.skipped, 4))
	}
	return joinGaps(notes)
}

// joinGaps gives each reason once.
func joinGaps(gaps []string) string {
	var once []string
	for _, gap := range gaps {
		if !slices.Contains(once, gap) {
			once = append(once, gap)
		}
	}
	return strings.Join(once, "; ")
}

// docs lets the protocol client convert positions by the same text that the answer will quote.
func (s *Service) docs(ctx context.Context, reader *files.Reader) lsp.Docs {
	return func(path string) *text.Doc {
		if f, err := reader.Open(ctx, path); err == nil {
			return f.Doc
		}
		return nil
	}
}
