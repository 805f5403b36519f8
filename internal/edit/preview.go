package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/vise-ide/vise/internal/code"
	"github.com/vise-ide/vise/internal/limits"
	"github.com/vise-ide/vise/internal/text"
)

// A preview is stored as an edit is, in a folder of its own. Once settled it keeps only a header,
// so that its number is not given to another.
const (
	pending   phase = "pending"
	discarded phase = "discarded"
)

// imagine checks a set's errors on texts that only the language servers see.
func (s *Service) imagine(ctx context.Context, set Set) code.Impact {
	ctx, cancel := bounded(ctx)
	defer cancel()
	var texts []code.Imagined
	for _, c := range set {
		imagined := code.Imagined{Path: c.Path}
		if c.After != nil {
			imagined.Doc, _ = text.Decode(c.After.Data) // a binary file is nothing to a server
		}
		texts = append(texts, imagined)
	}
	return s.code.Before(ctx, set.lines()).Imagine(ctx, texts, set.moved())
}

// preview stores a set without writing it.
func (s *Service) preview(ctx context.Context, head header, set Set) (Outcome, error) {
	impact := s.imagine(ctx, set)
	head.Files = s.summarise(set)
	if err := os.MkdirAll(s.previews.dir, 0o700); err != nil {
		return Outcome{}, err
	}
	r, err := s.previews.add(pending, head, set)
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot store the preview: %w", err)
	}
	return Outcome{ID: r.name(), Preview: true, Files: head.Files, Diff: s.diff(set), Impact: impact}, nil
}

func (s *Service) diff(set Set) string {
	var out strings.Builder
	moved, was := set.moved(), map[string]*State{}
	for _, c := range set {
		was[c.Path] = c.Before
	}
	for _, c := range set {
		from := c.Path
		if c.From != "" {
			from = c.From
		}
		if moved[c.Path] == "" {
			out.WriteString(unified(s.roots.Path(from).Shown, s.roots.Path(c.Path).Shown, was[from].text(), c.After.text()))
		}
	}
	return out.String()
}

// unified gives a diff with one line around each change, since the reader has seen the code.
func unified(from, to, before, after string) string {
	diff, _ := udiff.ToUnified(from, to, before, udiff.Lines(before, after), 1) // its own edits always fit
	return diff
}

// ApplyPreview writes what a preview showed, unless one of its files has changed since.
func (s *Service) ApplyPreview(ctx context.Context, id string) (Outcome, error) {
	h, err := s.hold(ctx)
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	defer h.end()
	r, err := s.findPreview(id, "apply")
	if err != nil {
		return Outcome{}, err
	}
	head, set, err := s.load(ctx, s.previews, r, false)
	if c, ok := errors.AsType[*conflict](err); ok {
		err = fmt.Errorf("cannot apply %s: %s has changed since it was made. Make the edit again", r.name(), c.shown)
	}
	if err != nil {
		return Outcome{}, unwritten(err)
	}
	outcome, err := h.apply(ctx, head, set)
	if err == nil {
		_ = s.settle(r, applied, "as "+outcome.ID) // if it stays, it is stale
	}
	return outcome, err
}

// Discard forgets a preview. Whoever tries to apply it later is told the reason.
func (s *Service) Discard(ctx context.Context, id, reason string) (Outcome, error) {
	release, err := s.takeTurn(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer release()
	r, err := s.findPreview(id, "discard")
	if err != nil {
		return Outcome{}, err
	}
	head, _ := s.previews.read(r, nil) // a damaged one can be discarded too
	outcome := unchanged()
	outcome.ID, outcome.Files = r.name(), append(outcome.Files, head.Files...)
	return outcome, s.settle(r, discarded, text.Clip(reason, 500))
}

func (s *Service) settle(r record, end phase, reason string) error {
	was, _ := s.previews.read(r, nil) // a damaged one is settled too
	made := r.changed
	if err := s.previews.enter(&r, end); err != nil {
		return err
	}
	head, _ := json.Marshal(header{Format: historyFormat, Files: was.Files, Reason: reason, Made: made})
	return os.WriteFile(s.previews.path(r), head, 0o600)
}

// findPreview finds a pending preview. With no id it takes the only one, or the only one that can be applied.
func (s *Service) findPreview(id, verb string) (record, error) {
	records, err := s.previews.list()
	if err != nil {
		return record{}, err
	}
	if id != "" {
		r, err := s.previews.named(records, id)
		if err != nil || r.phase == pending {
			return r, err
		}
		head, _ := s.previews.read(r, nil)
		return r, fmt.Errorf("cannot %s %s: it was %s", verb, r.name(), strings.TrimSuffix(fmt.Sprintf("%s (%s)", r.phase, head.Reason), " ()"))
	}
	records = slices.DeleteFunc(records, func(r record) bool { return r.phase != pending })
	if fresh := slices.DeleteFunc(slices.Clone(records), s.isStale); len(fresh) > 0 && verb == "apply" {
		records = fresh
	}
	if len(records) == 1 {
		return records[0], nil
	}
	if len(records) == 0 {
		return record{}, fmt.Errorf("there is no preview to %s. `edit` and `refactor` make one with preview=true", verb)
	}
	var names []string
	for _, r := range slices.Backward(records) {
		names = append(names, r.name())
	}
	return record{}, fmt.Errorf("several previews are pending, so give one as id: %s", text.Some(names, limits.Previews))
}

func (s *Service) isStale(r record) bool {
	var set Set
	_, err := s.previews.read(r, &set)
	return err != nil || s.verify(set) != nil
}

// Previews lists those that are neither applied nor discarded, newest first.
func (s *Service) Previews() ([]Past, error) {
	records, err := s.previews.list()
	var list []Past
	for _, r := range slices.Backward(records) {
		if r.phase == pending {
			list = append(list, s.staged(r).Past)
		}
	}
	return list, err
}

// Staged is a preview, whether or not it is settled.
type Staged struct {
	Past // whose State may also be applied or discarded
	Made time.Time
}

// AllPreviews lists those that are kept, newest first.
func (s *Service) AllPreviews() ([]Staged, error) {
	records, err := s.previews.list()
	var list []Staged
	for _, r := range slices.Backward(records) {
		list = append(list, s.staged(r))
	}
	return list, err
}

func (s *Service) staged(r record) Staged {
	head, _ := s.previews.read(r, nil) // as in Recent
	one := Staged{Past{r.name(), string(r.phase), head.Files}, cmp.Or(head.Made, r.changed)}
	if r.phase == pending && s.isStale(r) {
		one.State = "stale"
	}
	return one
}
