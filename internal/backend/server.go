package backend

import (
	"strings"

	"github.com/vise-ide/vise/internal/caller"
)

// Server is the row of a language server.
type Server struct {
	Program string `toml:"program"`
	// Variables change what the server finds. Clients that differ in one get a server each.
	Variables []string `toml:"variables"`
}

// Fingerprint is the part of an environment that matters to the server.
func (s *Server) Fingerprint(env caller.Env) string {
	var values []string
	for _, name := range s.Variables {
		values = append(values, env.Get(name))
	}
	return strings.Join(values, "\x00")
}
