package code

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/files"
	"github.com/vise-ide/vise/internal/home"
	"github.com/vise-ide/vise/internal/lsp"
	"github.com/vise-ide/vise/internal/roots"
)

// serverFor chooses a project's server: one that is meant for such a project, or else the first that
// is installed. If none is, the error is that of the last.
func (s *Service) serverFor(ctx context.Context, p project) (*backend.Server, backend.Found, error) {
	err := fmt.Errorf("%s has no language server. A person can add one in vise.toml", p.lang.Title)
	for _, name := range p.lang.Servers {
		row := s.backends.Table().Server[name]
		if row == nil || row.When != "" && !hasAbove(p.dir, row.When) {
			continue
		}
		var found backend.Found
		if found, err = s.backends.Find(ctx, row.Program, p.dir); err == nil || row.When != "" {
			return row, found, err
		}
	}
	return nil, backend.Found{}, err
}

func hasAbove(dir, pattern string) bool {
	_, found := roots.Nearest(dir, func(dir string) bool { return len(backend.FilesIn(dir, pattern)) > 0 })
	return found
}

// newestIn gives the folder of the newest file below dir that matches one of the patterns, or "".
func newestIn(dir string, patterns []string) string {
	var found []string
	for _, pattern := range patterns {
		found = append(found, backend.FilesIn(dir, pattern)...)
	}
	if len(found) == 0 {
		return ""
	}
	return filepath.Dir(slices.MaxFunc(found, func(a, b string) int { return files.Modified(a).Compare(files.Modified(b)) }))
}

// watched lists the folders that a row Watches for a project and those inside it. They need not exist.
func (s *Service) watched(p project, row *backend.Server) []string {
	var dirs []string
	for _, dir := range append(s.rootDirs(p.lang), p.dir) {
		for _, name := range row.Watches {
			if roots.Within(p.dir, dir) || roots.Within(dir, p.dir) {
				dirs = append(dirs, filepath.Join(dir, name))
			}
		}
	}
	return dirs
}

func (s *Service) scratches() string {
	return filepath.Join(s.backends.Home.Workspace(s.roots.Workspace), "servers")
}

// values gives what the names in a server's row stand for.
func (s *Service) values(ctx context.Context, srv *server) backend.Values {
	key := srv.key
	own := home.Key(strings.Join([]string{key.dir, key.program, key.toolchain, key.environment}, "\x00"))
	srv.scratch = filepath.Join(s.scratches(), key.lang.Name+"-"+own)
	values := backend.Values{
		"toolchain": {key.toolchain},
		"root":      {key.dir},
		"scratch":   {srv.scratch},
		"found":     nil, "loose": nil, "loose_uri": nil,
	}
	if key.found != "" {
		values["found"] = []string{key.found}
	}
	if srv.loose {
		values["loose"] = s.topFiles(ctx, key.project)
	}
	if len(values["loose"]) > 0 {
		values["loose_uri"] = []string{lsp.Address(values["loose"][0])}
	}
	return values
}

// topFiles lists the source files of a project that no other declares as part of itself.
func (s *Service) topFiles(ctx context.Context, p project) []string {
	_, byProject := s.group(ctx, p.lang, files.Below(s.treeOf(p.dir).Matching(p.lang.Sources...), p.dir))
	paths := byProject[p]
	if p.lang.Syntax.Submodule == "" {
		return paths
	}
	declared := map[string]bool{}
	for _, path := range paths {
		for _, m := range compiled(p.lang.Syntax.Submodule).FindAllStringSubmatch(files.Text(path), -1) {
			declared[m[1]] = true
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return declared[files.Stem(path)] })
}
