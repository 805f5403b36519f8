package nodedebug

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/google/go-dap"

	"github.com/vise-ide/vise/internal/cdp"
	"github.com/vise-ide/vise/internal/sourcemaps"
	"github.com/vise-ide/vise/internal/text"
)

// script is some code that V8 has compiled. It belongs to its thread's goroutine.
type script struct {
	ID      string `json:"scriptId"`
	URL     string `json:"url"`
	MapURL  string `json:"sourceMapURL"`
	EndLine int    `json:"endLine"`

	path      string // "" unless it is a file
	sourceMap func() *sourcemaps.Map
	lines     []string // its text, once that has been read
	sites     []site   // likewise
	placed    map[location]placement
}

// site is a place at which V8 can stop.
type site struct {
	location
	Type   string `json:"type"` // "call", "return", "debuggerStatement" or ""
	source sourcemaps.Place
}

func isLibrary(path string) bool {
	return path == "" || strings.Contains(filepath.ToSlash(path), "/node_modules/")
}

// isOurs reports whether a script is the adapter's own.
func (s *script) isOurs() bool {
	return strings.HasPrefix(s.URL, "vise:") || strings.HasSuffix(s.URL, bootName)
}

func (t *thread) onScript(s *script) {
	if s.URL == "" { // one for each evaluation
		return
	}
	t.scripts[s.ID] = s
	site := t.adapter.website
	if s.path = sourcemaps.Path(s.URL); site != nil && s.path == "" {
		s.path = site.path(s.URL)
	}
	if s.path == "" || s.isOurs() {
		s.path = ""
		return
	}
	s.placed = map[location]placement{}
	s.sourceMap = sync.OnceValue(func() *sourcemaps.Map {
		if s.MapURL == "" {
			return nil
		}
		load := func() (*sourcemaps.Map, error) { return sourcemaps.Load(s.path, s.MapURL, t.adapter.dir) }
		if site != nil && strings.HasPrefix(s.URL, "http") {
			load = func() (*sourcemaps.Map, error) { return site.sourceMap(t.adapter.ctx, s) }
		}
		m, err := load()
		// A published package often has maps, and not their sources.
		if err != nil || !slices.ContainsFunc(m.Sources, func(path string) bool { _, err := os.Stat(path); return err == nil }) {
			return nil
		}
		return m
	})
	t.files = append(t.files, s)
	t.place(s, t.adapter.wanted())
}

func (t *thread) script(id string) *script {
	if s := t.scripts[id]; s != nil {
		return s
	}
	return &script{ID: id}
}

// source gives the place in a file that some code came from. It fails for code that has no file, and
// for what a compiler has added.
func (s *script) source(at location) (sourcemaps.Place, bool) {
	if s.path != "" && s.sourceMap() != nil {
		return s.sourceMap().Source(at.Line, at.Column)
	}
	return sourcemaps.Place{Path: s.path, Line: at.Line, Column: at.Column}, s.path != ""
}

// isOwn reports whether some code is the user's.
func (t *thread) isOwn(at location) bool {
	s := t.script(at.Script)
	if isLibrary(s.path) {
		return false
	}
	place, ok := s.source(at)
	return ok && !isLibrary(place.Path)
}

// holds reports whether a script has code from a file, or is that file.
func (s *script) holds(path string) bool {
	if isLibrary(s.path) && !isLibrary(path) {
		return false // without reading the map of every package
	}
	return s.path == path || s.sourceMap() != nil && slices.Contains(s.sourceMap().Sources, path)
}

// text gives a script's text from a place on, as far as some lines further.
func (t *thread) text(at location, more int) string {
	s := t.script(at.Script)
	if s.lines == nil {
		var result struct{ ScriptSource string }
		_ = t.call("Debugger.getScriptSource", cdp.Params{"scriptId": s.ID}, &result) // a collected script has none
		s.lines = strings.Split(result.ScriptSource, "\n")
	}
	if at.Line >= len(s.lines) {
		return ""
	}
	const longest = 2000 // a minified script is one line
	first := s.lines[at.Line]
	units := utf16.Encode([]rune(first[:min(len(first), 3*(at.Column+longest))]))
	rest := s.lines[at.Line+1 : min(len(s.lines), at.Line+1+more)]
	return strings.Join(append([]string{string(utf16.Decode(units[min(at.Column, len(units)):]))}, rest...), "\n")
}

// breakable asks V8 where it can stop, from a place on: up to a line, or with 0, in that function only.
func (t *thread) breakable(from location, before int) []site {
	const most = 1000 // of one answer
	var all []site
	for {
		params := cdp.Params{"start": from, "restrictToFunction": before == 0}
		if before > 0 {
			params["end"] = location{Script: from.Script, Line: before}
		}
		var result struct{ Locations []site }
		_ = t.call("Debugger.getPossibleBreakpoints", params, &result) // a collected script has none
		if all = append(all, result.Locations...); len(result.Locations) < most {
			return all
		}
		from = all[len(all)-1].location
		from.Column++
	}
}

// exporting matches the lines that a compiler puts at the top of a module, and maps to the functions
// that they export.
var exporting = text.NewPattern(`^(exports\.[\w$]+ = [\w$]+;|Object\.defineProperty\((exports|__vi\w+), .*|__vite_ssr_exportName__\(.*)\s*$`)

// sitesIn lists the places in a script that came from a file, in the script's order. The map can be
// read only from generated code to its source, so every site is looked up.
func (t *thread) sitesIn(s *script, path string) []site {
	const window = 500 // lines; V8 works out all that is asked for, and then gives only the start
	if s.sites == nil {
		for line := 0; line <= s.EndLine; line += window {
			s.sites = append(s.sites, t.breakable(location{Script: s.ID, Line: line}, line+window)...)
		}
		if last := len(s.sites) - 1; last >= 0 && s.sites[last].Type == "return" && s.sites[last].Line >= s.EndLine-1 &&
			!strings.HasPrefix(t.text(s.sites[last].location, 0), "}") {
			s.sites = s.sites[:last] // the end of the script itself
		}
	}
	mapped := s.sourceMap() != nil && slices.Contains(s.sourceMap().Sources, path)
	var found []site
	for _, at := range s.sites {
		ok := true
		if at.source = (sourcemaps.Place{Path: path, Line: at.Line, Column: at.Column}); mapped {
			at.source, ok = s.source(at.location)
			ok = ok && at.source.Path == path && !exporting().MatchString(t.text(location{Script: s.ID, Line: at.Line}, 0))
		}
		if ok {
			found = append(found, at)
		}
	}
	return found
}

// modules lists the files that have been loaded, the user's first.
func (a *adapter) modules(ctx context.Context) any {
	var mu sync.Mutex
	paths := map[string]bool{}
	a.onEach(ctx, func(t *thread) {
		mu.Lock()
		defer mu.Unlock()
		for _, s := range t.files {
			paths[s.path] = paths[s.path] || s.MapURL != ""
		}
	})
	mu.Lock()
	defer mu.Unlock()
	modules := []dap.Module{}
	for path, mapped := range paths {
		module := dap.Module{Id: path, Name: filepath.Base(path), Path: path, IsUserCode: !isLibrary(path)}
		if mapped {
			module.SymbolStatus = "source map"
		}
		modules = append(modules, module)
	}
	slices.SortFunc(modules, func(x, y dap.Module) int {
		if x.IsUserCode == y.IsUserCode {
			return strings.Compare(x.Path, y.Path)
		} else if x.IsUserCode {
			return -1
		}
		return 1
	})
	return dap.ModulesResponseBody{Modules: modules, TotalModules: len(modules)}
}
