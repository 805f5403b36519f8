package code

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// Relation is a way from one symbol to others.
type Relation string

// The relations.
const (
	Definition      Relation = "definition"
	References      Relation = "references"
	Implementations Relation = "implementations"
	Callers         Relation = "callers"
	Callees         Relation = "callees"
	Type            Relation = "type"
	Docs            Relation = "docs"
)

// Enum lists the values for a tool's schema.
func (Relation) Enum() []string {
	return []string{"definition", "references", "implementations", "callers", "callees", "type", "docs"}
}

// inbound reports whether the relation leads to uses of a symbol, which can be in any file.
func (r Relation) inbound() bool { return r == References || r == Callers || r == Implementations }

// Found is where a relation leads.
type Found struct {
	Symbol  string
	Places  []text.Place
	Maybe   []text.Place // uses of the name that the server cannot tie to any symbol
	Docs    string
	Deeper  []Level // see Follow
	origin  text.Place
	Partial string // why places may be missing
}

// A query is one use of Navigate.
type query struct {
	*Service
	reader *files.Reader
	lang   *backend.Language
	to     Relation
	file   *files.File
	pos    text.Pos
	word   string
	named  *Symbol // what is declared at pos, if the target was its name

	holders  []string // the files of the language that hold the word, for an inbound relation
	unopened []string // those of them that were too many to show to a server which may not know them
	maybe    []lsp.Location
	gaps     []string
}

// Navigate follows a relation from a symbol or a position.
func (s *Service) Navigate(ctx context.Context, target text.Target, to Relation) (Found, error) {
	spot, err := s.LocateCode(ctx, target)
	spot, err = s.OrLibrary(ctx, target, spot, err)
	spots, several := Each(spot, err)
	if several != nil || len(spots) > 1 && spots[0].of.lang.Overloads && to != Definition {
		return Found{}, err
	}
	return s.navigate(ctx, spots, to)
}

func (s *Service) navigate(ctx context.Context, spots []Spot, to Relation) (Found, error) {
	spot := spots[0]
	q, err := s.newQuery(ctx, spot, to)
	if err != nil {
		return Found{}, err
	}
	found := Found{Symbol: q.title(), origin: q.file.Place(q.pos)}
	var locations []lsp.Location
	switch {
	case to == Docs:
		found.Docs, err = q.hover(ctx)
	case to == Definition && spot.Symbol != nil:
		for _, spot := range spots {
			locations = append(locations, lsp.Location{Path: spot.File.Abs, Pos: spot.Pos})
		}
	case to.inbound():
		locations, err = q.everywhere(ctx)
	default:
		locations, err = q.in(ctx, s.projectOf(ctx, q.lang, q.file.Abs))
	}
	if err != nil {
		return Found{}, fmt.Errorf("%s at %s: %w", found.Symbol, q.file.Place(q.pos), err)
	}
	found.Places, found.Maybe, found.Partial = q.places(ctx, locations), q.places(ctx, q.maybe), joinGaps(q.gaps)
	return found, nil
}

func (s *Service) newQuery(ctx context.Context, spot Spot, to Relation) (q *query, err error) {
	q = &query{Service: s, reader: files.NewReader(s.roots), to: to, file: spot.File, named: spot.Symbol}
	if q.lang, err = s.languageOf(spot.File); err == nil {
		q.pos, q.word, err = s.identifierAt(ctx, spot)
	}
	return q, err
}

func (q *query) title() string {
	if q.named != nil {
		return q.named.Name
	}
	return q.word
}

// identifierAt gives the start of the identifier that a spot means, and the identifier. A line with
// no column means the symbol that it declares, or its only word.
func (s *Service) identifierAt(ctx context.Context, spot Spot) (text.Pos, string, error) {
	if spot.Symbol != nil {
		return spot.Pos, spot.Symbol.Word(), nil
	}
	pos, line := spot.Pos, []rune(spot.File.Line(spot.Pos.Line)+" ")
	if pos.Col == 0 {
		outline, err := s.Outline(ctx, spot.File)
		if err != nil {
			return pos, "", err
		}
		for _, sym := range Flatten(outline) {
			if sym.NamePos.Line == pos.Line {
				return sym.NamePos, sym.Word(), nil
			}
		}
	}
	var choices []string
	var word string
	for start, i := 0, 0; i < len(line); i++ {
		if text.IsWordRune(line[i]) {
			continue
		}
		if i > start && (line[start] < '0' || line[start] > '9') {
			pos.Col, word = start+1, string(line[start:i])
			if spot.Pos.Col > start && spot.Pos.Col <= i+1 {
				return pos, word, nil
			}
			choices = append(choices, fmt.Sprintf("%s at %d", word, pos.Col))
		}
		start = i + 1
	}
	place := spot.File.Place(spot.Pos)
	switch {
	case len(choices) == 0:
		return pos, "", fmt.Errorf("there is no identifier at %s: %q", place, place.Source)
	case len(choices) == 1 && spot.Pos.Col == 0:
		return pos, word, nil
	}
	return pos, "", fmt.Errorf("give the column of an identifier, as %s:%d:COL. That line has %s", place.Path, pos.Line, text.Some(choices, 12))
}

func (q *query) point() lsp.Point { return lsp.Point{Path: q.file.Abs, Doc: q.file.Doc, Pos: q.pos} }

// about asks a question on a turn in which the server is sure to know the query's file.
func (q *query) about(ctx context.Context, p project, question func(*turn) error) error {
	return q.ask(ctx, p, func(t *turn) error {
		if err := t.open(q.file); err != nil {
			return err
		}
		// Only a listed file is sure to be watched, and an excluded one makes gopls load another build.
		if len(t.opened) > 0 && q.tree.Listed(q.file.Abs) && roots.Within(p.dir, q.file.Abs) && q.exclusion(ctx, p)(q.file.Abs) == "" {
			t.keep(q.file)
		}
		err := question(t)
		q.gaps = append(q.gaps, t.notices.takeDoubts()...)
		return err
	})
}

func (q *query) hover(ctx context.Context) (docs string, err error) {
	err = q.about(ctx, q.projectOf(ctx, q.lang, q.file.Abs), func(t *turn) (err error) {
		docs, err = t.client.Hover(ctx, q.point())
		return err
	})
	return strings.TrimSpace(docs), err
}

func (q *query) findHolders(ctx context.Context) error {
	all, _, err := q.mentions.find(ctx, q.word)
	q.holders = slices.DeleteFunc(all, func(path string) bool { return !q.lang.IsSource(path) })
	return err
}

// everywhere asks each project that could use the symbol, and notes the files that none can see.
func (q *query) everywhere(ctx context.Context) ([]lsp.Location, error) {
	if err := q.findHolders(ctx); err != nil {
		return nil, err
	}
	own := q.projectOf(ctx, q.lang, q.file.Abs)
	holding, byProject := q.group(ctx, q.lang, q.holders)
	others := slices.DeleteFunc(holding, func(p project) bool { return p == own })
	if q.lang.Links != "" && roots.Within(own.dir, q.file.Abs) {
		others = q.users(ctx, q.lang, q.file.Abs)
	}

	found, err := q.in(ctx, own)
	if err != nil {
		return nil, err
	}
	var unseen []string
	for i, p := range append([]project{own}, others...) {
		unseen = append(unseen, q.leftOut(ctx, p, byProject[p], q.file.Abs)...)
		if i >= limits.LanguageServers {
			q.gaps = append(q.gaps, fmt.Sprintf("%s not searched", text.Count(len(others)+1-i, "more project")))
			break
		}
		var more, maybe []lsp.Location
		if err = nil; i > 0 {
			more, err = q.in(ctx, p)
		}
		if found = append(found, more...); err == nil && q.to != Implementations {
			more, err = q.throughAliases(ctx, p, byProject[p])
			found = append(found, more...)
		}
		if err == nil && q.to != Implementations {
			maybe, err = q.unresolved(ctx, p, found)
		}
		if q.maybe = append(q.maybe, maybe...); err != nil {
			q.gaps = append(q.gaps, fmt.Sprintf("in %s, %v", q.roots.Path(p.dir).Shown, err))
		}
	}
	q.unopened = slices.DeleteFunc(q.unopened, func(path string) bool {
		return slices.ContainsFunc(found, func(at lsp.Location) bool { return at.Path == path })
	})
	if slices.Sort(q.unopened); len(q.unopened) > 0 {
		q.gaps = append(q.gaps, text.Count(len(slices.Compact(q.unopened)), "more file")+" with the name may not have been searched")
	}
	if reason := q.exclusion(ctx, own)(q.file.Abs); reason != "" {
		q.gaps = append(q.gaps, fmt.Sprintf("%s is outside the build (%s)", q.file.Shown, reason))
	}
	if len(unseen) > 0 {
		q.gaps = append(q.gaps, "the name is also in files outside the build: "+text.Some(unseen, 4))
	}
	return found, nil
}

var queries = map[Relation]lsp.Query{
	Definition: lsp.Definition, Type: lsp.TypeDefinition, References: lsp.References, Implementations: lsp.Implementations,
}

// in asks one project's server.
func (q *query) in(ctx context.Context, p project) (found []lsp.Location, err error) {
	offered, docs := true, q.docs(ctx, q.reader)
	err = q.about(ctx, p, func(t *turn) (err error) {
		if offered = q.to != Implementations || t.client.Offers("implementationProvider"); !offered {
			return nil
		}
		if err := q.acquaint(ctx, t); err != nil {
			return err
		}
		known := true
		switch q.to {
		case Callers:
			found, known, err = t.client.Callers(ctx, q.point(), docs)
		case Callees:
			found, known, err = t.client.Callees(ctx, q.point(), docs)
		default:
			found, err = t.client.Locations(ctx, queries[q.to], q.point(), docs)
		}
		if errors.Is(err, lsp.ErrUnsupported) && (q.to == Callers || q.to == Callees) {
			known = true
			found, err = q.callsByText(ctx, t, docs)
		}
		if t.unpack(ctx, found); err == nil && !known {
			return errors.New("it is not a function or a method. Try to=references")
		}
		if err == nil && len(found) == 0 && q.to != Definition {
			// An empty answer about a word that the server cannot resolve proves nothing.
			if hover, err := t.client.Hover(ctx, q.point()); err != nil || hover == "" {
				return cmp.Or(err, fmt.Errorf("%s does not know it as a symbol", t.row.Name))
			}
		}
		return err
	})
	if err == nil && !offered {
		return q.overrides(ctx, p)
	}
	return found, err
}

// acquaint makes sure that the server knows the files that hold the query's word.
func (q *query) acquaint(ctx context.Context, t *turn) error {
	q.gaps = append(q.gaps, t.gaps()...)
	unlisted := slices.DeleteFunc(slices.Clone(files.Below(q.holders, t.key.dir)), t.lists)
	if len(unlisted) > limits.CheckedFiles {
		q.unopened, unlisted = append(q.unopened, unlisted[limits.CheckedFiles:]...), unlisted[:limits.CheckedFiles]
	}
	if t.row.Knows != backend.KnowsParsed {
		return t.openAll(unlisted)
	}
	for path, p := range t.parsed {
		if p.wrong && !slices.Contains(unlisted, path) {
			unlisted = append(unlisted, path)
		}
	}
	return t.parse(ctx, unlisted, q.docs(ctx, q.reader))
}

// places quotes each location, and names the function or type that it is in.
func (q *query) places(ctx context.Context, locations []lsp.Location) []text.Place {
	places := []text.Place{}
	outlines := map[string][]*Symbol{}
	for _, l := range locations {
		if q.tree.Foreign(l.Path) {
			continue
		}
		place := q.reader.Place(ctx, l.Path, l.Pos)
		if f, err := q.reader.Open(ctx, l.Path); err == nil && q.to.inbound() {
			if _, ok := outlines[l.Path]; !ok && len(outlines) < limits.SymbolFiles {
				outlines[l.Path], _ = q.Outline(ctx, f) // the place is right without it
			}
			if around := enclosing(outlines[l.Path], l.Pos); around != nil && (around.NamePos != l.Pos || around.Name != around.Word()) {
				place.In = around.Name
			}
		}
		places = append(places, place)
	}
	// The workspace's own files come before those of libraries, which have absolute paths.
	slices.SortFunc(places, func(a, b text.Place) int {
		return cmp.Or(cmp.Compare(outside(a), outside(b)), text.ComparePlaces(a, b))
	})
	return slices.Compact(places)
}

func outside(p text.Place) int {
	if filepath.IsAbs(filepath.FromSlash(p.Path)) {
		return 1
	}
	return 0
}
