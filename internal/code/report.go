package code

import (
	"context"
	"errors"
	"slices"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/lsp"
)

// problemsOf gives the problems of an open file, in whichever way the server reports them.
func (t *turn) problemsOf(ctx context.Context, f *files.File, docs lsp.Docs) (found []lsp.Diagnostic, err error) {
	switch t.reporting() {
	case backend.OfProject:
		_, err = t.client.Check(ctx, t.row.Check, f.Abs, docs)
	case backend.OfBuild:
		if err = t.build(ctx); err == nil {
			found, _, err = t.client.Pull(ctx, f.Abs, docs)
		}
	case backend.OnCommand:
		err = t.client.Run(ctx, t.row.Check, t.row.CheckArgs, f.Abs)
	case backend.Pushed:
		err = t.client.AwaitReport(ctx, f.Abs)
	case backend.OfTSServer:
		return t.client.PullFromTSServer(ctx, f.Abs, docs)
	default:
		found, _, err = t.client.Pull(ctx, f.Abs, docs)
		return found, err
	}
	return append(t.client.PublishedFor(f.Abs, docs), found...), err
}

// reporting says how to get problems from the server on this turn.
func (t *turn) reporting() backend.Reporting {
	switch {
	case t.row.Diagnostics == backend.OfBuild && (t.loose || t.unsaved):
		return backend.Pulled // there is no build, or it would read the disk
	case t.row.Diagnostics != "":
		return t.row.Diagnostics
	case t.client.Offers("diagnosticProvider"):
		return backend.Pulled
	}
	return backend.Pushed
}

// build has the server run the compiler over what is on disk, unless it has since the last change.
func (t *turn) build(ctx context.Context) error {
	for !t.built {
		// A run that an earlier call gave up on is let finish, so that its end is not taken for another's.
		if t.building == nil {
			t.building, t.changedSince = t.notices.expect(), false
			if err := t.client.Notify(t.row.Check); err != nil {
				return err
			}
		}
		if err := t.await(ctx, t.building); err != nil {
			return err
		}
		t.building, t.built = nil, !t.changedSince
	}
	return t.client.Ping(ctx) // the problems are published just after the notice
}

// A parse is what a server found in a file when it last had it open.
type parse struct {
	problems []lsp.Diagnostic
	stale    bool // a file that it may include has changed since
	wrong    bool // it has changed itself, so the server's index misplaces what is in it
}

// outdate notes a change for a server that knows only what it has parsed.
func (t *turn) outdate(path string) {
	for other, p := range t.parsed {
		p.wrong = p.wrong || other == path
		p.stale = p.stale || other == path || !t.key.lang.IsUnit(path)
		t.parsed[other] = p
	}
}

const parsedAtOnce = 4

// parse brings such a server up to date on some files, a few at a time. What it has no time for is
// left to the next turn.
func (t *turn) parse(ctx context.Context, paths []string, docs lsp.Docs) error {
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		p, known := t.parsed[path]
		return known && !p.stale
	})
	for batch := range slices.Chunk(paths, parsedAtOnce) {
		wasOpen := len(t.opened)
		var err error
		for _, path := range batch {
			if !t.isOpen(path) {
				err = errors.Join(err, t.open(fileOrEmpty(path, docs)))
			}
		}
		for _, path := range batch {
			if err == nil {
				err = t.client.AwaitReport(ctx, path)
			}
			if err != nil {
				return err
			}
			t.parsed[path] = parse{problems: t.client.PublishedFor(path, docs)}
		}
		t.closeFrom(wasOpen)
	}
	return nil
}
