package backend

// Debugging is what Vise must know of a language to debug or profile it, under whichever adapter.
type Debugging struct {
	// Runtime is what package running calls a process of this language. It also picks the profiler.
	Runtime string `toml:"runtime"`
	// Vendored matches the paths of code that lies in the workspace and is not the user's.
	Vendored Pattern `toml:"vendored"`
	Loop     Pattern `toml:"loop"`    // matches the first line of a loop
	Assigns  Pattern `toml:"assigns"` // matches an assignment, and captures its left side

	// Throws, Fatal and Fails name functions to stop in: one that every exception passes through, one
	// that stands for an uncaught exception, and one that marks a test as failed.
	Throws []string `toml:"throws"`
	Fatal  []string `toml:"fatal"`
	Fails  []string `toml:"fails"`
	// The last of the expressions in Thrown gives the exception in a frame of Throws, and ThrownKind captures
	// the type in its value. Kinds adds to that type: each rule that matches it gives another name.
	Thrown     []string `toml:"thrown"`
	ThrownKind Pattern  `toml:"thrown_kind"`
	Kinds      Rewrites `toml:"kinds"`
	// Said captures, in a program's last output, what it has said of its failure.
	Said Pattern `toml:"said"`
	// Assertion and Deadlock match the message of such a failure.
	Assertion Pattern `toml:"assertion"`
	Deadlock  Pattern `toml:"deadlock"`

	// TestEnv and TestArgs make a test stop at its failure.
	TestEnv  []string `toml:"test_env"`
	TestArgs []string `toml:"test_args"`
	// Replays says that a test runner catches every failure. One run then finds the exception that fails
	// the test, and a second stops there.
	Replays bool `toml:"replays"`
	// HostEnv makes a test runner print the id of the process that runs the tests, which Host captures,
	// and wait for a debugger.
	HostEnv []string `toml:"host_env"`
	Host    Pattern  `toml:"host"`
}

// LanguageRunning gives the language whose programs have a runtime, or nil.
func (t *Table) LanguageRunning(runtime string) *Language {
	for _, l := range t.languages {
		if l.Debug.Runtime == runtime {
			return l
		}
	}
	return nil
}
