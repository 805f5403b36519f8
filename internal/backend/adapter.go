package backend

import (
	"cmp"
	"embed"
	"errors"
	"io/fs"
	"os"
	"slices"
)

// Adapter is the row of a debug adapter. In Command, Env, Probe and the arguments of requests, these
// stand for values:
//
//	{adapter}, {library}       Found.Path and Found.Library; {adapter:real} has its links resolved
//	{toolchain}                the compiler or interpreter
//	{program}, {module}        what to debug; {args}, as a whole word, is its arguments
//	{executable}, {arguments}  the first word of the command that runs it with no debugger, and the rest
//	{pid}, {port}              what to attach to; by itself, each is a number
//	{page}                     or the DevTools WebSocket of a browser's page
//	{terminal}                 the device of the program's terminal
//	{vise}                     this binary, for an adapter that is part of it
//	{dir}                      the program's working directory
//	{scratch}                  a private folder that is removed afterwards, and holds the probe
//	{env:NAME}                 a variable of the program's environment
type Adapter struct {
	Title   string   `toml:"title"`
	Program string   `toml:"program"`
	Command []string `toml:"command"`
	Env     []string `toml:"env"` // KEY=value, over the program's own environment
	// Address finds the adapter's TCP address in the file {scratch}/adapter.log or in its output. The
	// program then shares the adapter's terminal. Without it, the adapter speaks on stdio.
	Address Pattern        `toml:"address"`
	Launch  map[string]any `toml:"launch"` // the arguments of the launch request
	Attach  map[string]any `toml:"attach"` // and of the attach request
	// Listener matches the command line of a process that is such an adapter, and waits on a port. Vise
	// then starts none, and attaches with Remote.
	Listener Pattern        `toml:"listener"`
	Remote   map[string]any `toml:"remote"`
	// OpensTerminal says that the adapter gives {terminal} to the program.
	OpensTerminal bool `toml:"opens_terminal"`
	// Chatters says that all the output which it reports is its own.
	Chatters bool `toml:"chatters"`

	// Lacks names what it advertises and does badly, so that Vise does that in its place: "hits" and
	// "logs" of breakpoints; "faults", the report of a condition that fails; and "signals" that end a program.
	Lacks []string `toml:"lacks"`
	// Pending matches the message of a breakpoint that is not verified, and may be so later.
	Pending Pattern `toml:"pending"`
	// Pause matches the description of a stop that a pause has caused, where the reason does not say so.
	Pause Pattern `toml:"pause"`
	// StopsEach says that one stop comes as an event for each thread that has a reason.
	StopsEach bool `toml:"stops_each"`
	// SeveralPlaces says that a breakpoint may stop more than once while its line runs.
	SeveralPlaces bool `toml:"several_places"`
	// Tasks says that its threads are tasks. It lists at most MostThreads of them.
	Tasks       bool `toml:"tasks"`
	MostThreads int  `toml:"most_threads"`
	// Slices says that it evaluates a[2:5]. Pure is the context in which it refuses all side effects.
	Slices bool   `toml:"slices"`
	Pure   string `toml:"pure"`
	// Registers is the two commands that make it list the registers among the scopes, and stop that.
	Registers []string `toml:"registers"`
	// Memory is the command that prints %d bytes at the address %s. Addresses are the expressions, tried in
	// turn, that give the address of what %s holds.
	Memory    string   `toml:"memory"`
	Addresses []string `toml:"addresses"`

	Exceptions []string `toml:"exceptions"` // the exception filters to turn on
	Thrown     []string `toml:"thrown"`     // and those that stop at every throw
	// KindInDescription says that a stop has the kind of an exception in "description" and its
	// message in "text", and not the other way round.
	KindInDescription bool `toml:"kind_in_description"`
	// Exit matches the text of an exception that is only the program's way to exit.
	Exit Pattern `toml:"exit"`
	// BadCondition captures the error in the text of a stop at a breakpoint whose condition failed.
	BadCondition Pattern `toml:"bad_condition"`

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
	TidyFrames Rewrites `toml:"tidy_frames"` // makes a target of the name of a frame
	TidyLog    Rewrites `toml:"tidy_log"`    // shortens the message of a logpoint

	// Preamble matches, from a function's name on, the text before its first statement. It is for an
	// adapter in which a breakpoint on the header stops at the definition and not at a call.
	Preamble Pattern `toml:"preamble"`
	// Repeats matches a line with a comprehension, on which a breakpoint would stop again for each
	// item. Once is the condition that prevents that.
	Repeats Pattern `toml:"repeats"`
	Once    string  `toml:"once"`

	Probe *Probe `toml:"probe"`
	Trace Trace  `toml:"trace"`
}

func (a *Adapter) complete(name string, _ *Table) error {
	a.Title = cmp.Or(a.Title, name)
	switch {
	case len(a.Command) == 0:
		return errors.New("it has no command")
	case len(a.Registers) != 0 && len(a.Registers) != 2:
		return errors.New("registers is two commands")
	}
	a.Program = cmp.Or(a.Program, a.Command[0])
	return nil
}

// Probe is code of Vise's own that runs inside the program or the debugger. It reads values in place
// of the adapter, and does what that lacks.
type Probe struct {
	Name string `toml:"name"` // its folder under probe/
	Ask  string `toml:"ask"`  // evaluates a request, given as a string of JSON for %s
	// Command says that Ask is a command of the debugger, and needs no frame.
	Command bool `toml:"command"`
	// Asks lists the requests that it answers besides "locals", "read" and "run".
	Asks []string `toml:"asks"`
	// Load puts it into the program before that runs, or runs on. %s is its folder, as a string.
	Load string `toml:"load"`
	// Condition wraps a breakpoint's condition, given as a string for %s, so that its failure is seen.
	Condition string   `toml:"condition"`
	Trace     []string `toml:"trace"` // the command that runs the program under {scratch}/trace.json
}

// Answers reports whether there is a probe, and it knows a request.
func (p *Probe) Answers(ask string) bool { return p != nil && slices.Contains(p.Asks, ask) }

// Rewrites are rules that each replace a pattern, as regexp.Regexp.ReplaceAllString does.
type Rewrites []struct {
	From Pattern `toml:"from"`
	To   string  `toml:"to"`
	// Nested applies it again while that shortens the text, as for brackets within brackets.
	Nested bool `toml:"nested"`
}

// Apply applies the rules in order.
func (rules Rewrites) Apply(s string) string {
	for _, rule := range rules {
		for again := rule.From.Given(); again; {
			next := rule.From.re.ReplaceAllString(s, rule.To)
			s, again = next, rule.Nested && len(next) < len(s)
		}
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
