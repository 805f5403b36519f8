package code

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/roots"
	"github.com/vise-ide/vise/internal/text"
)

// ambiguous lists the candidates, each by the shortest target that selects it alone.
func ambiguous(t text.Target, found []declaration) error {
	lines := []string{fmt.Sprintf("%q matches %d symbols. Repeat with one as the target:", t.Raw, len(found))}
	for _, d := range found {
		inFile := slices.DeleteFunc(slices.Clone(found), func(other declaration) bool { return other.file != d.file })
		place, target := d.file.Place(d.NamePos), ""
		switch {
		case t.Bare() && hasTail(d.Name, t.Symbol) && len(matching(found, d.Name, 0)) == 1:
			target = fmt.Sprintf("%s  %s", d.Name, place)
		case len(matching(inFile, d.Name, 0)) == 1:
			target = d.file.Shown + "#" + d.Name
		default:
			target = fmt.Sprintf("%s#%s:%d", d.file.Shown, d.Name, d.NamePos.Line)
		}
		if d.Range.Start.Line < d.NamePos.Line {
			place.Source = d.file.Place(d.Range.Start).Source + " " + place.Source
		}
		lines = append(lines, target+"  "+place.Source)
	}
	failure := &ambiguity{message: strings.Join(lines, "\n")}
	if slices.ContainsFunc(found, func(d declaration) bool { return d.file != found[0].file || d.Name != found[0].Name }) {
		return failure
	}
	for _, d := range found {
		spot, err := d.spot()
		if err != nil {
			return err
		}
		failure.twins = append(failure.twins, spot)
	}
	return failure
}

// noSymbol words a failed lookup, with what may have been meant.
func (s *Service) noSymbol(ctx context.Context, t text.Target, seen []declaration) error {
	where, word := "in "+t.Path, lastPart(t.Symbol)
	if t.Bare() {
		where = "or file of that name in the workspace"
		if owner := strings.TrimSuffix(t.Symbol, "."+word); owner != t.Symbol {
			// Whether the type or the member is misspelt, the files of the other will show it.
			for _, part := range []string{word, lastPart(owner)} {
				_, declaring, _ := s.mentions.find(ctx, part)
				more, _ := s.declarations(ctx, s.load(declaring[:min(len(declaring), suggestionFiles)]))
				seen = append(seen, more...)
			}
		}
	}
	if t.Line != 0 {
		where += fmt.Sprintf(" at line %d", t.Line)
	}
	var names, meant []string
	for _, d := range seen {
		if names = append(names, d.Name); strings.EqualFold(d.Word(), word) && d.Name != t.Symbol && !slices.Contains(meant, d.Name) {
			meant = append(meant, d.Name)
		}
	}
	if near := text.Nearest(t.Symbol, names); near != "" && near != t.Symbol {
		meant = []string{near}
	}
	if same := s.namesakes(t.Raw); len(same) > 0 {
		meant = same
	}
	var hints []string
	if use, ok := s.firstUse(ctx, t); ok {
		hints = append(hints, fmt.Sprintf("The name stands at %s, so it may be a local, a library's, or in a file with a syntax error; `navigate` takes that place.", use))
	}
	if len(meant) > 0 {
		hints = append(hints, "Did you mean "+text.Some(meant, 5)+"?")
	}
	hint := cmp.Or(strings.Join(hints, " "), "`search kind=symbol` finds one by part of its name")
	return &NotFound{fmt.Sprintf("there is no symbol %s %s. %s", t.Symbol, where, hint)}
}

// suggestionFiles is how many files are worth reading for a better error.
const suggestionFiles = 20

// firstUse finds a bare name in code, as it was written.
func (s *Service) firstUse(ctx context.Context, t text.Target) (text.Place, bool) {
	if !t.Bare() {
		return text.Place{}, false
	}
	word := lastPart(t.Symbol)
	holders, _, _ := s.mentions.find(ctx, word)
	qualified := func(_ text.Pos, before, _ string) bool {
		return strings.HasSuffix(before, strings.TrimSuffix(t.Symbol, word))
	}
	for _, f := range s.load(holders[:min(len(holders), suggestionFiles)]) {
		if uses := wordsInCode(f.Doc, s.backends.Table().LanguageOf(f.Abs).Syntax, word, qualified); len(uses) > 0 {
			return f.Place(uses[0]), true
		}
	}
	return text.Place{}, false
}

// Missing words the error for a path that does not exist, with the files that may have been meant.
func (s *Service) Missing(path roots.Path) error {
	if at := strings.IndexAny(path.Shown, ":#"); at > 1 && s.tree.Listed(filepath.Join(s.roots.Workspace, path.Shown[:at])) {
		return fmt.Errorf("%s is no target. In that file, lines are %s:3-5 and a symbol is %[2]s#Name", path.Shown, path.Shown[:at])
	}
	same := s.namesakes(filepath.Base(path.Abs))
	var neighbours []string
	for _, file := range files.Below(s.tree.Matching("*"), filepath.Dir(path.Abs)) {
		if filepath.Dir(file) == filepath.Dir(path.Abs) {
			neighbours = append(neighbours, filepath.Base(file))
		}
	}
	if near := text.Nearest(filepath.Base(path.Abs), neighbours); len(same) == 0 && near != "" {
		same = []string{s.roots.Path(filepath.Join(filepath.Dir(path.Abs), near)).Shown}
	}
	if len(same) == 0 {
		return &NotFound{fmt.Sprintf("there is no file %s in the workspace. `search kind=file` finds files by name", path.Shown)}
	}
	return &NotFound{fmt.Sprintf("there is no file %s. Did you mean %s?", path.Shown, text.Some(same, 5))}
}

// namesakes lists the files with a base name, in any folder and any letter case.
func (s *Service) namesakes(base string) []string {
	var shown []string
	for _, file := range s.tree.Matching("*") {
		if strings.EqualFold(filepath.Base(file), base) {
			shown = append(shown, s.roots.Path(file).Shown)
		}
	}
	return shown
}
