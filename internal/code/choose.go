package code

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vise-ide/vise/internal/backend"
	"github.com/vise-ide/vise/internal/home"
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
	for ; len(backend.FilesIn(dir, pattern)) == 0; dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// values gives what the names in a server's row stand for.
func (s *Service) values(key serverKey) backend.Values {
	own := home.Key(strings.Join([]string{key.dir, key.program, key.toolchain, key.environment}, "\x00"))
	return backend.Values{
		"toolchain": {key.toolchain},
		"root":      {key.dir},
		"scratch":   {filepath.Join(s.backends.Home.Workspace(s.roots.Workspace), "servers", key.lang.Name+"-"+own)},
	}
}
