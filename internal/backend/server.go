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
// {root} the project's folder, and {scratch} a folder that the server may write in, of which
// "sources" can be read. Where the project has no root file, {loose} is each of its source files
// that no other declares, and {loose_uri} the first.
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
	// Busy matches a notice after which it is not ready again until the next that Ready matches.
	Busy string `toml:"busy"`
	// Unwell finds, in a notice, why it could not load all of its project. Answers are then partial.
	Unwell string `toml:"unwell"`
	// Doubts finds, in a notice, why the answer that follows it is not whole.
	Doubts string `toml:"doubts"`
	// IdleSeconds is how long it runs with no question, if not limits.LanguageIdle.
	IdleSeconds int `toml:"idle_seconds"`
	// Finds lists where a project may keep a file that the server needs. {found} is the folder of the newest.
	Finds []string `toml:"finds"`
	// Lacking is what answers say where there is none, though the project has a root file.
	Lacking string `toml:"lacking"`
	// Knows says how much it learns by itself.
	Knows Knowledge `toml:"knows"`
	// Diagnostics says how to get problems from it. By default they are pulled if it offers that,
	// and else awaited.
	Diagnostics Reporting `toml:"diagnostics"`
	// Check is the command for OfProject and OnCommand, or the notification for OfBuild.
	Check string `toml:"check"`
	// CheckArgs is its arguments for OnCommand, among which "{uri}" is the file.
	CheckArgs []any `toml:"check_args"`
	// Checked matches the notice that ends the build for OfBuild.
	Checked string `toml:"checked"`
	// Contents is the request that gives the text behind an address that is no file.
	Contents string `toml:"contents"`
	// Load is a cheap command that, given a file, makes the server load its package, and fails if it cannot.
	Load string `toml:"load"`
	// Imports is the command that organises the imports of a file, where no code action does.
	Imports string `toml:"imports"`
	// Restarts says that it is late to notice new settings or packages, and must be started anew.
	Restarts bool `toml:"restarts"`
	// Watches names folders of installed packages, in a project or above it, for Restarts.
	Watches []string `toml:"watches"`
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
	KnowsParsed  Knowledge = "parsed"  // each file that has been open, as it was then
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
	OnCommand   Reporting = "command"   // Check publishes those of one open file before it replies
	OfBuild     Reporting = "build"     // Check runs the compiler on the files on disk, and publishes them all
	OfTSServer  Reporting = "tsserver"  // on request, in tsserver's own protocol
)

// Opens reports whether the server must be sent a file to be sure to know it.
func (s *Server) Opens() bool { return s.Knows != KnowsDisk }

// KnowsFiles reports whether the server searches the files of its project that are not open.
func (s *Server) KnowsFiles() bool { return s.Knows == KnowsDisk || s.Knows == KnowsProject }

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
	case s.Check == "" && slices.Contains([]Reporting{OfProject, OnCommand, OfBuild}, s.Diagnostics):
		return fmt.Errorf("diagnostics = %q needs a check", s.Diagnostics)
	case s.Diagnostics == OfBuild && s.Checked == "":
		return fmt.Errorf("diagnostics = %q needs checked", OfBuild)
	case s.Knows == KnowsParsed && s.Diagnostics != Pushed:
		return fmt.Errorf("knows = %q needs diagnostics = %q", KnowsParsed, Pushed)
	case s.Busy != "" && s.Ready == "":
		return errors.New("busy needs ready")
	}
	return errors.Join(
		oneOf("knows", s.Knows, KnowsOpen, KnowsParsed, KnowsProject, KnowsDisk),
		oneOf("diagnostics", s.Diagnostics, Pulled, Pushed, OfProject, OfWorkspace, OnCommand, OfBuild, OfTSServer),
		checkPatterns(0, s.Ready, s.Busy, s.Checked, s.Narrowed), checkPatterns(1, s.Unwell, s.Doubts))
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
