package backend

import (
	"embed"
	"io/fs"
	"os"
	"regexp"
)

// Adapter is the row of a debug adapter. In Command, Env, Launch and Probe, these stand for values:
//
//	{adapter}, {library}  Found.Path and Found.Library
//	{toolchain}           the compiler or interpreter
//	{program}, {module}   what to debug; {args}, as a whole word, is its arguments
//	{vise}                this binary, for an adapter that is part of it
//	{dir}                 its working directory
//	{scratch}             a private folder that is removed afterwards, and holds the probe
//	{env:NAME}            a variable of the program's environment
type Adapter struct {
	Title   string   `toml:"title"`
	Program string   `toml:"program"`
	Command []string `toml:"command"`
	Env     []string `toml:"env"` // KEY=value, over the program's own environment
	// Address finds the adapter's TCP address in the file {scratch}/adapter.log. The program then
	// shares the adapter's stdout and stderr. Without it, the adapter speaks on stdio.
	Address Pattern        `toml:"address"`
	Launch  map[string]any `toml:"launch"` // the arguments of the launch request

	Exceptions []string `toml:"exceptions"` // the exception filters to turn on
	// KindInDescription says that a stop has the kind of an exception in "description" and its
	// message in "text", and not the other way round.
	KindInDescription bool `toml:"kind_in_description"`
	// Exit matches the text of an exception that is only the program's way to exit.
	Exit Pattern `toml:"exit"`
	// BadCondition captures the error in the text of a stop at a breakpoint whose condition failed.
	BadCondition Pattern `toml:"bad_condition"`
	// Vendored matches the paths of code that lies in the workspace and is not the user's.
	Vendored Pattern `toml:"vendored"`

	// StepLingers says that a step stays under way when another thread's breakpoint interrupts it.
	StepLingers bool `toml:"step_lingers"`

	// CallPrefix goes before an expression that calls or assigns. Without it, the error matches
	// NeedsCall or Assignment.
	CallPrefix string  `toml:"call_prefix"`
	NeedsCall  Pattern `toml:"needs_call"`
	Assignment Pattern `toml:"assignment"`
	// CallStopped matches the error of such a call that a breakpoint has interrupted.
	CallStopped Pattern `toml:"call_stopped"`
	// CutMark ends a value that the adapter has cut short, and would give whole on request.
	CutMark    string   `toml:"cut_mark"`
	Tidy       Rewrites `toml:"tidy"`        // shortens its errors and the names of threads
	TidyValues Rewrites `toml:"tidy_values"` // shortens its values, apart from the strings in them
	TidyLog    Rewrites `toml:"tidy_log"`    // shortens the message of a logpoint

	// Preamble matches, from a function's name on, the text before its first statement. It is for an
	// adapter in which a breakpoint on the header stops at the definition and not at a call.
	Preamble Pattern `toml:"preamble"`
	Loop     Pattern `toml:"loop"`    // matches the first line of a loop
	Assigns  Pattern `toml:"assigns"` // matches an assignment, and captures its left side
	// Repeats matches a line with a comprehension, on which a breakpoint would stop again for each
	// item. Once is the condition that prevents that.
	Repeats Pattern `toml:"repeats"`
	Once    string  `toml:"once"`

	Probe *Probe `toml:"probe"`
	Trace Trace  `toml:"trace"`
}

// Probe is code of Vise's own that runs inside the program. It reads values and records traces in
// place of the adapter.
type Probe struct {
	Name string `toml:"name"` // its folder under probe/
	Ask  string `toml:"ask"`  // the function that answers a request, given as a JSON string
	// Condition wraps a breakpoint's condition, given as a string for %s, so that its failure is seen.
	Condition string   `toml:"condition"`
	Trace     []string `toml:"trace"` // the command that runs the program under {scratch}/trace.json
}

// Rewrites are rules that each replace a pattern, as regexp.Regexp.ReplaceAllString does.
type Rewrites []struct {
	From Pattern `toml:"from"`
	To   string  `toml:"to"`
}

// Pattern is a regular expression in a row. One that is left out matches nothing.
type Pattern struct{ re *regexp.Regexp }

// UnmarshalText compiles the pattern.
func (p *Pattern) UnmarshalText(source []byte) (err error) {
	p.re, err = regexp.Compile(string(source))
	return err
}

// Given reports whether the row has this pattern.
func (p Pattern) Given() bool { return p.re != nil }

// Matches reports whether s holds a match.
func (p Pattern) Matches(s string) bool { return p.Given() && p.re.MatchString(s) }

// Find gives the first group of the first match, or "".
func (p Pattern) Find(s string) string {
	if !p.Given() {
		return ""
	}
	if groups := p.re.FindStringSubmatch(s); len(groups) > 1 {
		return groups[1]
	}
	return ""
}

// Apply applies the rules in order.
func (rules Rewrites) Apply(s string) string {
	for _, rule := range rules {
		s = rule.From.re.ReplaceAllString(s, rule.To)
	}
	return s
}

//go:embed probe/*/*.py
var probes embed.FS

// Write puts the probe's files into a folder.
func (p *Probe) Write(dir string) error {
	files, err := fs.Sub(probes, "probe/"+p.Name)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
