package backend

import (
	"strings"

	"github.com/vise-ide/vise/internal/caller"
)

// Server is the row of a language server.
type Server struct {
	Program string   `toml:"program"`
	Args    []string `toml:"args"`
	// Settings answers its requests for configuration, by section. In a string, {toolchain} stands
	// for the path of the compiler or interpreter.
	Settings map[string]any `toml:"settings"`
	// Variables change what the server finds. Clients that differ in one get a server each.
	Variables []string `toml:"variables"`
	// Ready matches the log message before which its answers may be short. Without one, the
	// server itself holds early requests back.
	Ready string `toml:"ready"`
	// Check is a command that, given one file, publishes the problems of the whole project before
	// it replies. Without one, problems are pulled file by file.
	Check string `toml:"check"`
	// Opens says that the server can be trusted to know a file only if that is, or has been, open.
	Opens bool `toml:"opens"`
	// Restarts says that it is late to notice new settings or packages, and must be started anew.
	Restarts bool `toml:"restarts"`
	// OwnSources says that its program's folder holds sources which answers may point to.
	OwnSources bool `toml:"own_sources"`
}

// Fingerprint is the part of an environment that matters to the server.
func (s *Server) Fingerprint(env caller.Env) string {
	var values []string
	for _, name := range s.Variables {
		values = append(values, env.Get(name))
	}
	return strings.Join(values, "\x00")
}

// SettingsFor gives Settings with the toolchain filled in.
func (s *Server) SettingsFor(toolchain string) map[string]any {
	return fillIn(s.Settings, toolchain)
}

func fillIn(section map[string]any, toolchain string) map[string]any {
	filled := map[string]any{}
	for key, value := range section {
		switch v := value.(type) {
		case string:
			value = strings.ReplaceAll(v, "{toolchain}", toolchain)
		case map[string]any:
			value = fillIn(v, toolchain)
		}
		filled[key] = value
	}
	return filled
}
