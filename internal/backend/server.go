package backend

import "strings"

// Server is the row of a language server.
type Server struct {
	Program string   `toml:"program"`
	Args    []string `toml:"args"`
	// Settings answers its requests for configuration, by section. In a string, {toolchain} stands
	// for the path of the compiler or interpreter.
	Settings map[string]any `toml:"settings"`
	// Ready matches the log message before which its answers may be short. Without one, the
	// server itself holds early requests back.
	Ready string `toml:"ready"`
	// Check is a command that, given one file, publishes the problems of the whole project before
	// it replies. Without one, problems are pulled file by file.
	Check string `toml:"check"`
	// Load is a cheap command that, given a file, makes the server load its package, and fails if it cannot.
	Load string `toml:"load"`
	// Opens says that the server can be trusted to know a file, or a change to it, only if that is
	// sent to it.
	Opens bool `toml:"opens"`
	// Restarts says that it is late to notice new settings or packages, and must be started anew.
	Restarts bool `toml:"restarts"`
	// Narrowed matches a settings file that makes it deaf to part of its project. It is then started
	// anew when a file comes or goes, as it is for one outside the project.
	Narrowed string `toml:"narrowed"`
	// OwnSources says that its program's folder holds sources which answers may point to.
	OwnSources bool `toml:"own_sources"`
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
