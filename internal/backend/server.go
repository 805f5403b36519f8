package backend

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Server is the row of a language server. Only Command, or else Program, must be given: the defaults
// are those that trust a server least.
//
// Args, Env, Init and Settings may name Values: {toolchain} is the path of the compiler or interpreter,
// {root} the project's folder, and {scratch} a folder that the server may write in.
type Server struct {
	Name    string   `toml:"-"`
	Command []string `toml:"command"` // in place of Program and Args
	Program string   `toml:"program"`
	Args    []string `toml:"args"`
	Env     []string `toml:"env"` // as KEY=value
	// When names a file. The server is for just those projects that have it, in their folder or above.
	When string `toml:"when"`

	Init     map[string]any `toml:"init"`     // its initializationOptions
	Settings map[string]any `toml:"settings"` // answers its requests for configuration, by section

	// Ready matches the notice before which its answers may be short: the text of a log message, or
	// a method, a space and its parameters as JSON. Without one, the server itself holds early
	// requests back.
	Ready string `toml:"ready"`
	// Knows says how much it learns by itself.
	Knows Knowledge `toml:"knows"`
	// Diagnostics says how to get problems from it. By default they are pulled if it offers that,
	// and else awaited.
	Diagnostics Reporting `toml:"diagnostics"`
	// Check is the command for OfProject.
	Check string `toml:"check"`
	// Load is a cheap command that, given a file, makes the server load its package, and fails if it cannot.
	Load string `toml:"load"`
	// Imports is the command that organises the imports of a file, where no code action does.
	Imports string `toml:"imports"`
	// Restarts says that it is late to notice new settings or packages, and must be started anew.
	Restarts bool `toml:"restarts"`
	// Narrowed matches a settings file that makes it deaf to part of its project. It is then started
	// anew when a file comes or goes, as it is for one outside the project.
	Narrowed string `toml:"narrowed"`
	// OwnSources says that its program's folder holds sources which answers may point to.
	OwnSources bool `toml:"own_sources"`
	// CountsBOM says that it takes a byte order mark for the first character of its file.
	CountsBOM bool `toml:"counts_bom"`
}

// Knowledge is what a server can be trusted to know.
type Knowledge string

// The degrees of knowledge.
const (
	KnowsOpen    Knowledge = "open"    // only files that are open, and what they import; the default
	KnowsProject Knowledge = "project" // its project's files, but a change only if the file is sent to it
	KnowsDisk    Knowledge = "disk"    // its project's files, and each change of which it is notified
)

// Reporting is a way in which a server gives problems.
type Reporting string

// The ways of reporting.
const (
	Pulled      Reporting = "pull"      // on request, file by file
	Pushed      Reporting = "push"      // once for each file that is opened
	OfProject   Reporting = "project"   // Check, given one file, publishes them all before it replies
	OfWorkspace Reporting = "workspace" // on request, all at once or file by file
)

// Opens reports whether the server must be sent a file to be sure to know it.
func (s *Server) Opens() bool { return s.Knows != KnowsDisk }

func (s *Server) program() string {
	if len(s.Command) > 0 {
		return s.Command[0]
	}
	return s.Program
}

func (s *Server) complete(name string, _ *Table) error {
	s.Name, s.Program, s.Knows = name, s.program(), cmp.Or(s.Knows, KnowsOpen)
	if len(s.Command) > 0 {
		s.Args = s.Command[1:]
	}
	switch {
	case s.Program == "":
		return errors.New(`it has no command, such as ["server", "--stdio"]`)
	case s.Diagnostics == OfProject && s.Check == "":
		return fmt.Errorf("diagnostics = %q needs a check", OfProject)
	}
	return errors.Join(
		oneOf("knows", s.Knows, KnowsOpen, KnowsProject, KnowsDisk),
		oneOf("diagnostics", s.Diagnostics, Pulled, Pushed, OfProject, OfWorkspace),
		checkPatterns(0, s.Ready, s.Narrowed))
}

func oneOf[T ~string](key string, value T, known ...T) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return fmt.Errorf("%s is %q, and not one of %q", key, value, known)
}

// Values holds what each {name} in a server's row stands for. A word is repeated for each value of
// the name in it, and so is left out where there is none.
type Values map[string][]string

// Words fills in a list.
func (v Values) Words(words []string) []string {
	var filled []string
	for _, word := range words {
		filled = append(filled, v.expand(word)...)
	}
	return filled
}

func (v Values) expand(word string) []string {
	for name, values := range v {
		if before, after, ok := strings.Cut(word, "{"+name+"}"); ok {
			var words []string
			for _, value := range values {
				for _, start := range v.expand(before) {
					for _, end := range v.expand(after) {
						words = append(words, start+value+end)
					}
				}
			}
			return words
		}
	}
	return []string{word}
}

// In fills in a table.
func (v Values) In(section map[string]any) map[string]any {
	filled := map[string]any{}
	for key, value := range section {
		if all := v.fill(value); len(all) > 0 {
			filled[key] = all[0]
		}
	}
	return filled
}

func (v Values) fill(value any) []any {
	all := []any{}
	switch value := value.(type) {
	case string:
		for _, word := range v.expand(value) {
			all = append(all, word)
		}
		return all
	case []any:
		for _, item := range value {
			all = append(all, v.fill(item)...)
		}
		return []any{all}
	case map[string]any:
		return []any{v.In(value)}
	}
	return []any{value}
}
